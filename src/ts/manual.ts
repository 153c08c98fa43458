import type { InitOptions } from './runtime/init.js';

export * from './index.js';
export type { InitOptions };

/** Loads the wasm. Call it once, before anything else. */
export declare function init(options?: InitOptions): Promise<void>;
