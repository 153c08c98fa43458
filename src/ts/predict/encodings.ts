// How one column's cell becomes features. `src/features/columns` must agree.
import { SymSgdError } from '../errors.js';
import { describe } from '../values.js';
import { DAY, dateOfNumber, parseDate } from './dates.js';
import { choice, count, fields, float32, float64, list, optional, text } from './fields.js';
import { parseAmount } from './numbers.js';
import { expect } from './reader.js';
import { aliasOf, countTerms, folded, hash, type Ngrams } from './terms.js';

/** @internal */
export type Entry = [feature: number, value: number];

/** @internal */
export interface Reading {
  entries: Entry[];
  /** What a cross takes of it: the number, the time or the category's feature; NaN for none. */
  value: number;
  /** For text: the term of each feature in `entries`. */
  terms?: Map<number, string>;
  /** For a category: whether training had it. For a vector: whether there is one. */
  isKnown?: boolean;
}

/** @internal */
export interface Encoding {
  features: number;
  /** `strict` refuses a category that has no feature of its own. */
  read(cell: string, strict?: boolean): Reading;
  isText?: boolean;
  /** Only for an input that is a whole array. */
  readItems?: (cells: string[]) => Reading;
}

interface Vocabulary {
  features: number;
  terms: Map<string, number>;
  /** The feature of a term that is listed under its alias. */
  hidden(term: string): number | undefined;
  /** The feature of a term that is not listed. */
  shared(term: string): number | undefined;
}

const MAX_HASH_BITS = 24;
const FILLER_BITS = 22;
const YEAR = 365.2425 * DAY;

