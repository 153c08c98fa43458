// What scripts/lib/build-js.js resolves.
declare module '#wasm' {
  export function wasmBytes(): Uint8Array<ArrayBuffer>;
}

declare module '#workerd-wasm' {
  const module: WebAssembly.Module;
  export default module;
}
