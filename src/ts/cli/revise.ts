// The commands that make one model from another.
import type { ThresholdChoice } from '../learn/handover.js';
import type { AnyModel, Model } from '../learn/model.js';
import { UsageError, numberOrText, type Command, type Flag, type Parsed } from './arguments.js';
import { READING_FLAGS, chunksOf, readData } from './data.js';
import { about } from './messages.js';
import { readModel } from './models.js';
import { writeOutput } from './output.js';
import { inert } from './terminal.js';

const OUT: Record<string, Flag> = {
  out: { value: 'MODEL', help: 'where to save the new model (required)' },
};

/** Reports go to standard error, since the model may go to standard output. */
function revising(
  name: string,
  revise: (model: Model, path: string, flags: Parsed['flags']) => Promise<AnyModel>,
): Command['run'] {
  return async ({ operands: [modelPath = '', path = ''], flags }) => {
    if (typeof flags.out !== 'string') throw new UsageError(`${name} needs --out MODEL`);
    const model = await revise(await readModel(modelPath), path, flags);
    await writeOutput(flags.out, model.toBytes());
  };
}

export const updateCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Learns more rows in one pass.',
  examples: ['router.model corrections.csv --grow --out router.model'],
  flags: { ...OUT, grow: { help: 'take in new words, categories and classes' }, ...READING_FLAGS },
  run: revising('update', async (model, path, flags) => {
    const known = new Set(model.classes);
    let rows = 0;
    for await (const batch of chunksOf(path, flags, model.recipe)) {
      rows += batch.rows;
      await about(path, model.partialFit(batch, { grow: flags.grow === true }));
    }
    console.error(`learned ${rows} rows`);
    const added = model.classes.filter((label) => !known.has(label));
    if (added.length > 0) console.error(`new classes: ${inert(added.join(', '))}`);
    return model;
  }),
};

export const calibrateCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: "Fits a model's probabilities to rows that it was not trained on.",
  examples: ['fraud.model march.csv --out calibrated.model'],
  flags: { ...OUT, ...READING_FLAGS },
  run: revising('calibrate', async (model, path, flags) =>
    about(path, model.calibrated(await readData(path, flags, model.recipe))),
  ),
};

export const thresholdCommand: Command = {
  operands: ['MODEL'],
  summary: 'Saves a model that decides at another probability, or that abstains.',
  examples: [
    'fraud.model --at 0.2 --out wary.model',
    'fraud.model --data march.csv --precision 0.9 --out sure.model',
    'router.model --data held.csv --keep 0.9 --out modest.model',
  ],
  flags: {
    ...OUT,
    at: { value: 'X', help: 'the least probability that is positive' },
    data: { value: 'FILE', help: 'choose it on these rows, by one of the next four' },
    maximize: { value: 'f1', help: 'the best F1' },
    precision: { value: 'X', help: 'the most recall with at least this precision' },
    recall: { value: 'X', help: 'the highest threshold with at least this recall' },
    keep: { value: 'X', help: 'answer this share of the rows, and abstain where less sure' },
    ...READING_FLAGS,
  },
  run: revising('threshold', async (model, _, flags) => {
    const { at, data: path, maximize, precision, recall, keep } = flags;
    const aims = [maximize, precision, recall, keep].filter((aim) => aim !== undefined).length;
    const given = numberOrText(at);
    if (typeof given === 'number' && path === undefined && aims === 0)
      return model.withThreshold(given);
    if (at !== undefined || typeof path !== 'string' || aims !== 1) {
      throw new UsageError(
        'threshold takes --at and a number, or --data with one of --maximize f1, --precision, --recall and --keep',
      );
    }
    const data = await readData(path, flags, model.recipe);
    const aim = {
      maximize,
      precision: numberOrText(precision),
      recall: numberOrText(recall),
      keep: numberOrText(keep),
    };
    const decided = await about(path, model.withThreshold({ data, ...aim } as ThresholdChoice));
    if (keep === undefined) console.error(`threshold: ${decided.info.threshold}`);
    return decided;
  }),
};

export const intervalsCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Adds intervals, or sets of classes, from rows that it was not trained on.',
  examples: ['price.model held.csv --coverage 0.9 --out ranged.model'],
  flags: {
    ...OUT,
    coverage: { value: 'X', help: 'how often they are to hold the truth (default: 0.9)' },
    ...READING_FLAGS,
  },
  run: revising('intervals', async (model, path, flags) => {
    const data = await readData(path, flags, model.recipe);
    const coverage = numberOrText(flags.coverage) as number | undefined;
    return about(path, model.withIntervals({ data, coverage }));
  }),
};
