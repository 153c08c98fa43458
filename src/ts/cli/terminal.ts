import { metricOf, numericNames } from '../learn/metric-names.js';
import type { Model } from '../learn/model.js';
import type { Metrics } from '../learn/types.js';

const BAR_WIDTH = 24;
const MAX_CONFUSION_CLASSES = 20;

/** Users' text with nothing in it that a terminal would obey. */
export function inert(text: unknown): string {
  return String(text).replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd');
}

export function jsonLine(value: unknown): string {
  // JSON leaves these controls bare.
  const escape = (control: string): string =>
    `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value).replace(/[\p{Cc}\p{Bidi_Control}]/gu, escape)}\n`;
}

export function printJson(value: unknown): void {
  process.stdout.write(jsonLine(value));
}

/** One line on stderr that is drawn over again, and only on a terminal. */
export class ProgressBar {
  #shown = false;

  show(text: string, fraction: number | undefined): void {
    if (!process.stderr.isTTY) return;
    const filled = Math.round(BAR_WIDTH * Math.min(fraction ?? 0, 1));
    const bar = fraction === undefined ? '' : `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}] `;
    process.stderr.write(
      `\r\x1b[K${(bar + inert(text)).slice(0, (process.stderr.columns || 80) - 1)}`,
    );
    this.#shown = true;
  }

  clear(): void {
    if (this.#shown) process.stderr.write('\r\x1b[K');
    this.#shown = false;
  }
}

export const figure = (value: number): string =>
  Math.abs(value) < 1e-3 && value !== 0 ? value.toExponential(2) : value.toFixed(4);

export function taskOf({ classes, info }: Model): string {
  if (classes.length === 0) return `regression, with the ${info.loss} loss`;
  const names = classes.slice(0, MAX_CONFUSION_CLASSES).map((label) => inert(label).slice(0, 24));
  const more = classes.length > names.length ? ', …' : '';
  const task = info.multilabel ? 'several labels a row, of' : 'classification, with';
  return `${task} ${classes.length} classes: ${names.join(', ')}${more}`;
}

function printGroups(groups: NonNullable<Metrics['groups']>): void {
  const names = numericNames(groups);
  const lines = groups.map((group) => [
    inert(group.value ?? '(missing)').slice(0, 24),
    ...names.map((name) => {
      const value = metricOf(group, name);
      return value === undefined ? '' : name === 'rows' ? String(value) : figure(value);
    }),
  ]);
  lines.unshift(['group', ...names]);
  const width = (at: number): number => Math.max(...lines.map((line) => line[at]?.length ?? 0));
  const widths = ['group', ...names].map((_, at) => width(at));
  for (const line of lines) {
    const cells = line.map((cell, at) => cell[at ? 'padStart' : 'padEnd'](widths[at] ?? 0));
    console.log(cells.join('  '));
  }
}

export function printMetrics(metrics: Metrics, classes: readonly unknown[]): void {
  for (const [name, value] of Object.entries(metrics)) {
    if (typeof value === 'number')
      console.log(`${`${name} `.padEnd(18)}${name === 'rows' ? value : figure(value)}`);
  }
  if (metrics.unknownClasses?.length) {
    console.log(`classes never seen in training: ${metrics.unknownClasses.map(inert).join(', ')}`);
  }
  for (const { message } of metrics.warnings) console.log(`warning: ${inert(message)}`);
  if (metrics.groups) printGroups(metrics.groups);
  if (!metrics.confusion?.length || classes.length > MAX_CONFUSION_CLASSES) return;
  const names = classes.map((label) => inert(label).slice(0, 24));
  const lines = metrics.confusion.map((line) =>
    line.map((count) => String(Number(count.toFixed(2)))),
  );
  const headings = names.map((name) => name.slice(0, classes.length > 6 ? 7 : 12));
  const width = Math.max(...[...lines.flat(), ...headings].map(({ length }) => length)) + 2;
  const margin = Math.max(...names.map((name) => name.length));
  const print = (name: string, cells: string[]): void =>
    console.log(`  ${name.padEnd(margin)}${cells.map((cell) => cell.padStart(width)).join('')}`);
  console.log('confusion (a line for each true class, and a column for each predicted one)');
  print('', headings);
  lines.forEach((line, at) => print(names[at] ?? '', line));
}
