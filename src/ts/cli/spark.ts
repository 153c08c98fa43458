// `train` and `predict` with --spark.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { SymSgdError } from '../errors.js';
import { Model } from '../learn/model.js';
import { createPlan } from '../learn/plan.js';
import { sorted, without, type Options } from '../spark/options.js';
import { UsageError, grouped, parse, type Command, type Parsed } from './arguments.js';
import { libsvmOptions, readData, tableOptions } from './data.js';
import { listsOf } from './design.js';
import { about, inFlags } from './messages.js';
import { readModel } from './models.js';
import { checkOutput, writeOutput } from './output.js';
import { Layout } from './predict.js';
import { splitArguments, submit, type Stage } from './spark-submit.js';
import { inert, printJson, printMetrics, taskOf } from './terminal.js';
import { trainOptions } from './train.js';

export const SPARK_FLAGS = grouped('On a cluster', {
  spark: { value: 'MASTER', help: 'run on Spark, on any number of paths; its options follow --' },
});

type Flags = Parsed['flags'];

/** A command line, the arguments for spark-submit, and a folder for what passes between the two. */
interface Call extends Parsed {
  spark: string[];
  folder: string;
}

const URI = /^[a-z][\w+.-]*:\//i;

/** Spark would take a path that has no scheme to be in the cluster's own file system. */
const forSpark = (path: string): string =>
  URI.test(path) || !existsSync(path) ? path : `file:${resolve(path)}`;

function sourceOf(paths: string[], flags: Flags): object {
  if (paths.includes('-')) throw new UsageError('Spark cannot read standard input');
  if (![undefined, 'libsvm', 'table'].includes(flags.format as string | undefined))
    throw new UsageError('with --spark, --format is libsvm or table');
  return { paths: paths.map(forSpark), format: flags.format };
}

const readingOptions = (flags: Flags): Options => ({
  ...tableOptions(flags),
  ...libsvmOptions(flags),
});

function saveModel(model: Model, folder: string, name: string): string {
  writeFileSync(join(folder, name), model.toBytes());
  return join(folder, name);
}

function printStage({ number, name, seconds, detail }: Stage): void {
  const time = `${seconds.toFixed(1)} s`.padStart(8);
  console.log(`stage ${String(number).padStart(3)}  ${name.padEnd(7)}${time}  ${inert(detail)}`);
}

/** Checks the options here, since Spark takes many seconds to start. */
async function trainingRequest({ flags, folder }: Call): Promise<object> {
  sorted({ validation: flags.validation });
  const given = await trainOptions(flags);
  const { classWeight } = given;
  const options = {
    ...readingOptions(flags),
    ...without(given, 'initial', 'resume', 'recipe'),
    classWeight:
      classWeight instanceof Map ? (Object.fromEntries(classWeight) as object) : classWeight,
  };
  sorted(options);
  createPlan(given).dispose();
  const models: Record<string, string> = {};
  for (const role of ['initial', 'resume', 'recipe'] as const) {
    const path = flags[role];
    if (typeof path === 'string') models[role] = saveModel(await readModel(path), folder, role);
  }
  return { options, models };
}

async function train(call: Call): Promise<void> {
  const { operands, flags, spark, folder } = call;
  const { json, out, test } = flags as { json?: boolean; out?: string; test?: string };
  if (out === undefined || out === '-') throw new UsageError('with --spark, give --out MODEL');
  const saved = join(folder, 'model');
  const checkpoint = `${out}.checkpoint`;
  const request = {
    ...{ command: 'train', out: saved, checkpoint: resolve(checkpoint) },
    ...sourceOf(operands, flags),
    ...(await trainingRequest(call)),
  };
  const testData = test === undefined ? undefined : await readData(test, flags);
  const stages: Stage[] = [];
  const written = (): number | undefined =>
    statSync(checkpoint, { throwIfNoEntry: false })?.mtimeMs;
  const before = written();
  await submit(folder, spark, request, (stage) => {
    stages.push(stage);
    if (!json) printStage(stage);
  }).catch((error: unknown) => {
    if (error instanceof SymSgdError && written() !== before)
      error.message += `; go on with --resume ${checkpoint}`;
    throw error;
  });
  const bytes = readFileSync(saved);
  await writeOutput(out, bytes);
  if (written() !== before) rmSync(checkpoint, { force: true });

  const model = Model.fromBytes(bytes);
  const { info, classes, history, recipe } = model;
  const metrics = testData && (await about(test ?? '', model.evaluate(testData)));
  if (json) {
    printJson({ classes, info, history, stages, test: metrics });
    return;
  }
  const columns = recipe.columns.map(({ name, position, kind }) => `${name || position} (${kind})`);
  for (const [name, items] of Object.entries({ columns, ...listsOf(recipe.design) })) {
    const more = items.length > 40 ? ` and ${items.length - 40} more` : '';
    if (items.length > 0) console.log(`${name}: ${inert(items.slice(0, 40).join(', '))}${more}`);
  }
  console.log(`task: ${taskOf(model)}`);
  console.log(`trained on ${info.rows} rows in ${stages.length} stages`);
  if (info.converged && info.gap !== undefined)
    console.log(`converged: within ${info.gap.toPrecision(1)} of the optimum`);
  for (const { message } of info.warnings) console.log(`warning: ${inert(inFlags(message))}`);
  if (metrics) printMetrics(metrics, classes);
  console.log(`saved ${inert(out)}`);
}

async function predict({
  operands: [path = '', ...paths],
  flags,
  spark,
  folder,
}: Call): Promise<void> {
  const { out } = flags;
  if (typeof out !== 'string' || out === '-')
    throw new UsageError('with --spark, give --out FOLDER');
  if (existsSync(out))
    throw new UsageError(`${out} exists already, and Spark writes a new folder: remove it first`);
  const model = await readModel(path);
  new Layout(model, flags);
  const source = sourceOf(paths, flags);
  const isLocal = !URI.test(out) && paths.every((each) => forSpark(each).startsWith('file:'));
  const request = {
    ...{ command: 'predict', out: isLocal ? `file:${resolve(out)}` : out, flags, ...source },
    options: readingOptions(flags),
    models: { model: saveModel(model, folder, 'model') },
  };
  await submit(folder, spark, request, printStage);
  console.log(`saved ${inert(out)}`);
}

export async function onSpark(name: string, command: Command, args: string[]): Promise<void> {
  const [ours, theirs] = splitArguments(args);
  const operands = [...command.operands.slice(0, -1), 'FILE...'];
  const parsed = parse(name, { ...command, operands }, ours);
  if (name === 'train') await checkOutput({ ...command, operands }, parsed);
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-spark-'));
  const spark = ['--master', String(parsed.flags.spark), '--name', `symsgd ${name}`, ...theirs];
  let keepsLog = false;
  try {
    await (name === 'train' ? train : predict)({ ...parsed, spark, folder });
  } catch (error) {
    keepsLog = error instanceof SymSgdError && error.message.includes(folder);
    throw error;
  } finally {
    if (!keepsLog) rmSync(folder, { recursive: true, force: true });
  }
}
