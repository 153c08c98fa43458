// What scripts/lib/build-js.js resolves.
declare module '#wasm' {
  export function wasmBytes(): Uint8Array<ArrayBuffer>;
}

declare module '#workerd-wasm' {
  const module: WebAssembly.Module;
  export default module;
}

declare module '#decoders' {
  export function loadDecoders(): Promise<WebAssembly.Module>;
}

declare module '#workerd-decoders' {
  const module: WebAssembly.Module;
  export default module;
}
