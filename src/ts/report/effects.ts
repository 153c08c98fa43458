// A model's effects as figures: a curve or a list with its band, or a heat map for a cross.

import type { ColumnEffect, CrossEffect, Effect, EffectPoint } from '../learn/effects.js';
import { brief, shortened, signed, tick } from './format.js';
import { markup, type Content, type Markup } from './markup.js';
import { WIDTH, axis, picture, plot, rangeOf, scale, ticks, widthOf } from './plot.js';
import type { Point, Range, Tick } from './plot.js';

const MAX_LISTED = 14;
const MAX_NAME = 18;
const MAX_CELL_NAME = 12;
const LINE = 16;
const MONTHS = ['Jan', 'Apr', 'Jul', 'Oct'];

const nameOf = (point: EffectPoint): string =>
  typeof point === 'number' ? tick(Number(point.toPrecision(3))) : (point ?? '(missing)');

const within = ([low, high]: Range, value: number): number => Math.min(Math.max(value, low), high);

function ticksOf({ kind }: ColumnEffect, x: Range): Tick[] | undefined {
  if (kind === 'season') return MONTHS.map((month, at) => [1 + 91 * at, month]);
  if (kind !== 'trend') return undefined;
  return x.map((time) => [time, new Date(within([-8e15, 8e15], time)).toISOString().slice(0, -14)]);
}

function curve(effect: ColumnEffect, range: Range): Markup | undefined {
  const along = (values: number[]): Point[] =>
    effect.x.flatMap((x, at): Point[] =>
      typeof x === 'number' ? [[x, within(range, values[at] ?? 0)]] : [],
    );
  const points = along(effect.y);
  if (points.length === 0) return undefined;
  const x = rangeOf(points.map(([value]) => value));
  const [first, last] = [points[0], points.at(-1)].map((point) => signed(point?.[1] ?? 0));
  return plot({
    label: `As ${effect.name} rises, its effect goes from ${first} to ${last}`,
    x,
    y: range,
    xTicks: ticksOf(effect, x),
    marks: [
      ['band', [...along(effect.low), ...along(effect.high).reverse()]],
      ['rule', x.map((end) => [end, 0])],
      [points.length > 1 ? 'curve' : 'dots', points],
    ],
  });
}

/** The entries that are not on an axis of numbers, each a dot on its band. */
function list({ kind, x, y, low, high }: ColumnEffect, range: Range): Markup | undefined {
  const order = [...x.keys()].filter((at) => typeof x[at] !== 'number');
  if (order.length === 0) return undefined;
  if (kind !== 'weekday') order.sort((a, b) => (y[b] ?? 0) - (y[a] ?? 0));
  const hidden = order.splice(MAX_LISTED / 2, Math.max(0, order.length - MAX_LISTED)).length;
  const names = order.map((at) => nameOf(x[at] ?? null));
  const left = Math.max(...names.map((name) => widthOf(shortened(name, MAX_NAME)))) + 12;
  const across = scale(range, [left, WIDTH - 8]);
  const bottom = LINE * order.length + 4;
  const lines = order.map((at, line) => {
    const [from, middle, to] = [low, y, high].map((all) => across(within(range, all[at] ?? 0)));
    const name = names[line] ?? '';
    const height = LINE * line + 10;
    return markup`<g><title>${name}: ${signed(y[at] ?? 0)}</title>
      <text x="${(left - 10).toFixed(1)}" y="${height + 4}" text-anchor="end">${shortened(name, MAX_NAME)}</text>
      <path class="whisker" d="M${from} ${height}H${to}"/><path class="dots" d="M${middle} ${height}h0"/></g>`;
  });
  const label = order.map((at, line) => `${names[line]}: ${signed(y[at] ?? 0)}`).join(', ');
  const zero = markup`<path class="rule" d="M${across(0)} 0V${bottom}"/>`;
  const drawn = picture(label, bottom + 18, [
    zero,
    ...lines,
    ...axis(ticks(range, 4), across, bottom + 13),
  ]);
  return markup`${drawn}${hidden > 0 && markup`<small>${hidden} more lie between.</small>`}`;
}

