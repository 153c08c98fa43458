import { SymSgdError } from '../errors.js';
import type { Annotations } from '../generated/wasm.js';
import { copyIn } from '../runtime/bytes.js';
import { describe, isList } from '../values.js';

/** A class or a regression target. The labels of one data set are all of one type. */
export type Label = number | string | boolean;

/** One label for each row, or an array of all that apply to it. */
export type RowLabels = ArrayLike<Label | readonly Label[]>;

/** @internal */
export function unpackLabels<L = Label>(packed: unknown): L[] {
  const [names, ids, ends] = (Array.isArray(packed) ? packed : [undefined, packed]) as [
    Label[] | undefined,
    Uint32Array,
    Uint32Array?,
  ];
  // `Array.from` is so slow that a million rows would stall the event loop.
  const all = new Array<Label | null>(ids.length);
  for (let row = 0; row < ids.length; row++)
    all[row] = (names ? names[ids[row] ?? 0] : ids[row]) ?? null;
  return (ends ? Array.from(ends, (end, row) => all.slice(ends[row - 1] ?? 0, end)) : all) as L[];
}

/** @internal */
export function setLabels(target: Annotations, labels: unknown): void {
  if (!isList(labels)) {
    throw new SymSgdError('INVALID_DATA', `labels must be an array, not ${describe(labels)}`);
  }
  if (!Array.isArray(labels[0])) {
    setEach(target, labels, (at) => at);
    return;
  }
  const all: unknown[] = [];
  const ends = Uint32Array.from(labels, (own, row) => {
    if (Array.isArray(own)) return all.push(...(own as unknown[]));
    const message = `the labels of row ${row} are ${describe(own)}: if one row has an array, all must`;
    throw new SymSgdError('INVALID_DATA', message);
  });
  setEach(target, all, (at) => ends.findIndex((end) => end > at));
  target.groupLabels(copyIn(ends));
}

function setEach(
  target: Annotations,
  labels: ArrayLike<unknown>,
  rowOf: (at: number) => number,
): void {
  const type = typeof labels[0];
  for (let at = 0; at < labels.length; at++) {
    if (typeof labels[at] !== type || !['number', 'string', 'boolean'].includes(type)) {
      throw new SymSgdError(
        'INVALID_DATA',
        `the label of row ${rowOf(at)} is ${describe(labels[at])}: ` +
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
