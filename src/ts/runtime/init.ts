import { SymSgdError, messageOf } from '../errors.js';
import { checkOptions } from '../options.js';
import type { Platform } from '../platform/platform.js';
import { compileResponse } from '../platform/response.js';
import { describe, tagOf } from '../values.js';
import { MIN_MEMORY_BYTES, isConfigured, start } from './engine.js';

export interface InitOptions {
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

const MAX_WORKERS = 64;

async function compile(platform: Platform, wasm: InitOptions['wasm']): Promise<WebAssembly.Module> {
  switch (tagOf(wasm)) {
    case 'Undefined':
    case 'String':
    case 'URL':
      return platform.loadWasm(wasm as string | URL | undefined);
    case 'WebAssembly.Module':
      return wasm as WebAssembly.Module;
    case 'Response':
      return compileResponse(wasm as Response);
    default:
      return WebAssembly.compile(wasm as BufferSource);
  }
}

/** @internal */
export async function initialize(platform: Platform, options: InitOptions = {}): Promise<void> {
  checkOptions('init', options, {
    wasm: 'any',
    decoders: 'any',
    workerUrl: 'any',
    workers: 'count',
    maxMemory: 'number',
  });
  const { wasm, ...rest } = options;
  if (!['Undefined', 'String', 'URL'].includes(tagOf(rest.workerUrl))) {
    const message = `workerUrl must be a string or a URL, not ${describe(rest.workerUrl)}`;
    throw new SymSgdError('INVALID_OPTION', message);
  }
  if (!['Undefined', 'WebAssembly.Module'].includes(tagOf(rest.decoders))) {
    const message = `decoders must be a WebAssembly.Module, not ${describe(rest.decoders)}`;
    throw new SymSgdError('INVALID_OPTION', message);
  }
  if ((rest.workers ?? 0) > MAX_WORKERS) {
    throw new SymSgdError('INVALID_OPTION', `workers must be at most ${MAX_WORKERS}`);
  }
  if ((rest.maxMemory ?? Infinity) < MIN_MEMORY_BYTES) {
    throw new SymSgdError('INVALID_OPTION', `maxMemory must be at least ${MIN_MEMORY_BYTES} bytes`);
  }
  const module = await compile(platform, wasm).catch((cause: unknown) => {
    const message = `symsgd.wasm could not be loaded: ${messageOf(cause)}`;
    throw new SymSgdError('IO_ERROR', message, { cause });
  });
  if (isConfigured()) {
    const message =
      "symsgd is already initialised: call init() once, and before importing 'symsgd'";
    throw new SymSgdError('INVALID_OPTION', message);
  }
  start({ platform, module, ...rest });
}
