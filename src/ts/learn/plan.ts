import { Dataset } from '../data/dataset.js';
import { Recipe } from '../data/recipe.js';
import { SymSgdError } from '../errors.js';
import { SETTINGS_CHECKS, TRAIN_OPTIONS_CHECKS } from '../generated/options.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type OptionKinds } from '../options.js';
import { call, engine } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import { describe, isList, tagOf } from '../values.js';
import { Model } from './model.js';
import type { Settings, TrainOptions } from './options.js';

const MIN_MEMORY_BUDGET = 1 << 12;

/** The settings' names. Rust checks their values, since it knows their ranges. */
const SETTINGS = Object.keys(SETTINGS_CHECKS) as (keyof Settings)[];

/** @internal */
export const TRAIN_OPTIONS: OptionKinds<TrainOptions> = {
  ...(Object.fromEntries(SETTINGS.map((name) => [name, 'any'])) as OptionKinds<Settings>),
  ...TRAIN_OPTIONS_CHECKS,
  ...LONG_CALL,
};

const isScalar = (value: unknown): boolean =>
  ['number', 'string', 'boolean'].includes(typeof value);
const isLabel = (value: unknown): boolean =>
  typeof value === 'number' ? Number.isFinite(value) : isScalar(value);
const isWeight = (pair: unknown): boolean =>
  Array.isArray(pair) && pair.length === 2 && isLabel(pair[0]) && typeof pair[1] === 'number';

/** A value as Rust takes it: a scalar, a list of labels, or a list of labels with their weights. */
function plain(name: string, value: unknown): unknown {
  if (isScalar(value)) return { scalar: value };
  let list: unknown[] | undefined;
  if (isList(value)) list = Array.from(value);
  else if (name !== 'classWeight' && name !== 'monotone') return undefined;
  else if (tagOf(value) === 'Map') list = [...(value as Map<unknown, unknown>)];
  else if (tagOf(value) === 'Object') list = Object.entries(value as object);
  if (list?.every(isLabel)) return { list };
  return list?.every(isWeight) ? { weights: list } : undefined;
}

/** Checks the options, and hands them to Rust. @internal */
export function createPlan(options: TrainOptions): Handle<Wasm.Plan> {
  checkOptions('train', options, TRAIN_OPTIONS);
  if ((options.memoryBudget ?? Infinity) < MIN_MEMORY_BUDGET) {
    const message = `memoryBudget is in bytes and must be at least ${MIN_MEMORY_BUDGET}, not ${describe(options.memoryBudget)}`;
    throw new SymSgdError('INVALID_OPTION', message);
  }
  const { cores } = engine().configuration.platform;
  const plan = new Handle(
    call((wasm) => new wasm.Plan(cores, Object.keys(options.modifiers ?? {}).length > 0)),
    'plan',
  );
  try {
    plan.use((raw) => {
      const given = [];
      for (const name of SETTINGS) {
        const value = options[name];
        if (name === 'validation' && value instanceof Dataset) raw.validation(value.snapshot());
        else if (value !== undefined)
          given.push({ name, value: plain(name, value), described: describe(value) });
      }
      if (options.initial !== undefined)
        raw.startFrom(Model.raw(options.initial, 'initial'), false);
      if (options.resume !== undefined) raw.startFrom(Model.raw(options.resume, 'resume'), true);
      raw.recipe(Recipe.copyOf(options.recipe));
      raw.settle(given, options.autoFeatures);
    });
    return plan;
  } catch (error) {
    plan.dispose();
    throw error;
  }
}

/**
 * Whether a table gets curves and crosses with these options. Ask before adding a `passes` of your
 * own, which would turn them off. @internal
 */
export function choosesTerms(options: TrainOptions): boolean {
  const plan = createPlan(options);
  try {
    return plan.use((raw) => raw.choosesTerms());
  } finally {
    plan.dispose();
  }
}
