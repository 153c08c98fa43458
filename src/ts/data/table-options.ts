import { SymSgdError } from '../errors.js';
import {
  COLUMN_KINDS_CHECKS,
  COLUMN_KINDS_FIELDS,
  COLUMN_OPTIONS_CHECKS,
  FEATURE_OPTIONS_CHECKS,
  TABLE_OPTIONS_CHECKS,
  TEXT_OPTIONS_CHECKS,
} from '../generated/options.js';
import type { Count, OptionKinds } from '../options.js';
import { describe } from '../values.js';

/** A column's name, or its position counted from 0. */
export type ColumnKey = string | number;
export type Columns = ColumnKey | readonly ColumnKey[];

export type Spellings = string | number | readonly (string | number)[];

/** How text becomes features. @options */
export interface TextOptions {
  /** The longest run of words that is a feature. It is at most 5, and 0 leaves words out. The default is 1. */
  wordNgrams?: Count;
  /** The shortest and longest run of characters that is a feature. It is at most 8. */
  charNgrams?: readonly [shortest: number, longest: number];
  /** Hashes each text column into 2 to this power of features. It is at most 24. */
  hashBits?: Count;
  /** Weighs rare terms more. The default is true. */
  idf?: boolean;
  /** A term or a category in fewer training rows has no feature of its own. */
  minRows?: Count;
}

/** Features to have whatever the rows show. @options */
export interface FeatureOptions extends TextOptions {
  /** Columns of numbers whose effect may bend. */
  curved?: Columns;
  /** Pairs of columns whose effects depend on each other. */
  cross?: readonly (readonly [ColumnKey, ColumnKey])[];
}

/** What columns are. Any that is not listed is inferred. @options */
export interface ColumnKinds {
  /** The column of labels, by its name or its position from 0. Without it: `label`, or the first of a file with no header. */
  label?: ColumnKey;
  /** Columns of numbers. */
  numeric?: Columns;
  /** Columns of categories. */
  categorical?: Columns;
  /** Columns of text. */
  text?: Columns;
  /** Columns of dates or times. */
  date?: Columns;
  /** Identifiers, which only tell rows apart and are left out. */
  id?: Columns;
  /** The column that says how much each row counts. */
  weight?: ColumnKey;
  /** The column that multiplies the expected label, such as the years insured. Scoring needs it too. */
  exposure?: ColumnKey;
  /** Columns to leave out. */
  ignore?: Columns;
}

/** How cells are read. @options */
export interface ColumnOptions extends ColumnKinds, FeatureOptions {
  /** More spellings of a missing value, such as -999. A model keeps them. */
  missing?: Spellings;
  /** What stands between the labels of a row that has several. */
  labelSeparator?: string;
  /** Whether 01/02/2024 is in February. The default is what the other dates show. */
  dayFirst?: boolean;
}

/** How a file is laid out. Whatever is not given is found from the file. @options */
export interface TableOptions extends ColumnOptions {
  /** Whether the first row names the columns. */
  header?: boolean;
  /** The character between fields. `''` means a single column. */
  delimiter?: string;
  /** Whether a `"` at the start of a field quotes it. */
  quotes?: boolean;
  /** The mark before a number's fraction: a point or a comma. */
  decimal?: '.' | ',';
  /** The file's encoding, such as utf-8, windows-1252 or shift_jis. Any label of `TextDecoder` will do. */
  encoding?: string;
  /** Lines to pass over at the start of the file. */
  skipLines?: Count;
  /** The sheet of a workbook, by its name or its position from 0. The default is the first that is not hidden. */
  sheet?: ColumnKey;
}

/** @internal */
export const TEXT_OPTIONS: OptionKinds<TextOptions> = TEXT_OPTIONS_CHECKS;

/** @internal */
export const COLUMN_OPTIONS: OptionKinds<ColumnOptions> = {
  ...COLUMN_KINDS_CHECKS,
  ...COLUMN_OPTIONS_CHECKS,
  ...FEATURE_OPTIONS_CHECKS,
  ...TEXT_OPTIONS,
};

/** @internal */
export const TABLE_OPTIONS: OptionKinds<TableOptions> = {
  ...COLUMN_OPTIONS,
  ...TABLE_OPTIONS_CHECKS,
};

const isCount = (value: unknown): boolean => typeof value === 'number' && value === value >>> 0;

/** @internal */
export function checkedKey(option: string, key: unknown): ColumnKey {
  if (typeof key === 'string' || isCount(key)) return key as ColumnKey;
  const message = `${option} takes a column's name or position, not ${describe(key)}`;
  throw new SymSgdError('INVALID_OPTION', message);
}

function checkedPairs(pairs: unknown): ColumnKey[][] {
  const isPair = (pair: unknown): boolean => Array.isArray(pair) && pair.length === 2;
  if (Array.isArray(pairs) && Array.from(pairs).every(isPair))
    return (pairs as unknown[][]).map((pair) =>
      Array.from(pair, (key) => checkedKey('cross', key)),
    );
  const message = `cross takes a list of pairs of columns, such as [['hour', 'weekday']], not ${describe(pairs)}`;
  throw new SymSgdError('INVALID_OPTION', message);
}

/**
 * Checked options as `wasm.tableReader` takes them.
 * @internal
 */
export function readerSettings(options: TableOptions): object {
  const range: unknown = options.charNgrams;
  if (
    range !== undefined &&
    !(Array.isArray(range) && range.length === 2 && range.every(isCount))
  ) {
    const message = `charNgrams must be [shortest, longest], not ${describe(range)}`;
    throw new SymSgdError('INVALID_OPTION', message);
  }
  const keysOf = (name: keyof TableOptions, mayBeList = true): ColumnKey[] => {
    const given: unknown = options[name];
    if (given === undefined) return [];
    return Array.from(mayBeList && Array.isArray(given) ? given : [given], (key) =>
      checkedKey(name, key),
    );
  };
  const kinds = Object.entries(COLUMN_KINDS_FIELDS).flatMap(([kind, { type }]) =>
    keysOf(kind as keyof ColumnKinds, type === 'Columns').map((key) => [key, kind]),
  );
  const cross = options.cross === undefined ? [] : checkedPairs(options.cross);
  const missing = [options.missing ?? []].flat().map((spelling: unknown) => {
    if (typeof spelling === 'string' || typeof spelling === 'number')
      return String(spelling).trim();
    throw new SymSgdError(
      'INVALID_OPTION',
      `missing takes strings and numbers, not ${describe(spelling)}`,
    );
  });
  return {
    ...options,
    kinds,
    cross,
    missing,
    curved: keysOf('curved'),
    skipLines: options.skipLines ?? 0,
  };
}
