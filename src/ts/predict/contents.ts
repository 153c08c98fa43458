import type { Reader } from './reader.js';

/** What predicting needs of a saved model, whatever its version. @internal */
export interface Contents {
  /** As the JSON of version 2 has them, and not yet checked. */
  head: unknown;
  recipe: unknown;
  bias: number[];
  /** Over the training rows, for the features that have one. */
  means?: [feature: number, mean: number][] | undefined;
  weights: Reader;
  /** More weights, of one byte each. */
  short?: Reader | undefined;
  /** The most weights that are listed with their places; undefined where all are there, in order. */
  listed: number | undefined;
}
