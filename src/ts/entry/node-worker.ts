import { parentPort } from 'node:worker_threads';
import { listener } from '../runtime/worker.js';

parentPort?.on(
  'message',
  listener((message, transfer) => parentPort?.postMessage(message, transfer)),
);
