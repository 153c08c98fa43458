// Checked access to the JSON of a saved model.
import { isObject } from '../values.js';
import { expect } from './reader.js';

const UNKNOWN = 'the model has a setting that this release does not know: upgrade symsgd';

/** An object's fields. One that is not listed could change a prediction, so it is refused. @internal */
export function fields<Name extends string>(
  value: unknown,
  ...names: Name[]
): Partial<Record<Name, unknown>> {
  expect(isObject(value));
  expect(
    Object.keys(value).every((name) => names.includes(name as Name)),
    UNKNOWN,
  );
  return value;
}

/** An object of one field, whose name says what kind of thing its value is. @internal */
export function choice<Name extends string>(value: unknown, ...names: Name[]): [Name, unknown] {
  const [chosen, other] = Object.entries(fields(value, ...names));
  expect(chosen !== undefined && other === undefined);
  return chosen as [Name, unknown];
}

/** @internal */
export function oneOf<Name extends string>(value: unknown, ...names: Name[]): Name {
  expect(names.includes(value as Name), UNKNOWN);
  return value as Name;
}

/** @internal */
export function count(value: unknown, most = 2 ** 32 - 1): number {
  expect(typeof value === 'number' && value === value >>> 0 && value <= most);
  return value;
}

/** @internal */
export function float32(value: unknown): number {
  expect(typeof value === 'number' && Number.isFinite(Math.fround(value)));
  return Math.fround(value);
}

/** @internal */
export function float64(value: unknown): number {
  expect(Number.isFinite(value));
  return value as number;
}

/** @internal */
export function text(value: unknown): string {
  expect(typeof value === 'string');
  return value;
}

/** @internal */
export function list<T>(value: unknown, read: (item: unknown) => T): T[] {
  expect(Array.isArray(value));
  return (value as unknown[]).map((item) => read(item));
}

/** @internal */
export function optional<T>(value: unknown, read: (value: unknown) => T): T | undefined {
  return value === undefined || value === null ? undefined : read(value);
}
