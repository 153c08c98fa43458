import { checkOptions } from '../options.js';
import { FORM } from './arguments.js';
import { TensorBase } from './base.js';
import { classes } from './core.js';
import { from, fromCoordinates, identity } from './create.js';
import { Layout } from './input.js';
import type { TensorSource } from './any.js';
import type { DTypeOf, RankOf, Shape } from './inference.js';
import type {
  CoordinateArrays,
  DType,
  NumberArray,
  SparseTensorOptions,
  TensorFromOptions,
  TensorOptions,
} from './types.js';

/** A sparse tensor in a hash table: `set` takes constant time, in any order. */
export class SparseTensor<D extends DType = DType, R extends number = number> extends TensorBase<
  'keyed',
  D,
  R
> {
  static {
    classes[Layout.keyed] = this;
  }

  // Without a member of its own, a compressed tensor would pass for this type.
  declare private readonly keyed: never;

  /** A tensor of zeros; float64 unless asked otherwise. */
  constructor(shape: Shape<R>, options: SparseTensorOptions<D> = {}) {
    checkOptions('SparseTensor', options, { ...FORM, capacity: 'count' });
    super(Layout.keyed, shape, options);
  }

  /** Copies the elements of the source that are not zero. */
  static from<S extends TensorSource, D extends DType = DTypeOf<S>, R extends number = RankOf<S>>(
    source: S,
    options: TensorFromOptions<D, R> = {},
  ): SparseTensor<NoInfer<D>, NoInfer<R>> {
    return from(Layout.keyed, source, options) as SparseTensor<D, R>;
  }

  /** Copies entries in any order. Those at the same place are summed. */
  static fromCoordinates<V extends NumberArray, R extends number, D extends DType = DTypeOf<V>>(
    arrays: CoordinateArrays<D, R, V>,
  ): SparseTensor<NoInfer<D>, NoInfer<R>> {
    return fromCoordinates(Layout.keyed, arrays) as SparseTensor<D, R>;
  }

  static identity<D extends DType = 'float64'>(
    size: number,
    options: TensorOptions<D> = {},
  ): SparseTensor<NoInfer<D>, 2> {
    return identity(Layout.keyed, size, options) as SparseTensor<D, 2>;
  }

  /** How many entries fit before the table grows. */
  get capacity(): number {
    return this.use((raw) => raw.capacity());
  }
}
