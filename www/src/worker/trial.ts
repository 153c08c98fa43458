// One prediction, with its reasons, and rows to try.
import type { SparseRow } from 'symsgd';
import type { Answer, Trial } from '../protocol';
import { splitRows } from './data';
import { fieldsOf, kept } from './models';
import { cellsOf, featureNamer, firstIndexOf, recordOf } from './records';

const REASONS_OF_NUMBERS = 20;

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
  const { model, decimal } = kept(id);
  const { classes } = model;
  // Every word of a text is lit by its reason, and a drawing's pixels are not listed.
  const [row, explain] =
    'texts' in trial
      ? [recordOf(trial.texts, fieldsOf(model), decimal), Infinity]
      : 'line' in trial
        ? [parseLine(trial.line, await firstIndexOf(model)), REASONS_OF_NUMBERS]
        : [trial.pixels, 0];
  const top = classes.length > 0 ? 1 : undefined;
  const prediction = model.predictOne(row, { explain, top });
  const { label, probabilities = [], low, high } = prediction;
  const favoured = label ?? prediction.top?.[0]?.label;
  // With one score for two classes, it speaks for the second.
  const sign = classes.length === 2 && favoured === classes[0] ? -1 : 1;
  const nameOf = await featureNamer(model);
  return {
    label,
    probabilities,
    interval: low === undefined || high === undefined ? undefined : [low, high],
    favoured: top && favoured,
    reasons: prediction.reasons
      .filter(({ contribution }) => contribution !== 0)
      .map(({ name, contribution }) => ({ name: nameOf(name), contribution: sign * contribution })),
  };
}

/** A held-out row, at random. */
export async function example(id: number): Promise<{ trial: Trial; label: string }> {
  const { model, sample } = kept(id);
  const [, rows] = splitRows();
  const at = Math.floor(Math.random() * rows.rows);
  const fields = fieldsOf(model);
  const label = [rows.labels[at]].flat().join(', ');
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
