// Numbers for reading. `Intl` is left alone, as starting it would make a long task.
export const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

export function compact(value: number): string {
  if (value >= 1e12) return rounded(value, 2);
  if (value >= 999.5e6) return `${rounded(value / 1e9)}B`;
  if (value >= 999_500) return `${rounded(value / 1e6)}M`;
  return value >= 1000 ? `${rounded(value / 1e3)}K` : rounded(value);
}

export const percent = (share: number, digits = 1): string => `${(100 * share).toFixed(digits)}%`;

export function rounded(value: number, digits = 3): string {
  const nearest = Number(value.toPrecision(digits));
  const size = Math.abs(nearest);
  return size >= 1e7 || (size > 0 && size < 1e-4) ? nearest.toExponential() : String(nearest);
}

/** Rounded, with its thousands marked. */
export function readable(value: number, digits = 3): string {
  const nearest = Number(value.toPrecision(digits));
  const size = Math.abs(nearest);
  const text = size >= 1e4 && size < 1e12 ? count(Math.round(size)) : rounded(size, digits);
  return (nearest < 0 ? '−' : '') + text;
}

export const signed = (value: number): string =>
  `${value < 0 ? '−' : '+'}${readable(Math.abs(value), Math.abs(value) < 10 ? 2 : 3)}`;

/** With as many digits as fit, so that an exponent is never cut off. */
export function within(characters: number, value: number): string {
  const forms = [7, 6, 5, 4, 3, 2, 1].map((digits) => rounded(value, digits).replace('e+', 'e'));
  return forms.find(({ length }) => length <= characters) ?? rounded(value, 1);
}
