import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { runJob } from '../runtime/job.js';
import { number, optionalNumber, wrongType } from './arguments.js';
import type { CompressedSparseTensor } from './compressed.js';
import { TensorCore, wrapTensor } from './core.js';
import type { DenseTensor } from './dense.js';
import type { LowerRank, ProductType, RankOf } from './inference.js';
import { Scratch } from './input.js';
import { copyOut } from './memory.js';
import { TensorParts } from './parts.js';
import type { LayoutName, Operand } from './any.js';
import type { DType } from './types.js';

/** Runs `action` on a tensor, or on a dense copy of anything else. @internal */
export function withOperand<T>(operand: Operand, action: (raw: Wasm.Tensor) => T): T {
  return Scratch.during((scratch) =>
    action(TensorCore.isTensor(operand) ? TensorCore.raw(operand) : scratch.dense(operand)),
  );
}

/**
 * Arithmetic, on top of what every tensor has. An elementwise result has this tensor's layout and
 * element type; the methods without `InPlace` work on a copy.
 */
export abstract class TensorBase<
  L extends LayoutName,
  D extends DType,
  R extends number,
> extends TensorParts<L, D, R> {
  /** Sets every element. A sparse tensor then stores them all, unless the value is zero. */
  fill(value: number): this {
    return this.change((raw) => raw.fill(number(value, 'value')));
  }

  /** Raises the stored values to a power. */
  powInPlace(exponent: number): this {
    return this.change((raw) => raw.pow(number(exponent, 'exponent')));
  }

  scaleInPlace(factor: number): this {
    return this.change((raw) => raw.scale(number(factor, 'factor')));
  }

  /** A bound left out is infinite; with neither, they are -1 and 1. A sparse tensor's must hold zero. */
  clipInPlace(min?: number, max?: number): this {
    const limit = min === undefined && max === undefined ? 1 : Infinity;
    const least = optionalNumber(min, 'min') ?? -limit;
    const most = optionalNumber(max, 'max') ?? limit;
    return this.change((raw) => raw.clip(least, most));
  }

  /** A dense operand is broadcast to this shape. */
  addInPlace(other: Operand): this {
    if (typeof other === 'number') return this.change((raw) => raw.addNumber(other));
    return this.#combine('add', other);
  }

  /** A dense operand is broadcast to this shape. */
  subtractInPlace(other: Operand): this {
    return typeof other === 'number' ? this.addInPlace(-other) : this.#combine('subtract', other);
  }

  /** Element by element. A dense operand is broadcast to this shape. */
  multiplyInPlace(other: Operand): this {
    return typeof other === 'number' ? this.scaleInPlace(other) : this.#combine('multiply', other);
  }

  /** As `multiplyInPlace`. A sparse tensor's zeros stay zero, whatever they are divided by. */
  divideInPlace(other: Operand): this {
    if (typeof other === 'number') return this.change((raw) => raw.divideByNumber(other));
    return this.#combine('divide', other);
  }

  /** Replaces each stored value by what `change` gives for it. A sparse tensor's zeros stay zero. */
  mapInPlace(change: (value: number) => number): this {
    if (typeof change !== 'function') throw wrongType("map's argument", 'a function', change);
    // A copy, so that `change` runs outside any call into wasm, and may use tensors or throw.
    const values = Scratch.during((scratch) =>
      this.use((raw) => copyOut(scratch.keep(raw.storedValues()))),
    );
    for (let at = 0; at < values.length; at++) {
      values[at] = number(change(values[at] as number), "the result of map's function");
    }
    return this.change((raw) =>
      Scratch.during((scratch) => raw.replaceStored(scratch.array(values, 'values'))),
    );
  }

  /** Divides each row of a matrix by its norm of order 1, 2 or `Infinity`. */
  normalizeRowsInPlace(order = 2): this {
    return this.change((raw) => raw.normalizeRows(number(order, 'order')));
  }

  /** Keeps the given fraction of all elements with the largest magnitudes, and zeroes the rest. */
  hardThresholdInPlace(fraction: number): this {
    return this.change((raw) => raw.hardThreshold(number(fraction, 'fraction')));
  }

  pow(exponent: number): this {
    return this.clone().powInPlace(exponent);
  }

  scale(factor: number): this {
    return this.clone().scaleInPlace(factor);
  }

  clip(min?: number, max?: number): this {
    return this.clone().clipInPlace(min, max);
  }

  add(other: Operand): this {
    return this.clone().addInPlace(other);
  }

  subtract(other: Operand): this {
    return this.clone().subtractInPlace(other);
  }

  multiply(other: Operand): this {
    return this.clone().multiplyInPlace(other);
  }

  divide(other: Operand): this {
    return this.clone().divideInPlace(other);
  }

  map(change: (value: number) => number): this {
    return this.clone().mapInPlace(change);
  }

  normalizeRows(order?: number): this {
    return this.clone().normalizeRowsInPlace(order);
  }

  hardThreshold(fraction: number): this {
    return this.clone().hardThresholdInPlace(fraction);
  }

  /** Of all elements, or along an axis as a float64 tensor without that axis. */
  sum(): number;
  sum(axis: number): DenseTensor<'float64', LowerRank<R>>;
  sum(axis?: number): number | DenseTensor {
    return this.#reduce(axis, (raw) => raw.sum(axis));
  }

  /** As `sum`. Zeros that are not stored count. */
  mean(): number;
  mean(axis: number): DenseTensor<'float64', LowerRank<R>>;
  mean(axis?: number): number | DenseTensor {
    return this.#reduce(axis, (raw) => raw.mean(axis));
  }

  /** As `sum`. Zeros that are not stored count. */
  min(): number;
  min(axis: number): DenseTensor<'float64', LowerRank<R>>;
  min(axis?: number): number | DenseTensor {
    return this.#reduce(axis, (raw) => raw.min(axis));
  }

  /** As `sum`. Zeros that are not stored count. */
  max(): number;
  max(axis: number): DenseTensor<'float64', LowerRank<R>>;
  max(axis?: number): number | DenseTensor {
    return this.#reduce(axis, (raw) => raw.max(axis));
  }

  /** As `sum`: the norm of order 1, 2 or `Infinity` of the elements taken as a vector. */
  norm(order?: number): number;
  norm(order: number, axis: number): DenseTensor<'float64', LowerRank<R>>;
  norm(order = 2, axis?: number): number | DenseTensor {
    return this.#reduce(axis, (raw) => raw.norm(number(order, 'order'), axis));
  }

  /** The dot product of two vectors, computed in float64. For matrices there is `matmul`. */
  dot(other: Operand): number {
    return this.use((raw) => withOperand(other, (vector) => raw.dot(vector)));
  }

  /** This matrix times a vector or a matrix: float32 if this is float16 or float32, else float64. */
  matmul<S extends Operand>(right: S): DenseTensor<ProductType<D>, RankOf<S>> {
    return this.derive((raw) => withOperand(right, (other) => raw.matmul(other)));
  }

  /** `matmul` on the pool, with the same result. Both operands are read as they are now. */
  async matmulAsync<S extends Operand>(
    right: S,
    options: LongCallOptions = {},
  ): Promise<DenseTensor<ProductType<D>, RankOf<S>>> {
    checkOptions('matmulAsync', options, LONG_CALL);
    const product = await runJob<Wasm.Tensor>(
      () => this.use((raw) => withOperand(right, (other) => raw.matmulJob(other))),
      options,
    );
    return wrapTensor(product) as DenseTensor<ProductType<D>, RankOf<S>>;
  }

  /** This matrix times another, as compressed rows, in the element type that `matmul` gives. */
  matmulSparse(right: Operand): CompressedSparseTensor<ProductType<D>, 2> {
    return this.derive((raw) => withOperand(right, (other) => raw.matmulSparse(other)));
  }

  /** `matmulSparse` on the pool, with the same result. Both operands are read as they are now. */
  async matmulSparseAsync(
    right: Operand,
    options: LongCallOptions = {},
  ): Promise<CompressedSparseTensor<ProductType<D>, 2>> {
    checkOptions('matmulSparseAsync', options, LONG_CALL);
    const product = await runJob<Wasm.Tensor>(
      () => this.use((raw) => withOperand(right, (other) => raw.matmulSparseJob(other))),
      options,
    );
    return wrapTensor(product) as CompressedSparseTensor<ProductType<D>, 2>;
  }

  /**
   * The `k` largest elements along an axis, the last by default, and their positions. The largest
   * comes first, and of equals the first. Zeros that are not stored count.
   */
  topK(
    k: number,
    axis = Math.max(this.rank - 1, 0),
  ): { indices: DenseTensor<'int32' | 'float64', R>; values: DenseTensor<D, R> } {
    const found = this.use((raw) => raw.topK(number(k, 'k'), number(axis, 'axis')));
    const [indices, values] = found.map(wrapTensor) as [
      DenseTensor<'int32' | 'float64', R>,
      DenseTensor<D, R>,
    ];
    return { indices, values };
  }

  #combine(operation: 'add' | 'subtract' | 'multiply' | 'divide', other: Operand): this {
    // Rust cannot borrow one tensor as both sides.
    const twin = Object.is(other, this) ? this.clone() : undefined;
    try {
      return this.change((raw) =>
        withOperand((twin as Operand | undefined) ?? other, (operand) => raw[operation](operand)),
      );
    } finally {
      twin?.dispose();
    }
  }

  #reduce(axis: unknown, reduce: (raw: Wasm.Tensor) => Wasm.Tensor): number | DenseTensor {
    if (optionalNumber(axis, 'axis') !== undefined)
      return wrapTensor(this.use(reduce)) as DenseTensor;
    return Scratch.during((scratch) => scratch.keep(this.use(reduce)).get(new Float64Array()));
  }
}
