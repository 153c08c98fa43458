// A small chart as SVG, which follows the page's colours and width.

import { tick } from './format.js';
import { markup, type Markup } from './markup.js';

/** @internal */
export type Range = [low: number, high: number];
/** @internal */
export type Point = [x: number, y: number];
/** @internal */
export type Tick = [value: number, text: string];

/** @internal */
export interface Plot {
  label: string;
  x: Range;
  y: Range;
  /** Each is a class name and its points. Class `dots` is not joined up. */
  marks: [className: 'band' | 'rule' | 'curve' | 'dots', points: Point[]][];
  xTicks?: Tick[];
  titles?: [x: string, y: string];
}

/** @internal */
export const WIDTH = 300;
const LABEL_GAP = 8;
const LABEL_MARGIN = 3;

/** About the width of a label in a wide font: capitals take more room, and ideographs most. @internal */
export const widthOf = (text: string): number =>
  Math.ceil(
    Array.from(text).reduce(
      (sum, mark) => sum + (mark > '\u2e7f' ? 11 : /[\p{Lu}mw−…]/u.test(mark) ? 8.6 : 6.8),
      0,
    ),
  );

/** @internal */
export function rangeOf(values: number[]): Range {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return low < high ? [low, high] : [low - 1, high + 1];
}

/** Round values within a range, about `count` of them. @internal */
export function ticks([low, high]: Range, count: number): Tick[] {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => 1.4 * factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => {
    const value = (first + at) * step;
    return [value, tick(value)];
  });
}

/** A function from values in `from` to places in `to`, rounded as SVG needs them. @internal */
export const scale =
  (from: Range, to: Range) =>
  (value: number): number =>
    Number((to[0] + ((to[1] - to[0]) * (value - from[0])) / (from[1] - from[0])).toFixed(1));

/** Labels under an axis: every one, or every second, and so on, until none run together. @internal */
export function axis(all: Tick[], across: (value: number) => number, y: number): Markup[] {
  const labels = all.map(([value, text]) => {
    const half = widthOf(text) / 2;
    const least = half + LABEL_MARGIN;
    return { text, half, x: Math.min(Math.max(across(value), least), WIDTH - least) };
  });
  // Zero is among those that stay.
  const anchor = Math.max(
    0,
    all.findIndex(([value]) => value === 0),
  );
  for (let every = 1; ; every++) {
    const kept = labels.filter((_, at) => (at - anchor) % every === 0);
    const isClear = kept.every(({ x, half }, at) => {
      const next = kept[at + 1];
      return !next || x + half + LABEL_GAP <= next.x - next.half;
    });
    if (isClear)
      return kept.map(
        ({ text, x }) =>
          markup`<text x="${x.toFixed(1)}" y="${y}" text-anchor="middle">${text}</text>`,
      );
  }
}

/** @internal */
export const picture = (label: string, height: number, parts: Markup[]): Markup =>
  markup`<svg class="plot" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${label}">${parts}</svg>`;

/** @internal */
export function plot({ label, x, y, marks, xTicks = ticks(x, 4), titles }: Plot): Markup {
  const height = titles ? 230 : 170;
  const yTicks = ticks(y, 4);
  const left = Math.max(0, ...yTicks.map(([, text]) => widthOf(text))) + (titles ? 26 : 10);
  const right = WIDTH - 8;
  const bottom = height - (titles ? 36 : 20);
  const across = scale(x, [left, right]);
  const up = scale(y, [bottom, 8]);
  const parts = [
    ...yTicks.map(
      ([value, text]) => markup`<path class="grid" d="M${left} ${up(value)}H${right}"/>
        <text x="${left - 6}" y="${up(value) + 4}" text-anchor="end">${text}</text>`,
    ),
    ...axis(xTicks, across, bottom + 15),
    ...marks.map(([className, points]) => {
      const places = points.map(([a, b]) => `${across(a)} ${up(b)}`);
      const path = className === 'dots' ? `M${places.join('h0M')}h0` : `M${places.join('L')}`;
      return markup`<path class="${className}" d="${path}"/>`;
    }),
  ];
  if (titles) {
    parts.push(markup`<text x="${(left + right) / 2}" y="${height - 4}" text-anchor="middle">${titles[0]}</text>
      <text transform="translate(11 ${bottom / 2}) rotate(-90)" text-anchor="middle">${titles[1]}</text>`);
  }
  return picture(label, height, parts);
}

/** A page may set `--plot-up` and `--plot-down`. @internal */
export const PLOT_STYLE = `
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 260px), 1fr)); gap: 20px 28px; }
.plots figure { margin: 0; max-width: 420px; break-inside: avoid; }
.plots figcaption { overflow-wrap: anywhere; font-weight: 600; }
.plots figcaption small { font-weight: 400; opacity: 0.75; }
.plots figure > small { display: block; opacity: 0.8; }
.plot { display: block; width: 100%; overflow: visible; font-size: 11px; fill: none; color: inherit; }
.plot text { fill: currentColor; opacity: 0.8; }
.plot .grid { stroke: currentColor; opacity: 0.12; }
.plot .rule { stroke: currentColor; opacity: 0.5; stroke-dasharray: 3 3; }
.plot .curve, .plot .dots, .plot .whisker { stroke: var(--plot-up, #2f6fde); stroke-linecap: round; stroke-linejoin: round; }
.plot .curve { stroke-width: 2; }
.plot .dots { stroke-width: 6; }
.plot .whisker { stroke-width: 6; opacity: 0.25; }
.plot .band { fill: var(--plot-up, #2f6fde); opacity: 0.2; }
.plot .up { fill: var(--plot-up, #2f6fde); }
.plot .down { fill: var(--plot-down, #d9622b); }
.scatter .dots { stroke-width: 3; opacity: 0.55; }
`;
