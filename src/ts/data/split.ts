// Splitting by group or by time, so that nothing leaks from the test rows into training.
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import type { OptionKinds } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { describe, isList, tagOf } from '../values.js';
import { checkedKey, type ColumnKey } from './table-options.js';

/** Each option is a column of a table, or a value for each row. */
export interface SplitKeys {
  /** Rows with the same value are all in the training set or all in the test set. */
  group?: ColumnKey | ArrayLike<string | number | bigint>;
  /** Test rows always come after the training rows in time. */
  time?: ColumnKey | ArrayLike<number | Date>;
}

/** @internal */
export const SPLIT_KEYS: OptionKinds<SplitKeys> = { group: 'any', time: 'any' };

function numbered(values: ArrayLike<unknown>, areTimes: boolean): Float64Array {
  const ids = new Map<unknown, number>();
  return Float64Array.from(values, (value, row) => {
    if (areTimes) {
      const time = typeof value === 'number' || tagOf(value) === 'Date' ? Number(value) : NaN;
      if (Number.isFinite(time)) return time;
    } else if (['string', 'number', 'bigint'].includes(typeof value)) {
      return ids.get(value) ?? ids.set(value, ids.size).size - 1;
    }
    const [name, what] = areTimes ? ['time', 'a Date'] : ['group', 'a string'];
    const message = `the ${name} of row ${row} must be a number or ${what}, not ${describe(value)}`;
    throw new SymSgdError('INVALID_OPTION', message);
  });
}

/** The `group` or `time` option, for a Rust function that takes it by value. @internal */
export function keysOf({ group, time }: SplitKeys, data: () => Wasm.Data): Wasm.Keys | undefined {
  if (group !== undefined && time !== undefined)
    throw new SymSgdError('INVALID_OPTION', 'give group or time, not both');
  const given = group ?? time;
  const areTimes = time !== undefined;
  if (given === undefined) return undefined;
  if (isList(given))
    return call((wasm) => new wasm.Keys(copyIn(numbered(given, areTimes)), areTimes));
  const column = checkedKey(areTimes ? 'time' : 'group', given);
  return call(() => data().keysIn(column, areTimes));
}
