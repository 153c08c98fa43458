// Why the model gave its answer: the largest reasons, and a text with its words lit up.
import { bar, find, make } from '../dom';
import { signed } from '../format';
import type { Answer, Field } from '../protocol';

const MAX_REASONS = 6;
const MAX_CHARACTERS_LIT = 3000;
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{Extended_Pictographic}]`;
const WORD = new RegExp(String.raw`(${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+)`, 'u');

/** A term of several words is shared among them. `prefix` starts the names of this text's terms. */
function litText(text: string, prefix: string, reasons: Answer['reasons']): HTMLElement {
  const pieces = text.slice(0, MAX_CHARACTERS_LIT).split(WORD);
  const words = pieces
    .filter((_, at) => at % 2)
    .map((word) => word.normalize('NFKC').toLowerCase());
  const byName = new Map(reasons.map(({ name, contribution }) => [name, contribution]));
  const shares = words.map(() => 0);
  for (let start = 0; start < words.length; start++) {
    for (let end = start + 1; end <= Math.min(start + 3, words.length); end++) {
      const contribution = byName.get(prefix + words.slice(start, end).join(' ')) ?? 0;
      for (let at = start; at < end; at++)
        shares[at] = (shares[at] ?? 0) + contribution / (end - start);
    }
  }
  const largest = Math.max(0, ...shares.map(Math.abs));
  const parts = pieces.map((piece, at) => {
    const share = (at % 2 && shares[at >> 1]) || 0;
    const style = `--share: ${Math.abs(share) / largest}`;
    return share
      ? make('mark', { className: share < 0 ? 'negative' : '', style, title: signed(share) }, piece)
      : piece;
  });
  return make('p', { className: 'lit-text', tabIndex: 0 }, ...parts);
}

/** `texts` has one for each field. */
export function showReasons(answer: Answer | undefined, fields: Field[], texts: string[]): void {
  const isQuantity = answer?.favoured === undefined;
  const reasons = answer?.reasons ?? [];
  const largest = Math.abs(reasons[0]?.contribution ?? 1) || 1;
  find('why').hidden = reasons.length === 0;
  find('why-for').textContent = isQuantity ? 'raises it' : `for “${String(answer.favoured)}”`;
  find('why-against').textContent = isQuantity ? 'lowers it' : 'against it';
  find('reasons').replaceChildren(
    ...reasons
      .slice(0, MAX_REASONS)
      .map(({ name, contribution: by }) =>
        bar(name, Math.abs(by) / largest, signed(by), by < 0 ? 'negative' : ''),
      ),
  );
  find('lit-texts').replaceChildren(
    ...fields.flatMap(({ kind, title }, at) =>
      kind === 'text' && texts[at]
        ? litText(texts[at], fields.length > 1 ? `${title}: ` : '', reasons)
        : [],
    ),
  );
}
