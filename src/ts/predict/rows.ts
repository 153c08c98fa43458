// Rows that are features already.
import { isNdArray, vectorOf } from '../data/nd-array.js';
import { SymSgdError } from '../errors.js';
import { describe, isList, isObject } from '../values.js';
import type { Entry } from './encodings.js';

/** @internal */
export const MAX_FEATURES = 2 ** 28;

function float32(value: unknown, at: number): number {
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  const rounded = isNumber ? Math.fround(Number(value)) : NaN;
  if (Number.isFinite(rounded)) return rounded;
  const message = `a row must hold finite float32 numbers, but item ${at} is ${describe(value)}`;
  throw new SymSgdError('INVALID_DATA', message);
}

function sparseEntries(indices: ArrayLike<unknown>, values: ArrayLike<unknown>): Entry[] {
  if (indices.length !== values.length) {
    const message = `the row has ${indices.length} indices for ${values.length} values`;
    throw new SymSgdError('SHAPE_MISMATCH', message);
  }
  const seen = new Set<number>();
  return Array.from(indices, (given, at) => {
    const index = typeof given === 'bigint' ? Number(given) : (given as number);
    if (!Number.isInteger(index) || index < 0 || index >= MAX_FEATURES) {
      const message = `the row has the index ${describe(given)}: an index is a whole number from 0 to below ${MAX_FEATURES}`;
      throw new SymSgdError('OUT_OF_RANGE', message);
    }
    if (seen.has(index)) throw new SymSgdError('INVALID_DATA', `index ${index} is given twice`);
    seen.add(index);
    return [index, float32(values[at], at)];
  });
}

/** `width` is the length that a dense row must have, if training fixed one. @internal */
export function numericEntries(row: unknown, width: number | undefined): Entry[] {
  if (isNdArray(row)) row = vectorOf(row);
  if (isList(row)) {
    const isNumeric = !Array.isArray(row) || row.every((value) => typeof value === 'number');
    if (!isNumeric || row.length === (width ?? row.length)) {
      return Array.from(row, (value, at) => [at, float32(value, at)]);
    }
    const message = `the model was trained on rows of ${String(width)} features, and this has ${row.length}`;
    throw new SymSgdError('SHAPE_MISMATCH', message);
  }
  const { indices, values } = (isObject(row) ? row : {}) as Record<string, unknown>;
  if (isList(indices) && isList(values)) return sparseEntries(indices, values);
  const message = `the model was trained on rows of numbers, so the row must be an array or { indices, values }, not ${describe(row)}`;
  throw new SymSgdError(typeof row === 'string' ? 'TYPE_MISMATCH' : 'INVALID_DATA', message);
}
