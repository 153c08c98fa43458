// The products of two columns' basis functions. `src/features/columns/cross.rs` must agree.
import { hats, hourOf, readKnots, weekdayOf, type Entry } from './encodings.js';
import { choice, count, fields, list, oneOf } from './fields.js';
import { expect } from './reader.js';

/** @internal */
export interface Factor {
  input: number;
  size: number;
  /** What follows the column's name in the cross's. */
  suffix: string;
  /** The functions that are not zero at a column's `Reading.value`. */
  at(value: number): Entry[];
}

const OF_TIME = {
  hour: [24, hourOf],
  weekday: [7, weekdayOf],
  month: [12, (time: number) => new Date(1000 * time).getUTCMonth()],
} as const;

/** @internal */
export function readFactor(factor: unknown, inputs: number): Factor {
  const saved = fields(factor, 'input', 'basis');
  const input = count(saved.input, inputs - 1);
  if (typeof saved.basis === 'string') {
    const name = oneOf(saved.basis, 'hour', 'weekday', 'month');
    const [size, place] = OF_TIME[name];
    return { input, size, suffix: ` (${name})`, at: (time) => [[place(time), 1]] };
  }
  const [kind, items] = choice(saved.basis, 'hats', 'levels');
  const points = kind === 'hats' ? readKnots(items) : list(items, count);
  expect(points.length > 1);
  const levels = (feature: number): Entry[] =>
    points.includes(feature) ? [[points.indexOf(feature), 1]] : [];
  return {
    input,
    size: points.length,
    suffix: '',
    at: kind === 'hats' ? (x) => hats(points, x) : levels,
  };
}
