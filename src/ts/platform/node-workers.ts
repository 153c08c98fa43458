// Node's workers. One takes as long to boot as the package does to load, so they can start first.
import { Worker } from 'node:worker_threads';
import { availableCores } from './node-cores.js';
import { MAX_DEFAULT_WORKERS } from './platform.js';

/** The text of dist/node-worker.cjs, put here by the build, so that no bundler need find the file. */
declare const NODE_WORKER_SOURCE: string;

const spares = new Set<Worker>();

// The parent's flags would load its preloads again, and some are refused in a worker. Bundlers take
// `new Worker` as an order to look for its script.
const boot = (url?: string | URL): Worker =>
  Reflect.construct(Worker, [url ?? NODE_WORKER_SOURCE, { eval: !url, execArgv: [] }]);

/** Boots a default pool's workers ahead of need. Until they are taken they keep nothing alive. */
export function bootSpareWorkers(): void {
  try {
    const count = Math.min(availableCores(), MAX_DEFAULT_WORKERS);
    while (spares.size < count) {
      const worker = boot();
      spares.add(worker);
      worker.on('error', () => spares.delete(worker)).unref();
    }
  } catch {
    // The pool will fail in the same way, and say why.
  }
}

/** A worker that waits for its first message. */
export function takeWorker(url: string | URL | undefined): Worker {
  const [spare] = spares;
  if (!spare || url !== undefined) return boot(url);
  spares.delete(spare);
  spare.ref();
  return spare;
}