/** @internal */
export const isMissing = (cell: string): boolean => /^(|\?|na|#?n\/a|nan|null)$/i.test(cell);

const modulo = (x: number, n: number): number => ((Math.floor(x) % n) + n) % n;
/** @internal */
export const hourOf = (time: number): number => modulo(time / 3600, 24);
/** @internal */
export const weekdayOf = (time: number): number => modulo(time / DAY + 3, 7);

function refuse(title: string, fault: string): never {
  throw new SymSgdError('INVALID_DATA', `${title} ${fault}`);
}

/** @internal */
export function readKnots(saved: unknown): number[] {
  const knots = list(saved, float32);
  expect(knots.every((knot, at) => knot > (knots[at - 1] ?? -Infinity)));
  return knots;
}

/** The hats that are not zero at `x`. Beyond the knots the outer ones stay at 1. @internal */
export function hats(knots: number[], x: number): Entry[] {
  const above = knots.findIndex((knot) => knot >= x);
  if (above <= 0) return [[above < 0 ? knots.length - 1 : 0, 1]];
  const [low = 0, high = 1] = knots.slice(above - 1);
  const rest = (x - low) / (high - low);
  return [
    [above - 1, 1 - rest],
    [above, rest],
  ];
}

interface Spline {
  isCurved: boolean;
  features: number;
  at(x: number): Entry[];
}

/** A number itself, or kept between two knots, or as the hats of more. */
function readSpline(saved: unknown): Spline {
  const knots = readKnots(saved ?? []);
  expect(knots.length !== 1);
  if (knots.length > 2)
    return { isCurved: true, features: knots.length, at: (x) => hats(knots, x) };
  const [low = -Infinity, high = Infinity] = knots;
  return { isCurved: false, features: 1, at: (x) => [[0, Math.min(Math.max(x, low), high)]] };
}

function readVocabulary(vocabulary: unknown): Vocabulary {
  const saved = fields(vocabulary, 'terms', 'hashBits', 'examples', 'aliasBits');
  const bits = count(saved.hashBits, MAX_HASH_BITS);
  const aliasBits = count(saved.aliasBits ?? 0, 32);
  const terms = new Map(
    text(saved.terms)
      .split('\n')
      .slice(0, -1)
      .map((term, id) => [term, id]),
  );
  return {
    features: terms.size + (bits && 2 ** bits),
    terms,
    hidden: (term) => (aliasBits ? terms.get(aliasOf(term, aliasBits)) : undefined),
    shared: (term) => (bits ? terms.size + (hash(term) >>> (32 - bits)) : undefined),
  };
}

/** The index of a cell among the fillers, of which some may be hidden, or −1. */
const fillerOf = (fillers: string[], cell: string): number =>
  fillers.findIndex((filler) =>
    [folded(cell), aliasOf(folded(cell), FILLER_BITS)].includes(filler),
  );

/** 0 or 1 for the usual spellings of false and true, else NaN. */
const truthOf = (cell: string): number =>
  /^(false|f|no?|0|0\.0)$/i.test(cell) ? 0 : /^(true|t|y|yes|1|1\.0)$/i.test(cell) ? 1 : NaN;

/** Tells whether a number is outside the saved bounds, and so counts as missing. */
function readBounds(saved: unknown): (x: number) => boolean {
  const [low = -Infinity, high = Infinity] = list(saved ?? [], float64);
  return (x) => Number.isFinite(x) && (x < low || x > high);
}

function readNumber(encoding: unknown, title: string): Encoding {
  const saved = fields(
    encoding,
    'fill',
    'flagsMissing',
    'flagsPresent',
    'offset',
    'fillers',
    'knots',
    'spline',
    'levels',
    'valid',
    'unit',
    'binary',
    'range',
  );
  const { flagsMissing, flagsPresent } = saved;
  const fill = float32(saved.fill);
  const offset = float64(saved.offset ?? 0);
  const fillers = list(saved.fillers ?? [], text);
  const knots = readKnots(saved.knots ?? []);
  const spline = readSpline(saved.spline);
  const firstRamp = spline.features + (flagsMissing || flagsPresent ? 1 : 0);
  const firstLevel = firstRamp + Math.max(knots.length - 1, 0);
  const isOutlier = readBounds(saved.valid);
  return {
    features: firstLevel + (saved.levels ? fillers.length : 0),
    read(cell) {
      const [amount, unit] = parseAmount(cell);
      const number = isNaN(amount) && saved.binary ? truthOf(cell) : amount;
      const value = isOutlier(number) ? NaN : Math.fround(number - offset);
      const filler = isNaN(number) ? fillerOf(fillers, cell) : -1;
      const isAbsent = isNaN(value) && (isOutlier(number) || isMissing(cell) || filler >= 0);
      if (!isAbsent && !Number.isFinite(value))
        refuse(title, `holds numbers, but ${describe(cell)} is not a finite number`);
      if (!isAbsent && unit && saved.unit && unit !== saved.unit)
        refuse(
          title,
          `has amounts in ${text(saved.unit)}, and ${describe(cell)} is in another unit`,
        );
      const level: Entry[] = saved.levels && filler >= 0 ? [[firstLevel + filler, 1]] : [];
      if (isAbsent && flagsPresent) return { entries: level, value };
      const x = isAbsent ? fill : value;
      const entries = isAbsent && spline.isCurved ? [] : spline.at(x);
      if (isAbsent ? flagsMissing : flagsPresent) entries.push([spline.features, 1]);
      knots.slice(1).forEach((high, at) => {
        const low = knots[at] ?? 0;
        if (x > low) entries.push([firstRamp + at, Math.min((x - low) / (high - low), 1)]);
      });
      return { entries: [...entries, ...level], value };
    },
  };
}

function readDate(encoding: unknown, title: string): Encoding {
  const saved = fields(
    encoding,
    'origin',
    'dayFirst',
    'fillers',
    'flagsMissing',
    'season',
    'weekday',
    'hour',
    'spline',
    'local',
    'valid',
  );
  const origin = float64(saved.origin);
  const fillers = list(saved.fillers, text);
  const trend = readSpline(saved.spline);
  const isOutlier = readBounds(saved.valid);
  const waves = trend.features + (saved.flagsMissing ? 1 : 0);
  const weekdays = waves + (saved.season ? 4 : 0);
  const hours = weekdays + (saved.weekday ? 7 : 0);
  return {
    features: hours + (saved.hour ? 24 : 0),
    read(cell) {
      const [dayFirst, monthFirst] = parseDate(cell, saved.local === true);
      const fault = (what: string): never =>
        refuse(title, `holds dates, but ${describe(cell)} ${what}: write it as year-month-day`);
      if (saved.dayFirst === null && Math.abs(dayFirst - monthFirst) > 0)
        fault('could have its day or its month first');
      const value = isNaN(dayFirst)
        ? dateOfNumber(parseAmount(cell)[0])
        : saved.dayFirst
          ? dayFirst
          : monthFirst;
      if (isNaN(value) && !isMissing(cell) && fillerOf(fillers, cell) < 0) fault('is not one');
      if (isNaN(value) || isOutlier(value))
        return { entries: saved.flagsMissing ? [[trend.features, 1]] : [], value: NaN };
      const entries = trend.at(Math.fround((value - origin) / DAY));
      const angle = (2 * Math.PI * value) / YEAR;
      if (saved.season) {
        const all = [angle, 2 * angle].flatMap((turn) => [Math.sin(turn), Math.cos(turn)]);
        entries.push(...all.map((wave, at): Entry => [waves + at, wave]));
      }
      if (saved.weekday) entries.push([weekdays + weekdayOf(value), 1]);
      if (saved.hour) entries.push([hours + hourOf(value), 1]);
      return { entries, value };
    },
  };
}

function categoryOf(cell: string): string {
  if (isMissing(cell)) return '';
  if (/^(true|false)$/i.test(cell)) return cell.toLowerCase();
  return cell.normalize('NFC').replace(/\p{White_Space}+/gu, ' ');
}

function looseCategory(name: string): string {
  if (!/^-?\d+\.\d+$/.test(name)) return folded(name);
  let end = name.length;
  while (name[end - 1] === '0') end--;
  return name.slice(0, end).replace(/\.$/, '');
}

function readCategory(encoding: unknown, title: string): Encoding {
  const {
    vocabulary: saved,
    rare,
    loose,
    ...more
  } = fields(encoding, 'vocabulary', 'rare', 'loose', 'truths', 'closed');
  const truths = list(more.truths ?? [], count);
  const vocabulary = readVocabulary(saved);
  const hasRare = typeof rare === 'number';
  let looseKeys: Map<string, number | undefined> | undefined;
  function byLooseKey(name: string): number | undefined {
    if (!looseKeys) {
      looseKeys = new Map();
      for (const [term, feature] of vocabulary.terms) {
        const key = looseCategory(term);
        looseKeys.set(key, looseKeys.has(key) ? undefined : feature);
      }
    }
    return looseKeys.get(looseCategory(name));
  }
  return {
    features: vocabulary.features + Number(hasRare),
    read(cell, strict) {
      // A word such as NA is missing unless the vocabulary lists it.
      const name = isMissing(cell) && vocabulary.terms.has(cell) ? cell : categoryOf(cell);
      let feature = vocabulary.terms.get(name) ?? (loose ? byLooseKey(name) : undefined);
      feature ??= vocabulary.hidden(looseCategory(name)) ?? truths[truthOf(name)];
      if (feature === undefined && name && strict)
        refuse(title, `has ${describe(cell)}, a category that the model does not know`);
      const isKnown = feature !== undefined;
      if (name || !loose) feature ??= hasRare ? vocabulary.features : vocabulary.shared(name);
      return {
        entries: feature === undefined ? [] : [[feature, 1]],
        value: feature ?? NaN,
        isKnown,
      };
    },
  };
}

function readList(encoding: unknown, title: string): Encoding {
  const tags = readCategory(encoding, title);
  const readItems = (cells: string[]): Reading => ({
    entries: [...new Map(cells.flatMap((cell) => tags.read(cell).entries))],
    value: NaN,
  });
  return { ...tags, readItems };
}

function readText(encoding: unknown): Encoding {
  const saved = fields(
    encoding,
    'words',
    'characters',
    'vocabulary',
    'rows',
    'rowsWith',
    'unseenInLength',
    'minLength',
    'characterWeight',
    'signs',
  );
  const ngrams: Ngrams = {
    words: count(saved.words, 5),
    signs: saved.signs === true,
    characters: optional(saved.characters, (range) => {
      const [shortest = 1, longest = 0] = list(range, (length) => count(length, 8));
      return [shortest, longest];
    }),
  };
  const vocabulary = readVocabulary(saved.vocabulary);
  const rows = count(saved.rows);
  const idfOf = (some: number): number => 1 + Math.log((1 + rows) / (1 + some));
  const idf = list(saved.rowsWith, (some) => idfOf(count(some, rows)));
  expect(idf.length === 0 || idf.length === vocabulary.features);
  const unseenIdf = !saved.unseenInLength ? 0 : idf.length > 0 ? idfOf(1) : 1;
  const minLength = float32(saved.minLength ?? 0);
  const characterWeight = float32(saved.characterWeight ?? 1);
  return {
    features: vocabulary.features,
    isText: true,
    read(cell) {
      const values = new Map<number, number>();
      const terms = new Map<number, string>();
      let squares = 0;
      for (const [term, times] of countTerms(cell, ngrams)) {
        const feature =
          vocabulary.terms.get(term) ?? vocabulary.hidden(term) ?? vocabulary.shared(term);
        if (feature !== undefined && term <= (terms.get(feature) ?? term)) terms.set(feature, term);
        const frequency = (1 + Math.log(times)) * (term.startsWith('#') ? characterWeight : 1);
        if (feature === undefined) squares += (frequency * unseenIdf) ** 2;
        else values.set(feature, (values.get(feature) ?? 0) + frequency * (idf[feature] ?? 1));
      }
      for (const value of values.values()) squares += value ** 2;
      const length = Math.max(Math.sqrt(squares), minLength);
      return {
        entries: Array.from(values, ([feature, value]) => [feature, value / length]),
        value: NaN,
        terms,
      };
    },
  };
}

function readVector(encoding: unknown, title: string): Encoding {
  const saved = fields(encoding, 'fill', 'bounds');
  const fill = list(saved.fill, float32);
  const [low = NaN, high = NaN] = list(saved.bounds, float32);
  expect(low <= high);
  function readItems(cells: string[]): Reading {
    if (cells.some(Boolean) && cells.length !== fill.length) {
      const message = `${title} is a vector of ${fill.length} numbers, and this has ${cells.length}`;
      throw new SymSgdError('SHAPE_MISMATCH', message);
    }
    const entries = fill.map((mean, at): Entry => {
      const cell = cells[at] ?? '';
      const value = isMissing(cell) ? mean : Math.fround(parseAmount(cell)[0]);
      if (!Number.isFinite(value))
        refuse(title, `holds numbers, but ${describe(cell)} is not a finite number`);
      return [at, Math.min(Math.max(value, low), high)];
    });
    return { entries, value: NaN, isKnown: cells.some(Boolean) };
  }
  return { features: fill.length, read: (cell) => readItems([cell]), readItems };
}

const READERS = {
  number: readNumber,
  date: readDate,
  category: readCategory,
  text: readText,
  list: readList,
  vector: readVector,
};

/** `title` is what an error calls the column. @internal */
export function readEncoding(encoding: unknown, title: string): Encoding {
  const [kind, saved] = choice(encoding, 'number', 'date', 'category', 'text', 'list', 'vector');
  return READERS[kind](saved, title);
}
