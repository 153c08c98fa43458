import { open, readFile, type FileHandle } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { wasmBytes } from '#wasm';
import { messageOf } from '../errors.js';
import { availableCores } from './node-cores.js';
import { files, pathOf } from './node-files.js';
import { takeWorker } from './node-workers.js';
import type { Bytes, Platform } from './platform.js';

const READ_BYTES = 1 << 20;

/** Reads into one array again and again. A stream's new ones would pile up faster than they are collected. */
function chunksOf(file: FileHandle): AsyncIterator<Uint8Array> {
  const buffer = new Uint8Array(READ_BYTES);
  const close = async (): Promise<IteratorResult<Uint8Array>> => {
    await file.close();
    return { done: true, value: undefined };
  };
  return {
    async next() {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
      return bytesRead === 0 ? close() : { value: buffer.subarray(0, bytesRead) };
    },
    return: close,
  };
}

async function openFile(path: string | URL): Promise<Bytes> {
  const file = await open(pathOf(path));
  try {
    const stats = await file.stat();
    const length = stats.isFile() ? stats.size : undefined;
    let plainLength = length;
    if (length !== undefined && length >= 18) {
      const word = Buffer.alloc(4);
      await file.read(word, 0, 2, 0);
      if (word.readUInt16BE() === 0x1f8b) {
        // A gzip file ends with its plain length, modulo 2³².
        await file.read(word, 0, 4, length - 4);
        plainLength = word.readUInt32LE();
      }
    }
    return { chunks: chunksOf(file), length, plainLength };
  } catch (error) {
    await file.close();
    throw error;
  }
}

export const node: Platform = {
  cores: availableCores(),
  whyNoWorkers: undefined,

  startWorker(start, { onMessage, onFailure }, url) {
    const worker = takeWorker(url);
    worker.postMessage(start);
    worker.on('message', onMessage as (message: unknown) => void);
    worker.on('error', (error) => onFailure(messageOf(error)));
    worker.on('exit', (code) => onFailure(`it exited with code ${code}`));
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      keepAlive: (needed) => (needed ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    };
  },

  nextTurn: () => setImmediate(),
  openFile,
  files,
  loadDecoders: async () => (await import('#decoders')).loadDecoders(),
  loadWasm: async (location) =>
    WebAssembly.compile(location === undefined ? wasmBytes() : await readFile(pathOf(location))),
};
