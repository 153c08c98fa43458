import { Model } from '../learn/model.js';
import { evaluateChunks } from '../learn/scoring.js';
import { UsageError, numberOrText, type Command } from './arguments.js';
import { READING_FLAGS, chunksOf } from './data.js';
import { about } from './messages.js';
import { readModel } from './models.js';
import { printJson, printMetrics } from './terminal.js';

export const evaluateCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Measures a model on a labelled file.',
  examples: ['spam.model more.csv', 'fraud.model march.csv --threshold 0.2'],
  flags: {
    threshold: { value: 'X', help: "decide at this probability, in place of the model's own" },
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
      evaluateChunks(Model.raw(model, 'the model'), chunks, { threshold, curves }),
    );
    if (flags.json) printJson(metrics);
    else printMetrics(metrics, model.classes);
  },
};
