// Abstaining, intervals and sets. `src/model/caution.rs` must agree.

import { hats, readKnots, type Entry } from './encodings.js';
import { count, fields, float32, float64, list, optional } from './fields.js';
import { expect } from './reader.js';

/** The least confidence that gets an answer. @internal */
export const readAbstention = (saved: unknown): number =>
  float64(fields(saved, 'keep', 'least').least);

/** One score's distance from the threshold, or the top score's lead over the mean. @internal */
export function confidence(scores: number[], minPositive: number): number {
  const top = Math.max(...scores);
  if (scores.length === 1) return Math.abs(top - Math.min(Math.max(minPositive, -1e30), 1e30));
  return top - scores.reduce((sum, score) => sum + score) / scores.length;
}

/** @internal */
export interface Intervals {
  /** The least probability, or else score, of a class in the set. */
  bound: number;
  around(label: number, score: number, entries: Entry[]): { low: number; high: number };
}

function readSpread(spread: unknown): (score: number, entries: Entry[]) => number {
  const saved = fields(spread, 'features', 'weights', 'knots', 'levels', 'range');
  const features = list(saved.features, count);
  const weights = new Map(list(saved.weights, float32).map((weight, at) => [features[at], weight]));
  const knots = readKnots(saved.knots);
  const levels = list(saved.levels, float32);
  const [low = NaN, high = NaN] = list(saved.range, float32);
  expect(knots.length > 1 && knots.length === levels.length && low <= high);
  return (score, entries) => {
    let sum = 0;
    for (const [feature, value] of entries) sum += (weights.get(feature) ?? 0) * value;
    for (const [at, value] of hats(knots, score)) sum += (levels[at] ?? 0) * value;
    return Math.exp(Math.min(Math.max(sum, low), high));
  };
}

/** @internal */
export function readIntervals(intervals: unknown): Intervals {
  const saved = fields(intervals, 'coverage', 'bound', 'spread', 'floor');
  const bound = float64(saved.bound);
  const spread = optional(saved.spread, readSpread);
  const floor = optional(saved.floor, float64) ?? -Infinity;
  return {
    bound,
    around(label, score, entries) {
      const reach = bound * (spread?.(score, entries) ?? 1);
      return { low: Math.max(label - reach, floor), high: Math.max(label + reach, floor) };
    },
  };
}
