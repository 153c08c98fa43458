import { Dataset } from 'symsgd';
import { synthetic } from './synthetic.js';

/** Generated rows, with `data` as the package holds them. */
export function generated(options) {
  const rows = synthetic(options);
  return { ...rows, data: Dataset.from(rows.x, rows.labels) };
}

export const parameters = (model) => [...model.weights.data, ...model.bias];

/** Trains until `pass` has ended, and gives the AbortError. */
export async function interrupt(start, pass) {
  const controller = new AbortController();
  const onPass = (event) => event.pass === pass && controller.abort();
  return start({ signal: controller.signal, onPass }).then(
    () => Promise.reject(new Error('the run was not aborted')),
    (error) => error,
  );
}
