import { SymSgdError } from '../errors.js';
import type { Annotations } from '../generated/wasm.js';
import { copyIn } from '../runtime/bytes.js';
import { describe, isList } from '../values.js';

/** A class or a regression target. The labels of one data set are all of one type. */
export type Label = number | string | boolean;

/** @internal */
export function unpackLabels(packed: unknown): Label[] {
  if (!Array.isArray(packed)) return Array.from(packed as Float64Array);
  const [names, ids] = packed as [Label[], Uint32Array];
  return Array.from(ids, (id) => names[id] as Label);
}

/** @internal */
export function setLabels(target: Annotations, labels: unknown): void {
  if (!isList(labels)) {
    throw new SymSgdError('INVALID_DATA', `labels must be an array, not ${describe(labels)}`);
  }
  const type = typeof labels[0];
  for (let row = 0; row < labels.length; row++) {
    if (typeof labels[row] !== type || !['number', 'string', 'boolean'].includes(type)) {
      throw new SymSgdError(
        'INVALID_DATA',
        `the label of row ${row} is ${describe(labels[row])}: ` +
          'labels must be all numbers, all strings or all booleans',
      );
    }
  }
  if (type === 'number' || labels.length === 0) {
    target.setNumbers(copyIn(new Float64Array(labels as ArrayLike<number>)));
    return;
  }
  const idOf = new Map<unknown, number>();
  const ids = Uint32Array.from(labels, (label) => {
    if (!idOf.has(label)) idOf.set(label, idOf.size);
    return idOf.get(label) ?? 0;
  });
  target.setNamed([...idOf.keys()], copyIn(ids));
}
