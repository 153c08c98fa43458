// An in-memory Arrow table, of Flechette or of Apache Arrow. Both use the format's type ids.
import { SymSgdError } from '../../errors.js';
import { describe, isObject } from '../../values.js';
import type { TypedRows } from './cells.js';

/** A table of Apache Arrow (as DuckDB gives) or of Flechette. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChildAt(index: number): Iterable<unknown> | null;
}

interface Field {
  name: string;
  type: Type;
}

interface Type {
  typeId: number;
  scale?: number;
  unit?: number;
  dictionary?: Type;
  children?: Field[] | null;
}

type Convert = (value: unknown) => unknown;

const ID = { dictionary: -1, decimal: 7, date: 8, time: 9, timestamp: 10, struct: 13, map: 17 };
const LISTS = [12, 16, 21, 25, 26];
/** Null, numbers, binary, strings, booleans, fixed binary, durations, and the large and view forms. */
const PLAIN = [1, 2, 3, 4, 5, 6, 15, 18, 19, 20, 23, 24];
const RUN_END_ENCODED = 22;
const BATCH_CELLS = 1 << 20;

/** How a value of a type becomes plain data. */
function converter({ name, type }: Field): Convert {
  const { typeId, scale = 0, unit = 0 } = type;
  const children = type.children ?? [];
  const given =
    (convert: Convert): Convert =>
    (value) =>
      value === null || value === undefined ? null : convert(value);
  if (PLAIN.includes(typeId)) return (value) => value;
  if (typeId === ID.dictionary && type.dictionary)
    return converter({ name, type: type.dictionary });
  if (typeId === RUN_END_ENCODED && children[1]) return converter(children[1]);
  // A decimal that is not a number already is an unscaled integer.
  if (typeId === ID.decimal)
    return given((value) =>
      typeof value === 'number' ? value : Number((value as bigint).toString()) / 10 ** scale,
    );
  if (typeId === ID.date || typeId === ID.timestamp)
    return given((value) => new Date(Number(value)));
  if (typeId === ID.time) return given((value) => new Date(Number(value) * 1000 ** (1 - unit)));
  if (LISTS.includes(typeId) && children[0]) {
    const convert = converter(children[0]);
    return given((list) => Array.from(list as Iterable<unknown>, convert));
  }
  if (typeId === ID.struct) {
    const members = children.map((field) => [field.name, converter(field)] as const);
    return given((row) =>
      Object.fromEntries(
        members.map(([key, convert]) => [key, convert((row as Record<string, unknown>)[key])]),
      ),
    );
  }
  const item = children[0]?.type.children?.[1];
  if (typeId === ID.map && item) {
    const convert = converter(item);
    return given((map) =>
      Object.fromEntries(
        Array.from(map as Iterable<[string, unknown]>, ([key, value]) => [key, convert(value)]),
      ),
    );
  }
  const message = `the column ${describe(name)} is of an Arrow type that cannot be read (${typeId}): leave it out or cast it`;
  throw new SymSgdError('UNSUPPORTED', message);
}

/** @internal */
export function isArrowTable(table: unknown): table is ArrowTable {
  return isObject(table) && 'schema' in table && 'numRows' in table && 'getChildAt' in table;
}

/** @internal */
export function* arrowRows(table: ArrowTable): Generator<TypedRows> {
  const readers = (table.schema.fields as Field[]).map((field, at) => ({
    name: field.name,
    convert: converter(field),
    values: (table.getChildAt(at) ?? [])[Symbol.iterator](),
  }));
  const step = Math.ceil(BATCH_CELLS / Math.max(readers.length, 1));
  for (let start = 0; start < table.numRows; start += step) {
    const count = Math.min(step, table.numRows - start);
    const columns = readers.map(({ name, convert, values }): [string, unknown[]] => {
      const column = new Array<unknown>(count);
      for (let row = 0; row < count; row++) {
        const next = values.next();
        if (next.done)
          throw new SymSgdError('PARSE_ERROR', `the Arrow column ${describe(name)} is cut short`);
        column[row] = convert(next.value);
      }
      return [name, column];
    });
    yield { columns, count, share: (start + count) / table.numRows };
  }
}
