import { SymSgdError } from './errors.js';
import { describe, isObject } from './values.js';

/** How far a call has come. `total` is missing where it is not known. */
export interface Progress {
  done: number;
  total?: number;
}

/** A whole number from 0. */
export type Count = number;

/** The `Fields` of a `Result`, no longer optional, if the options `O` have the `Option`. */
export type Asked<O, Option, Result, Fields extends keyof Result> = O extends Option
  ? Required<Pick<Result, Fields>>
  : unknown;

/** Options of an inferred type, in which a misspelt name is still an error. */
export type Only<O, Known> = O & Record<Exclude<keyof O, keyof Known>, never>;

/** What every long call takes. */
export interface LongCallOptions {
  signal?: AbortSignal;
  /** Called now and then. Readers count bytes, and training counts rows. */
  onProgress?: (progress: Progress) => void;
}

const KINDS = {
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  number: ['a number', (value) => typeof value === 'number' && !Number.isNaN(value)],
  count: ['a whole number from 0 to 4294967295', (value) => value === Number(value) >>> 0],
  string: ['a string', (value) => typeof value === 'string'],
  function: ['a function', (value) => typeof value === 'function'],
  signal: ['an AbortSignal', (value) => isObject(value) && 'aborted' in value],
  /** Checked where it is used. */
  any: ['', () => true],
} satisfies Record<string, [string, (value: unknown) => boolean]>;

/** @internal */
export type OptionKinds<T> = Record<keyof T, keyof typeof KINDS>;

/** @internal */
export const LONG_CALL: OptionKinds<LongCallOptions> = { signal: 'signal', onProgress: 'function' };

/**
 * Refuses unknown options and those of the wrong type. An undefined option counts as not given.
 * @internal
 */
export function checkOptions<T extends object>(
  call: string,
  options: T,
  kinds: OptionKinds<T>,
): void {
  if (!isObject(options) || Array.isArray(options)) {
    throw new SymSgdError(
      'INVALID_OPTION',
      `${call} takes an object of options, not ${describe(options)}`,
    );
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(kinds, name)) {
      const known = Object.keys(kinds).join(', ');
      throw new SymSgdError(
        'INVALID_OPTION',
        `${call} has no option ${describe(name)}; it has ${known}`,
      );
    }
    const [expected, accepts] = KINDS[kinds[name as keyof T]];
    if (value !== undefined && !accepts(value)) {
      throw new SymSgdError(
        'INVALID_OPTION',
        `${name} must be ${expected}, not ${describe(value)}`,
      );
    }
  }
}
