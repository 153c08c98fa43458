// A tensor as plain data that JSON can hold.
import { SymSgdError } from '../errors.js';
import { isObject } from '../values.js';
import { wrongType } from './arguments.js';
import type { TensorJson } from './types.js';

export const JSON_FORMAT = 'symsgd-tensor';

const NOT_FINITE = new Set<unknown>(['NaN', 'Infinity', '-Infinity']);

/** JSON would write `null` for a number that is not finite, so that goes by its name. */
export function toJsonValue(value: number): TensorJson['values'][number] {
  return Number.isFinite(value) ? value : (String(value) as 'NaN' | 'Infinity' | '-Infinity');
}

export function isTensorJson(source: unknown): source is TensorJson {
  return isObject(source) && 'format' in source && source.format === JSON_FORMAT;
}

/** Checks the fields that no constructor will, and gives the values as numbers. */
export function valuesOfJson({ dtype, reverseStride, values }: TensorJson): number[] {
  if (typeof dtype !== 'string' || typeof reverseStride !== 'boolean') {
    throw new SymSgdError('INVALID_DATA', "a tensor's JSON must have a dtype and a reverseStride");
  }
  if (!Array.isArray(values)) throw wrongType('values', 'an array', values);
  return values.map((value) => (NOT_FINITE.has(value) ? Number(value) : (value as number)));
}
