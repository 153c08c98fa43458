// Small charts that are drawn once, as SVG, so that they follow the theme and the width.
import { svg } from '../dom';
import { brief } from '../format';

type Range = [low: number, high: number];
export type Point = [x: number, y: number];

interface Plot {
  label: string;
  size: [width: number, height: number];
  x: Range;
  y: Range;
  /** Each is a class name and its points. Class `dots` is not joined up. */
  marks: [className: string, points: Point[]][];
  xText?: (x: number) => string;
  titles?: [x: string, y: string];
}

export function rangeOf(values: number[]): Range {
  const low = Math.min(...values);
  const high = Math.max(...values);
  return low < high ? [low, high] : [low - 1, high + 1];
}

/** Round values within a range, about `count` of them. */
function ticks([low, high]: Range, count: number): number[] {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => 1.4 * factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, at) => (first + at) * step,
  );
}

export function plot({ label, size: [width, height], x, y, marks, xText, titles }: Plot): Element {
  const left = titles ? 56 : 38;
  const right = width - 14;
  const top = 8;
  const bottom = height - (titles ? 36 : 20);
  const across = (value: number): number =>
    left + ((right - left) * (value - x[0])) / (x[1] - x[0]);
  const up = (value: number): number => bottom - ((bottom - top) * (value - y[0])) / (y[1] - y[0]);
  const text = (words: string, attributes: Record<string, string | number>): Element =>
    svg('text', { 'text-anchor': 'middle', ...attributes }, words);
  const parts = [
    ...ticks(y, 4).flatMap((value) => [
      svg('path', { class: 'grid', d: `M${left} ${up(value)}H${right}` }),
      text(brief(value), { x: left - 6, y: up(value) + 4, 'text-anchor': 'end' }),
    ]),
    ...(xText
      ? x.map((value, at) =>
          text(xText(value), {
            x: across(value),
            y: bottom + 15,
            'text-anchor': at ? 'end' : 'start',
          }),
        )
      : ticks(x, 4).map((value) => text(brief(value), { x: across(value), y: bottom + 15 }))),
    ...marks.map(([className, points]) => {
      const places = points.map(([a, b]) => `${across(a).toFixed(1)} ${up(b).toFixed(1)}`);
      const d = className === 'dots' ? `M${places.join('h0M')}h0` : `M${places.join('L')}`;
      return svg('path', { class: className, d });
    }),
  ];
  if (titles) {
    parts.push(
      text(titles[0], { x: (left + right) / 2, y: height - 4 }),
      text(titles[1], { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }),
    );
  }
  const attributes = { class: 'plot', viewBox: `0 0 ${width} ${height}`, role: 'img' };
  return svg('svg', { ...attributes, 'aria-label': label }, ...parts);
}
