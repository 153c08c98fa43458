import type { ColumnKey } from '../data/table-options.js';
import { Model } from '../learn/model.js';
import { evaluateChunks } from '../learn/scoring.js';
import { UsageError, numberOrText, type Command, type Flag, type Parsed } from './arguments.js';
import { READING_FLAGS, chunksOf } from './data.js';
import { about } from './messages.js';
import { readModel } from './models.js';
import { columnKey } from './option-flags.js';
import { printJson, printMetrics } from './terminal.js';

export const BY_FLAG: Flag = {
  value: 'COL',
  help: 'add the metrics for each value of this column',
};

export const byOf = ({ by }: Parsed['flags']): ColumnKey | undefined =>
  by === undefined ? by : columnKey(String(by));

export const evaluateCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Measures a model on a labelled file.',
  examples: ['spam.model more.csv', 'fraud.model march.csv --threshold 0.2'],
  flags: {
    threshold: { value: 'X', help: "decide at this probability, in place of the model's own" },
    by: BY_FLAG,
    curves: { help: 'with --json, add the ROC, precision-recall and calibration curves' },
    json: { help: 'print one JSON object' },
    ...READING_FLAGS,
  },
  async run({ operands: [modelPath = '', path = ''], flags }) {
    const threshold = numberOrText(flags.threshold);
    const curves = flags.curves === true;
    if (threshold !== undefined && typeof threshold !== 'number')
      throw new UsageError('--threshold takes a number');
    if (curves && !flags.json) throw new UsageError('--curves needs --json');
    const model = await readModel(modelPath);
    const chunks = chunksOf(path, flags, model.recipe);
    const metrics = await about(path, () =>
      evaluateChunks(Model.raw(model, 'the model'), chunks, { threshold, curves, by: byOf(flags) }),
    );
    if (flags.json) printJson(metrics);
    else printMetrics(metrics, model.classes);
  },
};
