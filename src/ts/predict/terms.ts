// Text into terms, by the rules of `docs/model-format.md`. `src/features/tokens.rs` must agree.
import LETTER_RUNS from '../../data/letters.json' with { type: 'json' };

/** @internal */
export interface Ngrams {
  words: number;
  /** Whether signs, addresses and long numbers are terms. */
  signs: boolean;
  characters: [least: number, most: number] | undefined;
}

const UNSPACED = String.raw`[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\u{20000}-\u{3ffff}]`;
const SYMBOL = String.raw`[\u2600-\u27bf\u{1f300}-\u{1faff}]`;

/** The letters and digits of `src/data/unicode.rs`, since the host's `\p{…}` may know others. */
function letters(): string {
  let edge = 0;
  const point = (code: number): string => `\\u{${code.toString(16)}}`;
  const bound = (length: number, run: number): string =>
    run % 2 ? point((edge += length) - 1) : `${point((edge += length))}-`;
  return LETTER_RUNS.map(bound).join('');
}

const WORD = String.raw`[\u0300-\u036f\u0900-\u0963\u0966-\u0dff${letters()}]`;
const PLAIN_TOKEN = `(${UNSPACED})|${SYMBOL}|(?:(?!${UNSPACED}|${SYMBOL})${WORD})+`;
const TOKEN = new RegExp(PLAIN_TOKEN, 'gu');
const TOKEN_OR_SIGNS = new RegExp(`${PLAIN_TOKEN}|([!#-&(-+/:-@[-^\`{-~]+)`, 'gu');
const ADDRESS = /(?<![\w.%+-])[\w.%+-]+@(?=[a-z\d])/g;

const encoder = new TextEncoder();

/** @internal */
export const folded = (text: string): string => text.normalize('NFKC').toLowerCase();

/** FNV-1a of the UTF-8 bytes, times 2³²/φ. @internal */
export function hash(term: string): number {
  const step = (sum: number, byte: number): number => Math.imul(sum ^ byte, 0x01000193);
  return Math.imul(encoder.encode(term).reduce(step, 0x811c9dc5), 0x9e3779b1) >>> 0;
}

/** What a hidden term is saved as. `src/data/privacy.rs` must agree. @internal */
export const aliasOf = (term: string, bits: number): string =>
  `\x7f${(hash(term) >>> (32 - bits)).toString(16).padStart(Math.ceil(bits / 4), '0')}`;

/** How often each term occurs in a text. @internal */
export function countTerms(
  text: string,
  { words, characters, signs }: Ngrams,
): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (term: string): unknown => counts.set(term, (counts.get(term) ?? 0) + 1);
  const tokens: string[] = [];
  let unspacedEnd = -1;
  const lower = signs
    ? folded(text).replace(ADDRESS, (address) => (add(address), ' '))
    : folded(text);
  for (const { 0: token, 1: unspaced, 2: run, index } of lower.matchAll(
    signs ? TOKEN_OR_SIGNS : TOKEN,
  )) {
    tokens.push(run?.slice(0, 3).replaceAll('#', '♯') ?? token);
    if (signs && words > 0 && /^\d{5,}$/.test(token)) add('(long number)');
    if (words > 0 && unspaced && index === unspacedEnd) add(tokens.slice(-2).join(''));
    unspacedEnd = unspaced ? index + token.length : -1;
    for (let run = Math.min(words, tokens.length); run > 0; run--) {
      add(tokens.slice(-run).join(' '));
    }
  }
  if (characters && tokens.length > 0) {
    const points = Array.from(` ${tokens.join(' ')} `);
    for (let run = characters[0]; run <= characters[1]; run++) {
      for (let end = run; end <= points.length; end++) {
        add(`#${points.slice(end - run, end).join('')}`);
      }
    }
  }
  return counts;
}
