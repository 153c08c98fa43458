import type { Command } from './arguments.js';
import { READING_FLAGS, readData } from './data.js';
import { BY_FLAG, byOf } from './evaluate.js';
import { about } from './messages.js';
import { readModel } from './models.js';
import { writeOutput } from './output.js';

export const reportCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Writes one HTML page about a model, for a reviewer.',
  examples: ['credit.model held.csv --by region --out report.html'],
  flags: { out: { value: 'FILE', help: 'write the page here' }, by: BY_FLAG, ...READING_FLAGS },
  async run({ operands: [modelPath = '', path = ''], flags }) {
    const model = await readModel(modelPath);
    const data = await readData(path, flags, model.recipe);
    const page = await about(path, model.report(data, { by: byOf(flags) }));
    await writeOutput(flags.out as string | undefined, [page]);
  },
};
