// The recipe of a text or table model: which cell of a record each of its columns is.
// `src/features/columns/matching.rs` must agree.
import { plainValue } from '../data/plain.js';
import { SymSgdError } from '../errors.js';
import { describe, isObject, tagOf } from '../values.js';
import { readFactor } from './crosses.js';
import { isMissing, readEncoding, type Entry } from './encodings.js';
import { count, fields, list, optional, text } from './fields.js';
import { expect } from './reader.js';
import { folded } from './terms.js';

const MAX_DEPTH = 16;

type Cell = [name: string, text: string];

const invalid = (message: string): SymSgdError => new SymSgdError('INVALID_DATA', message);

// The lookbehind keeps a long run of spaces inside the text from being scanned over and over.
// Half a surrogate pair reaches Rust as U+FFFD.
const trimmed = (text: string): string =>
  text
    .replace(/^\p{White_Space}+|(?<!\p{White_Space})\p{White_Space}+$/gu, '')
    .replace(/\p{Surrogate}/gu, '\ufffd');

const loose = (name: string): string => folded(name).replace(/[\p{White_Space}_#-]/gu, '');

/** The plain values in a record, with nested ones under dotted names. */
function cellsOf(given: unknown, name = '', depth = 0): Cell[] {
  const toJSON = isObject(given) && (given as { toJSON?: unknown }).toJSON;
  let value: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given;
  if (depth > 0 || ArrayBuffer.isView(value)) value = plainValue(value);
  if (['string', 'number', 'boolean', 'bigint'].includes(typeof (value ??= ''))) {
    return [[trimmed(name).normalize('NFC'), trimmed(String(value))]];
  }
  if (!['Object', 'Array'].includes(tagOf(value))) {
    throw invalid(`the row is not plain data: ${describe(name)} is ${describe(value)}`);
  }
  if (depth === MAX_DEPTH) {
    throw new SymSgdError('LIMIT_EXCEEDED', `the record nests over ${MAX_DEPTH} levels deep`);
  }
  const members = Array.isArray(value) ? [...value.entries()] : Object.entries(value as object);
  // A missing item still counts towards its array's length.
  const absent = depth > 0 && Array.isArray(value) ? '?' : '';
  return members.flatMap(([key, member]) =>
    cellsOf(member ?? absent, depth === 0 ? String(key) : `${name}.${key}`, depth + 1),
  );
}

/** By the exact name or, failing that, without its case, spaces and the like. */
function finder(cells: Cell[]): (name: string) => Cell | undefined {
  const index = new Map<string, Cell | null>();
  for (const cell of cells) {
    for (const key of [`=${cell[0]}`, `~${loose(cell[0])}`]) {
      index.set(key, index.has(key) ? null : cell);
    }
  }
  return (name) => {
    const cell = index.get(index.has(`=${name}`) ? `=${name}` : `~${loose(name)}`);
    if (cell === null) throw invalid(`two columns are called ${describe(name)}: rename one`);
    return cell;
  };
}

/** @internal */
export type Columns = [
  features: number,
  /** `strict` refuses a key that the record lacks, and a category that the model does not know. */
  entriesOf: (row: unknown, strict?: boolean) => Entry[],
  /** The term, the column or the cross that a feature counts towards in an explanation. */
  reasonName: (feature: number) => string,
];

/** @internal */
export function readColumns(recipe: unknown): Columns {
  const saved = fields(recipe, 'width', 'label', 'inputs', 'crosses', 'arrays');
  const width = count(saved.width);
  const readPlace = (place: unknown): { name: string; position: number } => {
    const { name, position } = fields(place, 'name', 'position');
    return { name: text(name), position: count(position, width - 1) };
  };
  const label = optional(saved.label, readPlace)?.position;
  let features = 0;
  const inputs = list(saved.inputs, (item) => {
    const input = fields(item, 'column', 'encoding');
    const { name, position } = readPlace(input.column);
    const encoding = readEncoding(input.encoding, `column ${name ? describe(name) : position}`);
    const first = features;
    features += encoding.features;
    return { name, title: name || `column ${position}`, position, encoding, first };
  });
  const crosses = list(saved.crosses ?? [], (pair) => {
    const [a, b, more] = list(pair, (factor) => readFactor(factor, inputs.length));
    expect(a !== undefined && b !== undefined && more === undefined);
    const title = [a, b]
      .map(({ input, suffix }) => `${inputs[input]?.title ?? ''}${suffix}`)
      .join(' × ');
    return { a, b, title, first: (features += a.size * b.size) - a.size * b.size };
  });
  const arrays = list(saved.arrays ?? [], (array) => {
    const [name, length] = list(array, (item) => item);
    return [text(name), count(length, width)] as const;
  });
  const isNamed = inputs.some(({ name }) => name);

  function byName(cells: Cell[], strict?: boolean): (Cell | undefined)[] {
    const find = finder(cells);
    for (const [name, length] of arrays) {
      let items = 0;
      while (find(`${name}.${items}`)?.[1]) items++;
      if (items === 0 || items === length) continue;
      const message = `the model was trained on ${length} numbers in ${describe(name)}, and this has ${items}`;
      throw new SymSgdError('SHAPE_MISMATCH', message);
    }
    const found = inputs.map(({ name }) => find(name));
    const lacking = strict && inputs.find((_, at) => !found[at]);
    if (lacking)
      throw invalid(
        `the record has no key ${describe(lacking.name)}: give it, as null if its value is missing`,
      );
    if (cells.length === 0 || found.some(Boolean)) return found;
    const names = inputs.slice(0, 20).map(({ name }) => describe(name));
    throw invalid(`the record has none of the model's columns, such as ${names.join(', ')}`);
  }

  function byPosition(cells: Cell[], hasKeys: boolean): (Cell | undefined)[] {
    const others = cells.filter(([name]) => loose(name) !== 'label');
    const used = others.filter(([, text]) => !isMissing(text));
    if (hasKeys) {
      const texts = others.filter(([name]) => inputs[0]?.encoding.termOf && loose(name) === 'text');
      const only = [used, others, texts].find(({ length }) => length === 1);
      if (only && inputs.length === 1) return only;
      throw invalid(
        "the model's columns have no names, so give the record as an array of its values",
      );
    }
    if (cells.length === width) return inputs.map(({ position }) => cells[position]);
    if (label !== undefined && cells.length + 1 === width) {
      return inputs.map(({ position }) => cells[position - Number(position > label)]);
    }
    if (cells.length === inputs.length) return cells;
    if (label === undefined && used.length === inputs.length) return used;
    const message = `the model was trained on ${width} columns and this row has ${cells.length}, with no names to match them by`;
    throw new SymSgdError('SHAPE_MISMATCH', message);
  }

  function entriesOf(row: unknown, strict?: boolean): Entry[] {
    if (typeof row !== 'string' && !isObject(row)) {
      throw invalid(`the row must be a string, an object or an array, not ${describe(row)}`);
    }
    const cells = cellsOf(row);
    const hasKeys = tagOf(row) === 'Object';
    const found = hasKeys && isNamed ? byName(cells, strict) : byPosition(cells, hasKeys);
    const readings = inputs.map(({ encoding, first }, at) => ({
      first,
      ...encoding.read(found[at]?.[1] ?? '', strict),
    }));
    const all = readings.flatMap(({ entries, first }) =>
      entries.map(([feature, value]): Entry => [first + feature, value]),
    );
    for (const { a, b, first } of crosses) {
      const [x = NaN, y = NaN] = [readings[a.input]?.value, readings[b.input]?.value];
      if (isNaN(x) || isNaN(y)) continue;
      for (const [i, u] of a.at(x)) {
        for (const [j, v] of b.at(y)) all.push([first + i * b.size + j, u * v]);
      }
    }
    return all;
  }

  function reasonName(feature: number): string {
    const input = inputs.find(({ first, encoding }) => feature < first + encoding.features);
    if (!input)
      return crosses.find(({ first, a, b }) => feature < first + a.size * b.size)?.title ?? '';
    const term = input.encoding.termOf?.(feature - input.first);
    if (term === undefined) return input.title;
    return inputs.length === 1 ? term : `${input.title}: ${term}`;
  }
  return [features, entriesOf, reasonName];
}
