// Values of other libraries as plain data, for both entry points.
import { isObject, tagOf } from '../values.js';
import { isNdArray, vectorOf } from './nd-array.js';

const NUMBER = /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const MOMENT = /^\d+(-\d\d-|:\d\d)/;

/**
 * A value inside a record. A decimal or a date of a database driver is one value, which its own
 * `toString` gives, and not the fields that hold it.
 * @internal
 */
export function plainValue(value: unknown): unknown {
  if (typeof value === 'bigint') {
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  }
  if (ArrayBuffer.isView(value)) return Array.from(value as Float64Array);
  if (!isObject(value) || Array.isArray(value)) return value;
  if (isNdArray(value)) return Array.from(vectorOf(value), Number);
  const { items, entries } = value as Record<string, unknown>;
  const printable = value as { toString?: () => unknown };
  const text = typeof printable.toString === 'function' ? printable.toString() : undefined;
  if (typeof text !== 'string' || text.startsWith('[object ')) return value;
  if (NUMBER.test(text)) return /^-?\d+$/.test(text) ? plainValue(BigInt(text)) : Number(text);
  if (MOMENT.test(text)) return text;
  if (!value.constructor.name.startsWith('DuckDB')) return value;
  return items ?? (tagOf(entries) === 'Object' ? entries : text);
}
