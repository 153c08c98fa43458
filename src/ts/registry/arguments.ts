import { SymSgdError } from '../errors.js';
import { describe } from '../values.js';
import type { Modifier } from './types.js';

/** @internal */
export function refusal(what: string, expected: string, value: unknown): SymSgdError {
  return new SymSgdError('INVALID_OPTION', `${what} must be ${expected}, not ${describe(value)}`);
}

/** Half a surrogate pair would reach Rust as U+FFFD, and two names could become one. @internal */
export function text(value: unknown, what: string): string {
  if (typeof value === 'string' && !/\p{Surrogate}/u.test(value)) return value;
  throw refusal(what, typeof value === 'string' ? 'well-formed Unicode' : 'a string', value);
}

/** @internal */
export function list(value: unknown, what: string): unknown[] {
  if (Array.isArray(value)) return Array.from(value);
  throw refusal(what, 'an array', value);
}

/** @internal */
export function modifierList(given: unknown): Modifier[] {
  return Array.from(Array.isArray(given) ? given : [given], (modifier: unknown) => {
    if (typeof modifier === 'function') return modifier as Modifier;
    throw refusal('a modifier', 'clip(), scale(), threshold() or a function', modifier);
  });
}
