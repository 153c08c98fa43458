import type { Label } from '../data/labels.js';
import type { ColumnKey } from '../data/table-options.js';
import type { Asked, LongCallOptions } from '../options.js';
import type { Warning } from '../warning.js';
import type { Loss, LossWith } from './losses.js';

export type { Loss };
export type Combiner = 'subspace' | 'projection' | 'none';

export interface Pass {
  /** Counted from 1. */
  pass: number;
  /** `'backfit'` is a cycle over a table's terms, once they have been chosen. */
  method: 'symsgd' | 'lbfgs' | 'backfit';
  /** The mean loss, without the penalty. SymSGD measures each row's loss just before its update. */
  loss: number;
  validationLoss?: number;
  /** The rate at the pass's first row; for L-BFGS, the step length that was tried. */
  learningRate: number;
}

/** How a run went on this machine. A saved model does not keep it. */
export interface RunInfo {
  /** The workers that the blocks were spread over. */
  workers: number;
  whyOneWorker?: string;
  rowsByWorker: number[];
  seconds: number;
}

/** The settings that were in force after tuning, and how training ended. */
export interface ModelInfo extends Partial<RunInfo> {
  loss: Loss;
  huberDelta?: number;
  quantile?: number;
  tweediePower?: number;
  monotone?: Record<string, number>;
  /** The share of rows that `withThreshold` was asked to answer. */
  keep?: number;
  /** What `withIntervals` was asked for. */
  coverage?: number;
  /** Whether a row can have several labels. */
  multilabel: boolean;
  /** What `withThreshold` set. */
  threshold?: number;
  rows: number;
  passes: number;
  /** The last estimate of the optimality gap: (objective − optimum) / objective. */
  gap?: number;
  /** The temperature-scaling factor folded into the weights, if held-out rows chose one. */
  temperature?: number;
  /** Whether the run met its own stopping rule: its optimality gap, if it has one. */
  converged: boolean;
  /** Missing for an interrupted run. `'source'` is a stream that could be read only once. */
  stoppedBy?: 'gap' | 'tolerance' | 'passes' | 'validation' | 'source';
  /** The pass that was kept, where there was validation. */
  bestPass?: number;
  learningRate: number;
  conditioning: boolean;
  l2: number;
  /** How an automatic `l2` is scaled per feature: by frequency, or by each term's evidence. */
  l2Shape?: 'frequency' | 'terms' | 'rarity' | 'plain';
  l1: number;
  threads: number;
  combiner: Combiner;
  asynchronous: boolean;
  /** The mean rows in a block, or 0 if no round was worth running in parallel. */
  updateFrequency: number;
  /** Of the rows that SymSGD learned, the share learned in parallel rounds. */
  parallelShare: number;
  shuffle: boolean;
  seed: number;
  warnings: Warning[];
}

export interface ClassificationMetrics {
  rows: number;
  /** A row of an unknown class counts as wrong here, and is left out of the other metrics. */
  accuracy: number;
  /**
   * Missing if the rows have only one class. For more than two, the macro average of one-vs-rest.
   */
  auc?: number;
  /** Missing if no row is positive. For more than two classes, the mean of one-vs-rest over those that occur. */
  averagePrecision?: number;
  /** For logistic loss. For several labels a row, the sum over the labels. */
  logLoss?: number;
  /** The mean squared error of the probabilities, summed over the outputs. */
  brier?: number;
  /** Of the positive (second) class; for more than two, the macro average. */
  precision: number;
  recall: number;
  f1: number;
  /** For several labels a row. `accuracy` is then the share of rows with all labels right. */
  microF1?: number;
  macroF1?: number;
  /** The fraction of rows whose likeliest label is a true one. */
  precisionAt1?: number;
  perClass: ClassMetrics[];
  /** `confusion[actual][predicted]`, in the order of `model.classes`; empty for several labels a row. */
  confusion: number[][];
  /** Labels in these rows that the model was not trained on. */
  unknownClasses: Label[];
  /** With `curves`, from the highest threshold down. Several outputs are pooled. */
  roc?: { threshold: number; falsePositiveRate: number; truePositiveRate: number }[];
  precisionRecall?: { threshold: number; precision: number; recall: number }[];
  /** The mean predicted probability and the fraction of positives, in each non-empty bin of ten. */
  calibration?: { predicted: number; actual: number; support: number }[];
  /** For a model that abstains: the share of rows that it answers. The metrics above are of all rows. */
  answered?: number;
  answeredAccuracy?: number;
  /** After `withIntervals`: the share of rows whose set holds their class. */
  intervalCoverage?: number;
  /** The mean number of classes in a set. */
  setSize?: number;
  groups?: Group<ClassificationMetrics>[];
  warnings: Warning[];
}

