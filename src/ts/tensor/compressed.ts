import { SymSgdError } from '../errors.js';
import { checkOptions } from '../options.js';
import { FORM, perAxis } from './arguments.js';
import { TensorBase } from './base.js';
import { classes, wrapTensor } from './core.js';
import { from, fromCoordinates, identity } from './create.js';
import { Layout, Scratch } from './input.js';
import { Part, copyOut } from './memory.js';
import type { TensorSource } from './any.js';
import type { DTypeOf, RankOf, Shape } from './inference.js';
import type {
  CompressedArrays,
  CompressedMatrixArrays,
  CoordinateArrays,
  DType,
  NumberArray,
  SparseTensorOptions,
  TensorData,
  TensorFromOptions,
  TensorOptions,
} from './types.js';

const ARRAYS = { dtype: 'string', shape: 'any', values: 'any', indices: 'any' } as const;

function fromArrays(arrays: CompressedArrays, countsName: string): CompressedSparseTensor {
  const { shape, dtype, reverseStride = false } = arrays;
  return Scratch.during((scratch) => {
    const values = scratch.array(arrays.values, 'values', dtype);
    const raw = values.atIndices(
      perAxis(shape, 'shape'),
      scratch.array(arrays.compressedCounts, countsName),
      scratch.array(arrays.indices, 'indices', 'int32'),
      dtype ?? values.dtype(),
      reverseStride,
    );
    return wrapTensor(raw) as CompressedSparseTensor;
  });
}

function fromMatrix(
  name: string,
  arrays: CompressedMatrixArrays,
  reverseStride: boolean,
): CompressedSparseTensor {
  checkOptions(name, arrays, { ...ARRAYS, indptr: 'any' });
  if (perAxis(arrays.shape, 'shape').length !== 2) {
    throw new SymSgdError('SHAPE_MISMATCH', `${name} needs a shape of [rows, columns]`);
  }
  return fromArrays({ ...arrays, compressedCounts: arrays.indptr, reverseStride }, 'indptr');
}

/** A sparse tensor in three arrays. At rank 2 it is CSR, or CSC with `reverseStride`. */
export class CompressedSparseTensor<
  D extends DType = DType,
  R extends number = number,
> extends TensorBase<'compressed', D, R> {
  static {
    classes[Layout.compressed] = this;
  }

  /** A tensor of zeros; float64 unless asked otherwise. */
  constructor(shape: Shape<R>, options: SparseTensorOptions<D> = {}) {
    checkOptions('CompressedSparseTensor', options, { ...FORM, capacity: 'count' });
    super(Layout.compressed, shape, options);
  }

  /** Copies the elements of the source that are not zero. */
  static from<S extends TensorSource, D extends DType = DTypeOf<S>, R extends number = RankOf<S>>(
    source: S,
    options: TensorFromOptions<D, R> = {},
  ): CompressedSparseTensor<NoInfer<D>, NoInfer<R>> {
    return from(Layout.compressed, source, options) as CompressedSparseTensor<D, R>;
  }

  /** Copies entries in any order. Those at the same place are summed. */
  static fromCoordinates<V extends NumberArray, R extends number, D extends DType = DTypeOf<V>>(
    arrays: CoordinateArrays<D, R, V>,
  ): CompressedSparseTensor<NoInfer<D>, NoInfer<R>> {
    return fromCoordinates(Layout.compressed, arrays) as CompressedSparseTensor<D, R>;
  }

  /** Copies the three arrays. Slices are sorted, repeated indices summed and zeros dropped. */
  static fromArrays<V extends NumberArray, R extends number, D extends DType = DTypeOf<V>>(
    arrays: CompressedArrays<D, R, V>,
  ): CompressedSparseTensor<NoInfer<D>, NoInfer<R>> {
    checkOptions('fromArrays', arrays, { ...ARRAYS, ...FORM, compressedCounts: 'any' });
    return fromArrays(arrays, 'compressedCounts') as CompressedSparseTensor<D, R>;
  }

  /** `fromArrays` for compressed rows. */
  static fromCsr<V extends NumberArray, D extends DType = DTypeOf<V>>(
    arrays: CompressedMatrixArrays<D, V>,
  ): CompressedSparseTensor<NoInfer<D>, 2> {
    return fromMatrix('fromCsr', arrays, false) as CompressedSparseTensor<D, 2>;
  }

  /** `fromArrays` for compressed columns. */
  static fromCsc<V extends NumberArray, D extends DType = DTypeOf<V>>(
    arrays: CompressedMatrixArrays<D, V>,
  ): CompressedSparseTensor<NoInfer<D>, 2> {
    return fromMatrix('fromCsc', arrays, true) as CompressedSparseTensor<D, 2>;
  }

  static identity<D extends DType = 'float64'>(
    size: number,
    options: TensorOptions<D> = {},
  ): CompressedSparseTensor<NoInfer<D>, 2> {
    return identity(Layout.compressed, size, options) as CompressedSparseTensor<D, 2>;
  }

  /** How many entries fit before the arrays grow. */
  get capacity(): number {
    return this.use((raw) => raw.capacity());
  }

  /** The stored values, over the tensor's own memory. */
  get values(): TensorData<D> {
    return this.view(Part.values) as TensorData<D>;
  }

  /** Where each slice's entries start, and where the last ends; over the tensor's own memory. */
  get compressedCounts(): Uint32Array {
    return this.view(Part.counts) as Uint32Array;
  }

  /** Each entry's linear offset within its slice, over the tensor's own memory. */
  get indices(): Uint32Array {
    return this.view(Part.indices) as Uint32Array;
  }

  /** Copies of the three arrays that share no memory, as `fromArrays` takes them. */
  toArrays(): {
    shape: number[];
    dtype: D;
    reverseStride: boolean;
    values: TensorData<D, ArrayBuffer>;
    compressedCounts: Uint32Array;
    indices: Uint32Array;
  } {
    this.use((raw) => raw.check());
    return this.use((raw) => ({
      shape: [...this.shape],
      dtype: this.dtype,
      reverseStride: this.reverseStride,
      values: copyOut(raw, Part.values) as TensorData<D, ArrayBuffer>,
      compressedCounts: copyOut(raw, Part.counts) as Uint32Array,
      indices: copyOut(raw, Part.indices) as Uint32Array,
    }));
  }
}
