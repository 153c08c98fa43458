import { checkOptions } from '../options.js';
import { list } from '../registry/arguments.js';
import { MERGE_OPTIONS, addStep, merging } from '../registry/merge.js';
import type { MergeOptions } from '../registry/types.js';
import type { AnyPrediction } from './detail.js';
import { Model } from './model.js';
import type { Metrics } from './types.js';

/** Merges separately trained models into a new one with all their classes and features. */
export function mergeModels<M extends Metrics>(
  models: readonly Model<M, AnyPrediction>[],
  options: MergeOptions = {},
): Model<M> {
  checkOptions('mergeModels', options, MERGE_OPTIONS);
  return merging((merge) => {
    for (const model of list(models, 'models')) merge.model(Model.raw(model, 'each of models'));
    addStep(merge, options);
    return Model.adopt(merge.toModel());
  });
}
