import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import type { Column } from '../data/columns.js';
import { SymSgdError } from '../errors.js';
import type { Effect } from '../learn/effects.js';
import { readTensor } from '../tensor/index.js';
import type { Warning } from '../warning.js';
import type { Command, Parsed } from './arguments.js';
import { READING_FLAGS, TEXT_FLAGS, openRows, readRows, type Dialect } from './data.js';
import { listsOf } from './design.js';
import { isTensorFormat, type Input } from './input.js';
import { about, inFlags } from './messages.js';
import { modelOf } from './models.js';
import { figure, inert, printJson } from './terminal.js';

const MAX_CLASSES_LISTED = 50;
const MAX_EFFECTS_LISTED = 20;

interface Report {
  [fact: string]: unknown;
  columns?: readonly (Column & { missing?: number; features?: number })[];
  /** The commonest first. */
  labels?: { label: Label; rows: number }[];
  topFeatures?: { name: string; weight: number; label?: Label }[];
  effects?: Effect[] | undefined;
  /** What would stop training. */
  problems?: string[];
  warnings?: Warning[] | undefined;
}

function countLabels({ labels }: Dataset): Report {
  const counts = new Map<Label, number>();
  for (const label of labels.flat()) counts.set(label, (counts.get(label) ?? 0) + 1);
  const all = Array.from(counts, ([label, rows]) => ({ label, rows })).sort(
    (a, b) => b.rows - a.rows,
  );
  return {
    distinctLabels: all.length,
    labels: all.length <= MAX_CLASSES_LISTED ? all : undefined,
  };
}

async function rowsReport(input: Input, flags: Parsed['flags']): Promise<Report> {
  let dialect: Dialect | undefined;
  const data = await readRows(input, flags, { onDialect: (found) => (dialect = found) });
  const problems: string[] = [];
  const attempt = (facts: () => Report): Report => {
    try {
      return facts();
    } catch (error) {
      if (!(error instanceof SymSgdError)) throw error;
      problems.push(inFlags(error.message));
      return {};
    }
  };
  return {
    ...dialect,
    rows: data.rows,
    ...attempt(() => ({ features: data.features, nonZeroCount: data.nonZeroCount })),
    ...attempt(() => countLabels(data)),
    columns: data.columns,
    warnings: data.warnings.length > 0 ? data.warnings : undefined,
    problems,
  };
}

async function report(input: Input, flags: Parsed['flags']): Promise<Report> {
  const { name, source, format } = input;
  if (isTensorFormat(format)) {
    const { shape, dtype, nonZeroCount } = await about(name, readTensor(source, { format }));
    return { shape, dtype, nonZeroCount };
  }
  if (format === 'table' || format === 'libsvm') return rowsReport(input, flags);
  const model = await modelOf(input);
  const { info, classes, weights, recipe } = model;
  return {
    loss: info.loss,
    classes,
    features: weights.shape[1],
    nonZeroCount: weights.nonZeroCount,
    ...listsOf(recipe.design),
    columns: recipe.columns,
    effects: recipe.columns.length > 0 ? model.effects() : undefined,
    topFeatures: model.topFeatures(),
  };
}

function printList(title: string, rows: unknown[][] = []): void {
  if (rows.length > 0) console.log(title);
  const cells = rows.map((row) => row.map((cell) => inert(cell).slice(0, 40)));
  const width = (at: number): number =>
    cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0);
  const widths = cells[0]?.map((_, at) => width(at)) ?? [];
  for (const row of cells)
    console.log(
      `  ${row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join('  ')
        .trimEnd()}`,
    );
}

function print(report: Report): void {
  const { columns, labels, effects, topFeatures, problems, warnings, ...facts } = report;
  for (const [name, value] of Object.entries(facts)) {
    const shown = name === 'delimiter' ? JSON.stringify(value) : [value].flat().join(', ');
    if (value !== undefined) console.log(`${name.padEnd(16)}${inert(shown)}`);
  }
  const note = ({ missing, features }: { missing?: number; features?: number }): string =>
    missing ? `${missing} missing` : features ? `${features} features` : '';
  printList(
    'columns',
    columns?.map((column) => [column.position, column.name, column.kind, note(column)]),
  );
  printList(
    'labels',
    labels?.map(({ label, rows }) => [label, rows]),
  );
  printList(
    'effects, by importance',
    effects
      ?.slice(0, MAX_EFFECTS_LISTED)
      .map(({ name, importance, label }) => [name, figure(importance), label ?? '']),
  );
  printList(
    'top features',
    topFeatures?.map(({ name, weight, label }) => [name, figure(weight), label ?? '']),
  );
  for (const { message } of warnings ?? []) console.log(`warning: ${inert(inFlags(message))}`);
  for (const problem of problems ?? []) console.log(`problem: ${inert(problem)}`);
}

export const inspectCommand: Command = {
  operands: ['FILE'],
  summary: 'Says how a file of rows, a tensor or a model is read.',
  flags: { json: { help: 'print one JSON object' }, ...READING_FLAGS, ...TEXT_FLAGS },
  async run({ operands: [path = ''], flags }) {
    const input = await openRows(path, flags);
    const facts = { format: input.format, ...(await report(input, flags)) };
    if (flags.json) printJson(facts);
    else print(facts);
  },
};
