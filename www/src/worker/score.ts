// A second file, scored. It is read once, and its CSV is written only when it is downloaded.
import Papa from 'papaparse';
import { readLibsvm, readTable, type AnyModel, type Dataset } from 'symsgd';
import { inPageWords } from '../advice';
import { NOT_SURE, type Layout } from '../protocol';
import { formatOf } from './files';
import { fieldsOf, kept } from './models';
import { cellsOf } from './records';

const ROWS_AT_ONCE = 4096;
const ROWS_SHOWN = 5;
/** What a spreadsheet would run as a formula, even in quotes. A number may have a sign. */
const FORMULA = /^(?![-+][\d.,]+(e[-+]?\d+)?%?$)(\s*[-+=@＋－＝＠]|[\t\r\n])/i;

const lines = (rows: unknown[][]): string =>
  `${Papa.unparse(rows, { escapeFormulae: FORMULA, newline: '\n' })}\n`;

/** With the digits that a 32-bit float has. */
const written = (value: unknown): string => String(Number(Number(value).toPrecision(7)));

interface Opened {
  data: Dataset;
  /** What no threshold changes: each class's probability, or an interval's ends, row by row. */
  details: { names: string[]; values: ArrayLike<number> };
}

let opened: Opened | undefined;

/**
 * Reads a table for itself. The training file's layout settles only what this one leaves in
 * doubt, or is taken whole where the model's columns are not found without it.
 */
async function readOwnLayout(
  model: AnyModel,
  file: File,
  trained: Layout,
): Promise<[Dataset, Layout]> {
  const wanted = fieldsOf(model).map(({ name }) => name);
  const { decimal, dayFirst, encoding } = trained;
  const given = Object.keys(trained);
  for (const layout of given.length > 0 ? [{}, { decimal, dayFirst, encoding }] : []) {
    const data = await readTable(file, layout).catch(() => undefined);
    const isFirst = !('decimal' in layout);
    const isInDoubt = data?.warnings.some(({ message }) =>
      given.some((option) => message.includes(`pass ${option}`)),
    );
    const fits = wanted.every((name) => data?.columns.some((column) => column.name === name));
    if (data && fits && !(isFirst && isInDoubt)) return [data, layout];
    data?.dispose();
  }
  return [await readTable(file, trained), trained];
}

async function intervalsOf(model: AnyModel, file: File, layout: Layout): Promise<number[]> {
  const ends: number[] = [];
  for await (const batch of model.predictStream(file, { ...layout, onWarning: () => undefined })) {
    for (const { low = NaN, high = NaN } of batch) ends.push(low, high);
  }
  return ends;
}

/** `isTrainedOn` is whether this is the file that `trained` was set for. */
export async function openToScore(
  id: number,
  file: File,
  trained: Layout,
  isTrainedOn: boolean,
): Promise<{ rows: number; warnings: string[] }> {
  const { model } = kept(id);
  const format = await formatOf(file);
  if (format === 'tensor') throw new Error('only a table or libsvm text can be scored here');
  const [data, layout] =
    format === 'libsvm'
      ? [await readLibsvm(file), {}]
      : isTrainedOn
        ? [await readTable(file, trained), trained]
        : await readOwnLayout(model, file, trained);
  const warnings: string[] = [];
  await model.predict(data, { onWarning: ({ message }) => warnings.push(inPageWords(message)) });
  let details: Opened['details'] = { names: [], values: [] };
  if (model.info.loss === 'logistic') {
    const probabilities = await model.probabilities(data, { onWarning: () => undefined });
    const names = model.classes.map((label) => `probability ${String(label)}`);
    details = { names, values: probabilities.toTypedArray().slice() };
    probabilities.dispose();
  } else if (model.classes.length === 0 && model.info.coverage !== undefined) {
    details = { names: ['low', 'high'], values: await intervalsOf(model, file, layout) };
  }
  opened?.data.dispose();
  opened = { data, details };
  return { rows: data.rows, warnings };
}

/** The header, then batches of the first `count` rows: each as it was written, with its prediction. */
async function* scored(id: number, count: number): AsyncGenerator<string[][]> {
  if (!opened) throw new Error('there is no file to score');
  const { data, details } = opened;
  const { model } = kept(id);
  const { columns } = data;
  const names = columns.map(({ name, position }) => name || `column ${position}`);
  const unused = (name: string): string => (names.includes(name) ? unused(`${name}_`) : name);
  yield [[...names, ...['prediction', ...details.names].map(unused)]];
  const head = count < data.rows ? data.take([...Array(count).keys()]) : undefined;
  const labels = await model.predict(head ?? data, { onWarning: () => undefined });
  head?.dispose();
  const width = details.names.length;
  for (let first = 0; first < labels.length; first += ROWS_AT_ONCE) {
    const batch = labels.slice(first, first + ROWS_AT_ONCE);
    const cells = cellsOf(data, columns, first, first + batch.length);
    yield batch.map((label, at) => [
      ...(cells[at] ?? []),
      model.classes.length > 0 ? String(label ?? NOT_SURE) : written(label),
      ...details.names.map((_, nth) => written(details.values[(first + at) * width + nth])),
    ]);
  }
}

export async function scoredStart(id: number): Promise<string[][]> {
  const start = [];
  for await (const rows of scored(id, ROWS_SHOWN)) start.push(...rows);
  return start;
}

export async function scoredCsv(id: number): Promise<Blob> {
  const pieces = [];
  for await (const rows of scored(id, Infinity)) pieces.push(lines(rows));
  // Without the mark, Excel takes UTF-8 for another encoding.
  const mark = pieces.some((piece) => /\P{ASCII}/u.test(piece)) ? '\ufeff' : '';
  return new Blob([mark, ...pieces], { type: 'text/csv' });
}