/** Names under a heat map, stood on end so that each category has its own. */
function upright(names: string[], across: (column: number) => number, y: number): Markup[] {
  const every = Math.ceil(11 / (across(1) - across(0)));
  return names.flatMap((text, j) =>
    j % every
      ? []
      : markup`<text transform="translate(${across(j + 0.5) + 4} ${y}) rotate(-90)" text-anchor="end">${text}</text>`,
  );
}

function heatMap(effect: CrossEffect): Markup {
  const { name, y, low, high } = effect;
  const [rows, columns] = effect.x;
  const shortName = (point: EffectPoint): string => shortened(nameOf(point), MAX_CELL_NAME);
  const largest = Math.max(...rangeOf(y.flat()).map(Math.abs));
  const names = rows.map(shortName);
  const left = Math.max(...names.map(widthOf)) + 10;
  const hasNamedRows = rows.some((point) => typeof point === 'string');
  const bottom = hasNamedRows ? Math.min(Math.max(150, 13 * rows.length), 320) : 150;
  const across = scale([0, columns.length], [left, WIDTH - 8]);
  const up = scale([0, rows.length], [bottom, 4]);
  const cells = y.flatMap((line, i) =>
    line.map((value, j) => {
      const band = [low, high].map((ends) => signed(ends[i]?.[j] ?? 0)).join(' to ');
      const place = `${nameOf(rows[i] ?? null)}, ${nameOf(columns[j] ?? null)}`;
      return markup`<path class="${value < 0 ? 'down' : 'up'}" opacity="${(Math.abs(value) / largest).toFixed(2)}"
        d="M${across(j)} ${up(i)}H${across(j + 1)}V${up(i + 1)}H${across(j)}z"><title>${place}: ${signed(value)} (${band})</title></path>`;
    }),
  );
  const every = Math.ceil((12 * rows.length) / bottom);
  const side = names.flatMap((text, i) =>
    i % every
      ? []
      : markup`<text x="${left - 6}" y="${up(i + 0.5) + 4}" text-anchor="end">${text}</text>`,
  );
  const below = columns.map(shortName);
  const widest = Math.max(...below.map(widthOf));
  const isUpright =
    columns.some((point) => typeof point === 'string') && widest + 8 > across(1) - across(0);
  const labels = isUpright
    ? upright(below, across, bottom + 6)
    : axis(
        below.map((text, j): Tick => [j + 0.5, text]),
        across,
        bottom + 15,
      );
  const height = bottom + (isUpright ? widest + 8 : 20);
  const drawn = picture(`Heat map of ${name}`, height, [...cells, ...side, ...labels]);
  const [first = 'the first', second = 'the second'] = effect.columns;
  return markup`${drawn}<small>Up: ${first}. Across: ${second}. Blue adds and orange takes away, up to ${brief(largest)}.</small>`;
}

function drawing(effect: Effect, range: Range): Content {
  if (effect.kind === 'cross') return heatMap(effect);
  if (effect.x.length === 0)
    return markup`<small>It counts as a whole, and has no one axis to draw.</small>`;
  return [curve(effect, range), list(effect, range)];
}

/** One figure for each effect. The columns share a scale, so that they can be compared. @internal */
export function effectFigures(effects: readonly Effect[]): Markup[] {
  const columns = effects.filter((effect) => effect.kind !== 'cross');
  const [least, most] = rangeOf([0, ...columns.flatMap(({ y }) => y)]);
  // A band may be far wider than any effect where there are few rows, so it is cut at the edge.
  const room = 0.15 * (most - least);
  const range: Range = [least - room, most + room];
  const hasClasses = new Set(effects.map(({ label }) => label)).size > 1;
  return effects.map((effect) => {
    const name = hasClasses ? `${effect.name}, for ${String(effect.label)}` : effect.name;
    return markup`<figure data-kind="${effect.kind}"><figcaption><span>${name}</span>
      <small>importance ${brief(effect.importance)}</small></figcaption>${drawing(effect, range)}</figure>`;
  });
}
