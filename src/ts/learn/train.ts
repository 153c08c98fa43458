import type { Dataset } from '../data/dataset.js';
import { DataStream, type Chunk } from '../data/stream.js';
import type * as Wasm from '../generated/wasm.js';
import { Handle } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import { AbortError } from './abort-error.js';
import { snapshotOf, type Model } from './model.js';
import { Monitor } from './monitor.js';
import type { TrainOptions } from './options.js';
import { createPlan } from './plan.js';
import type { AutoMetrics, ClassificationMetrics, Loss, RegressionMetrics } from './types.js';

const DEFAULT_MEMORY_BUDGET = 1 << 30;

interface Training {
  plan: Handle<Wasm.Plan>;
  monitor: Monitor;
  options: TrainOptions;
}

async function trainInMemory(
  { plan, monitor, options }: Training,
  data: () => Wasm.Data,
): Promise<void> {
  const { signal, onProgress, onPass, modifiers } = options;
  const trainer = new Handle(
    // Progress counts rows learned, unless the user has asked for `autoFeatures` and so for its steps.
    await runJob<Wasm.RunDriver>(() => plan.raw.inMemory(data()), {
      signal,
      onProgress: options.autoFeatures ? onProgress : undefined,
    }),
    'run',
  );
  monitor.trainer = trainer;
  while (!(await monitor.afterJob())) {
    await runJob(() => trainer.raw.passes(!onPass && !modifiers), { signal, onProgress });
  }
}

/** Calls `learn` on each chunk while reading the next. Returns whether `learn` ended the run. */
async function overlap(
  chunks: AsyncGenerator<Chunk>,
  learn: (chunk: Chunk) => Promise<boolean>,
): Promise<boolean> {
  let reading = chunks.next();
  try {
    for (;;) {
      const next = await reading;
      if (next.done) return false;
      reading = chunks.next();
      reading.catch(() => undefined);
      if (await learn(next.value)) return true;
    }
  } finally {
    // Not awaited: the source may be stuck in a read.
    reading
      .then((next) => (next.done ? undefined : next.value.data.dispose()))
      .catch(() => undefined);
    chunks.return(undefined).catch(() => undefined);
  }
}

async function trainOnStream(training: Training, stream: DataStream): Promise<void> {
  const { plan, monitor, options } = training;
  const { signal, onProgress, memoryBudget = DEFAULT_MEMORY_BUDGET } = options;
  // Half the budget per chunk, since one is learned while the next is read. The first chunk gets
  // the whole budget, so that data that fits is trained in memory.
  const chunkBytes = Math.min(memoryBudget, DEFAULT_MEMORY_BUDGET) / 2;
  const open = (): AsyncGenerator<Chunk> =>
    stream.chunks(Math.min(memoryBudget, 2 ** 31), chunkBytes, { signal });
  const driver = (): Wasm.RunDriver =>
    (monitor.trainer ??= new Handle(
      plan.use((raw) => raw.streaming(stream.canReopen, chunkBytes)),
      'run',
    )).raw;
  let chunks = open();
  const learn = async ({ data, isLast }: Chunk): Promise<boolean> => {
    try {
      await runJob(() => driver().feed(data.take(), isLast), { signal, onProgress });
    } finally {
      data.dispose();
    }
    return monitor.afterJob();
  };
  try {
    const first = (await chunks.next()).value as Chunk;
    if (first.isLast) {
      await chunks.return(undefined);
      await trainInMemory(training, () => first.data.take());
      return;
    }
    // A table's start may lack a column's values, or a season, so its recipe is fitted on a sample.
    const hasRecipe = (options.recipe ?? options.initial ?? options.resume) !== undefined;
    if (stream.isTable && stream.canReopen && !hasRecipe) {
      first.data.dispose();
      await chunks.return(undefined);
      const sample = await stream.sample(2 * chunkBytes, { signal });
      await runJob(() => driver().fitOnSample(sample.take()), { signal }).finally(() =>
        sample.dispose(),
      );
      chunks = open();
    } else if (await learn(first)) return;
    let finished = await overlap(chunks, learn);
    while (!finished && stream.canReopen) {
      finished = await overlap(stream.chunks(chunkBytes, chunkBytes, { signal }), learn);
    }
  } finally {
    chunks.return(undefined).catch(() => undefined);
  }
}

/**
 * Trains a linear model off the calling thread. An abort rejects with an `AbortError`, whose `model`
 * can be given to `resume`.
 */
export function train(
  data: Dataset | DataStream,
  options: TrainOptions & { loss: Exclude<Loss, 'logistic' | 'hinge'> },
): Promise<Model<RegressionMetrics>>;
export function train(
  data: Dataset | DataStream,
  options: TrainOptions & { loss: 'logistic' | 'hinge' },
): Promise<Model<ClassificationMetrics>>;
export function train(
  data: Dataset | DataStream,
  options?: TrainOptions & { loss?: undefined; initial?: undefined; resume?: undefined },
): Promise<Model<AutoMetrics>>;
export function train(data: Dataset | DataStream, options?: TrainOptions): Promise<Model>;
export async function train(
  data: Dataset | DataStream,
  options: TrainOptions = {},
): Promise<Model> {
  const plan = createPlan(options);
  const monitor = new Monitor(options);
  const training = { plan, monitor, options: { ...options } };
  try {
    if (data instanceof DataStream) await trainOnStream(training, data);
    else
      await trainInMemory(training, () =>
        snapshotOf(data, 'the data to train on, unless a stream,'),
      );
    return (await monitor.model()) as Model;
  } catch (error) {
    if (error instanceof AbortError && options.signal?.aborted) monitor.attachModel(error);
    throw error;
  } finally {
    plan.dispose();
    monitor.trainer?.dispose();
  }
}
