import { SymSgdError } from '../errors.js';
import type { Bytes } from '../generated/wasm.js';
import { takeOut } from '../runtime/bytes.js';
import { ARRAY_TYPES } from './memory.js';
import type { DType, NestedArray, TensorData } from './types.js';

/** A full JavaScript heap ends the process, so nested arrays stay well short of it. */
const MAX_NESTED_WORDS = 2 ** 27;
const WORDS_AN_ARRAY = 8;
const MAX_STRING_BYTES = 2 ** 28;

/** Refuses nested plain arrays of a shape that would not fit. */
export function checkNestedSize(shape: readonly number[]): void {
  let words = 0;
  let count = 1;
  for (const length of shape) {
    words += count * (WORDS_AN_ARRAY + length);
    count *= length;
  }
  if (words > MAX_NESTED_WORDS) {
    throw new SymSgdError(
      'LIMIT_EXCEEDED',
      `shape [${shape.join(', ')}] is over the limit of 1 GiB of nested arrays; ` +
        'use toTypedArray() or toCoordinates()',
    );
  }
}

/** Nested plain arrays of row-major elements, which are asked for only if they will fit. */
export function nest(shape: readonly number[], elements: () => ArrayLike<number>): NestedArray {
  checkNestedSize(shape);
  const flat = elements();
  let next = 0;
  const build = (axis: number): NestedArray => {
    const length = shape[axis];
    if (length === undefined) return flat[next++] as number;
    const list = [];
    while (list.length < length) list.push(build(axis + 1));
    return list;
  };
  return build(0);
}

export function takeText(bytes: Bytes): string {
  const text = takeOut(bytes);
  if (text.length > MAX_STRING_BYTES) {
    throw new SymSgdError('LIMIT_EXCEEDED', 'the text is over the limit of 256 MiB for a string');
  }
  return new TextDecoder().decode(text);
}

/** Unpacks `Tensor.entries`, giving each array a buffer of its own so that it can be transferred. */
export function splitEntries<D extends DType>(
  packed: Bytes,
  dtype: D,
  rank: number,
): { coordinates: Uint32Array[]; values: TensorData<D, ArrayBuffer> } {
  const { buffer } = takeOut(packed);
  const Type = ARRAY_TYPES[dtype];
  const count = buffer.byteLength / (Type.BYTES_PER_ELEMENT + 4 * rank);
  const start = (axis: number): number => count * (Type.BYTES_PER_ELEMENT + 4 * axis);
  return {
    coordinates: Array.from(
      { length: rank },
      (_, axis) => new Uint32Array(buffer.slice(start(axis), start(axis + 1))),
    ),
    values: new Type(buffer.slice(0, start(0)), 0, count) as TensorData<D, ArrayBuffer>,
  };
}
