// Scopes that free their tensors at once. The collector frees none until the event loop turns.
import { SymSgdError } from '../errors.js';
import { isObject, tagOf } from '../values.js';
import { wrongType } from './arguments.js';

interface Tracked {
  dispose(): void;
}

/** The live tensors of each running `tidy`, outermost first. */
const scopes: Set<Tracked>[] = [];

/** @internal */
export function track(tensor: Tracked): void {
  scopes.at(-1)?.add(tensor);
}

/** @internal */
export function untrack(tensor: Tracked): void {
  for (const scope of scopes) scope.delete(tensor);
}

/** `result` and the objects within it, at any depth. No getter is called. */
function reachable(result: unknown): Set<unknown> {
  const found = new Set([result]);
  for (const value of found) {
    if (!isObject(value) || ArrayBuffer.isView(value)) continue;
    const items: Iterable<unknown> =
      Array.isArray(value) || value instanceof Map || value instanceof Set
        ? value.values()
        : Object.values(Object.getOwnPropertyDescriptors(value)).map((own): unknown => own.value);
    for (const item of items) if (isObject(item)) found.add(item);
  }
  return found;
}

function notSynchronous(): SymSgdError {
  return new SymSgdError(
    'TYPE_MISMATCH',
    'tidy needs a synchronous function, not one that gives a promise: await outside it',
  );
}

/**
 * Runs a synchronous function, then disposes of every tensor that it made and did not return. It
 * may return tensors within arrays, objects, maps and sets.
 */
export function tidy<T>(action: () => T): T {
  if (typeof action !== 'function') throw wrongType("tidy's argument", 'a function', action);
  if (tagOf(action) === 'AsyncFunction') throw notSynchronous();
  const scope = new Set<Tracked>();
  let kept: Set<unknown> | undefined;
  scopes.push(scope);
  try {
    const result = action();
    if (tagOf(result) === 'Promise') throw notSynchronous();
    kept = reachable(result);
    return result;
  } finally {
    scopes.pop();
    for (const tensor of scope) {
      if (kept?.has(tensor)) track(tensor);
      else tensor.dispose();
    }
  }
}
