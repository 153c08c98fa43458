// Predictions for some rows, as the command line writes them or as the cells of a DataFrame.
import type { Parsed } from '../cli/arguments.js';
import { columnKey } from '../cli/option-flags.js';
import { Layout, refuseSplitTexts } from '../cli/predict.js';
import type { Dataset } from '../data/dataset.js';
import { Model } from '../learn/model.js';
import { batchesOf } from '../learn/scoring.js';

/** The header, which may be empty, and a line for each row. */
export async function asText(
  model: Model,
  data: Dataset,
  flags: Parsed['flags'],
): Promise<[header: string, lines: string]> {
  if (flags.delimiter === undefined) refuseSplitTexts(model, data);
  const layout = new Layout(model, flags);
  const raw = () => Model.raw(model, 'the model');
  const batches = batchesOf(raw, data, layout.keep.map(columnKey), layout.detail);
  let lines = '';
  for await (const { predictions, cells } of batches) {
    predictions.forEach((prediction, row) => {
      const own = cells.map((column) => column[row] ?? '');
      lines += flags.json ? `${layout.json(prediction, own)}\n` : layout.line(prediction, own);
    });
  }
  return [flags.json ? '' : layout.header(data), lines];
}

/** Each row's prediction, its score and, if the model has them, its probabilities. */
export async function asCells(model: Model, data: Dataset): Promise<unknown[][]> {
  const rows = [];
  for await (const { predictions } of batchesOf(
    () => Model.raw(model, 'the model'),
    data,
    [],
    {},
  )) {
    for (const { label, labels, score, probabilities } of predictions)
      rows.push([labels ?? label, score, ...(probabilities ? [probabilities] : [])]);
  }
  return rows;
}
