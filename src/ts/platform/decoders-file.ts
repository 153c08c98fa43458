// `#decoders` as Node finds it: the file beside the script.
import { readFile } from 'node:fs/promises';

export const loadDecoders = async (): Promise<WebAssembly.Module> =>
  WebAssembly.compile(await readFile(new URL('./decoders.wasm', import.meta.url)));
