// `#wasm` as Node finds it: the file beside the script.
import { readFileSync } from 'node:fs';

export const wasmBytes = (): Uint8Array<ArrayBuffer> =>
  readFileSync(new URL('./symsgd.wasm', import.meta.url));
