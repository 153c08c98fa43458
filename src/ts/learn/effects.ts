import type { Label } from '../data/labels.js';

export interface EffectsOptions {
  /**
   * The class whose score is wanted. Without it, a multiclass model gives terms for every class.
   */
  label?: Label;
  /** The confidence level of the band from `low` to `high`. The default is 0.9. */
  interval?: number;
}

/** A number or a category; `null` is a missing value. */
export type EffectPoint = number | string | null;

interface Term {
  /** As in `age`, `sold (weekday)` or `hour × weekday`. */
  name: string;
  columns: string[];
  label?: Label;
  /** The standard deviation of the term's contribution to the training rows' scores. */
  importance: number;
}

/**
 * What one column, or one part of a date, adds to the score at each `x`, with a confidence band.
 */
export interface ColumnEffect extends Term {
  /** A trend's `x` is in milliseconds since 1970, and a season's in days of the year. A vector has none. */
  kind: 'number' | 'category' | 'text' | 'vector' | 'trend' | 'season' | 'weekday' | 'hour';
  x: EffectPoint[];
  y: number[];
  low: number[];
  high: number[];
}

/** What two columns add together: `y[i][j]` at `x[0][i]` and `x[1][j]`. */
export interface CrossEffect extends Term {
  kind: 'cross';
  x: [EffectPoint[], EffectPoint[]];
  y: number[][];
  low: number[][];
  high: number[][];
}

/** Centred: over the training rows it adds 0 on average. */
export type Effect = ColumnEffect | CrossEffect;
