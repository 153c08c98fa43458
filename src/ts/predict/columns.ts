// The recipe of a text or table model: which cell of a record each of its columns is.
// `src/features/columns/matching.rs` must agree.
import { plainValue } from '../data/plain.js';
import { SymSgdError } from '../errors.js';
import { describe, isObject, tagOf } from '../values.js';
import { readFactor } from './crosses.js';
import { isMissing, readEncoding, type Entry, type Reading } from './encodings.js';
import { count, fields, list, optional, text } from './fields.js';
import { parseAmount } from './numbers.js';
import { expect } from './reader.js';
import { folded } from './terms.js';

const MAX_DEPTH = 16;

type Cell = [name: string, text: string];

interface Place {
  name: string;
  position: number;
}

const invalid = (message: string): SymSgdError => new SymSgdError('INVALID_DATA', message);

// The lookbehind keeps a long run of spaces inside the text from being scanned over and over.
// Half a surrogate pair reaches Rust as U+FFFD.
const trimmed = (text: string): string =>
  text
    .replace(/^\p{White_Space}+|(?<!\p{White_Space})\p{White_Space}+$/gu, '')
    .replace(/\p{Surrogate}/gu, '\ufffd');

const loose = (name: string): string => folded(name).replace(/[\p{White_Space}_#-]/gu, '');

/** Whether one name may be the other, renamed. `src/features/columns/checks.rs` must agree. */
const areAlike = (a: string, b: string): boolean =>
  Math.min(a.length, b.length) >= 4 && (a.includes(b) || b.includes(a));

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
export interface Features {
  entries: Entry[];
  /** The term, the column or the cross that a feature counts towards in an explanation. */
  reasonName: (feature: number) => string;
  /** Whether the row has any value that training had the like of. */
  knows(hasWeight: (feature: number) => boolean): boolean;
  /** The logarithm of the exposure, as a reason. */
  offset?: { name: string; contribution: number };
}

/** `strict` refuses a key that the record lacks, and a category that the model does not know. @internal */
export type Encoder = (row: unknown, strict?: boolean) => Features;

/** @internal */
export function readColumns(recipe: unknown): [features: number, encode: Encoder] {
  const saved = fields(
    recipe,
    'width',
    'label',
    'exposure',
    'inputs',
    'crosses',
    'arrays',
    'missing',
  );
  const missing = list(saved.missing ?? [], text);
  const isListed = (cell: string): boolean =>
    missing.some((own) => own === cell || parseAmount(cell)[0] === Number(own || NaN));
  const width = count(saved.width);
  const readPlace = (place: unknown): Place => {
    const { name, position } = fields(place, 'name', 'position');
    return { name: text(name), position: count(position, width - 1) };
  };
  const label = optional(saved.label, readPlace)?.position;
  const exposure = optional(saved.exposure, readPlace);
  let features = 0;
  const inputs = list(saved.inputs, (item) => {
    const input = fields(item, 'column', 'presence', 'encoding');
    const { name, position } = readPlace(input.column);
    const encoding = readEncoding(input.encoding, `column ${name ? describe(name) : position}`);
    const first = features;
    features += encoding.features;
    return {
      name,
      title: name || `column ${position}`,
      position,
      encoding,
      first,
      isUsual: Number(input.presence) >= 0.5,
    };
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
    const others = cells
      .map(([name]) => name)
      .filter((name, at) => !found.includes(cells[at]) && loose(name) !== 'label');
    const absent = inputs.filter(({ encoding }, at) => !found[at] && !encoding.readItems);
    for (const { name } of absent.filter(({ isUsual }) => isUsual)) {
      const twin = others.find((other) => areAlike(loose(name), loose(other)));
      if (twin === undefined) continue;
      throw invalid(
        `there is no column ${describe(name)} for the model, but there is ${describe(twin)}: rename it, or give ${describe(name)} as null if it is missing`,
      );
    }
    const lacking = strict && absent[0];
    if (lacking)
      throw invalid(
        `the record has no key ${describe(lacking.name)}: give it, as null if its value is missing`,
      );
    if (cells.length === 0 || absent.length < inputs.length) return found;
    const names = inputs.slice(0, 20).map(({ name }) => describe(name));
    throw invalid(`the record has none of the model's columns, such as ${names.join(', ')}`);
  }

  function byPosition(cells: Cell[], hasKeys: boolean): (Cell | undefined)[] {
    const others = cells.filter(([name]) => loose(name) !== 'label');
    const used = others.filter(([, text]) => !isMissing(text));
    if (hasKeys) {
      const texts = others.filter(([name]) => inputs[0]?.encoding.isText && loose(name) === 'text');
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

  function encode(row: unknown, strict?: boolean): Features {
    if (typeof row !== 'string' && !isObject(row)) {
      throw invalid(`the row must be a string, an object or an array, not ${describe(row)}`);
    }
    const cells = cellsOf(row).map(([name, cell]): Cell => [name, isListed(cell) ? '' : cell]);
    const hasKeys = tagOf(row) === 'Object';
    const found = hasKeys && isNamed ? byName(cells, strict) : byPosition(cells, hasKeys);
    const itemsOf = (name: string): string[] =>
      cells
        .filter(([own]) => loose(own.replace(/\.\d+$/, '')) === loose(name))
        .map(([, cell]) => cell);
    const readings = inputs.map(({ name, encoding, first }, at) => ({
      first,
      ...(encoding.readItems?.(itemsOf(name)) ?? encoding.read(found[at]?.[1] ?? '', strict)),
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
    return {
      entries: all,
      reasonName: (feature) => reasonName(feature, readings),
      knows: (hasWeight) =>
        readings.some(({ entries, first, isKnown = true }, at) => {
          const { isText, readItems } = inputs[at]?.encoding ?? {};
          if (isText ?? readItems) return entries.some(([feature]) => hasWeight(first + feature));
          return isKnown && !isMissing(found[at]?.[1] ?? '');
        }),
      offset: exposure && offsetOf(cells, hasKeys, exposure),
    };
  }

  function offsetOf(
    cells: Cell[],
    hasKeys: boolean,
    { name, position }: Place,
  ): Features['offset'] {
    const isAfterGap = label !== undefined && label < position && cells.length < width;
    const cell = hasKeys && name ? finder(cells)(name) : cells[position - Number(isAfterGap)];
    const title = name || `column ${position}`;
    if (!cell)
      throw invalid(
        `there is no column ${describe(title)} for the exposure, which is 1 for a rate`,
      );
    const [amount] = parseAmount(cell[1]);
    if (amount >= 1e-18 && amount < 1e18) return { name: title, contribution: Math.log(amount) };
    throw invalid(
      `the exposure ${describe(cell[1])} in ${describe(title)} is not a number above 0`,
    );
  }

  function reasonName(feature: number, readings: Reading[]): string {
    const at = inputs.findIndex(({ first, encoding }) => feature < first + encoding.features);
    const input = inputs[at];
    if (!input)
      return crosses.find(({ first, a, b }) => feature < first + a.size * b.size)?.title ?? '';
    const term = readings[at]?.terms?.get(feature - input.first);
    if (term === undefined) return input.title;
    return inputs.length === 1 ? term : `${input.title}: ${term}`;
  }
  return [features, encode];
}
