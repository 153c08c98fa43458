import { parentPort } from 'node:worker_threads';
import type { WorkerStart } from '../platform/platform.js';
import { serve } from '../runtime/worker.js';

parentPort?.once('message', (start: WorkerStart) =>
  serve(start, (message) => parentPort?.postMessage(message)),
);
