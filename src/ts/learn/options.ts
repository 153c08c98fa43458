import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import type { Recipe } from '../data/recipe.js';
import type { Count, LongCallOptions } from '../options.js';
import type { Modifier } from '../registry/types.js';
import type { AnyModel, Model } from './model.js';
import type { Combiner, Loss, Pass } from './types.js';

export type Directions = Readonly<Record<string, number>>;

export type ClassWeight =
  'balanced' | Readonly<Record<string, number>> | ReadonlyMap<Label, number>;

/**
 * The options that a model saves. What `'auto'` chooses may improve from one release to the next.
 * @options
 */
export interface Settings {
  /**
   * What to minimise. `'logistic'` and `'hinge'` are for classes, and the others for numbers. `'auto'`
   * is `'squared'` for a label that is a quantity and `'logistic'` for classes. The default is `'auto'`.
   */
  loss?: Loss | 'auto';
  /** The error beyond which `'huber'` is a straight line. `'auto'` takes it from the residuals. */
  huberDelta?: number | 'auto';
  /** The quantile to predict, with loss `'quantile'`. The default is 0.5. */
  quantile?: number;
  /** The power of the variance with loss `'tweedie'`, between 1 and 2. The default is 1.5. */
  tweediePower?: number;
  /** Which of two classes the scores, reasons, threshold and metrics speak of. */
  positive?: Label;
  /** Columns with which the score never falls (1) or never rises (-1), crosses included. */
  monotone?: Directions;
  /** A fraction to hold out, or other rows, to stop early by. The best pass is kept. */
  validation?: Dataset | number;
  /** Every label, where the rows at hand may lack some. */
  classes?: readonly Label[];
  /** How much each class counts, or `'balanced'`. */
  classWeight?: ClassWeight;
  /** The weight of the second of two classes. The default is 1. */
  positiveWeight?: number;
  /** The seed for shuffling and sampling. The default is 0. */
  seed?: Count;
  /** Blocks learned side by side. Give it to get the same bits on another machine. The default is `'auto'`. */
  threads?: Count | 'auto';
  /**
   * The L2 penalty. The objective is mean loss + `l2`/2·‖w‖² + `l1`·‖w‖₁, and giving either asks for
   * its optimum. The default is `'auto'`.
   */
  l2?: number | 'auto';
  /** The L1 penalty. The default is 0. */
  l1?: number;
  /** Ends at the optimum, to within this share of the objective. With `l2` or `l1` it is 0.001. */
  gap?: number;
  /** Runs SymSGD alone for at most this many passes. With `tolerance: 0` it runs them all. The default is `'auto'`. */
  passes?: Count | 'auto';
  /** With a number of `passes`, the least relative gain that is worth another. */
  tolerance?: number | 'auto';
  /** The first learning rate. It falls linearly to zero. The default is `'auto'`. */
  learningRate?: number | 'auto';
  /** Scales features and damps steps. Without it, training is textbook SGD. The default is true. */
  conditioning?: boolean;
  /** Shuffles the rows in each pass. The default is true. */
  shuffle?: boolean;
  /** Rows that a thread learns before the models are combined. The default is `'auto'`. */
  updateFrequency?: Count | 'auto';
  /** How blocks are combined: `'subspace'`, `'projection'` or `'none'`. The default is `'subspace'`. */
  combiner?: Combiner;
  /** Updates rare features without locks, which is not reproducible. */
  asynchronous?: boolean;
}

/** @options */
export interface TrainOptions extends Settings, LongCallOptions {
  /**
   * Adds the curves, crosses and n-grams that the rows call for. It is on for tables and texts, unless
   * `l2`, `l1`, `passes`, `recipe`, `initial` or `resume` is given.
   */
  autoFeatures?: boolean;
  /** A model whose weights to start from. */
  initial?: AnyModel;
  /** An interrupted model whose run to finish. It needs the same rows, and keeps its settings. */
  resume?: AnyModel;
  /** Another model's recipe, so that both have the same features. */
  recipe?: Recipe;
  /** The bytes of rows to hold while streaming. The default is 1 GiB. */
  memoryBudget?: number;
  /**
   * Patterns of `model.registry`, and what to do to their matches after each pass, in order.
   * A model does not save them, so give them again with `resume`.
   */
  modifiers?: Readonly<Record<string, Modifier | readonly Modifier[]>>;
  /** Training waits for this, and for its promise if it returns one. */
  onPass?: (event: PassEvent) => unknown;
}

export interface PassEvent extends Pass {
  /** Since `train` was called, not counting time spent in `onPass`. */
  seconds: number;
  /** The rows that each of the pool's workers has learned so far. */
  rowsByWorker: number[];
  /** The model after this pass, made when first read. It can be saved and resumed. */
  readonly model: Model;
}
