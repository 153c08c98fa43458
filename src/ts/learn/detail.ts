// Prediction options and results, shared by `symsgd` and `symsgd/predict`.
import type { Label } from '../data/labels.js';
import { SymSgdError } from '../errors.js';
import type { Asked } from '../options.js';
import { describe, isObject } from '../values.js';

export interface PredictOptions {
  /** Adds `top`: this many classes, best first. */
  top?: number;
  /** Adds `baseline` and this many `reasons`. With `Infinity` they sum to `score`. */
  explain?: number;
  /** Makes a missing key or an unseen category an error. */
  strict?: boolean;
}

export interface Prediction<L = Label> {
  /** `null` where a model from `withThreshold({ keep })` is not sure enough to answer. */
  label: L;
  /** With two classes, positive means the second. With more, it is the chosen class's score. */
  score: number;
  /** In the order of `model.classes`, for logistic loss. */
  probabilities?: number[];
  /** For several labels a row: all that apply. `label` is then the likeliest. */
  labels?: Label[];
  /** After `withIntervals`, for a regression: the ends of the interval. */
  low?: number;
  high?: number;
  /** After `withIntervals`: the classes that the row may have, the likeliest first. */
  set?: Label[];
  /** `probability` is for logistic loss. */
  top?: { label: Label; score: number; probability?: number }[];
  /** The average score of the training rows, from which `reasons` are measured. */
  baseline?: number;
  /** What each word, column or cross adds to `score`, the largest in magnitude first. */
  reasons?: { name: string; contribution: number }[];
}

export type AnyPrediction = Prediction<Label | null>;

/** The fields that are sure to be in a prediction made with the options `O`. */
export type AskedDetail<O> = Asked<O, { top: number }, Prediction, 'top'> &
  Asked<O, { explain: number }, Prediction, 'baseline' | 'reasons'>;

/**
 * Checks the options, and caps counts at 32 bits. A number is ignored, since `Array.map` passes an
 * index.
 * @internal
 */
export function checkedDetail(options: unknown): PredictOptions {
  if (typeof options === 'number' || options === undefined) return {};
  const refuse = (message: string): never => {
    throw new SymSgdError('INVALID_OPTION', message);
  };
  if (!isObject(options)) refuse(`predictOne takes an object of options, not ${describe(options)}`);
  const { top, explain, strict = false, ...rest } = options as Record<string, unknown>;
  for (const name of Object.keys(rest))
    refuse(`predictOne has no option ${describe(name)}; it has top, explain, strict`);
  if (typeof strict !== 'boolean') refuse(`strict must be true or false, not ${describe(strict)}`);
  const count = (name: string, value: unknown): number | undefined => {
    if (value === undefined) return undefined;
    if (typeof value === 'number' && value >= 0 && Math.floor(value) === value)
      return Math.min(value, 2 ** 32 - 1);
    return refuse(`${name} must be a whole number from 0, or Infinity, not ${describe(value)}`);
  };
  return { top: count('top', top), explain: count('explain', explain), strict: strict === true };
}
