// The arguments of `Model.from` and `withThreshold`, and the shape of a model's JSON.
import type { Dataset, Rows } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import { SymSgdError } from '../errors.js';
import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { describe, isList } from '../values.js';
import type { Loss } from './types.js';

export interface ModelParts {
  /** A row for each class. Two classes or a regression have one row, which may be a flat array. */
  weights: Rows | ArrayLike<number>;
  bias?: number | ArrayLike<number>;
  /** In the order of the rows. Of two, the second is positive. */
  classes?: ArrayLike<Label>;
  /** The default is `'logistic'` with classes, and `'squared'` without. */
  loss?: Loss;
  /** Whether each class is an independent yes-or-no label. */
  multilabel?: boolean;
}

export interface ModelJson {
  format: string;
  version: number;
  head: {
    loss: Loss;
    /** The loss's parameter, such as the quantile. */
    lossOption?: number;
    classes: Label[];
    features: number;
    multilabel?: boolean;
    threshold?: number;
    abstention?: unknown;
    intervals?: unknown;
  };
  recipe: unknown;
  bias: number[];
  /** Each output's weights: dense, or with `indices` only the non-zero ones. */
  weights: { indices?: number[]; values: number[] }[];
}

/** Give one of `maximize`, `precision` and `recall`. */
export interface ThresholdChoice extends LongCallOptions {
  data: Dataset;
  maximize?: 'f1';
  /** Maximises recall, subject to at least this precision. */
  precision?: number;
  /** The highest threshold with at least this recall. */
  recall?: number;
}

export interface AbstentionChoice extends LongCallOptions {
  /** Rows that the model was not trained on. They need no labels. */
  data: Dataset;
  /** The share of them to answer. */
  keep: number;
}

export interface IntervalChoice extends LongCallOptions {
  /** Labelled rows that the model was not trained on. */
  data: Dataset;
  /** How often the interval or the set is to hold the truth. The default is 0.9. */
  coverage?: number;
}

type Choice = ThresholdChoice & Partial<AbstentionChoice>;

/** @internal */
export function checkChoice(choice: Choice): Choice {
  const kinds = {
    maximize: 'string',
    precision: 'number',
    recall: 'number',
    keep: 'number',
  } as const;
  checkOptions('withThreshold', choice, { ...LONG_CALL, data: 'any', ...kinds });
  const aims = [choice.maximize, choice.precision, choice.recall, choice.keep].filter(
    (aim) => aim !== undefined,
  );
  if (aims.length === 1 && (aims[0] === 'f1' || choice.maximize === undefined)) return choice;
  const message =
    "withThreshold takes a number, or data with one of maximize: 'f1', precision, recall and keep";
  throw new SymSgdError('INVALID_OPTION', message);
}

function listOf(value: unknown, name: string): unknown[] {
  if (isList(value)) return Array.from(value);
  throw new SymSgdError('INVALID_OPTION', `${name} must be an array, not ${describe(value)}`);
}

/** The weights as rows, and the rest as Rust reads it. @internal */
export function readParts(parts: ModelParts): [Rows, object] {
  checkOptions('Model.from', parts, {
    weights: 'any',
    bias: 'any',
    classes: 'any',
    loss: 'string',
    multilabel: 'boolean',
  });
  const { weights, bias, multilabel = false } = parts;
  const classes = listOf(parts.classes ?? [], 'classes');
  const rest = {
    bias: typeof bias === 'number' ? [bias] : bias && listOf(bias, 'bias'),
    classes,
    loss: parts.loss ?? (classes.length > 0 ? 'logistic' : 'squared'),
    multilabel,
  };
  return [(isList(weights) && typeof weights[0] === 'number' ? [weights] : weights) as Rows, rest];
}
