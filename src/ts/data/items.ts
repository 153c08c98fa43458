// Texts and records reach Rust as JSON Lines, so they are read by the same rules as a file.
import { throwIfAborted } from '../abort.js';
import { SymSgdError, messageOf } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import type { LongCallOptions } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { describe, isObject, tagOf } from '../values.js';
import { plainValue } from './plain.js';
import { readAll } from './read.js';
import { readerSettings, type ColumnOptions } from './table-options.js';

/** A row of a table: an object of values by column name, or an array of them by position. */
export type TableRecord = object;

const BATCH_CHARACTERS = 1 << 18;
const encoder = new TextEncoder();

/**
 * A `JSON.stringify` replacer that keeps or refuses values that JSON would silently drop or make
 * null.
 */
function spelled(key: string, given: unknown): unknown {
  const value = key === '' && !ArrayBuffer.isView(given) ? given : plainValue(given);
  if (value === Infinity || value === -Infinity) return String(value);
  const isData = isObject(value)
    ? ['Object', 'Array'].includes(tagOf(value))
    : typeof value !== 'function' && typeof value !== 'symbol';
  if (!isData) throw new Error(`${key ? describe(key) : 'it'} is ${describe(value)}`);
  return value ?? null;
}

function lineOf(item: unknown, row: number, type: 'string' | 'object'): string {
  if (typeof item !== type || item === null) {
    const expected = type === 'string' ? 'a string' : 'an object or an array';
    throw new SymSgdError('INVALID_DATA', `row ${row} must be ${expected}, not ${describe(item)}`);
  }
  try {
    return `${JSON.stringify(item, type === 'object' ? spelled : undefined)}\n`;
  } catch (cause) {
    throw new SymSgdError('INVALID_DATA', `row ${row} is not plain data: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** @internal */
export function readItems(
  items: unknown,
  type: 'string' | 'object',
  options: ColumnOptions & LongCallOptions,
): Promise<Wasm.Data> {
  const isCursor = type === 'object' && isObject(items) && Symbol.asyncIterator in items;
  if (!Array.isArray(items) && !isCursor) {
    const expected =
      type === 'string'
        ? 'texts must be an array'
        : 'records must be an array or an async iterable';
    throw new SymSgdError('INVALID_DATA', `${expected}, not ${describe(items)}`);
  }
  const { signal, onProgress } = options;
  const all = isCursor ? undefined : (items as unknown[]).slice();
  let done = 0;
  let lines = '';
  const add = (item: unknown): boolean =>
    (lines += lineOf(item, done++, type)).length >= BATCH_CHARACTERS;
  const taken = (): Uint8Array => {
    const bytes = encoder.encode(lines);
    lines = '';
    return bytes;
  };
  async function* batches(): AsyncGenerator<Uint8Array> {
    // Awaiting each item of an array would take longer than reading it.
    if (all) {
      for (const item of all) if (add(item)) yield taken();
    } else {
      for await (const item of items as AsyncIterable<unknown>) {
        if (add(item)) yield taken();
        throwIfAborted(signal);
      }
    }
    yield taken();
  }
  const settings = readerSettings(options);
  return readAll(batches(), (wasm) => wasm.tableReader(settings, 'items'), {
    signal,
    onProgress: onProgress && (() => onProgress(all ? { done, total: all.length } : { done })),
  });
}

/** A few texts or records, read on this thread. @internal */
export function readFew(items: readonly unknown[], label?: string): Wasm.Data {
  const type = typeof items[0] === 'string' ? 'string' : 'object';
  const lines = Array.from(items, (item, row) => lineOf(item, row, type)).join('');
  return call((wasm) => wasm.readItem(copyIn(encoder.encode(lines)), label));
}
