// A run on a sample of the rows, which fits the recipe and chooses whatever is automatic.
import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import type { Model } from '../learn/model.js';
import type { TrainOptions } from '../learn/options.js';
import { choosesTerms } from '../learn/plan.js';
import { train } from '../learn/train.js';
import { without } from './options.js';

const isAuto = (value: unknown): boolean => value === undefined || value === 'auto';

const lossOf = ({ loss, initial }: TrainOptions): string =>
  isAuto(loss) ? (initial?.info.loss ?? 'logistic') : String(loss);

/** Whether the penalty or the loss's width is to be chosen. */
export function needsTuning(options: TrainOptions): boolean {
  const loss = lossOf(options);
  return (
    isAuto(options.l2) || loss === 'quantile' || (loss === 'huber' && isAuto(options.huberDelta))
  );
}

/** A sample may lack a rare class, which is no fault: the classes come from all the rows. */
function forSample(sample: Dataset, options: TrainOptions): TrainOptions {
  if (options.initial || options.classes || !['logistic', 'hinge'].includes(lossOf(options)))
    return options;
  const labels = new Set<Label>(sample.labels.flat());
  const [first = 0] = labels;
  options = without(options, 'positive');
  if (labels.size < 2) {
    const other =
      typeof first === 'string' ? `${first}?` : typeof first === 'number' ? first + 1 : !first;
    return { ...without(options, 'classWeight', 'positiveWeight'), classes: [first, other] };
  }
  if (typeof options.classWeight !== 'object') return options;
  const names = new Set(Array.from(labels, String));
  const known = Object.entries(options.classWeight).filter(([label]) => names.has(label));
  return { ...options, classWeight: Object.fromEntries(known) };
}

export function pilot(sample: Dataset, options: TrainOptions, isAll: boolean): Promise<Model> {
  const given = without(isAll ? options : forSample(sample, options), 'gap', 'tolerance', 'passes');
  const autoFeatures = options.autoFeatures ?? (sample.columns.length > 0 && choosesTerms(given));
  // Choices are made before the first pass, but not for a run of none.
  const passes = needsTuning(options) || autoFeatures ? 1 : 0;
  // A gap asks for a penalty and not a temperature, which would not suit a warm start's sweeps.
  const loose = (options.gap ?? options.initial) ? { gap: 0.5 } : {};
  return train(sample, { ...given, ...loose, autoFeatures, passes });
}
