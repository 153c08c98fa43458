import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { copyIn } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { describe, isList, isObject, tagOf } from '../values.js';
import { isNdArray, shapeOf, vectorOf, type NdArray } from './nd-array.js';

export interface SparseRow {
  indices: ArrayLike<number>;
  values: ArrayLike<number>;
}

export type Row = ArrayLike<number> | SparseRow | NdArray;

/** Compressed sparse rows: row `i` is entries `indptr[i]` up to `indptr[i + 1]`. */
export interface SparseRows {
  indptr: ArrayLike<number>;
  indices: ArrayLike<number>;
  values: ArrayLike<number>;
  /** By default, one more than the largest index. */
  features?: number;
}

/**
 * Refuses what a typed array would take silently, such as `null` for 0.
 * @internal
 */
export function numbers(list: unknown, what: string): ArrayLike<number> {
  if (!isList(list)) {
    throw new SymSgdError('INVALID_DATA', `${what} must be an array, not ${describe(list)}`);
  }
  if (tagOf(list).startsWith('Big')) return Float64Array.from(list, Number);
  if (Array.isArray(list)) {
    const at = list.findIndex((item) => typeof item !== 'number');
    if (at >= 0) {
      const found = describe(list[at]);
      throw new SymSgdError(
        'INVALID_DATA',
        `${what} must hold numbers, but item ${at} is ${found}`,
      );
    }
  }
  return list as ArrayLike<number>;
}

function fromSparseRows(x: Partial<SparseRows>): Wasm.Tensor {
  const { features } = x;
  if (features !== undefined && features !== features >>> 0) {
    throw new SymSgdError('INVALID_DATA', `features must be a count, not ${describe(features)}`);
  }
  const indptr = new Float64Array(numbers(x.indptr, 'indptr'));
  const indices = numbers(x.indices, 'indices');
  const values = numbers(x.values, 'values');
  const isInt32 =
    tagOf(indices) === 'Int32Array' ||
    (tagOf(indices) === 'Uint32Array' &&
      (indices as Uint32Array).every((index) => index < 2 ** 31));
  return call((wasm) =>
    wasm.sparseRows(
      copyIn(indptr),
      copyIn(isInt32 ? (indices as Int32Array) : new Float64Array(indices)),
      !isInt32,
      copyIn(
        tagOf(values) === 'Float32Array' ? (values as Float32Array) : new Float32Array(values),
      ),
      features,
    ),
  );
}

function checkedRow(row: unknown, at: number): Partial<SparseRow> & Pick<SparseRow, 'values'> {
  if (isNdArray(row)) row = vectorOf(row);
  if (isList(row)) return { values: numbers(row, `row ${at}`) };
  if (!isObject(row) || !('indices' in row) || !('values' in row)) {
    const message = `row ${at} must be an array or { indices, values }, not ${describe(row)}`;
    throw new SymSgdError('INVALID_DATA', message);
  }
  const indices = numbers(row.indices, `the indices of row ${at}`);
  const values = numbers(row.values, `the values of row ${at}`);
  if (indices.length !== values.length) {
    const message = `row ${at} has ${indices.length} indices for ${values.length} values`;
    throw new SymSgdError('SHAPE_MISMATCH', message);
  }
  return { indices, values };
}

function fromRowList(list: readonly unknown[]): Wasm.Tensor {
  const rows = Array.from(list, checkedRow);
  const width = rows.find((row) => !row.indices)?.values.length;
  const indptr = new Float64Array(rows.length + 1);
  let count = 0;
  for (const [at, row] of rows.entries()) {
    if (!row.indices && row.values.length !== width) {
      const message = `row ${at} has ${row.values.length} values, and earlier rows have ${width ?? 0}`;
      throw new SymSgdError('SHAPE_MISMATCH', message);
    }
    indptr[at + 1] = count += row.values.length;
  }
  const values = new Float32Array(count);
  rows.forEach((row, at) => values.set(row.values, indptr[at]));
  if (rows.every((row) => !row.indices)) {
    return call((wasm) => wasm.denseRows(rows.length, width ?? 0, copyIn(values)));
  }
  const everyIndex = Float64Array.from({ length: width ?? 0 }, (_, index) => index);
  const indices = new Float64Array(count);
  rows.forEach((row, at) => indices.set(row.indices ?? everyIndex, indptr[at]));
  return fromSparseRows({ indptr, indices, values });
}

/**
 * Copies rows held in JavaScript arrays into a float32 tensor.
 * @internal
 */
export function tensorFromRows(x: unknown): Wasm.Tensor {
  if (Array.isArray(x)) return fromRowList(x);
  if (isNdArray(x)) {
    const [rows, length] = shapeOf(x);
    const values = new Float32Array(numbers(x.data, 'data'));
    return call((wasm) => wasm.denseRows(rows, length, copyIn(values)));
  }
  if (isObject(x) && 'indptr' in x) return fromSparseRows(x as Partial<SparseRows>);
  throw new SymSgdError(
    'INVALID_DATA',
    'rows are a rank-2 tensor, { indptr, indices, values }, { data, dims } or an array of rows, ' +
      `not ${describe(x)}`,
  );
}
