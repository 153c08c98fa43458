import type { Command } from './arguments.js';
import { READING_FLAGS, readData } from './data.js';
import { about } from './messages.js';
import { readModel } from './models.js';
import { printJson, printMetrics } from './terminal.js';

export const evaluateCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Measures a model on a labelled file.',
  flags: { json: { help: 'print one JSON object' }, ...READING_FLAGS },
  async run({ operands: [modelPath = '', path = ''], flags }) {
    const model = await readModel(modelPath);
    const metrics = await about(path, model.evaluate(await readData(path, flags, model.recipe)));
    if (flags.json) printJson(metrics);
    else printMetrics(metrics, model.classes);
  },
};
