import { AbortError, throwIfAborted, unlessAborted } from '../abort.js';
import { SymSgdError } from '../errors.js';
import type { Job } from '../generated/wasm.js';
import type { LongCallOptions } from '../options.js';
import { engine, type Bindings, type Engine } from './engine.js';
import type { Pool } from './pool.js';

const SLICE_MS = 8;
const PROGRESS_MS = 50;

async function runInSlices(owner: Engine, job: Job): Promise<void> {
  for (;;) {
    await owner.configuration.platform.nextTurn();
    const deadline = performance.now() + SLICE_MS;
    do {
      if (owner.call(() => job.step())) return;
    } while (performance.now() < deadline);
  }
}

let lastTurn = -Infinity;

/** A loop of jobs that end at once must let the event loop turn, but a turn costs as much as a job. */
async function turnIfDue(owner: Engine): Promise<void> {
  if (performance.now() - lastTurn < SLICE_MS) return;
  await owner.configuration.platform.nextTurn();
  lastTurn = performance.now();
}

async function runToEnd(owner: Engine, job: Job, signal: AbortSignal | undefined): Promise<void> {
  if (job.hasBegun()) return unlessAborted(turnIfDue(owner), signal);
  let pool: Pool | undefined;
  do pool = await unlessAborted(owner.pool(), signal);
  while (pool?.isClosed);
  await (pool ? pool.run(job) : runInSlices(owner, job));
}

/**
 * Runs a job on the pool, or in slices where there is none. `create` is called at once, so the job
 * sees its inputs as they are now. The caller names the result's type, which Rust does not declare.
 */
export async function runJob<T>(
  create: (wasm: Bindings) => Job,
  { signal, onProgress }: LongCallOptions = {},
): Promise<T> {
  throwIfAborted(signal);
  const owner = engine();
  const job = owner.call(create);
  const stop = (): void => {
    if (!owner.failure) job.stop();
  };
  let thrown: { error: unknown } | undefined;
  const report = (): void => {
    if (thrown || owner.failure) return;
    const [done = 0, total = 0] = owner.call(() => job.progress());
    try {
      if (done > 0) onProgress?.(total > 0 ? { done, total } : { done });
    } catch (error) {
      thrown = { error };
      stop();
    }
  };
  const timer = onProgress && setInterval(report, PROGRESS_MS);
  signal?.addEventListener('abort', stop);
  try {
    await runToEnd(owner, job, signal);
    if (onProgress) report();
    if (thrown) throw thrown.error;
    return owner.call(() => job.result() as T);
  } catch (error) {
    const stopped = error instanceof SymSgdError && error.code === 'ABORTED' && !thrown;
    throw stopped ? AbortError.of(signal) : error;
  } finally {
    clearInterval(timer);
    signal?.removeEventListener('abort', stop);
    if (!owner.failure) owner.call(() => job.free());
  }
}

/** Starts the workers while the caller is busy with something else, such as opening a file. */
export function warmUp(): void {
  engine()
    .pool()
    .catch(() => undefined);
}
