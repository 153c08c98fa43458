// One prediction, with its reasons, and rows to try.
import type { Label, SparseRow } from 'symsgd';
import type { Answer, Trial } from '../protocol';
import { splitRows } from './data';
import { fieldsOf, firstIndexOf, kept } from './models';
import { reasonsFor } from './reasons';
import { cellsOf, recordOf } from './records';

/** A line of libsvm text, whose label and query may be left out. */
function parseLine(line: string, firstIndex: number): SparseRow {
  const words = line.replace(/#.*/s, '').trim().split(/\s+/);
  const pairs = words
    .filter((word, at) => (at > 0 || word.includes(':')) && !word.startsWith('qid:'))
    .map((pair) => {
      const [, index, value] = /^\+?(\d+):(.+)$/.exec(pair) ?? [];
      if (!Number.isFinite(Number(value))) {
        throw new Error(`“${pair}” is not feature:value, like 3:0.5`);
      }
      if (Number(index) < firstIndex) throw new Error('this model counts features from 1');
      return [Number(index) - firstIndex, Number(value)] as const;
    });
  return { indices: pairs.map(([index]) => index), values: pairs.map(([, value]) => value) };
}

export async function predict(id: number, trial: Trial): Promise<Answer> {
  const entry = kept(id);
  const { model, decimal } = entry;
  const answer = (row: object): Omit<Answer, 'reasons'> => {
    const { label, probabilities = [] } = model.predictOne(row);
    return { label, probabilities };
  };
  if ('pixels' in trial) return { ...answer(trial.pixels), reasons: [] };
  const firstIndex = await firstIndexOf(model);
  const row: Parameters<typeof reasonsFor>[1] =
    'texts' in trial
      ? { record: recordOf(trial.texts, fieldsOf(model), decimal) }
      : { ...parseLine(trial.line, firstIndex), firstIndex };
  const found = answer('record' in row ? row.record : { indices: row.indices, values: row.values });
  return { ...found, reasons: await reasonsFor(entry, row, found.label) };
}

/** A held-out row, at random. */
export async function example(id: number): Promise<{ trial: Trial; label: Label | undefined }> {
  const { model, sample } = kept(id);
  const [, rows] = splitRows();
  const at = Math.floor(Math.random() * rows.rows);
  const fields = fieldsOf(model);
  const label = rows.labels[at];
  if (fields.length > 0)
    return { trial: { texts: cellsOf(rows, fields, at, at + 1).flat() }, label };
  const row = rows.x.select(0, at);
  if (sample === 'digits') return { trial: { pixels: [...row] }, label };
  const firstIndex = await firstIndexOf(model);
  const pairs = [...row.entries()]
    .filter(([, value]) => value !== 0)
    .map(([[feature = 0], value]) => `${feature + firstIndex}:${Number(value.toPrecision(7))}`);
  return { trial: { line: pairs.join(' ') }, label };
}