export interface ClassMetrics {
  label: Label;
  precision: number;
  recall: number;
  f1: number;
  /** The total weight of the rows that have the label. */
  support: number;
}

export interface PartialFitOptions extends LongCallOptions {
  /** Grows the model with the batch's new words, categories and classes. */
  grow?: boolean;
}

export interface EvaluateOptions extends LongCallOptions {
  /** Overrides the model's decision threshold. */
  threshold?: number;
  /** Adds `roc`, `precisionRecall` and `calibration`. */
  curves?: boolean;
  /** Adds `groups`: the metrics for each value of this column, of which there may be 1,000. */
  by?: ColumnKey;
}

/** The metrics of the rows that share a value, which is `null` for those that have none. */
export type Group<M> = { value: Label | null } & Omit<M, 'groups' | 'warnings'>;

/** The fields that are sure to be in the metrics of an evaluation with the options `O`. */
export type AskedMetrics<O, M extends Metrics> = Asked<O, { by: ColumnKey }, M, 'groups'> &
  Asked<O, { curves: true }, ClassificationMetrics, 'roc' | 'precisionRecall'>;

export interface ReportOptions extends LongCallOptions {
  /** A column whose values get metrics of their own. */
  by?: ColumnKey;
}

/** A loss with a log link adds its mean deviance, such as `poissonDeviance`. */
export interface RegressionMetrics extends Partial<Record<`${LossWith<'log'>}Deviance`, number>> {
  rows: number;
  rmse: number;
  mae: number;
  r2: number;
  /** For loss `'quantile'`. `coverage` is the fraction of targets at or below their prediction. */
  pinballLoss?: number;
  coverage?: number;
  /** After `withIntervals`: the share of rows whose interval holds their label. */
  intervalCoverage?: number;
  /** The mean of `high − low`. */
  intervalWidth?: number;
  groups?: Group<RegressionMetrics>[];
  warnings: Warning[];
}

/** The keys that only `Other` has, as missing. */
type Without<Other, Own> = Partial<Record<Exclude<keyof Other, keyof Own>, undefined>>;

/** Either kind. Test `accuracy` or `rmse` against `undefined` to tell which. */
export type Metrics =
  | (ClassificationMetrics & Without<RegressionMetrics, ClassificationMetrics>)
  | (RegressionMetrics & Without<ClassificationMetrics, RegressionMetrics>);

type CommonRegression = Omit<RegressionMetrics, 'groups'>;

/**
 * The metrics when `train` chose the loss. A classifier's can be read with no check, though a
 * regression lacks them. Give `loss` to have the exact type.
 */
export type AutoMetrics =
  | (ClassificationMetrics & Without<RegressionMetrics, ClassificationMetrics>)
  | (CommonRegression &
      Record<Exclude<keyof ClassificationMetrics, keyof CommonRegression>, never>);

/** What a model with these metrics predicts. */
export type LabelOf<M> = [M] extends [RegressionMetrics] ? number : Label;

/** What `withIntervals` adds to the predictions of a model with these metrics. */
export type IntervalOf<M> = [M] extends [RegressionMetrics]
  ? { low: number; high: number }
  : 'rmse' extends keyof M
    ? unknown
    : { set: Label[] };

export interface SizeReport {
  /** Outputs × features. */
  weights: number;
  nonZeroWeights: number;
  /** Whether only the weights that are not zero are saved. */
  sparse: boolean;
  /** The length of `toBytes()`. What the parts below do not cover is mostly the training record. */
  bytes: number;
  weightBytes: number;
  /** What the weights take at four bytes each, as they do in memory. */
  denseBytes: number;
  /** The recipe, with the classes and the biases. */
  recipeBytes: number;
}

export interface TopFeature {
  /** The word or column, or else the feature's number. */
  name: string;
  feature: number;
  weight: number;
  /** The class that the weight favours. */
  label?: Label;
}
