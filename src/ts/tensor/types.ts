import type { Shape } from './inference.js';

export type DType = 'float16' | 'float32' | 'float64' | 'int32' | 'uint8';

/** A tensor's elements. Those of a float16 tensor are raw bits in a `Uint16Array`. */
export type TensorData<D extends DType = DType, B extends ArrayBufferLike = ArrayBufferLike> = {
  float16: Uint16Array<B>;
  float32: Float32Array<B>;
  float64: Float64Array<B>;
  int32: Int32Array<B>;
  uint8: Uint8Array<B>;
}[D];

/** A plain array of numbers, or any typed array. */
export type NumberArray = ArrayLike<number> | BigInt64Array | BigUint64Array;

export type NestedArray = number | NestedArray[];

/** Arrays of arrays, to any depth. The innermost may be typed arrays. */
export type NestedInput = number | NumberArray | readonly NestedInput[];

/** Strided data, as the `ndarray` package has it. */
export interface StridedArray {
  data: NumberArray;
  shape: readonly number[];
  /** Row-major if not given. */
  stride?: readonly number[];
  offset?: number;
}

/** What `toJSON` gives and `from` takes back. */
export interface TensorJson<D extends DType = DType> {
  format: 'symsgd-tensor';
  dtype: D;
  shape: number[];
  reverseStride: boolean;
  /** Of a sparse tensor's entries: an array for each axis. */
  coordinates?: number[][];
  /** A sparse tensor's entries, or a dense one's elements in row-major order. */
  values: (number | 'NaN' | 'Infinity' | '-Infinity')[];
}

export interface TensorStringOptions {
  /** On one line. */
  compact?: boolean;
  /** Every element, however many. */
  full?: boolean;
}

export interface TensorOptions<D extends DType = DType> {
  dtype?: D;
  /** Column-major order. A compressed tensor then compresses its last axis, as CSC does. */
  reverseStride?: boolean;
}

export interface SparseTensorOptions<D extends DType = DType> extends TensorOptions<D> {
  /** Entries to make room for. */
  capacity?: number;
}

export interface TensorFromOptions<
  D extends DType = DType,
  R extends number = number,
> extends TensorOptions<D> {
  /** The shape that a flat array fills, in row-major order. */
  shape?: Shape<R>;
}

/** Entries as one array of coordinates for each axis, and one of values. */
export interface CoordinateArrays<
  D extends DType = DType,
  R extends number = number,
  V extends NumberArray = NumberArray,
> extends TensorOptions<D> {
  shape: Shape<R>;
  coordinates: readonly NumberArray[];
  values: V;
}

/** The three arrays of a compressed tensor. */
export interface CompressedArrays<
  D extends DType = DType,
  R extends number = number,
  V extends NumberArray = NumberArray,
> extends TensorOptions<D> {
  shape: Shape<R>;
  values: V;
  compressedCounts: NumberArray;
  indices: NumberArray;
}

/** A CSR or CSC matrix. */
export interface CompressedMatrixArrays<
  D extends DType = DType,
  V extends NumberArray = NumberArray,
> {
  shape: readonly number[];
  indptr: NumberArray;
  indices: NumberArray;
  values: V;
  dtype?: D;
}
