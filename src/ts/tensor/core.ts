import { messageOf } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { checkOptions } from '../options.js';
import { call, type Bindings } from '../runtime/engine.js';
import { Handle, makeDisposable } from '../runtime/handle.js';
import { isObject } from '../values.js';
import { FORM, number, perAxis, wrongType } from './arguments.js';
import type { CompressedSparseTensor } from './compressed.js';
import type { DenseTensor } from './dense.js';
import type { Nested, Shape } from './inference.js';
import { Layout, Scratch } from './input.js';
import { JSON_FORMAT, toJsonValue } from './json.js';
import { Views, copyOut, glance, type Part } from './memory.js';
import { checkNestedSize, nest, splitEntries, takeText } from './output.js';
import type { SparseTensor } from './sparse.js';
import { track, untrack } from './tidy.js';
import type { LayoutName, Tensor, TensorOf } from './any.js';
import type {
  DType,
  SparseTensorOptions,
  TensorData,
  TensorJson,
  TensorOptions,
  TensorStringOptions,
} from './types.js';

const ELEMENTS_A_CALL = 4096;

/** Given to a constructor in place of a shape, to take over a tensor that Rust has made. */
class Adopted {
  constructor(readonly raw: Wasm.Tensor) {}
}

/** The class of each layout. Each enters itself, since this module cannot import its subclasses. @internal */
export const classes: Partial<Record<number, new (shape: readonly number[]) => Tensor>> = {};

/** Takes over a tensor that Rust has made. @internal */
export function wrapTensor(raw: Wasm.Tensor): Tensor {
  const Class = classes[call(() => raw.layout())];
  if (!Class) throw new Error('the tensor classes have not been loaded');
  return new Class(new Adopted(raw) as never);
}

/** A tensor's storage: its elements, its conversions and its lifetime. */
export abstract class TensorCore<L extends LayoutName, D extends DType, R extends number> {
  /** The length of each axis. */
  readonly shape: readonly number[];
  readonly dtype: D;
  readonly #handle: Handle<Wasm.Tensor>;
  #views: Views | undefined;

  /** @internal */
  protected constructor(layout: Layout, shape: readonly number[], options: SparseTensorOptions) {
    const { dtype = 'float64', reverseStride = false, capacity = 0 } = options;
    const raw = call(({ Tensor }) =>
      shape instanceof Adopted
        ? shape.raw
        : Tensor.zeros(perAxis(shape, 'shape'), capacity, layout, dtype, reverseStride),
    );
    const bytes = call(() => raw.ownedBytes());
    this.#handle = new Handle(raw, 'tensor', bytes);
    this.shape = Object.freeze(this.use(() => Array.from(raw.shape())));
    this.dtype = this.use(() => raw.dtype() as D);
    track(this);
  }

  /** @internal */
  static isTensor(value: unknown): value is Tensor {
    return isObject(value) && #handle in value;
  }

  /** @internal */
  static raw(tensor: unknown, what = 'the argument'): Wasm.Tensor {
    if (!TensorCore.isTensor(tensor)) throw wrongType(what, 'a tensor', tensor);
    return tensor.#handle.raw;
  }

  /** @internal */
  get isDisposed(): boolean {
    return this.#handle.isDisposed;
  }

  get rank(): R {
    return this.shape.length as R;
  }

  /** The number of elements, zeros included. */
  get size(): number {
    return this.shape.reduce((product, length) => product * length, 1);
  }

  /** The step in linear offset along each axis. */
  get strides(): number[] {
    return this.use((raw) => Array.from(raw.strides()));
  }

  /** Whether the tensor was made column-major. */
  get reverseStride(): boolean {
    return this.use((raw) => raw.reversed());
  }

  /** The number of stored entries; for a dense tensor, a count of the elements that are not zero. */
  get nonZeroCount(): number {
    return this.use((raw) => raw.nonZeroCount());
  }

