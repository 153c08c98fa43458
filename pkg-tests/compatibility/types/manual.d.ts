export * from './index.js';

interface InitOptions {
    /** `symsgd/symsgd.wasm`: where it is, its bytes, or the compiled module. */
    wasm?: string | URL | Response | BufferSource | WebAssembly.Module;
    /** `symsgd/decoders.wasm`, compiled, for a host that compiles no WebAssembly at run time. */
    decoders?: WebAssembly.Module;
    /** Where a copy of `symsgd/worker.js` is served, for pages that forbid `blob:` workers. */
    workerUrl?: string | URL;
    /** The pool's size, which changes speed and never results. 0 works in slices on the calling thread. */
    workers?: number;
    /** The most bytes that WebAssembly memory may grow to. The default and the limit is 4 GiB. */
    maxMemory?: number;
}

/** Loads the wasm. Call it once, before anything else. */
declare function init(options?: InitOptions): Promise<void>;

export { init };
export type { InitOptions };
