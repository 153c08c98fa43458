// Copies JavaScript's arrays into wasm memory, as dense rank-1 tensors for Rust to read.
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { engine, type Bindings } from '../runtime/engine.js';
import { describe, isList, isObject, tagOf } from '../values.js';
import { number, perAxis, wrongType } from './arguments.js';
import { glance } from './memory.js';
import type { DType, StridedArray } from './types.js';

/** As Rust numbers them. */
export const Layout = { dense: 0, keyed: 1, compressed: 2 } as const;
export type Layout = (typeof Layout)[keyof typeof Layout];

/** Deeper than any rank that Rust accepts; it ends the descent into an array that holds itself. */
const MAX_DEPTH = 64;

/** The narrowest element type that holds all of a typed array's values; for the rest, float64. */
const HOLDS: Partial<Record<string, DType>> = {
  Float16Array: 'float16',
  Float32Array: 'float32',
  Int8Array: 'int32',
  Int16Array: 'int32',
  Int32Array: 'int32',
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
  Uint16Array: 'int32',
};

/** A `Uint16Array` meant for a float16 tensor holds raw bits. */
export function dtypeOf(array: unknown, wanted?: DType): DType {
  const tag = tagOf(array);
  return tag === 'Uint16Array' && wanted === 'float16' ? wanted : (HOLDS[tag] ?? 'float64');
}

function exactNumber(item: unknown, what: string): number {
  if (typeof item === 'bigint' && BigInt(Number(item)) === item) return Number(item);
  if (isList(item)) {
    throw new SymSgdError(
      'SHAPE_MISMATCH',
      `${what} is ragged: it has an array in place of a number`,
    );
  }
  throw wrongType(`every element of ${what}`, 'a number', item);
}

function write(
  target: ReturnType<typeof glance>,
  start: number,
  list: unknown,
  what: string,
): void {
  const items = list as ArrayLike<unknown>;
  const tag = ArrayBuffer.isView(list) ? tagOf(list) : '';
  if (tag === 'Float16Array' && target instanceof Uint16Array) {
    const { buffer, byteOffset } = list as ArrayBufferView;
    target.set(new Uint16Array(buffer, byteOffset, items.length), start);
  } else if (tag !== '' && !tag.startsWith('Big')) {
    target.set(list as ArrayLike<number>, start);
  } else {
    for (let i = 0; i < items.length; i++) {
      const item = items[i];
      target[start + i] = typeof item === 'number' ? item : exactNumber(item, what);
    }
  }
}

/** Tensors that live only as long as one call. */
export class Scratch {
  readonly wasm: Bindings;
  readonly #made: Wasm.Tensor[] = [];

  private constructor(wasm: Bindings) {
    this.wasm = wasm;
  }

  static during<T>(action: (scratch: Scratch) => T): T {
    const owner = engine();
    const scratch = new Scratch(owner.wasm);
    try {
      return owner.call(() => action(scratch));
    } finally {
      if (!owner.failure) owner.call(() => scratch.#made.forEach((raw) => raw.free()));
    }
  }

  keep(raw: Wasm.Tensor): Wasm.Tensor {
    this.#made.push(raw);
    return raw;
  }

  /** A flat array, in the type that holds its values. */
  array(list: unknown, what: string, wanted?: DType): Wasm.Tensor {
    return this.joined([list], what, wanted);
  }

  /** Flat arrays of one length, end to end. */
  joined(lists: readonly unknown[], what: string, wanted?: DType): Wasm.Tensor {
    let length: number | undefined;
    let dtype: DType | undefined;
    for (const list of lists) {
      if (!isList(list)) throw wrongType(what, 'an array or a typed array', list);
      if (list.length !== (length ??= list.length)) {
        const message = `${what} is ragged: it has arrays of length ${length} and ${list.length}`;
        throw new SymSgdError('SHAPE_MISMATCH', message);
      }
      const own = dtypeOf(list, wanted);
      if (own !== (dtype ??= own) && wanted === 'float16' && [own, dtype].includes(wanted)) {
        throw new SymSgdError('TYPE_MISMATCH', `${what} mixes raw float16 bits with numbers`);
      }
      if (own !== dtype) dtype = 'float64';
    }
    const step = length ?? 0;
    // Converting to float64 is slow, and coordinates that fit int32 have no need of it.
    const asBits = wanted === 'int32' && lists.every((list) => tagOf(list) === 'Uint32Array');
    const raw = this.#zeros(lists.length * step, asBits ? wanted : (dtype ?? 'float64'));
    const target = glance(raw);
    lists.forEach((list, index) => write(target, index * step, list, what));
    return asBits ? this.keep(raw.unsigned()) : raw;
  }

  /** Nested arrays, a flat array with a shape, or a strided array, as a dense tensor. */
  dense(source: unknown, shape?: readonly number[], wanted?: DType): Wasm.Tensor {
    if (isObject(source) && 'data' in source && 'shape' in source) {
      if (shape) throw new SymSgdError('INVALID_OPTION', 'the source already has a shape');
      const { data, stride, offset = 0, shape: own } = source as StridedArray;
      if (!stride && offset !== 0)
        throw new SymSgdError('INVALID_DATA', 'an offset needs a stride');
      const strides = stride && perAxis(stride, 'stride');
      const array = this.array(data, 'data', wanted);
      return this.keep(array.arrange(perAxis(own, 'shape'), strides, number(offset, 'offset')));
    }
    if (typeof source !== 'number' && !isList(source)) {
      throw wrongType('the source', 'an array, a typed array or { data, shape }', source);
    }
    const found = shapeOf(source);
    // Has Rust refuse too deep a nesting before it is walked.
    this.keep(this.wasm.Tensor.zeros(perAxis(found, 'shape'), 0, Layout.keyed, 'uint8', false));
    const array = this.joined(innermost(source, found), 'the source', wanted);
    return this.keep(array.arrange(perAxis(shape ?? found, 'shape'), undefined, 0));
  }

  #zeros(length: number, dtype: DType): Wasm.Tensor {
    return this.keep(this.wasm.Tensor.zeros(perAxis([length], ''), 0, Layout.dense, dtype, false));
  }
}

function shapeOf(source: unknown): number[] {
  const shape = [];
  for (let level = source; isList(level) && shape.length < MAX_DEPTH; level = level[0]) {
    shape.push(level.length);
  }
  return shape;
}

const MAX_ROWS = 2 ** 26;

/** The arrays that hold the numbers, in row-major order. */
function innermost(source: unknown, shape: readonly number[]): unknown[] {
  let level = [shape.length === 0 ? [source] : source];
  for (const length of shape.slice(0, -1)) {
    if (level.length * length > MAX_ROWS) {
      const message = `nested arrays are over the limit of ${MAX_ROWS} rows; give a flat array`;
      throw new SymSgdError('LIMIT_EXCEEDED', message);
    }
    level = level.flatMap((list) => Array.from(expectList(list, length)));
  }
  for (const list of level) expectList(list, shape.at(-1) ?? 1);
  return level;
}

function expectList(list: unknown, length: number): ArrayLike<unknown> {
  if (isList(list) && list.length === length) return list;
  const found = isList(list) ? `one of length ${list.length}` : describe(list);
  const message = `the arrays are ragged: expected one of length ${length}, but found ${found}`;
  throw new SymSgdError('SHAPE_MISMATCH', message);
}
