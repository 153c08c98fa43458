export { AbortError } from './abort-error.js';
export {
  crossValidate,
  type CrossValidation,
  type CrossValidationOptions,
  type MetricSummary,
} from './cross-validate.js';
export type { PredictOptions, Prediction } from './detail.js';
export type {
  AbstentionChoice,
  IntervalChoice,
  ModelJson,
  ModelParts,
  ThresholdChoice,
} from './handover.js';
export { mergeModels } from './merge.js';
export { Model, type AnyModel, type ScoringOptions } from './model.js';
export type * from './options.js';
export type { PredictStreamOptions, StreamedPrediction } from './scoring.js';
export { train } from './train.js';
export type * from './types.js';
export type { ColumnEffect, CrossEffect, Effect, EffectPoint, EffectsOptions } from './effects.js';
