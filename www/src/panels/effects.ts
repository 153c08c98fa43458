// What each column of a table does to the score, and the crosses that were found.
import type { ColumnEffect, CrossEffect, Effect } from 'symsgd';
import { bar, coalesced, find, listIn, make } from '../dom';
import { ask } from '../engine';
import { rounded, signed } from '../format';
import { chosen, type ChosenModel } from '../state';
import { plot, rangeOf, type Point } from './plot';

const MAX_CHARTS = 24;
const MAX_BARS = 10;

type Scale = [low: number, high: number];

const output = find('effects-class', HTMLSelectElement);

const day = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** The entries that are not on an axis of numbers, from the highest down. */
function bars({ kind, x, y }: ColumnEffect, scale: Scale): Element[] {
  const entries = x
    .map((name, at) => ({ name, score: y[at] ?? 0 }))
    .filter(({ name }) => typeof name !== 'number');
  if (entries.length === 0) return [];
  if (kind !== 'weekday') entries.sort((a, b) => b.score - a.score);
  const more = Math.max(0, entries.length - MAX_BARS);
  const largest = Math.max(-scale[0], scale[1]);
  const drawn = entries.toSpliced(MAX_BARS / 2, more).map(({ name, score }) => {
    const share = Math.abs(score) / largest;
    return bar(String(name ?? '(missing)'), share, signed(score), score < 0 ? 'negative' : '');
  });
  return [
    make('ul', { className: 'bars aligned' }, ...drawn),
    make('p', { className: 'note' }, more > 0 ? 'Highest and lowest values' : ''),
  ];
}

function curve(effect: ColumnEffect, scale: Scale): Element[] {
  const along = (values: number[]): Point[] =>
    effect.x.flatMap((x, at): Point[] => (typeof x === 'number' ? [[x, values[at] ?? 0]] : []));
  const points = along(effect.y);
  if (points.length === 0) return [];
  const x = rangeOf(points.map(([value]) => value));
  const first = rounded(points[0]?.[1] ?? 0);
  const last = rounded(points.at(-1)?.[1] ?? 0);
  const within = (y: number): number => Math.min(Math.max(y, scale[0]), scale[1]);
  const band = [...along(effect.low.map(within)), ...along(effect.high.map(within)).reverse()];
  return [
    plot({
      label: `As ${effect.name} rises, its effect goes from ${first} to ${last}`,
      size: [210, 220],
      x,
      y: scale,
      marks: [
        ['band', band],
        ['rule', x.map((end) => [end, 0])],
        ['curve', points],
      ],
      xText: effect.kind === 'trend' ? day : undefined,
    }),
  ];
}

const isCross = (effect: Effect): effect is CrossEffect => effect.kind === 'cross';

function about({ report: { classes, label } }: ChosenModel): string {
  const favoured = classes.length > 2 ? classes[output.selectedIndex] : classes[1];
  const moved = favoured === undefined ? 'the score' : `the score for “${String(favoured)}”`;
  return `How far ${moved}${label ? ` in ${label}` : ''} moves from the typical row’s with each column, strongest first. A band holds the true effect 9 times in 10.`;
}

const refresh = coalesced(find('effects-problem'), async () => {
  const model = chosen.get();
  const { assessment, fields = [] } = model?.report ?? {};
  const isShown = model && assessment && fields.some(({ kind }) => kind !== 'text');
  find('effects-card').hidden = !isShown;
  find('effects').replaceChildren();
  if (!isShown) return;
  const { classes } = model.report;
  const label = classes.length > 2 ? classes[Math.max(0, output.selectedIndex)] : undefined;
  const all = await ask('effects', model.id, label);
  const columns = all.filter((effect) => effect.kind !== 'cross');
  const shown = columns.slice(0, MAX_CHARTS);
  const scale = rangeOf([0, ...shown.flatMap(({ y }) => y)]);
  const others = columns.length - shown.length;
  const left = others > 0 ? ` ${others} weaker columns are not shown.` : '';
  find('effects-about').textContent =
    all.length > 0 ? about(model) + left : 'No column does better than chance would.';
  find('effects').replaceChildren(
    ...shown.map((effect) => {
      const caption = make('figcaption', {}, effect.name);
      return make('figure', {}, caption, ...curve(effect, scale), ...bars(effect, scale));
    }),
  );
  const crosses = all.filter(isCross);
  listIn(
    find('crosses'),
    crosses.map(({ name, importance }) => `${name} (strength ${rounded(importance)})`),
  );
  find('crosses-about').textContent =
    crosses.length > 0
      ? 'Columns that matter together:'
      : model.run?.settings.autoFeatures
        ? 'No pair of columns did better together than apart.'
        : '';
});

export function setUpEffects(): void {
  output.onchange = refresh;
  chosen.watch((model) => {
    const { classes = [] } = model?.report ?? {};
    const offered = classes.length > 2 ? classes : [];
    output.replaceChildren(...offered.map((label) => make('option', {}, String(label))));
    find('effects-class-field').hidden = offered.length === 0;
    refresh();
  });
}
