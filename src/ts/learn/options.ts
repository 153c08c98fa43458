import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import type { Recipe } from '../data/recipe.js';
import type { LongCallOptions } from '../options.js';
import type { Modifier } from '../registry/types.js';
import type { Model } from './model.js';
import type { Combiner, Loss, Pass } from './types.js';

/** What `'auto'` chooses may improve from one release to the next. */
export interface TrainOptions extends LongCallOptions {
  /**
   * `'logistic'` and `'hinge'` are for classes, and the others for numbers. The default, `'auto'`, is
   * `'squared'` for a label that is a quantity and `'logistic'` for classes.
   */
  loss?: Loss | 'auto';
  /** The error beyond which `'huber'` is a straight line. `'auto'` takes it from the residuals. */
  huberDelta?: number | 'auto';
  /** The one that `'quantile'` predicts. The default is 0.5. */
  quantile?: number;
  /**
   * `'auto'` runs as many as the rows call for. A number runs SymSGD alone for at most
   * that many passes, and exactly that many with `tolerance: 0`.
   */
  passes?: number | 'auto';
  /** Asks for the optimum, to within this share of the objective. With `l2` or `l1` the default is 0.001. */
  gap?: number;
  /** The least relative gain in the objective that is worth another pass. */
  tolerance?: number | 'auto';
  /** The first rate. It falls linearly to zero. */
  learningRate?: number | 'auto';
  /** Scales features and damps steps internally. `false` gives textbook SGD. */
  conditioning?: boolean;
  /** The objective is mean loss + `l2`/2·‖w‖² + `l1`·‖w‖₁. `'auto'` penalises rescaled features. */
  l2?: number | 'auto';
  l1?: number;
  /** Blocks learned side by side. Give it to get the same bits on another machine. */
  threads?: number | 'auto';
  /** Rows that a thread learns before the models are combined. */
  updateFrequency?: number | 'auto';
  combiner?: Combiner;
  /** Updates rare features in place without locks. Not reproducible. */
  asynchronous?: boolean;
  /** The weight of the second of two classes. */
  positiveWeight?: number;
  classWeight?: 'balanced' | Readonly<Record<string, number>> | ReadonlyMap<Label, number>;
  shuffle?: boolean;
  seed?: number;
  /** A model whose weights to start from. */
  initial?: Model;
  /** An interrupted model whose run to finish, on the same rows and with its saved settings. */
  resume?: Model;
  /** Another model's recipe, so that both have the same features. */
  recipe?: Recipe;
  /**
   * Adds the curves, crosses and n-grams that the rows call for. It is on for tables and texts, unless
   * `l2`, `l1`, `passes`, `recipe`, `initial` or `resume` is given.
   */
  autoFeatures?: boolean;
  /** Every label, where the rows at hand may lack some. */
  classes?: readonly Label[];
  /** Rows, or a fraction to hold out. Training stops when they stop gaining, and keeps the best pass. */
  validation?: Dataset | number;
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
