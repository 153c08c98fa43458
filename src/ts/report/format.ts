// Numbers and names, as short as a reader wants them.

const withMinus = (text: string): string => text.replace(/^-/, '−');

/** Whole numbers in full, and others to this many digits. @internal */
export function figure(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e15))
    return withMinus(value.toExponential(digits - 2));
  const precision =
    size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return withMinus((value + 0).toLocaleString('en', precision));
}

/** @internal */
export const signed = (value: number): string => (value > 0 ? '+' : '') + figure(value, 3);

/** @internal */
export const percent = (share: number): string => `${figure(100 * share, 3)}%`;

/** A tick's label. A year keeps its digits, and 200,000 is 200K. @internal */
export function tick(value: number): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e15))
    return withMinus(Number(value.toPrecision(4)).toExponential());
  const notation = size >= 1e4 ? 'compact' : 'standard';
  return withMinus(
    (value + 0).toLocaleString('en', { notation, useGrouping: false, maximumSignificantDigits: 7 }),
  );
}

/** To two digits, as in 0.67 or 300K. @internal */
export const brief = (value: number): string => tick(Number(value.toPrecision(2)));

/** @internal */
export function shortened(text: string, most: number): string {
  const characters = Array.from(text.slice(0, 2 * most + 2));
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : text;
}