  get(index: ArrayLike<number>): number {
    return this.use((raw) => raw.get(perAxis(index, 'index')));
  }

  /** In a sparse tensor, setting zero removes the entry. */
  set(index: ArrayLike<number>, value: number): this {
    return this.change((raw) => raw.set(perAxis(index, 'index'), number(value, 'value')));
  }

  /** A copy in the same layout. Memory is copied only when one of the two is first written. */
  clone(): this {
    return this.derive((raw) => raw.convert(raw.layout(), this.dtype, raw.reversed()));
  }

  /** A copy with another element type. An integer type refuses a value that it cannot hold. */
  cast<T extends DType>(dtype: T): TensorOf<L, T, R> {
    if (typeof dtype !== 'string') throw wrongType('dtype', 'a string', dtype);
    return this.derive((raw) => raw.convert(raw.layout(), dtype, raw.reversed()));
  }

  /** A tensor of zeros in the same layout. */
  cloneEmpty<T extends DType = D, N extends number = R>(
    options: { shape?: Shape<N>; dtype?: T } = {},
  ): TensorOf<L, NoInfer<T>, NoInfer<N>> {
    checkOptions('cloneEmpty', options, { shape: 'any', dtype: 'string' });
    const { shape = this.shape, dtype = this.dtype } = options;
    return this.derive((raw, { Tensor }) =>
      Tensor.zeros(perAxis(shape, 'shape'), 0, raw.layout(), dtype, raw.reversed()),
    );
  }

  /** The same shape and elements, whatever the layout or element type. NaN equals NaN. */
  equals(other: Tensor): boolean {
    return this.use((raw) => raw.equals(TensorCore.raw(other)));
  }

  /** A dense copy, row-major unless asked otherwise. */
  toDense<T extends DType = D>(options: TensorOptions<T> = {}): DenseTensor<NoInfer<T>, R> {
    return this.#convert('toDense', Layout.dense, options) as DenseTensor<T, R>;
  }

  /** A keyed copy. */
  toSparse<T extends DType = D>(options: TensorOptions<T> = {}): SparseTensor<NoInfer<T>, R> {
    return this.#convert('toSparse', Layout.keyed, options) as SparseTensor<T, R>;
  }

  /** A compressed copy. */
  toCompressed<T extends DType = D>(
    options: TensorOptions<T> = {},
  ): CompressedSparseTensor<NoInfer<T>, R> {
    return this.#convert('toCompressed', Layout.compressed, options) as CompressedSparseTensor<
      T,
      R
    >;
  }

