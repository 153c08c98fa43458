// What the examples and benchmarks use of transformers.js, which is not installed for the type check.
declare module '@huggingface/transformers' {
  export function pipeline(
    task: 'feature-extraction',
    model: string,
    options?: object,
  ): Promise<(text: string, options?: object) => Promise<{ data: Float32Array; dims: number[] }>>;
}
