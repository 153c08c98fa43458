// The `modifiers` option of `train`.
import { SymSgdError } from '../errors.js';
import { modifierList, refusal } from '../registry/arguments.js';
import { Registry } from '../registry/registry.js';
import type { Modifier } from '../registry/types.js';
import { describe, tagOf } from '../values.js';

/** @internal */
export type Modifiers = [pattern: string, steps: Modifier[]][];

/** @internal */
export function readModifiers(option: unknown = {}): Modifiers {
  if (tagOf(option) !== 'Object') {
    throw refusal('modifiers', 'an object of a modifier for each pattern', option);
  }
  return Object.entries(option as object).map(([pattern, steps]) => {
    // Fail on a malformed pattern now, not after the first pass.
    new Registry().resolveGet(pattern);
    return [pattern, modifierList(steps)];
  });
}

/** @internal */
export function applyModifiers(modifiers: Modifiers, registry: Registry): void {
  for (const [pattern, steps] of modifiers) {
    if (registry.modify(pattern, steps).length > 0) continue;
    const message = `the modifier for ${describe(pattern)} matches nothing: a model has outputs.*.weights and outputs.*.bias`;
    throw new SymSgdError('INVALID_OPTION', message);
  }
}
