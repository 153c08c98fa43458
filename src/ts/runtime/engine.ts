import { SymSgdError, messageOf, type ErrorCode } from '../errors.js';
import { createBindings, initialPages } from '../generated/bindings.js';
import type * as Wasm from '../generated/wasm.js';
import { MAX_DEFAULT_WORKERS } from '../platform/platform.js';
import type { Configuration } from './configuration.js';
import { Pool } from './pool.js';

export type Bindings = typeof Wasm;

const PAGE_BYTES = 1 << 16;
const MAX_PAGES = 1 << 16;
export const MIN_MEMORY_BYTES = 16 << 20;

/** Shared memory reserves its maximum at once, which phones refuse; so ask for less and less. */
function createMemory(maxBytes = Infinity): WebAssembly.Memory {
  let maximum = Math.min(MAX_PAGES, Math.floor(maxBytes / PAGE_BYTES));
  for (; ; maximum >>= 1) {
    try {
      return new WebAssembly.Memory({ initial: initialPages, maximum, shared: true });
    } catch (cause) {
      if ((maximum >> 1) * PAGE_BYTES >= MIN_MEMORY_BYTES) continue;
      const message = `shared WebAssembly memory was refused: ${messageOf(cause)}`;
      throw new SymSgdError('OUT_OF_MEMORY', message, { cause });
    }
  }
}

/**
 * One memory, this thread's instance over it, and its pool. A thread that traps never unwinds and
 * may hold a lock, so after a trap the engine is never entered again and a new one takes its place.
 */
export class Engine {
  readonly configuration: Configuration;
  readonly memory: WebAssembly.Memory;
  readonly wasm: Bindings;
  failure: SymSgdError | undefined;
  /** Why jobs run in slices on the calling thread, if they do. */
  whyNoPool: string | undefined;
  /** The blocks of thread-locals that stopped workers have left for the next ones. */
  readonly spareLocals: number[] = [];
  #pool: Pool | undefined;
  readonly #closing = new Set<Pool>();
  #panic: string | undefined;

  constructor(configuration: Configuration) {
    this.configuration = configuration;
    this.memory = createMemory(configuration.maxMemory);
    this.wasm = createBindings({
      createError: (code: ErrorCode, message: string, line?: number) =>
        new SymSgdError(code, message, { line }),
      panicked: (message: string) => (this.#panic = message),
    });
    try {
      this.wasm.initSync({ module: configuration.module, memory: this.memory });
      this.wasm.setUp();
    } catch (cause) {
      const message = `symsgd.wasm did not start; is it this release's? ${messageOf(cause)}`;
      throw new SymSgdError('ENGINE_FAILED', message, { cause });
    }
    this.whyNoPool = this.#whyNeverAPool();
  }

  /** The threads that jobs run on. */
  get poolSize(): number {
    const { workers, platform } = this.configuration;
    if (this.whyNoPool !== undefined) return 1;
    return workers ?? Math.min(platform.cores, MAX_DEFAULT_WORKERS);
  }

  /** Calls into wasm. Every such call goes through here, so that a trap is noticed. */
  call<T>(action: (wasm: Bindings) => T): T {
    if (this.failure) throw this.failure;
    try {
      return action(this.wasm);
    } catch (error) {
      if (!(error instanceof WebAssembly.RuntimeError)) throw error;
      throw this.fail(this.#panic ?? `WebAssembly trapped: ${error.message}`, error);
    }
  }

  /** The memory's buffer, at least `end` bytes long even if another thread has only just grown it. */
  buffer(end: number): ArrayBufferLike {
    if (this.memory.buffer.byteLength < end) this.memory.grow(0);
    return this.memory.buffer;
  }

  /** The running pool, started if need be; undefined where jobs must run in slices. */
  async pool(): Promise<Pool | undefined> {
    while (this.whyNoPool === undefined) {
      const pool = (this.#pool ??= this.call(() => new Pool(this, this.poolSize)));
      const failure = await pool.started;
      if (this.failure) throw this.failure;
      if (pool !== this.#pool) continue;
      this.whyNoPool = failure;
      if (failure === undefined) return pool;
    }
    return undefined;
  }

  /** Ends the workers once their jobs are done. The next job starts new ones. */
  async shutdown(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    this.whyNoPool = this.#whyNeverAPool();
    if (!pool || this.failure) return;
    this.#closing.add(pool);
    await pool.close();
    this.#closing.delete(pool);
  }

  fail(reason: string, cause?: unknown): SymSgdError {
    this.failure ??= new SymSgdError(
      'ENGINE_FAILED',
      `${reason}. symsgd has restarted: new calls work, but objects made before are lost`,
      { cause },
    );
    for (const pool of [this.#pool, ...this.#closing]) pool?.abandon(this.failure);
    return this.failure;
  }

  #whyNeverAPool(): string | undefined {
    const { workers, platform } = this.configuration;
    return workers === 0 ? 'init was given workers: 0' : platform.whyNoWorkers;
  }
}

let configured: Configuration | undefined;
let current: Engine | undefined;

export function isConfigured(): boolean {
  return configured !== undefined;
}

export function configure(configuration: Configuration): void {
  configured = configuration;
}

/** Makes the engine at once, and stays unconfigured if that fails, so that the caller can try again. */
export function start(configuration: Configuration): void {
  current = new Engine(configuration);
  configure(configuration);
}

/** The engine for new objects, made on first use and again after a failure. */
export function engine(): Engine {
  if (!configured) {
    throw new SymSgdError('NOT_INITIALIZED', "await init() before using 'symsgd/manual'");
  }
  if (!current || current.failure) current = new Engine(configured);
  return current;
}

/** Calls into the current engine. */
export function call<T>(action: (wasm: Bindings) => T): T {
  return engine().call(action);
}
