import { mergeModels } from '../learn/merge.js';
import type { Model } from '../learn/model.js';
import type { MergeOptions } from '../registry/types.js';
import { UsageError, numberOrText, type Command } from './arguments.js';
import { readModel } from './models.js';
import { writeOutput } from './output.js';

export const mergeCommand: Command = {
  operands: ['MODEL...'],
  summary: 'Merges models that were trained apart.',
  flags: {
    out: { value: 'MODEL', help: 'where to save the merged model (required)' },
    method: { value: 'NAME', help: 'average, weighted or max (default: average)' },
    weights: { value: 'W,W,…', help: 'a weight for each model, such as its rows' },
  },
  async run({ operands, flags: { out, method, weights } }) {
    if (typeof out !== 'string') throw new UsageError('merge needs --out MODEL');
    const models: Model[] = [];
    for (const path of operands) models.push(await readModel(path));
    const shares = typeof weights === 'string' ? weights.split(',').map(numberOrText) : undefined;
    const merged = mergeModels(models, { method, weights: shares } as MergeOptions);
    await writeOutput(out, merged.toBytes());
  },
};
