import { Dataset } from '../data/dataset.js';
import { SPLIT_KEYS, keysOf, type SplitKeys } from '../data/split.js';
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { checkOptions } from '../options.js';
import { runJob } from '../runtime/job.js';
import type { Prediction } from './detail.js';
import { Model, snapshotOf } from './model.js';
import type { TrainOptions } from './options.js';
import { TRAIN_OPTIONS } from './plan.js';
import { batchesOf } from './scoring.js';
import { train } from './train.js';
import type { ClassificationMetrics, Metrics, RegressionMetrics } from './types.js';

type Both = ClassificationMetrics & RegressionMetrics;

/** The numeric metrics that every fold has. */
export type MetricSummary = {
  [
    Name in keyof Both as Both[Name] extends number | undefined ? Exclude<Name, 'rows'> : never
  ]?: number;
};

export interface CrossValidationOptions extends Omit<TrainOptions, 'resume'>, SplitKeys {
  /** The default is 5. */
  folds?: number;
  /** Adds `predictions`. */
  predictions?: boolean;
}

export interface CrossValidation {
  /** Each fold's metrics, from a model trained on the other folds. */
  folds: Metrics[];
  mean: MetricSummary;
  /** The sample standard deviation over the folds. */
  deviation: MetricSummary;
  /**
   * Each row's prediction by the model that did not learn it, in the rows' order. With `time`, the
   * earliest rows are in no fold, and have `null`.
   */
  predictions?: (Prediction | null)[];
}

function summarise(folds: Metrics[]): CrossValidation {
  const [mean, deviation]: [MetricSummary, MetricSummary] = [{}, {}];
  const sum = (values: number[]): number => values.reduce((total, value) => total + value);
  const numbers = Object.entries(folds[0] ?? {}).filter(
    ([name, value]) => name !== 'rows' && typeof value === 'number',
  );
  for (const [name] of numbers as [keyof MetricSummary, number][]) {
    const values = folds.flatMap((metrics) => metrics[name] ?? []);
    if (values.length < folds.length) continue;
    const centre = (mean[name] = sum(values) / values.length);
    deviation[name] = Math.sqrt(
      sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1),
    );
  }
  return { folds, mean, deviation };
}

/** Trains and evaluates on each of `folds` splits: stratified, or by `group` or `time`. `onProgress` counts folds. */
export function crossValidate(
  data: Dataset,
  options: CrossValidationOptions & { predictions: true; time?: undefined },
): Promise<CrossValidation & { predictions: Prediction[] }>;
export function crossValidate(
  data: Dataset,
  options?: CrossValidationOptions,
): Promise<CrossValidation>;
export async function crossValidate(
  data: Dataset,
  options: CrossValidationOptions = {},
): Promise<CrossValidation> {
  checkOptions('crossValidate', options as CrossValidationOptions & TrainOptions, {
    ...TRAIN_OPTIONS,
    ...SPLIT_KEYS,
    folds: 'count',
    predictions: 'boolean',
  });
  if ((options as TrainOptions).resume !== undefined)
    throw new SymSgdError('INVALID_OPTION', 'crossValidate cannot resume a run');
  const { folds = 5, predictions: wanted, group, time, onProgress, ...training } = options;
  const { signal, seed = 0 } = options;
  const results: Metrics[] = [];
  const snapshot = (): Wasm.Data => snapshotOf(data, 'the data to cross-validate');
  let predictions: (Prediction | null)[] | undefined;
  do {
    const [first, second, held] = await runJob<[Wasm.Data, Wasm.Data, Uint32Array]>(
      () => {
        const keys = keysOf({ group, time }, snapshot);
        return snapshot().fold(results.length, folds, seed, keys);
      },
      { signal },
    );
    const learn = Dataset.adopt(first);
    const test = Dataset.adopt(second);
    let model: Model | undefined;
    try {
      model = await train(learn, training);
      // Reuse the first fold's loss, since `'auto'` could infer another from other labels.
      training.loss = model.info.loss;
      results.push(await model.evaluate(test, { signal }));
      if (wanted) {
        predictions ??= new Array<null>(data.rows).fill(null);
        const raw = (): Wasm.Model => Model.raw(model, 'the model');
        let at = 0;
        for await (const batch of batchesOf(raw, test, [], {}, { signal })) {
          for (const prediction of batch.predictions) predictions[held[at++] ?? 0] = prediction;
        }
      }
    } finally {
      model?.dispose();
      learn.dispose();
      test.dispose();
    }
    onProgress?.({ done: results.length, total: folds });
  } while (results.length < folds);
  return { ...summarise(results), ...(predictions && { predictions }) };
}
