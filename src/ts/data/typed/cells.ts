// Columns of JavaScript values, handed to Rust by their types.
import { SymSgdError, messageOf } from '../../errors.js';
import type { TypedBatch } from '../../generated/wasm.js';
import { copyIn } from '../../runtime/bytes.js';
import { call } from '../../runtime/engine.js';
import { describe, isList, isObject, tagOf } from '../../values.js';
import type { Step } from '../feed.js';
import { plainValue } from '../plain.js';
import type { ColumnKey } from '../table-options.js';

/** An array or a typed array. @internal */
export type Values = ArrayLike<unknown> & { slice(start: number, end: number): Values };

/** Some rows of a table. @internal */
export interface TypedRows {
  columns: [name: string, values: Values][];
  count: number;
  /** The fraction of the source read so far, including these rows. */
  share: number;
}

const MAX_DEPTH = 16;
const CELL_BYTES = 8;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** Wraps a library's error for a file that it cannot parse. @internal */
export function damaged(format: string, cause: unknown): unknown {
  if (cause instanceof SymSgdError) return cause;
  const message = `the ${format} file is damaged, cut short or of a kind that is not supported: ${messageOf(cause).slice(0, 200)}`;
  return new SymSgdError('PARSE_ERROR', message, { cause });
}

type Kind = 'number' | 'boolean' | 'time' | 'text' | 'nested';

function kindOf(value: unknown): Kind {
  if (typeof value === 'number') return 'number';
  if (typeof value === 'string') return 'text';
  if (typeof value === 'boolean') return 'boolean';
  // An unsafe integer is a hash or an identifier, so keep every digit.
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? 'number' : 'text';
  const tag = tagOf(value);
  return tag === 'Date' ? 'time' : tag === 'Uint8Array' ? 'text' : 'nested';
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (tagOf(value) === 'Date') return (value as { toJSON(): string | null }).toJSON() ?? '';
  if (tagOf(value) === 'Uint8Array') return decoder.decode(new Uint8Array(value as Uint8Array));
  return (value as number | null | undefined)?.toString() ?? '';
}

function addTexts(batch: TypedBatch, name: string, texts: string[], areLists = false): void {
  const joined = texts.join('');
  const ends = new Uint32Array(texts.length);
  const bytes = encoder.encode(joined);
  const isAscii = bytes.length === joined.length;
  let end = 0;
  texts.forEach((text, row) => {
    ends[row] = end += isAscii
      ? text.length
      : encoder.encodeInto(text, bytes.subarray(end)).written;
  });
  batch.addTexts(name, copyIn(bytes), copyIn(ends), areLists);
}

/** Values inside a list or a struct become columns with dotted names, as in JSON. */
function addNested(batch: TypedBatch, name: string, values: Values, depth: number): void {
  if (depth === MAX_DEPTH) {
    const message = `the column ${describe(name)} nests over ${MAX_DEPTH} levels deep`;
    throw new SymSgdError('LIMIT_EXCEEDED', message);
  }
  const inner = new Map<string, unknown[]>();
  for (let row = 0; row < values.length; row++) {
    const value = values[row] ?? {};
    const members: [string, unknown][] = isObject(value)
      ? Object.entries(value).map(([key, member]) => [`${name}.${key}`, member])
      : [[name, value]];
    for (const [key, member] of members) {
      const column = inner.get(key) ?? new Array<unknown>(values.length);
      inner.set(key, column);
      column[row] = member;
    }
  }
  for (const [key, column] of inner) addColumn(batch, key, column, depth + 1);
}

function addColumn(batch: TypedBatch, name: string, values: Values, depth = 0): void {
  let kind: Kind | undefined;
  for (let row = 0; row < values.length && kind !== 'nested'; row++) {
    if (values[row] === null || values[row] === undefined) continue;
    const own = kindOf(values[row]);
    kind = own === (kind ?? own) || own === 'nested' ? own : 'text';
  }
  if (kind === 'nested') {
    addNested(batch, name, values, depth);
    return;
  }
  if (kind === 'text') {
    addTexts(batch, name, Array.from(values, textOf));
    return;
  }
  const numbers = new Float64Array(values.length);
  const unit = kind === 'time' ? 1000 : 1;
  for (let row = 0; row < values.length; row++) numbers[row] = Number(values[row] ?? NaN) / unit;
  batch.addNumbers(name, kind ?? 'number', copyIn(numbers));
}

const loose = (name: string): string => name.toLowerCase().replace(/[\s_#-]/g, '');

/** Steps of about `batchBytes` each, so that a stream can be cut between them. @internal */
export function* stepsOf(
  { columns, count }: TypedRows,
  label: ColumnKey = 'label',
  batchBytes = 1 << 20,
): Generator<Step> {
  const lengthOf = (value: unknown): number =>
    typeof value === 'string' ? value.length : isList(value) ? CELL_BYTES * value.length : 0;
  const isLabel = (name: string, at: number): boolean =>
    typeof label === 'number' ? at === label : loose(name) === loose(label);
  for (let start = 0, end; start < count; start = end) {
    const sample = columns.flatMap(([, values]) =>
      Array.from(values.slice(start, start + 8), lengthOf),
    );
    const rowBytes =
      CELL_BYTES * columns.length + sample.reduce((sum, length) => sum + length, 0) / 8;
    end = Math.min(count, start + Math.ceil(batchBytes / Math.max(rowBytes, 1)));
    const rows = end - start;
    const parts = columns.map(([, values]) => values.slice(start, end));
    const fill = (batch: TypedBatch): void => {
      parts.forEach((values, at) => {
        const name = columns[at]?.[0] ?? '';
        if (!isLabel(name, at) || !Array.prototype.some.call(values, isList)) {
          addColumn(batch, name, values);
          return;
        }
        const spell = (list: unknown): string =>
          JSON.stringify(list ?? [], (_, item) => plainValue(item));
        addTexts(batch, name, Array.from(values, spell), true);
      });
    };
    yield {
      length: rows * rowBytes,
      start(reader) {
        const batch = call((wasm) => new wasm.TypedBatch());
        try {
          fill(batch);
        } catch (error) {
          batch.free();
          throw error;
        }
        return reader.feedColumns(batch, rows);
      },
    };
  }
}
