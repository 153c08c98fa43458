import { AbortError } from '../learn/abort-error.js';
import type { Dataset } from '../data/dataset.js';
import type { Model } from '../learn/model.js';
import { train } from '../learn/train.js';
import type { TrainOptions } from '../learn/options.js';
import {
  UsageError,
  grouped,
  numberOrText,
  type Command,
  type Flag,
  type Parsed,
} from './arguments.js';
import { READING_FLAGS, TEXT_FLAGS, openRows, readData, readRows, streamRows } from './data.js';
import { listsOf } from './design.js';
import type { Input } from './input.js';
import { canStream, forStreaming, isTooLarge } from './large.js';
import { SymSgdError } from '../errors.js';
import { about, inFlags } from './messages.js';
import { readModel } from './models.js';
import { writeOutput } from './output.js';
import { ProgressBar, figure, inert, printJson, printMetrics, taskOf } from './terminal.js';

/** Flags whose value goes to the option of the same name as it is. */
const PLAIN_FLAGS: Record<string, Flag> = {
  loss: {
    value: 'NAME',
    help: 'auto (default), logistic, hinge, squared, poisson, huber or quantile',
  },
  huberDelta: { value: 'X', help: "the width of huber's parabola (default: auto)" },
  quantile: { value: 'X', help: 'the quantile to predict (default: 0.5)' },
  gap: { value: 'X', help: 'end at the optimum, to within this share' },
  autoFeatures: { help: '--no-auto-features keeps one weight a column or word' },
  passes: { value: 'N', help: 'the most passes (default: auto)' },
  tolerance: { value: 'X', help: 'the least relative gain worth another pass' },
  learningRate: { value: 'X', help: 'the first rate (default: auto)' },
  conditioning: { help: '--no-conditioning gives textbook SGD' },
  l2: { value: 'X', help: 'the L2 penalty (default: auto)' },
  l1: { value: 'X', help: 'the L1 penalty (default: 0)' },
  threads: { value: 'N', help: 'blocks learned side by side (default: the cores)' },
  updateFrequency: { value: 'N', help: 'rows in a block (default: auto)' },
  combiner: { value: 'NAME', help: 'subspace (default), projection or none' },
  asynchronous: { help: 'update rare features without locks; not reproducible' },
  positiveWeight: { value: 'X', help: 'the weight of the second of two classes' },
  shuffle: { help: "--no-shuffle keeps the file's order" },
  seed: { value: 'N', help: 'for shuffling and sampling' },
  memoryBudget: { value: 'BYTES', help: 'stream the file, holding at most this much of it' },
};

function classWeight(text: string): TrainOptions['classWeight'] {
  if (text === 'balanced') return text;
  const pair = (item: string): [string, number] => {
    const [, label, weight] = /^(.*)[=:]([^=:]+)$/.exec(item) ?? [];
    if (label === undefined)
      throw new UsageError('--class-weight takes balanced, or LABEL=X,LABEL=X');
    return [label, Number(weight)];
  };
  return new Map(text.split(',').map(pair));
}

export async function trainOptions(flags: Parsed['flags']): Promise<TrainOptions> {
  const text = (name: string): string | undefined => flags[name] as string | undefined;
  const [initial, resume, recipe, weights, classes] = [
    'initial',
    'resume',
    'recipe',
    'classWeight',
    'classes',
  ].map(text);
  const validation = numberOrText(text('validation'));
  const labels = classes?.split(',');
  const numbers = labels?.map(numberOrText);
  return {
    ...Object.fromEntries(
      Object.keys(PLAIN_FLAGS).map((name) => [name, numberOrText(flags[name])]),
    ),
    classWeight: weights === undefined ? undefined : classWeight(weights),
    classes: numbers?.every((label) => typeof label === 'number') ? numbers : labels,
    validation: typeof validation === 'string' ? await readData(validation, flags) : validation,
    initial: initial === undefined ? undefined : await readModel(initial),
    resume: resume === undefined ? undefined : await readModel(resume),
    recipe: recipe === undefined ? undefined : (await readModel(recipe)).recipe,
  };
}

/** What was inferred, so that a wrong guess is seen. */
function printColumns({ columns }: Dataset): void {
  const MOST_NAMED = 12;
  for (const kind of new Set(columns.map((column) => column.kind))) {
    const names = columns
      .filter((column) => column.kind === kind)
      .map(({ name, position }) => name || position);
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    console.log(`${kind}: ${inert(names.slice(0, MOST_NAMED).join(', '))}${more}`);
  }
}

function printSummary({ info }: Model): void {
  const workers = info.whyOneWorker
    ? `1 worker (${info.whyOneWorker})`
    : `${info.workers ?? 1} workers`;
  console.log(
    `trained on ${info.rows} rows in ${(info.seconds ?? 0).toFixed(2)} s with ${workers}`,
  );
  if (info.converged && info.gap !== undefined)
    console.log(`converged: within ${info.gap.toPrecision(1)} of the optimum`);
  for (const { message } of info.warnings) console.log(`warning: ${inert(inFlags(message))}`);
}

