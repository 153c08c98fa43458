import { AbortError } from '../learn/abort-error.js';
import type { Dataset } from '../data/dataset.js';
import type { Model } from '../learn/model.js';
import { train } from '../learn/train.js';
import type { TrainOptions } from '../learn/options.js';
import { SETTINGS_FIELDS, TRAIN_OPTIONS_FIELDS } from '../generated/options.js';
import { UsageError, type Command, type Parsed } from './arguments.js';
import { READING_FLAGS, TEXT_FLAGS, openRows, readData, readRows, streamRows } from './data.js';
import { listsOf } from './design.js';
import type { Input } from './input.js';
import { canStream, forStreaming, isTooLarge } from './large.js';
import { SymSgdError } from '../errors.js';
import { about, inFlags } from './messages.js';
import { readModel } from './models.js';
import { flagsOf, optionsOf } from './option-flags.js';
import { writeOutput } from './output.js';
import { ProgressBar, figure, inert, printJson, printMetrics, taskOf } from './terminal.js';

const LEARNING = { ...SETTINGS_FIELDS, ...TRAIN_OPTIONS_FIELDS };

export async function trainOptions(flags: Parsed['flags']): Promise<TrainOptions> {
  const { validation, initial, resume, recipe, ...options } = optionsOf(flags, LEARNING);
  const modelAt = async (path: unknown): Promise<Model | undefined> =>
    typeof path === 'string' ? readModel(path) : undefined;
  return {
    ...options,
    validation:
      typeof validation === 'string'
        ? await readData(validation, flags)
        : (validation as number | undefined),
    initial: await modelAt(initial),
    resume: await modelAt(resume),
    recipe: (await modelAt(recipe))?.recipe,
  };
}

/** What was inferred, so that a wrong guess is seen. */
function printColumns({ columns }: Dataset): void {
  const MAX_NAMED = 12;
  for (const kind of new Set(columns.map((column) => column.kind))) {
    const names = columns
      .filter((column) => column.kind === kind)
      .map(({ name, position }) => name || position);
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
    console.log(`${kind}: ${inert(names.slice(0, MAX_NAMED).join(', '))}${more}`);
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
  const [streaming, note] = forStreaming(input, options);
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
    ...flagsOf('Learning', LEARNING),
  },
  run,
};