  /** Every element, as nested plain arrays. */
  toArray(): Nested<R> {
    return Scratch.during((scratch) =>
      nest(this.shape, () => {
        const dense = scratch.keep(this.#handle.raw.convert(Layout.dense, 'float64', false));
        return glance(dense);
      }),
    );
  }

  /** Every element in row-major order, in a new typed array that shares no memory. */
  toTypedArray(): TensorData<D, ArrayBuffer> {
    return Scratch.during((scratch) => {
      const dense = scratch.keep(this.#handle.raw.convert(Layout.dense, this.dtype, false));
      return copyOut(dense) as TensorData<D, ArrayBuffer>;
    });
  }

  /** Copies of the stored entries in storage order, as `fromCoordinates` takes them. */
  toCoordinates(): {
    shape: number[];
    dtype: D;
    coordinates: Uint32Array[];
    values: TensorData<D, ArrayBuffer>;
  } {
    const { dtype, rank } = this;
    const entries = this.use((raw) => splitEntries(raw.entries(), dtype, rank));
    return { shape: [...this.shape], dtype, ...entries };
  }

  /** Plain data with the elements, for `JSON.stringify`. `from` takes it back. */
  toJSON(): TensorJson<D> {
    const { dtype, reverseStride } = this;
    const shape = [...this.shape];
    const head = { format: JSON_FORMAT, dtype, shape, reverseStride } as const;
    if (this.use((raw) => raw.layout()) === Layout.dense) {
      checkNestedSize([this.size]);
      return Scratch.during((scratch) => {
        const wide = scratch.keep(this.#handle.raw.convert(Layout.dense, 'float64', false));
        return { ...head, values: Array.from(glance(wide), toJsonValue) };
      });
    }
    checkNestedSize([this.rank + 1, this.nonZeroCount]);
    const { coordinates, values } = this.#wideEntries();
    return {
      ...head,
      coordinates: coordinates.map((axis) => Array.from(axis)),
      values: Array.from(values, toJsonValue),
    };
  }

  /** The stored entries as they are now, in storage order. A dense tensor stores its zeros too. */
  *entries(): IterableIterator<[index: number[], value: number]> {
    const { coordinates, values } = this.#wideEntries();
    for (const [entry, value] of values.entries()) {
      yield [coordinates.map((axis) => axis[entry] as number), value];
    }
  }

  /** Every element as it is now, in row-major order. */
  *[Symbol.iterator](): IterableIterator<number> {
    const copy = this.clone();
    untrack(copy);
    try {
      for (let start = 0; start < this.size; start += ELEMENTS_A_CALL) {
        yield* copy.use((raw) => raw.elements(start, ELEMENTS_A_CALL));
      }
    } finally {
      copy.dispose();
    }
  }

  /** A line for each stored entry in storage order, as `[0, 2, 0] = 1.600000`. */
  dump(): string {
    return takeText(this.use((raw) => raw.dump()));
  }

  /** The elements in braces. Above 1,000 of them, only the edges unless `full` is set. */
  toString(options: TensorStringOptions = {}): string {
    checkOptions('toString', options, { compact: 'boolean', full: 'boolean' });
    return takeText(this.use((raw) => raw.display(!!options.compact, !!options.full)));
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const title = `${this.constructor.name} ${this.dtype} [${this.shape.join(', ')}]`;
    try {
      const stored = 'capacity' in this ? `, ${this.nonZeroCount} stored` : '';
      return `${title}${stored} ${this.toString()}`;
    } catch (error) {
      return `${title} <${messageOf(error)}>`;
    }
  }

  /** Frees the tensor now. An array that a typed array was taken over waits for that to go. */
  dispose(): void {
    untrack(this);
    this.#views = undefined;
    this.#handle.dispose();
  }

  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this);
  }

  /** @internal */
  protected use<T>(action: (raw: Wasm.Tensor) => T): T {
    return this.#handle.use(action);
  }

  /** A new tensor, of the type that the caller declares. @internal */
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Rust declares none
  protected derive<T>(make: (raw: Wasm.Tensor, wasm: Bindings) => Wasm.Tensor): T {
    return wrapTensor(this.#handle.use(make)) as T;
  }

  /** @internal */
  protected change(action: (raw: Wasm.Tensor) => void): this {
    this.use((raw) => {
      action(raw);
      this.#handle.weigh(raw.ownedBytes());
    });
    return this;
  }

  /** @internal */
  protected view(part: Part): TensorData | Uint32Array {
    return this.use((raw) => (this.#views ??= new Views()).of(raw, part));
  }

  #wideEntries(): { coordinates: Uint32Array[]; values: Float64Array } {
    return Scratch.during((scratch) => {
      const raw = this.#handle.raw;
      const wide = scratch.keep(raw.convert(raw.layout(), 'float64', raw.reversed()));
      return splitEntries(wide.entries(), 'float64', this.rank);
    });
  }

  #convert(name: string, layout: Layout, options: TensorOptions): Tensor {
    checkOptions(name, options, FORM);
    const { dtype = this.dtype, reverseStride = layout !== Layout.dense && this.reverseStride } =
      options;
    return wrapTensor(this.use((raw) => raw.convert(layout, dtype, reverseStride)));
  }
}