/** Saves an interrupted run beside `out`, which may hold a better model. */
async function saveCheckpoint(error: AbortError, out: string | undefined): Promise<void> {
  if (!error.model) return;
  const path = `${out ?? 'symsgd'}.checkpoint`;
  await writeOutput(path, error.model.toBytes());
  error.message = `interrupted after ${error.model.info.passes} passes; go on with --resume ${path}`;
}

async function run({ operands: [path = ''], flags }: Parsed): Promise<void> {
  if (flags.out === '-') throw new UsageError('train prints its progress, so --out must be a file');
  const options = await trainOptions(flags);
  const input = await openRows(path, flags);
  if (options.memoryBudget !== undefined) return trainOn(input, path, flags, options);
  try {
    if (!(await isTooLarge(input))) {
      await trainOn(input, path, flags, options);
      return;
    }
  } catch (error) {
    if (!(error instanceof SymSgdError && error.code === 'OUT_OF_MEMORY' && canStream(input)))
      throw error;
  }
  const [streaming, note] = forStreaming(options);
  console.error(note);
  await trainOn(input, path, flags, streaming);
}

async function trainOn(
  input: Input,
  path: string,
  flags: Parsed['flags'],
  options: TrainOptions,
): Promise<void> {
  const { json, out, test } = flags as { json?: boolean; out?: string; test?: string };
  const recipe = options.recipe ?? (options.initial ?? options.resume)?.recipe;
  const data =
    options.memoryBudget === undefined
      ? await readRows(input, flags, { recipe })
      : streamRows(input, flags);
  if (!json && !recipe && 'columns' in data) printColumns(data);
  const testData = test === undefined ? undefined : await readData(test, flags);

  const bar = new ProgressBar();
  const rows = 'rows' in data ? data.rows : undefined;
  let pass = options.resume?.info.passes ?? 0;
  const interrupt = new AbortController();
  // Kept until the process ends, so that a second Ctrl-C cannot leave half a file.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupt.abort());
  const training = train(data, {
    ...options,
    signal: interrupt.signal,
    onProgress: ({ done, total }) =>
      bar.show(`pass ${pass + 1}`, total ? done / total : rows && (done % rows) / rows),
    onPass: (event) => {
      pass = event.pass;
      if (json) return;
      bar.clear();
      const validation =
        event.validationLoss === undefined ? '' : `  validation ${figure(event.validationLoss)}`;
      console.log(`pass ${String(pass).padStart(3)}  loss ${figure(event.loss)}${validation}`);
      const { passes } = options;
      bar.show(`pass ${pass + 1}`, typeof passes === 'number' ? pass / passes : 0);
    },
  });
  // Training has the rows now, and frees them once it has their features.
  if ('dispose' in data) data.dispose();
  const model = await about(path, training)
    .finally(() => bar.clear())
    .catch(async (error: unknown) => {
      if (error instanceof AbortError) await saveCheckpoint(error, out);
      throw error;
    });

  if (out !== undefined) await writeOutput(out, model.toBytes());
  const metrics = testData && (await about(test ?? '', model.evaluate(testData)));
  if (json) {
    printJson({ classes: model.classes, info: model.info, history: model.history, test: metrics });
    return;
  }
  for (const [name, items] of Object.entries(listsOf(model.recipe.design)))
    console.log(`${name}: ${inert(items.join(', '))}`);
  console.log(`task: ${taskOf(model)}`);
  printSummary(model);
  if (metrics) printMetrics(metrics, model.classes);
  console.log(out === undefined ? 'the model was not saved: give --out' : `saved ${inert(out)}`);
}

export const trainCommand: Command = {
  operands: ['FILE'],
  summary: 'Trains a model on a file, or on standard input if FILE is -.',
  examples: [
    'messages.csv --label label --text text --out spam.model',
    'houses.csv --label price --test more.csv',
  ],
  flags: {
    out: { value: 'MODEL', help: 'where to save the model' },
    test: { value: 'FILE', help: 'evaluate on this file afterwards' },
    json: { help: 'print one JSON object' },
    ...READING_FLAGS,
    ...TEXT_FLAGS,
    ...grouped('Learning', PLAIN_FLAGS),
    classWeight: { value: 'LIST', help: 'balanced, or LABEL=X,LABEL=X' },
    classes: { value: 'LIST', help: 'every label, separated by commas' },
    validation: { value: 'FILE|X', help: 'a file, or a fraction to hold out, for early stopping' },
    initial: { value: 'MODEL', help: "start from this model's weights" },
    resume: { value: 'MODEL', help: 'finish the run in this checkpoint' },
    recipe: { value: 'MODEL', help: "use this model's features" },
  },
  run,
};
