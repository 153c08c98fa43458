import { checkOptions } from '../options.js';
import { tagOf } from '../values.js';
import { FORM, number, perAxis, wrongType } from './arguments.js';
import { TensorBase } from './base.js';
import { classes } from './core.js';
import { from, identity } from './create.js';
import { Layout, Scratch, dtypeOf } from './input.js';
import { ARRAY_TYPES, Part } from './memory.js';
import type { TensorSource } from './any.js';
import type { DTypeOf, HigherRank, RankOf, Shape } from './inference.js';
import type { DType, TensorData, TensorFromOptions, TensorOptions } from './types.js';

/** A tensor that stores every element. Its views share its storage. */
export class DenseTensor<D extends DType = DType, R extends number = number> extends TensorBase<
  'dense',
  D,
  R
> {
  static {
    classes[Layout.dense] = this;
  }

  /** A tensor of zeros; float64 unless asked otherwise. */
  constructor(shape: Shape<R>, options: TensorOptions<D> = {}) {
    checkOptions('DenseTensor', options, FORM);
    super(Layout.dense, shape, options);
  }

  /** Copies the source, in row-major order. Shape and element type are the source's unless given. */
  static from<S extends TensorSource, D extends DType = DTypeOf<S>, R extends number = RankOf<S>>(
    source: S,
    options: TensorFromOptions<D, R> = {},
  ): DenseTensor<NoInfer<D>, NoInfer<R>> {
    return from(Layout.dense, source, options) as DenseTensor<D, R>;
  }

  static identity<D extends DType = 'float64'>(
    size: number,
    options: TensorOptions<D> = {},
  ): DenseTensor<NoInfer<D>, 2> {
    return identity(Layout.dense, size, options) as DenseTensor<D, 2>;
  }

  /** The tensor's own memory from its first element to its last, to be indexed by `strides`. */
  get data(): TensorData<D> {
    return this.view(Part.values) as TensorData<D>;
  }

  /** Whether `data` is exactly the elements, in row-major order. */
  get isContiguous(): boolean {
    return this.use((raw) => raw.isContiguous());
  }

  /** A view that repeats axes of length 1, and may add leading axes. */
  expand<N extends number>(shape: Shape<N>): DenseTensor<D, N> {
    return this.derive((raw) => raw.expand(perAxis(shape, 'shape')));
  }

  /** A view of windows along an axis, `step` apart. A new last axis runs within each window. */
  unfold(axis: number, size: number, step = 1): DenseTensor<D, HigherRank<R>> {
    return this.derive((raw) =>
      raw.unfold(number(axis, 'axis'), number(size, 'size'), number(step, 'step')),
    );
  }

  /** Overwrites a contiguous tensor from a typed array of the same length and element type. */
  copyFrom(array: TensorData): this {
    const dtype = dtypeOf(array, this.dtype);
    const tag = tagOf(array);
    if (tag !== ARRAY_TYPES[dtype].name && tag !== 'Float16Array' && tag !== 'Uint8ClampedArray') {
      throw wrongType('the array', `of the tensor's element type, ${this.dtype}`, array);
    }
    return this.change((raw) =>
      Scratch.during((scratch) => raw.copyFrom(scratch.array(array, 'the array', dtype))),
    );
  }
}
