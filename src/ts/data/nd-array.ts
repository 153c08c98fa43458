// The tensors of transformers.js and of ONNX Runtime.

import { SymSgdError } from '../errors.js';
import { isList, isObject } from '../values.js';

/** Numbers in row-major order, with their shape: `[rows, length]`, or `[length]` for one row. */
export interface NdArray {
  readonly data: ArrayLike<number | bigint>;
  readonly dims: readonly number[];
}

/** @internal */
export const isNdArray = (value: unknown): value is NdArray =>
  isObject(value) && Array.isArray((value as NdArray).dims) && isList((value as NdArray).data);

/** @internal */
export function shapeOf({ data, dims }: NdArray): [rows: number, length: number] {
  const [rows = NaN, length = NaN] = dims.length === 1 ? [1, ...dims] : dims;
  if (
    dims.length <= 2 &&
    rows === rows >>> 0 &&
    length === length >>> 0 &&
    rows * length === data.length
  )
    return [rows, length];
  const advice = dims.length > 2 ? ": pool them first, as with pooling: 'mean'" : '';
  const message = `${data.length} numbers with the dims [${dims.join(', ')}] are not rows of one length${advice}`;
  throw new SymSgdError('SHAPE_MISMATCH', message);
}

/** The numbers of one row. @internal */
export function vectorOf(array: NdArray): NdArray['data'] {
  const [rows] = shapeOf(array);
  if (rows === 1) return array.data;
  throw new SymSgdError('SHAPE_MISMATCH', `one vector is needed here, and this tensor has ${rows}`);
}
