// The library's options as flags. An option's declared type says how its flag is read.
import { LINKS } from '../learn/losses.js';
import { UsageError, numberOrText, type Flag, type Parsed } from './arguments.js';

/** As `scripts/lib/build-options.js` finds them in an interface. */
export type Fields = Record<string, { type: string; help: string }>;

export const columnKey = (text: string): string | number =>
  /^\d+$/.test(text) ? Number(text) : text;

function columnPair(text: string): unknown[] {
  const pair = text.split(':');
  if (pair.length !== 2) throw new UsageError('--cross takes pairs of columns, as in hour:weekday');
  return pair.map(columnKey);
}

function numbersByName(text: string, usage: string): Map<string, number> {
  const pair = (item: string): [string, number] => {
    const [, name, number] = /^(.*)[=:]([^=:]+)$/.exec(item) ?? [];
    if (name === undefined) throw new UsageError(usage);
    return [name, Number(number)];
  };
  return new Map(text.split(',').map(pair));
}

const classWeight = (text: string): unknown =>
  text === 'balanced'
    ? text
    : numbersByName(text, '--class-weight takes balanced, or LABEL=X,LABEL=X');

function labels(text: string): unknown[] {
  const numbers = text.split(',').map(numberOrText);
  return numbers.every((label) => typeof label === 'number') ? numbers : text.split(',');
}

const asText = (text: string): string => text;
const asKeys = (text: string): unknown[] => text.split(',').map(columnKey);

/** A type that is not here, such as a function's, has no flag. Files are opened by the command. */
const TYPES: Record<string, Omit<Flag, 'help'> & { read: (text: string) => unknown }> = {
  boolean: { read: asText },
  number: { value: 'X', read: numberOrText },
  Count: { value: 'N', read: numberOrText },
  string: { value: 'TEXT', read: asText },
  "'.' | ','": { value: 'MARK', read: asText },
  Loss: { value: 'NAME', choices: Object.keys(LINKS), read: asText },
  Combiner: { value: 'NAME', read: asText },
  ClassWeight: { value: 'LABEL=X,…', read: classWeight },
  Directions: {
    value: 'COL=1,COL=-1',
    isList: true,
    read: (text) => numbersByName(text, '--monotone takes COL=1,COL=-1'),
  },
  Label: { value: 'LABEL', read: asText },
  'readonly Label[]': { value: 'LIST', read: labels },
  Spellings: { value: 'LIST', isList: true, read: (text) => text.split(',') },
  ColumnKey: { value: 'COL', read: columnKey },
  Columns: { value: 'COLS', isList: true, read: asKeys },
  'readonly (readonly [ColumnKey, ColumnKey])[]': {
    value: 'A:B,C:D',
    isList: true,
    read: (text) => text.split(',').map(columnPair),
  },
  'readonly [shortest: number, longest: number]': { value: 'MIN,MAX', read: asKeys },
  'Dataset | number': { value: 'FILE|X', read: numberOrText },
  AnyModel: { value: 'MODEL', read: asText },
  Recipe: { value: 'MODEL', read: asText },
};

const typeOf = (type: string): (typeof TYPES)[string] | undefined =>
  TYPES[type.replace(" | 'auto'", '')];

/** The flags of those options, under that heading of the help. */
export function flagsOf(group: string, fields: Fields): Record<string, Flag> {
  const flags = Object.entries(fields).flatMap(([name, { type, help }]) => {
    const flag = typeOf(type);
    return flag ? [[name, { ...flag, help, group }] as const] : [];
  });
  return Object.fromEntries(flags);
}

/** The values of those options that were given as flags. */
export function optionsOf(flags: Parsed['flags'], fields: Fields): Record<string, unknown> {
  const options = Object.entries(fields).flatMap(([name, { type }]) => {
    const given = flags[name];
    if (given === undefined) return [];
    return [[name, typeof given === 'string' ? typeOf(type)?.read(given) : given] as const];
  });
  return Object.fromEntries(options);
}
