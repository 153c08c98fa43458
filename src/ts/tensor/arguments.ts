// Checks of JavaScript types, which wasm would coerce without a word. Rust checks the values.
import { SymSgdError } from '../errors.js';
import type { OptionKinds } from '../options.js';
import { describe, isList } from '../values.js';
import type { TensorOptions } from './types.js';

/** Well over the limit on rank, which Rust states; this only keeps a huge list out of wasm. */
const MAX_LISTED = 1024;

export const FORM: OptionKinds<TensorOptions> = { dtype: 'string', reverseStride: 'boolean' };

export function wrongType(what: string, expected: string, value: unknown): SymSgdError {
  return new SymSgdError('TYPE_MISMATCH', `${what} must be ${expected}, not ${describe(value)}`);
}

export function number(value: unknown, what: string): number {
  if (typeof value !== 'number') throw wrongType(what, 'a number', value);
  return value;
}

export function optionalNumber(value: unknown, what: string): number | undefined {
  return value === undefined ? undefined : number(value, what);
}

/** A short list with a number for each axis. The bindings copy from any array, whatever they declare. */
export function perAxis(list: unknown, what: string): Float64Array {
  if (!isList(list)) throw wrongType(what, 'an array of numbers', list);
  if (list.length > MAX_LISTED) {
    throw new SymSgdError('LIMIT_EXCEEDED', `${what} has ${list.length} axes, over the rank limit`);
  }
  for (let axis = 0; axis < list.length; axis++) {
    if (typeof list[axis] !== 'number') throw wrongType(`${what}[${axis}]`, 'a number', list[axis]);
  }
  return list as Float64Array;
}
