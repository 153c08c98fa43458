import { listener } from '../runtime/worker.js';

const listen = listener((message, transfer) => self.postMessage(message, { transfer }));
self.onmessage = ({ data }) => listen(data as never);
