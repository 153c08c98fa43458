import { number, optionalNumber, perAxis } from './arguments.js';
import { TensorCore } from './core.js';
import type { LowerRank, Shape } from './inference.js';
import { Scratch } from './input.js';
import type { LayoutName, TensorOf } from './any.js';
import type { DType, NumberArray } from './types.js';

/** Parts and rearrangements. Up to `squeeze`, a dense tensor gives a view and a sparse one a copy. */
export abstract class TensorParts<
  L extends LayoutName,
  D extends DType,
  R extends number,
> extends TensorCore<L, D, R> {
  /** `length` positions of an axis, from `start`. */
  narrow(axis: number, start: number, length: number): this {
    return this.derive((raw) =>
      raw.narrow(number(axis, 'axis'), number(start, 'start'), number(length, 'length')),
    );
  }

  /** One position of an axis, without that axis. */
  select(axis: number, index: number): TensorOf<L, D, LowerRank<R>> {
    return this.derive((raw) => raw.select(number(axis, 'axis'), number(index, 'index')));
  }

  /** `narrow` on every axis. */
  region(starts: readonly number[], lengths: readonly number[]): this {
    return this.derive((raw) => raw.region(perAxis(starts, 'starts'), perAxis(lengths, 'lengths')));
  }

  /** `region` by where it ends, exclusively. Axes that are left out are kept whole. */
  slice(starts: readonly number[], ends: readonly number[] = []): this {
    const padded = (given: ArrayLike<number>, rest: readonly number[]): number[] =>
      Array.from(given).concat(rest.slice(given.length));
    const from = padded(perAxis(starts, 'starts'), Array<number>(this.rank).fill(0));
    const lengths = padded(perAxis(ends, 'ends'), this.shape).map((to, i) => to - (from[i] ?? 0));
    return this.region(from, lengths);
  }

  /** Reverses the axes, or swaps two. Reversing turns CSR into CSC without moving an entry. */
  transpose(): this;
  transpose(first: number, second: number): this;
  transpose(first?: number, second?: number): this {
    return this.derive((raw) =>
      first === undefined && second === undefined
        ? raw.transpose()
        : raw.swapAxes(number(first, 'the first axis'), number(second, 'the second axis')),
    );
  }

  /** Axis `i` of the result is axis `axes[i]` of this. */
  permute(axes: readonly number[]): this {
    return this.derive((raw) => raw.permute(perAxis(axes, 'axes')));
  }

  /** Keeps row-major order; one length may be -1. Copies a dense tensor that is not contiguous. */
  reshape<N extends number>(shape: Shape<N>): TensorOf<L, D, N> {
    return this.derive((raw) => raw.reshape(perAxis(shape, 'shape')));
  }

  /** Drops an axis of length 1, or every such axis. */
  squeeze(axis: number): TensorOf<L, D, LowerRank<R>>;
  squeeze(axis?: number): TensorOf<L, D, number>;
  squeeze(axis?: number): unknown {
    return this.derive((raw) => raw.squeeze(optionalNumber(axis, 'axis')));
  }

  /** A copy of the given positions of axis 0, in the given order. They may repeat. */
  selectRows(rows: NumberArray): this {
    return this.#take(0, rows, 'rows');
  }

  /** A copy of the given positions of axis 1, in the given order. They may repeat. */
  selectColumns(columns: NumberArray): this {
    return this.#take(1, columns, 'columns');
  }

  /** A copy of the elements where `column - row === offset`, over the first two axes. */
  diagonal(offset = 0): TensorOf<L, D, LowerRank<R>> {
    return this.derive((raw) => raw.diagonal(number(offset, 'offset')));
  }

  /** A copy with zeros above the diagonal at `offset`. */
  lowerTriangle(offset = 0): this {
    return this.derive((raw) => raw.triangle(number(offset, 'offset'), false));
  }

  /** A copy with zeros below the diagonal at `offset`. */
  upperTriangle(offset = 0): this {
    return this.derive((raw) => raw.triangle(number(offset, 'offset'), true));
  }

  #take(axis: number, positions: NumberArray, what: string): this {
    return Scratch.during((scratch) =>
      this.derive((raw) => raw.take(axis, scratch.array(positions, what))),
    );
  }
}
