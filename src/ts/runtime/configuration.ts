import type { Platform } from '../platform/platform.js';

export interface Configuration {
  platform: Platform;
  module: WebAssembly.Module;
  /** decoders.wasm, once a file has needed it. */
  decoders?: WebAssembly.Module;
  workers?: number;
  workerUrl?: string | URL;
  maxMemory?: number;
}
