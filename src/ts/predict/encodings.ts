// How one column's cell becomes features. `src/data/columns/encoding.rs` must agree.
import { SymSgdError } from '../errors.js';
import { describe } from '../values.js';
import { expect, type Reader } from './reader.js';
import { countTerms, hash, type Ngrams } from './terms.js';

/** @internal */
export type Entry = [feature: number, value: number];

/** @internal */
export interface Encoding {
  features: number;
  encode(cell: string): Entry[];
}

const MOST_HASH_BITS = 24;
const PLAIN_NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** @internal */
export const isMissing = (cell: string): boolean => /^(|\?|na|#?n\/a|nan|null)$/i.test(cell);

function readVocabulary(reader: Reader): [number, (term: string) => number | undefined] {
  const terms = new Map(
    reader
      .text()
      .split('\n')
      .slice(0, -1)
      .map((term, id) => [term, id]),
  );
  const bits = reader.count(MOST_HASH_BITS);
  // Examples of hashed terms, which only name features.
  reader.text();
  return bits === 0
    ? [terms.size, (term) => terms.get(term)]
    : [
        terms.size + 2 ** bits,
        (term) => terms.get(term) ?? terms.size + (hash(term) >>> (32 - bits)),
      ];
}

function readNumber(reader: Reader, title: string): Encoding {
  const [fill, flagsMissing] = [reader.float32(), reader.flag()];
  const missing: Entry[] = [[0, fill]];
  if (flagsMissing) missing.push([1, 1]);
  return {
    features: missing.length,
    encode(cell) {
      if (isMissing(cell)) return missing;
      const number = Math.fround(Number(cell));
      if (PLAIN_NUMBER.test(cell) && Number.isFinite(number)) return [[0, number]];
      const message = `${title} holds numbers, but ${describe(cell)} is not a plain finite number`;
      throw new SymSgdError('INVALID_DATA', message);
    },
  };
}

function categoryOf(cell: string): string {
  if (isMissing(cell)) return '';
  if (/^(true|false)$/i.test(cell)) return cell.toLowerCase();
  return cell.normalize('NFC').replace(/\p{White_Space}+/gu, ' ');
}

function readCategory(reader: Reader): Encoding {
  const [features, find] = readVocabulary(reader);
  return {
    features,
    encode(cell) {
      const feature = find(categoryOf(cell));
      return feature === undefined ? [] : [[feature, 1]];
    },
  };
}

function readText(reader: Reader): Encoding {
  const ngrams: Ngrams = {
    words: reader.count(5),
    characters: reader.optional(() => [reader.count(8), reader.count(8)]),
  };
  const [features, find] = readVocabulary(reader);
  const rows = reader.count();
  const idf = reader.list(() => 1 + Math.log((1 + rows) / (1 + reader.count(rows))));
  expect(idf.length === 0 || idf.length === features);
  return {
    features,
    encode(cell) {
      const values = new Map<number, number>();
      for (const [term, count] of countTerms(cell, ngrams)) {
        const feature = find(term);
        if (feature === undefined) continue;
        const value = (1 + Math.log(count)) * (idf[feature] ?? 1);
        values.set(feature, (values.get(feature) ?? 0) + value);
      }
      const length = Math.sqrt([...values.values()].reduce((sum, value) => sum + value ** 2, 0));
      return Array.from(values, ([feature, value]) => [feature, value / length]);
    },
  };
}

/** `title` is what an error calls the column. @internal */
export function readEncoding(reader: Reader, title: string): Encoding {
  const kind = reader.count(2);
  if (kind === 0) return readNumber(reader, title);
  return kind === 1 ? readCategory(reader) : readText(reader);
}
