// `#wasm` as a bundler finds it. A bundle for a server leaves the package's files behind.
import { Buffer } from 'node:buffer';

/** Put here by the build. */
declare const WASM_BASE64: string;

export const wasmBytes = (): Uint8Array<ArrayBuffer> => Buffer.from(WASM_BASE64, 'base64');
