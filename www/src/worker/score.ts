// A second file, scored.
import Papa from 'papaparse';
import { readLibsvm, readTable, type Dataset } from 'symsgd';
import type { Layout } from '../protocol';
import { formatOf } from './files';
import { kept, type Kept } from './models';
import { cellsOf } from './records';

const ROWS_AT_ONCE = 4096;
const ROWS_SHOWN = 5;
/** What a spreadsheet would run as a formula, even in quotes. A number may have a sign. */
const FORMULA = /^(?![-+][\d.,]+(e[-+]?\d+)?%?$)(\s*[-+=@＋－＝＠]|[\t\r\n])/i;

const lines = (rows: unknown[][]): string =>
  `${Papa.unparse(rows, { escapeFormulae: FORMULA, newline: '\n' })}\n`;

export interface Scored {
  csv: Blob;
  rows: number;
  /** The header and the first rows. */
  start: string[][];
}

async function readRows(file: File, layout: Layout): Promise<Dataset> {
  const format = await formatOf(file);
  if (format === 'tensor') throw new Error('only a table or libsvm text can be scored here');
  return format === 'libsvm' ? readLibsvm(file) : readTable(file, layout);
}

/** Every column of a table as it was written, then the prediction and each class's probability. */
export async function scoreFile(id: number, file: File, layout: Layout): Promise<Scored> {
  const entry = kept(id);
  const data = await readRows(file, layout);
  return scoreRows(entry, data).finally(() => data.dispose());
}

async function scoreRows(entry: Kept, data: Dataset): Promise<Scored> {
  const { model } = entry;
  const { rows: count } = data;
  const columns = data.columns;
  const names = columns.map(({ name, position }) => name || `column ${position}`);
  const unused = (name: string): string => (names.includes(name) ? unused(`${name}_`) : name);
  const classes = model.info.loss === 'logistic' ? model.classes : [];
  const added = ['prediction', ...classes.map((label) => `probability ${String(label)}`)];
  const labels = await model.predict(data);
  const all = classes.length > 0 ? (await model.probabilities(data)).toTypedArray() : [];
  const start = [[...names, ...added.map(unused)]];
  const pieces = [lines(start)];
  for (let first = 0; first < count; first += ROWS_AT_ONCE) {
    const cells = cellsOf(data, columns, first, first + ROWS_AT_ONCE);
    const rows = labels.slice(first, first + ROWS_AT_ONCE).map((label, at) => {
      const shares = classes.map((_, nth) => all[(first + at) * classes.length + nth] ?? 0);
      return [
        ...(cells[at] ?? []),
        String(label),
        ...shares.map((share) => String(Number(share.toPrecision(6)))),
      ];
    });
    pieces.push(lines(rows));
    if (first === 0) start.push(...rows.slice(0, ROWS_SHOWN));
  }
  // Without the mark, Excel takes UTF-8 for another encoding.
  const mark = pieces.some((piece) => /\P{ASCII}/u.test(piece)) ? '\ufeff' : '';
  return { csv: new Blob([mark, ...pieces], { type: 'text/csv' }), rows: count, start };
}
