/// <reference lib="esnext.disposable" />
/** What kind of thing went wrong. These names are stable; later releases may add to them. */
type ErrorCode = 'INVALID_OPTION' | 'INVALID_DATA' | 'PARSE_ERROR' | 'SHAPE_MISMATCH' | 'TYPE_MISMATCH' | 'OUT_OF_RANGE' | 'LIMIT_EXCEEDED' | 'OUT_OF_MEMORY' | 'UNSUPPORTED' | 'DIVERGED' | 'INVALID_MODEL' | 'BUSY' | 'ABORTED' | 'IO_ERROR' | 'DISPOSED' | 'NOT_INITIALIZED' | 'ENGINE_FAILED';
/** Every error that the package raises. */
declare class SymSgdError extends Error {
    name: string;
    readonly code: ErrorCode;
    /** The line of the file that is at fault, counted from 1. */
    readonly line?: number;
    constructor(code: ErrorCode, message: string, details?: {
        line?: number;
        cause?: unknown;
    });
}

/** How far a call has come. `total` is missing where it is not known. */
interface Progress {
    done: number;
    total?: number;
}
/** A whole number from 0. */
type Count = number;
/** The `Fields` of a `Result`, no longer optional, if the options `O` have the `Option`. */
type Asked<O, Option, Result, Fields extends keyof Result> = O extends Option ? Required<Pick<Result, Fields>> : unknown;
/** Options of an inferred type, in which a misspelt name is still an error. */
type Only<O, Known> = O & Record<Exclude<keyof O, keyof Known>, never>;
/** What every long call takes. */
interface LongCallOptions {
    signal?: AbortSignal;
    /** Called now and then. Readers count bytes, and training counts rows. */
    onProgress?: (progress: Progress) => void;
}

/** Ends the workers once their jobs are done. Objects stay valid; the next job starts new workers. */
declare function shutdown(): Promise<void>;

type DType = 'float16' | 'float32' | 'float64' | 'int32' | 'uint8';
/** A tensor's elements. Those of a float16 tensor are raw bits in a `Uint16Array`. */
type TensorData<D extends DType = DType, B extends ArrayBufferLike = ArrayBufferLike> = {
    float16: Uint16Array<B>;
    float32: Float32Array<B>;
    float64: Float64Array<B>;
    int32: Int32Array<B>;
    uint8: Uint8Array<B>;
}[D];
/** A plain array of numbers, or any typed array. */
type NumberArray = ArrayLike<number> | BigInt64Array | BigUint64Array;
type NestedArray = number | NestedArray[];
/** Arrays of arrays, to any depth. The innermost may be typed arrays. */
type NestedInput = number | NumberArray | readonly NestedInput[];
/** Strided data, as the `ndarray` package has it. */
interface StridedArray {
    data: NumberArray;
    shape: readonly number[];
    /** Row-major if not given. */
    stride?: readonly number[];
    offset?: number;
}
/** What `toJSON` gives and `from` takes back. */
interface TensorJson<D extends DType = DType> {
    format: 'symsgd-tensor';
    dtype: D;
    shape: number[];
    reverseStride: boolean;
    /** Of a sparse tensor's entries: an array for each axis. */
    coordinates?: number[][];
    /** A sparse tensor's entries, or a dense one's elements in row-major order. */
    values: (number | 'NaN' | 'Infinity' | '-Infinity')[];
}
interface TensorStringOptions {
    /** On one line. */
    compact?: boolean;
    /** Every element, however many. */
    full?: boolean;
}
interface TensorOptions<D extends DType = DType> {
    dtype?: D;
    /** Column-major order. A compressed tensor then compresses its last axis, as CSC does. */
    reverseStride?: boolean;
}
interface SparseTensorOptions<D extends DType = DType> extends TensorOptions<D> {
    /** Entries to make room for. */
    capacity?: number;
}
interface TensorFromOptions<D extends DType = DType, R extends number = number> extends TensorOptions<D> {
    /** The shape that a flat array fills, in row-major order. */
    shape?: Shape<R>;
}
/** Entries as one array of coordinates for each axis, and one of values. */
interface CoordinateArrays<D extends DType = DType, R extends number = number, V extends NumberArray = NumberArray> extends TensorOptions<D> {
    shape: Shape<R>;
    coordinates: readonly NumberArray[];
    values: V;
}
/** The three arrays of a compressed tensor. */
interface CompressedArrays<D extends DType = DType, R extends number = number, V extends NumberArray = NumberArray> extends TensorOptions<D> {
    shape: Shape<R>;
    values: V;
    compressedCounts: NumberArray;
    indices: NumberArray;
}
/** A CSR or CSC matrix. */
interface CompressedMatrixArrays<D extends DType = DType, V extends NumberArray = NumberArray> {
    shape: readonly number[];
    indptr: NumberArray;
    indices: NumberArray;
    values: V;
    dtype?: D;
}

/** A shape of rank `R`. Naming an item makes the compiler count those of a literal. */
type Shape<R extends number = number> = readonly number[] & {
    readonly length: R;
    readonly 0?: number;
};
type LowerRank<R extends number> = [number, 0, 1, 2, 3, ...number[]][R];
type HigherRank<R extends number> = [1, 2, 3, 4, ...number[]][R];
/** Plain arrays, nested `R` deep. */
type Nested<R extends number> = [
    number,
    number[],
    number[][],
    number[][][],
    number[][][][],
    ...NestedArray[]
][R];
/** The element type of a product whose left side has the type `D`. */
type ProductType<D extends DType> = {
    float16: 'float32';
    float32: 'float32';
    float64: 'float64';
    int32: 'float64';
    uint8: 'float64';
}[D];
/** The rank of a tensor that is made from a source of type `S`. */
type RankOf<S> = S extends {
    readonly rank: infer R extends number;
} ? R : S extends {
    readonly shape: {
        readonly length: infer R extends number;
    };
} ? R : S extends number ? 0 : S extends NumberArray ? 1 : S extends readonly NumberArray[] ? 2 : S extends readonly (readonly NumberArray[])[] ? 3 : S extends readonly (readonly (readonly NumberArray[])[])[] ? 4 : number;
type Float64Source = number | readonly number[] | Float64Array | Uint32Array | BigInt64Array | BigUint64Array;
/** The element type that holds the values of flat arrays of type `A`. */
type Holding<A> = [A] extends [Float64Source] ? 'float64' : [A] extends [Float32Array] ? 'float32' : [A] extends [Int32Array | Int16Array | Int8Array | Uint16Array] ? 'int32' : [A] extends [Uint8Array | Uint8ClampedArray] ? 'uint8' : DType;
/** The items of an array of arrays; anything else as it is. */
type Inner<S> = S extends readonly (infer Item extends object)[] ? Item : S;
/** The element type of a tensor that is made from a source of type `S`, if none is asked for. */
type DTypeOf<S> = S extends {
    readonly dtype: infer D extends DType;
} ? D : Holding<S extends {
    readonly data: infer Data;
} ? Data : Inner<Inner<Inner<S>>>>;

/** A tensor that stores every element. Its views share its storage. */
declare class DenseTensor<D extends DType = DType, R extends number = number> extends TensorBase<'dense', D, R> {
    /** A tensor of zeros; float64 unless asked otherwise. */
    constructor(shape: Shape<R>, options?: TensorOptions<D>);
    /** Copies the source, in row-major order. Shape and element type are the source's unless given. */
    static from<S extends TensorSource, D extends DType = DTypeOf<S>, R extends number = RankOf<S>>(source: S, options?: TensorFromOptions<D, R>): DenseTensor<NoInfer<D>, NoInfer<R>>;
    static identity<D extends DType = 'float64'>(size: number, options?: TensorOptions<D>): DenseTensor<NoInfer<D>, 2>;
    /** The tensor's own memory from its first element to its last, to be indexed by `strides`. */
    get data(): TensorData<D>;
    /** Whether `data` is exactly the elements, in row-major order. */
    get isContiguous(): boolean;
    /** A view that repeats axes of length 1, and may add leading axes. */
    expand<N extends number>(shape: Shape<N>): DenseTensor<D, N>;
    /** A view of windows along an axis, `step` apart. A new last axis runs within each window. */
    unfold(axis: number, size: number, step?: number): DenseTensor<D, HigherRank<R>>;
    /** Overwrites a contiguous tensor from a typed array of the same length and element type. */
    copyFrom(array: TensorData): this;
}

/** A sparse tensor in a hash table: `set` takes constant time, in any order. */
declare class SparseTensor<D extends DType = DType, R extends number = number> extends TensorBase<'keyed', D, R> {
    private readonly keyed;
    /** A tensor of zeros; float64 unless asked otherwise. */
    constructor(shape: Shape<R>, options?: SparseTensorOptions<D>);
    /** Copies the elements of the source that are not zero. */
    static from<S extends TensorSource, D extends DType = DTypeOf<S>, R extends number = RankOf<S>>(source: S, options?: TensorFromOptions<D, R>): SparseTensor<NoInfer<D>, NoInfer<R>>;
    /** Copies entries in any order. Those at the same place are summed. */
    static fromCoordinates<V extends NumberArray, R extends number, D extends DType = DTypeOf<V>>(arrays: CoordinateArrays<D, R, V>): SparseTensor<NoInfer<D>, NoInfer<R>>;
    static identity<D extends DType = 'float64'>(size: number, options?: TensorOptions<D>): SparseTensor<NoInfer<D>, 2>;
    /** How many entries fit before the table grows. */
    get capacity(): number;
}

/** A tensor's storage: its elements, its conversions and its lifetime. */
declare abstract class TensorCore<L extends LayoutName, D extends DType, R extends number> {
    #private;
    /** The length of each axis. */
    readonly shape: readonly number[];
    readonly dtype: D;
    get rank(): R;
    /** The number of elements, zeros included. */
    get size(): number;
    /** The step in linear offset along each axis. */
    get strides(): number[];
    /** Whether the tensor was made column-major. */
    get reverseStride(): boolean;
    /** The number of stored entries; for a dense tensor, a count of the elements that are not zero. */
    get nonZeroCount(): number;
    get(index: ArrayLike<number>): number;
    /** In a sparse tensor, setting zero removes the entry. */
    set(index: ArrayLike<number>, value: number): this;
    /** A copy in the same layout. Memory is copied only when one of the two is first written. */
    clone(): this;
    /** A copy with another element type. An integer type refuses a value that it cannot hold. */
    cast<T extends DType>(dtype: T): TensorOf<L, T, R>;
    /** A tensor of zeros in the same layout. */
    cloneEmpty<T extends DType = D, N extends number = R>(options?: {
        shape?: Shape<N>;
        dtype?: T;
    }): TensorOf<L, NoInfer<T>, NoInfer<N>>;
    /** The same shape and elements, whatever the layout or element type. NaN equals NaN. */
    equals(other: Tensor): boolean;
    /** A dense copy, row-major unless asked otherwise. */
    toDense<T extends DType = D>(options?: TensorOptions<T>): DenseTensor<NoInfer<T>, R>;
    /** A keyed copy. */
    toSparse<T extends DType = D>(options?: TensorOptions<T>): SparseTensor<NoInfer<T>, R>;
    /** A compressed copy. */
    toCompressed<T extends DType = D>(options?: TensorOptions<T>): CompressedSparseTensor<NoInfer<T>, R>;
    /** Every element, as nested plain arrays. */
    toArray(): Nested<R>;
    /** Every element in row-major order, in a new typed array that shares no memory. */
    toTypedArray(): TensorData<D, ArrayBuffer>;
    /** Copies of the stored entries in storage order, as `fromCoordinates` takes them. */
    toCoordinates(): {
        shape: number[];
        dtype: D;
        coordinates: Uint32Array[];
        values: TensorData<D, ArrayBuffer>;
    };
    /** Plain data with the elements, for `JSON.stringify`. `from` takes it back. */
    toJSON(): TensorJson<D>;
    /** The stored entries as they are now, in storage order. A dense tensor stores its zeros too. */
    entries(): IterableIterator<[index: number[], value: number]>;
    /** Every element as it is now, in row-major order. */
    [Symbol.iterator](): IterableIterator<number>;
    /** A line for each stored entry in storage order, as `[0, 2, 0] = 1.600000`. */
    dump(): string;
    /** The elements in braces. Above 1,000 of them, only the edges unless `full` is set. */
    toString(options?: TensorStringOptions): string;
    /** Frees the tensor now. An array that a typed array was taken over waits for that to go. */
    dispose(): void;
    [Symbol.dispose]: () => void;
}

/** Parts and rearrangements. Up to `squeeze`, a dense tensor gives a view and a sparse one a copy. */
declare abstract class TensorParts<L extends LayoutName, D extends DType, R extends number> extends TensorCore<L, D, R> {
    #private;
    /** `length` positions of an axis, from `start`. */
    narrow(axis: number, start: number, length: number): this;
    /** One position of an axis, without that axis. */
    select(axis: number, index: number): TensorOf<L, D, LowerRank<R>>;
    /** `narrow` on every axis. */
    region(starts: readonly number[], lengths: readonly number[]): this;
    /** `region` by where it ends, exclusively. Axes that are left out are kept whole. */
    slice(starts: readonly number[], ends?: readonly number[]): this;
    /** Reverses the axes, or swaps two. Reversing turns CSR into CSC without moving an entry. */
    transpose(): this;
    transpose(first: number, second: number): this;
    /** Axis `i` of the result is axis `axes[i]` of this. */
    permute(axes: readonly number[]): this;
    /** Keeps row-major order; one length may be -1. Copies a dense tensor that is not contiguous. */
    reshape<N extends number>(shape: Shape<N>): TensorOf<L, D, N>;
    /** Drops an axis of length 1, or every such axis. */
    squeeze(axis: number): TensorOf<L, D, LowerRank<R>>;
    squeeze(axis?: number): TensorOf<L, D, number>;
    /** A copy of the given positions of axis 0, in the given order. They may repeat. */
    selectRows(rows: NumberArray): this;
    /** A copy of the given positions of axis 1, in the given order. They may repeat. */
    selectColumns(columns: NumberArray): this;
    /** A copy of the elements where `column - row === offset`, over the first two axes. */
    diagonal(offset?: number): TensorOf<L, D, LowerRank<R>>;
    /** A copy with zeros above the diagonal at `offset`. */
    lowerTriangle(offset?: number): this;
    /** A copy with zeros below the diagonal at `offset`. */
    upperTriangle(offset?: number): this;
}

/**
 * Arithmetic, on top of what every tensor has. An elementwise result has this tensor's layout and
 * element type; the methods without `InPlace` work on a copy.
 */
declare abstract class TensorBase<L extends LayoutName, D extends DType, R extends number> extends TensorParts<L, D, R> {
    #private;
    /** Sets every element. A sparse tensor then stores them all, unless the value is zero. */
    fill(value: number): this;
    /** Raises the stored values to a power. */
    powInPlace(exponent: number): this;
    scaleInPlace(factor: number): this;
    /** A bound left out is infinite; with neither, they are -1 and 1. A sparse tensor's must hold zero. */
    clipInPlace(min?: number, max?: number): this;
    /** A dense operand is broadcast to this shape. */
    addInPlace(other: Operand): this;
    /** A dense operand is broadcast to this shape. */
    subtractInPlace(other: Operand): this;
    /** Element by element. A dense operand is broadcast to this shape. */
    multiplyInPlace(other: Operand): this;
    /** As `multiplyInPlace`. A sparse tensor's zeros stay zero, whatever they are divided by. */
    divideInPlace(other: Operand): this;
    /** Replaces each stored value by what `change` gives for it. A sparse tensor's zeros stay zero. */
    mapInPlace(change: (value: number) => number): this;
    /** Divides each row of a matrix by its norm of order 1, 2 or `Infinity`. */
    normalizeRowsInPlace(order?: number): this;
    /** Keeps the given fraction of all elements with the largest magnitudes, and zeroes the rest. */
    hardThresholdInPlace(fraction: number): this;
    pow(exponent: number): this;
    scale(factor: number): this;
    clip(min?: number, max?: number): this;
    add(other: Operand): this;
    subtract(other: Operand): this;
    multiply(other: Operand): this;
    divide(other: Operand): this;
    map(change: (value: number) => number): this;
    normalizeRows(order?: number): this;
    hardThreshold(fraction: number): this;
    /** Of all elements, or along an axis as a float64 tensor without that axis. */
    sum(): number;
    sum(axis: number): DenseTensor<'float64', LowerRank<R>>;
    /** As `sum`. Zeros that are not stored count. */
    mean(): number;
    mean(axis: number): DenseTensor<'float64', LowerRank<R>>;
    /** As `sum`. Zeros that are not stored count. */
    min(): number;
    min(axis: number): DenseTensor<'float64', LowerRank<R>>;
    /** As `sum`. Zeros that are not stored count. */
    max(): number;
    max(axis: number): DenseTensor<'float64', LowerRank<R>>;
    /** As `sum`: the norm of order 1, 2 or `Infinity` of the elements taken as a vector. */
    norm(order?: number): number;
    norm(order: number, axis: number): DenseTensor<'float64', LowerRank<R>>;
    /** The dot product of two vectors, computed in float64. For matrices there is `matmul`. */
    dot(other: Operand): number;
    /** This matrix times a vector or a matrix: float32 if this is float16 or float32, else float64. */
    matmul<S extends Operand>(right: S): DenseTensor<ProductType<D>, RankOf<S>>;
    /** `matmul` on the pool, with the same result. Both operands are read as they are now. */
    matmulAsync<S extends Operand>(right: S, options?: LongCallOptions): Promise<DenseTensor<ProductType<D>, RankOf<S>>>;
    /** This matrix times another, as compressed rows, in the element type that `matmul` gives. */
    matmulSparse(right: Operand): CompressedSparseTensor<ProductType<D>, 2>;
    /** `matmulSparse` on the pool, with the same result. Both operands are read as they are now. */
    matmulSparseAsync(right: Operand, options?: LongCallOptions): Promise<CompressedSparseTensor<ProductType<D>, 2>>;
    /**
     * The `k` largest elements along an axis, the last by default, and their positions. The largest
     * comes first, and of equals the first. Zeros that are not stored count.
     */
    topK(k: number, axis?: number): {
        indices: DenseTensor<'int32' | 'float64', R>;
        values: DenseTensor<D, R>;
    };
}

/** A sparse tensor in three arrays. At rank 2 it is CSR, or CSC with `reverseStride`. */
declare class CompressedSparseTensor<D extends DType = DType, R extends number = number> extends TensorBase<'compressed', D, R> {
    /** A tensor of zeros; float64 unless asked otherwise. */
    constructor(shape: Shape<R>, options?: SparseTensorOptions<D>);
    /** Copies the elements of the source that are not zero. */
    static from<S extends TensorSource, D extends DType = DTypeOf<S>, R extends number = RankOf<S>>(source: S, options?: TensorFromOptions<D, R>): CompressedSparseTensor<NoInfer<D>, NoInfer<R>>;
    /** Copies entries in any order. Those at the same place are summed. */
    static fromCoordinates<V extends NumberArray, R extends number, D extends DType = DTypeOf<V>>(arrays: CoordinateArrays<D, R, V>): CompressedSparseTensor<NoInfer<D>, NoInfer<R>>;
    /** Copies the three arrays. Slices are sorted, repeated indices summed and zeros dropped. */
    static fromArrays<V extends NumberArray, R extends number, D extends DType = DTypeOf<V>>(arrays: CompressedArrays<D, R, V>): CompressedSparseTensor<NoInfer<D>, NoInfer<R>>;
    /** `fromArrays` for compressed rows. */
    static fromCsr<V extends NumberArray, D extends DType = DTypeOf<V>>(arrays: CompressedMatrixArrays<D, V>): CompressedSparseTensor<NoInfer<D>, 2>;
    /** `fromArrays` for compressed columns. */
    static fromCsc<V extends NumberArray, D extends DType = DTypeOf<V>>(arrays: CompressedMatrixArrays<D, V>): CompressedSparseTensor<NoInfer<D>, 2>;
    static identity<D extends DType = 'float64'>(size: number, options?: TensorOptions<D>): CompressedSparseTensor<NoInfer<D>, 2>;
    /** How many entries fit before the arrays grow. */
    get capacity(): number;
    /** The stored values, over the tensor's own memory. */
    get values(): TensorData<D>;
    /** Where each slice's entries start, and where the last ends; over the tensor's own memory. */
    get compressedCounts(): Uint32Array;
    /** Each entry's linear offset within its slice, over the tensor's own memory. */
    get indices(): Uint32Array;
    /** Copies of the three arrays that share no memory, as `fromArrays` takes them. */
    toArrays(): {
        shape: number[];
        dtype: D;
        reverseStride: boolean;
        values: TensorData<D, ArrayBuffer>;
        compressedCounts: Uint32Array;
        indices: Uint32Array;
    };
}

/** A tensor of any layout, with the element type `D` and the rank `R`. */
type Tensor<D extends DType = DType, R extends number = number> = DenseTensor<D, R> | CompressedSparseTensor<D, R> | SparseTensor<D, R>;
type LayoutName = 'dense' | 'compressed' | 'keyed';
/** The class of the layout `L`. */
type TensorOf<L extends LayoutName, D extends DType, R extends number> = {
    dense: DenseTensor<D, R>;
    compressed: CompressedSparseTensor<D, R>;
    keyed: SparseTensor<D, R>;
}[L];
/** The other side of an operation: a tensor, a number, or arrays of numbers. */
type Operand = Tensor | NestedInput | StridedArray;
/** What `from` takes. */
type TensorSource = Operand | TensorJson;

/** `T` with one more axis. */
type Stacked<T extends Tensor> = TensorOf<T extends DenseTensor ? 'dense' : T extends CompressedSparseTensor ? 'compressed' : 'keyed', T['dtype'], HigherRank<T['rank']>>;
/** Copies tensors end to end along an axis. The result has the layout of the first. */
declare function concatenate<T extends Tensor>(tensors: readonly T[], axis?: number): T;
/** Copies tensors of one shape side by side along a new axis. The result has the layout of the first. */
declare function stack<T extends Tensor>(tensors: readonly T[], axis?: number): Stacked<T>;

interface SvdOptions extends LongCallOptions {
    /** How many of the largest singular values to find. */
    rank: number;
    /** For the random start. The default is 0. */
    seed?: number;
    /** Power iterations. More are slower and more exact. The default is 5, or more for a small matrix. */
    iterations?: number;
}
/** The matrix is near `u` · diag(`s`) · `v`ᵀ. */
interface Svd<D extends DType = DType> {
    /** Shape `[rows, rank]`, with orthonormal columns. */
    u: DenseTensor<D, 2>;
    /** The singular values, largest first. */
    s: DenseTensor<D, 1>;
    /** Shape `[columns, rank]`, with orthonormal columns: `rows.matmul(v)` projects rows on them. */
    v: DenseTensor<D, 2>;
}
/** The truncated singular value decomposition of a matrix of any layout, on the pool. */
declare function svd<S extends Operand>(matrix: S, options: SvdOptions): Promise<Svd<ProductType<DTypeOf<S>>>>;

/**
 * Runs a synchronous function, then disposes of every tensor that it made and did not return. It
 * may return tensors within arrays, objects, maps and sets.
 */
declare function tidy<T>(action: () => T): T;

interface BufferHeader {
    rows: number;
    columns: number;
    /** Of the whole buffer. */
    byteLength: number;
}
/** A matrix of any layout as EdgeML's dense buffer. Values are rounded to float32. */
declare function toDenseBuffer(matrix: Tensor): Uint8Array<ArrayBuffer>;
/** A matrix of any layout as EdgeML's sparse buffer. Values are rounded to float32. */
declare function toSparseBuffer(matrix: Tensor): Uint8Array<ArrayBuffer>;
/** A column-major float32 copy. */
declare function fromDenseBuffer(buffer: Uint8Array | ArrayBuffer): DenseTensor<'float32', 2>;
/** A float32 CSC copy. */
declare function fromSparseBuffer(buffer: Uint8Array | ArrayBuffer): CompressedSparseTensor<'float32', 2>;
/** The length of `toDenseBuffer(matrix)`, without writing it. */
declare function denseBufferSize(matrix: Tensor): number;
/** The length of `toSparseBuffer(matrix)`, without writing it. */
declare function sparseBufferSize(matrix: Tensor): number;
/** Needs only the first 16 bytes. */
declare function readDenseHeader(buffer: Uint8Array | ArrayBuffer): BufferHeader;
/** Needs only the first 24 bytes. */
declare function readSparseHeader(buffer: Uint8Array | ArrayBuffer): BufferHeader & {
    nonZeroCount: number;
};
/** Tabs between columns and newlines between rows. Exact by default; EdgeML prints `digits: 6`. */
declare function toAscii(matrix: Tensor, options?: {
    digits?: number;
}): string;
/** A float64 matrix. */
declare function fromAscii(text: string): DenseTensor<'float64', 2>;
/** The k-th smallest of all elements, counted from 1, in linear time. The input is not reordered. */
declare function kthSmallest(values: Operand, k: number): number;
/** The kilobytes that matrices take as float32, each stored dense or sparse, whichever is less. */
declare function modelSizeKb(matrices: readonly (Tensor | {
    rows: number;
    columns: number;
    density: number;
})[]): number;
/** Refuses a NaN, and a denominator no larger in magnitude than the smallest normal float32. */
declare function safeDivide(numerator: number, denominator: number): number;
/** A copy of `count` distinct columns, or of rows with `axis: 0`. The same for the same seed. */
declare function randomPick<T extends Tensor>(matrix: T, count: number, options?: {
    axis?: 0 | 1;
    seed?: number;
}): T;

type edgeml_d_BufferHeader = BufferHeader;
declare const edgeml_d_denseBufferSize: typeof denseBufferSize;
declare const edgeml_d_fromAscii: typeof fromAscii;
declare const edgeml_d_fromDenseBuffer: typeof fromDenseBuffer;
declare const edgeml_d_fromSparseBuffer: typeof fromSparseBuffer;
declare const edgeml_d_kthSmallest: typeof kthSmallest;
declare const edgeml_d_modelSizeKb: typeof modelSizeKb;
declare const edgeml_d_randomPick: typeof randomPick;
declare const edgeml_d_readDenseHeader: typeof readDenseHeader;
declare const edgeml_d_readSparseHeader: typeof readSparseHeader;
declare const edgeml_d_safeDivide: typeof safeDivide;
declare const edgeml_d_sparseBufferSize: typeof sparseBufferSize;
declare const edgeml_d_toAscii: typeof toAscii;
declare const edgeml_d_toDenseBuffer: typeof toDenseBuffer;
declare const edgeml_d_toSparseBuffer: typeof toSparseBuffer;
declare namespace edgeml_d {
  export { edgeml_d_denseBufferSize as denseBufferSize, edgeml_d_fromAscii as fromAscii, edgeml_d_fromDenseBuffer as fromDenseBuffer, edgeml_d_fromSparseBuffer as fromSparseBuffer, edgeml_d_kthSmallest as kthSmallest, edgeml_d_modelSizeKb as modelSizeKb, edgeml_d_randomPick as randomPick, edgeml_d_readDenseHeader as readDenseHeader, edgeml_d_readSparseHeader as readSparseHeader, edgeml_d_safeDivide as safeDivide, edgeml_d_sparseBufferSize as sparseBufferSize, edgeml_d_toAscii as toAscii, edgeml_d_toDenseBuffer as toDenseBuffer, edgeml_d_toSparseBuffer as toSparseBuffer };
  export type { edgeml_d_BufferHeader as BufferHeader };
}

/** Where bytes come from. A string is a path in Node and a URL in a page. Gzip is detected. */
type Source = string | URL | Blob | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Uint8Array | ArrayBuffer;

type TensorFormat = 'npy' | 'npz' | 'mtx' | 'tns' | 'edgeml-dense' | 'edgeml-sparse' | 'ascii';
interface ReadTensorOptions extends LongCallOptions {
    /** Told from the content if not given. */
    format?: TensorFormat;
}
/** Reads a tensor file on the pool: a `CompressedSparseTensor` if it is sparse, else a `DenseTensor`. */
declare function readTensor(source: Source, options?: ReadTensorOptions): Promise<Tensor>;
/** Writes the tensor as it is now, on the pool. The bytes share no memory. */
declare function writeTensor(tensor: Tensor, format: TensorFormat, options?: LongCallOptions): Promise<Uint8Array<ArrayBuffer>>;

/** Something that the user should know, though the call went through. */
interface Warning {
    /** Stable, such as `'NOT_CONVERGED'`; later releases may add codes. */
    code: string;
    /** The column that it is about, if there is one. */
    column?: string;
    message: string;
    /** How many rows it is about, where they are counted. */
    rows?: number;
}
/** What a call that scores rows takes. */
interface WarningOptions {
    /** Told of rows that differ from the training rows. By default, `console.warn` is, once for each kind. */
    onWarning?: (warning: Warning) => void;
}

/** A column's role in training. */
type ColumnKind = 'label' | 'weight' | 'exposure' | 'numeric' | 'date' | 'categorical' | 'text' | 'list' | 'vector' | 'id' | 'ignored';
interface Column {
    /** Empty if the column has none. */
    readonly name: string;
    /** Counted from 0. */
    readonly position: number;
    readonly kind: ColumnKind;
}
interface DatasetColumn extends Column {
    /** How many rows have no value. */
    readonly missing: number;
}
interface RecipeColumn extends Column {
    /** How many features the column makes. They come right after the previous column's. */
    readonly features: number;
}

/** A row of a table: an object of values by column name, or an array of them by position. */
type TableRecord = object;

/** A class or a regression target. The labels of one data set are all of one type. */
type Label = number | string | boolean;
/** One label for each row, or an array of all that apply to it. */
type RowLabels = ArrayLike<Label | readonly Label[]>;

/** Numbers in row-major order, with their shape: `[rows, length]`, or `[length]` for one row. */
interface NdArray {
    readonly data: ArrayLike<number | bigint>;
    readonly dims: readonly number[];
}

/** Its values are as loosely typed as those of `JSON.parse`, since only the file knows them. */
type DataRecord = Record<string, any>;

interface SparseRow {
    indices: ArrayLike<number>;
    values: ArrayLike<number>;
}
type Row = ArrayLike<number> | SparseRow | NdArray;
/** Compressed sparse rows: row `i` is entries `indptr[i]` up to `indptr[i + 1]`. */
interface SparseRows {
    indptr: ArrayLike<number>;
    indices: ArrayLike<number>;
    values: ArrayLike<number>;
    /** By default, one more than the largest index. */
    features?: number;
}

/** A column's name, or its position counted from 0. */
type ColumnKey = string | number;
type Columns = ColumnKey | readonly ColumnKey[];
type Spellings = string | number | readonly (string | number)[];
/** How text becomes features. @options */
interface TextOptions {
    /** The longest run of words that is a feature. It is at most 5, and 0 leaves words out. The default is 1. */
    wordNgrams?: Count;
    /** The shortest and longest run of characters that is a feature. It is at most 8. */
    charNgrams?: readonly [shortest: number, longest: number];
    /** Hashes each text column into 2 to this power of features. It is at most 24. */
    hashBits?: Count;
    /** Weighs rare terms more. The default is true. */
    idf?: boolean;
    /** A term or a category in fewer training rows has no feature of its own. */
    minRows?: Count;
}
/** Features to have whatever the rows show. @options */
interface FeatureOptions extends TextOptions {
    /** Columns of numbers whose effect may bend. */
    curved?: Columns;
    /** Pairs of columns whose effects depend on each other. */
    cross?: readonly (readonly [ColumnKey, ColumnKey])[];
}
/** What columns are. Any that is not listed is inferred. @options */
interface ColumnKinds {
    /** The column of labels, by its name or its position from 0. Without it: `label`, or the first of a file with no header. */
    label?: ColumnKey;
    /** Columns of numbers. */
    numeric?: Columns;
    /** Columns of categories. */
    categorical?: Columns;
    /** Columns of text. */
    text?: Columns;
    /** Columns whose arrays of numbers are one block on one scale, such as embeddings. */
    vector?: Columns;
    /** Columns of dates or times. */
    date?: Columns;
    /** Identifiers, which only tell rows apart and are left out. */
    id?: Columns;
    /** The column that says how much each row counts. */
    weight?: ColumnKey;
    /** The column that multiplies the expected label, such as the years insured. Scoring needs it too. */
    exposure?: ColumnKey;
    /** Columns to leave out. */
    ignore?: Columns;
}
/** How cells are read. @options */
interface ColumnOptions extends ColumnKinds, FeatureOptions {
    /** More spellings of a missing value, such as -999. A model keeps them. */
    missing?: Spellings;
    /** What stands between the labels of a row that has several. */
    labelSeparator?: string;
    /** Whether 01/02/2024 is in February. The default is what the other dates show. */
    dayFirst?: boolean;
}
/** How a file is laid out. Whatever is not given is found from the file. @options */
interface TableOptions extends ColumnOptions {
    /** Whether the first row names the columns. */
    header?: boolean;
    /** The character between fields. `''` means a single column. */
    delimiter?: string;
    /** Whether a `"` at the start of a field quotes it. */
    quotes?: boolean;
    /** The mark before a number's fraction: a point or a comma. */
    decimal?: '.' | ',';
    /** The file's encoding, such as utf-8, windows-1252 or shift_jis. Any label of `TextDecoder` will do. */
    encoding?: string;
    /** Lines to pass over at the start of the file. */
    skipLines?: Count;
    /** The sheet of a workbook, by its name or its position from 0. The default is the first that is not hidden. */
    sheet?: ColumnKey;
}

/** Each option is a column of a table, or a value for each row. */
interface SplitKeys {
    /** Rows with the same value are all in the training set or all in the test set. */
    group?: ColumnKey | ArrayLike<string | number | bigint>;
    /** Test rows always come after the training rows in time. */
    time?: ColumnKey | ArrayLike<number | Date>;
}

/** A table of Apache Arrow (as DuckDB gives) or of Flechette. */
interface ArrowTable {
    readonly numRows: number;
    readonly schema: {
        readonly fields: readonly {
            readonly name: string;
        }[];
    };
    getChildAt(index: number): Iterable<unknown> | null;
}

/** A table, a data frame of Polars, or the bytes of an IPC file or stream. */
type ArrowSource = ArrowTable | {
    writeIPC(): Uint8Array;
} | Uint8Array | ArrayBuffer;

/** Rows of numbers, in any of the forms that `Dataset.from` takes. */
type Rows = CompressedSparseTensor | DenseTensor | SparseTensor | SparseRows | NdArray | readonly Row[];
interface DatasetOptions {
    /** How much each row counts; a weight of 2 is the row twice. */
    weights?: ArrayLike<number>;
}
interface SplitOptions extends SplitKeys {
    /** The share of rows for the second part. The default is 0.2. */
    test?: number;
    seed?: number;
}
/** Rows with their labels. */
declare class Dataset {
    #private;
    private constructor();
    /**
     * A dense or compressed tensor becomes `x` as it is; anything else is copied. Rows that are only
     * to be predicted need no labels.
     */
    static from(x: Rows, labels?: RowLabels, options?: DatasetOptions): Dataset;
    /** A data set of raw texts. Labels are not needed for prediction. */
    static fromTexts(texts: readonly string[], labels?: RowLabels, options?: TextOptions & DatasetOptions & LongCallOptions): Promise<Dataset>;
    /** Rows of a table, read by the same rules as JSON Lines. They may come from a cursor. */
    static fromRecords(records: readonly TableRecord[] | AsyncIterable<TableRecord>, options?: ColumnOptions & DatasetOptions & LongCallOptions): Promise<Dataset>;
    /** The rows of an Arrow table. Numbers and dates keep their types. */
    static fromArrow(table: ArrowSource, options?: ColumnOptions & DatasetOptions & LongCallOptions): Promise<Dataset>;
    /**
     * The rows. Each call reads them as they are when it starts. For texts and tables it is only a
     * preview, made on first use from all the rows: training fits its own features.
     */
    get x(): CompressedSparseTensor | DenseTensor;
    get rows(): number;
    /** The raw columns and their kinds. Empty for rows of numbers. */
    get columns(): DatasetColumn[];
    /** A raw column's cells as they were written, without the white space around them. */
    cells(column: ColumnKey, rows?: {
        start?: number;
        end?: number;
    }): string[];
    /** What was guessed about a table, or is in doubt. Each names the option that settles it. */
    get warnings(): Warning[];
    /** The decimal mark of the file's numbers. */
    get decimal(): '.' | ',';
    get features(): number;
    get nonZeroCount(): number;
    /** One label per row, as a frozen copy. Where rows have several, each is an array of them. */
    get labels(): readonly (Label | readonly Label[])[];
    /** A copy of the rows' weights, if they have any. */
    get weights(): Float32Array | undefined;
    /**
     * Copies the rows into a training set and a test set: at random and stratified by class, unless a
     * `group` or a `time` is given.
     */
    split(options?: SplitOptions): [learn: Dataset, test: Dataset];
    /**
     * The rows as objects, by column name, with `null` for a missing value. A text is under `text`, and
     * a row of numbers is `{ indices, values }`. Labels that are in no column are under `label`.
     */
    records(): DataRecord[];
    /** A copy of these rows, in this order, with their labels and weights. */
    take(indices: ArrayLike<number>): Dataset;
    /** A copy of the rows whose record passes the test. */
    filter(test: (record: DataRecord, index: number) => unknown): Dataset;
    /** Frees the memory now rather than on collection. A tensor given to `from` is left alone. */
    dispose(): void;
    [Symbol.dispose]: () => void;
}

/** A recipe's engineered features: everything beyond plain values, categories and words. */
interface Design {
    /** The columns whose numbers have a curve. */
    readonly curves: readonly string[];
    /** Such as `'hour × weekday'`. Their features come after all the columns' features. */
    readonly crosses: readonly string[];
    /** The columns of text whose terms are not just single words. */
    readonly ngrams: readonly {
        column: string;
        wordNgrams: number;
        charNgrams?: [shortest: number, longest: number];
    }[];
}
/** How a model turns rows into features, as it was fitted on the training rows. */
declare class Recipe {
    #private;
    /** The label and the columns that are used. There are none for rows of numbers. */
    readonly columns: readonly RecipeColumn[];
    /** The curves, crosses and n-grams, whether they were asked for or `autoFeatures` chose them. */
    get design(): Design;
    /** The name of each column of `transform`. There are none where the rows are the features. */
    get featureNames(): readonly string[];
    /** The features of any rows, as a model with this recipe sees them. */
    transform(rows: Dataset | readonly string[] | readonly TableRecord[] | Rows, options?: LongCallOptions): Promise<CompressedSparseTensor<'float32', 2>>;
}
/** Fits a recipe on rows, which need no labels. */
declare function fitRecipe(data: Dataset, options?: LongCallOptions): Promise<Recipe>;

/** A source that `train` reads as it goes, holding only what its `memoryBudget` allows. */
declare class DataStream {
    #private;
}

/** @options */
interface LibsvmOptions {
    /** Whether the first feature has index 0. The default is true if the file uses that index. */
    zeroBased?: boolean;
    /** The number of features. A larger index is an error. The default is as many as the file uses. */
    features?: Count;
}
/** Reads libsvm text, `label index:value …`, into memory. */
declare function readLibsvm(source: Source, options?: LibsvmOptions & LongCallOptions): Promise<Dataset>;
/** Libsvm text of any size, for `train`. Nothing is read until then. */
declare function streamLibsvm(source: Source, options?: LibsvmOptions): DataStream;
interface WriteLibsvmOptions extends LongCallOptions {
    /** Whether the first feature has index 0. By default it has index 1. */
    zeroBased?: boolean;
    /** A model's recipe, to write rows in that model's features. */
    recipe?: Recipe;
    /** Writes each label as its position in this list, for programs that only take numbers. */
    classes?: readonly Label[];
}
/** A data set's labels and features as libsvm text. */
declare function writeLibsvm(data: Dataset, options?: WriteLibsvmOptions): Promise<Uint8Array<ArrayBuffer>>;

/**
 * `readTable` reads the first six; `csv` stands for any delimiter. `readTensor` reads the last
 * five, where `binary` is anything that has no magic bytes and is not text. Later releases may add
 * more.
 */
type FileFormat = 'csv' | 'json' | 'fasttext' | 'parquet' | 'arrow' | 'xlsx' | 'libsvm' | 'model' | 'liblinear' | 'npy' | 'npz' | 'mtx' | 'tns' | 'binary';
/**
 * Detects a file's format from its first bytes, or from its name if they are ambiguous. For a
 * format that cannot be read, it rejects with `UNSUPPORTED` and names it. A stream is consumed.
 */
declare function detectFormat(source: Source, options?: {
    name?: string;
} & LongCallOptions): Promise<FileFormat>;

/** A file, a folder of files (in Node), or a list of either. */
type TableSource = Source | readonly Source[];

/**
 * Reads CSV, TSV, JSON Lines, Parquet, Arrow, xlsx or fastText lines into memory. The data set's
 * `columns` say what was inferred, and its `warnings` what is in doubt.
 */
declare function readTable(source: TableSource, options?: TableOptions & LongCallOptions): Promise<Dataset>;
/** A table of any size, for `train`. Nothing is read until then. */
declare function streamTable(source: TableSource, options?: TableOptions): DataStream;

type RegistryType = 'number' | 'string' | 'boolean' | 'tensor' | 'registry';
/** Gives a match's new value. A tensor that it is given is a copy, which it may change and return. */
type Modifier = (value: number | Tensor, path: string) => number | Tensor;
interface MergeOptions {
    /** The default is `'weighted'` if there are weights, and `'average'` if not. */
    method?: 'average' | 'weighted' | 'max';
    /** One for each model or source. The result is Σwx / Σw. */
    weights?: ArrayLike<number>;
}
interface RegistryMerge extends MergeOptions {
    /** The values to merge. One that several patterns match counts once. */
    patterns: string | readonly string[];
}
interface MergeReport {
    /** The paths that were set in the target. */
    merged: string[];
    /** Those that only some sources had, with the positions of these sources. */
    partial: {
        path: string;
        sources: number[];
    }[];
}

type RegistryValue = number | string | boolean | Tensor | Registry;
interface RegistryMatch {
    /** The keys from the registry that was searched, joined by dots. */
    path: string;
    value: RegistryValue;
}
/** A tree of named values, which patterns such as `*<trainer>.accuracy` address. */
declare class Registry {
    #private;
    constructor(options?: {
        tags?: readonly string[];
    });
    get tags(): string[];
    get parent(): Registry | undefined;
    /** The top of the tree, which may be this registry. */
    get root(): Registry;
    /** The number of keys at this level. */
    get size(): number;
    /** In the order that they were added. */
    keys(): string[];
    has(key: string): boolean;
    /** A dense tensor comes as a view of the stored one, and a sparse tensor as a copy. */
    get(key: string): RegistryValue | undefined;
    get<T>(key: string, fallback: T): RegistryValue | T;
    /** A tensor is copied, and a registry becomes a child. `type` ties the key to that type. */
    set(key: string, value: RegistryValue, options?: {
        type?: RegistryType;
    }): this;
    /** Says whether the key was there. */
    remove(key: string): boolean;
    /** Every match, depth first in insertion order. */
    resolveGet(pattern: string): RegistryMatch[];
    /** The value of the only match. Several are an error, and so is none unless there is a fallback. */
    resolveGetOne(pattern: string): RegistryValue;
    resolveGetOne<T>(pattern: string, fallback: T): RegistryValue | T;
    /** Sets every match or none, and gives their paths. `add` creates the last level where it is missing. */
    resolveSet(pattern: string, value: RegistryValue, options?: {
        add?: boolean;
        type?: RegistryType;
    }): string[];
    /** Removes every match or none, and gives their paths. */
    resolveRemove(pattern: string): string[];
    /** Passes each match through the modifiers in turn, sets all or none, and gives their paths. */
    modify(pattern: string, modifiers: Modifier | readonly Modifier[]): string[];
    /** A deep copy with no parent. That of a model's registry is an ordinary one, apart from the model. */
    clone(): Registry;
    /** The same tags, keys and values at every level, in any order. */
    equals(other: Registry): boolean;
    /** Lets go of the registry now rather than on collection. A parent or a model keeps its own hold. */
    dispose(): void;
    [Symbol.dispose]: () => void;
}

interface PredictOptions {
    /** Adds `top`: this many classes, best first. */
    top?: number;
    /** Adds `baseline` and this many `reasons`. With `Infinity` they sum to `score`. */
    explain?: number;
    /** Makes a missing key or an unseen category an error. */
    strict?: boolean;
}
interface Prediction<L = Label> {
    /** `null` where a model from `withThreshold({ keep })` is not sure enough to answer. */
    label: L;
    /** With two classes, positive means the second. With more, it is the chosen class's score. */
    score: number;
    /** In the order of `model.classes`, for logistic loss. */
    probabilities?: number[];
    /** For several labels a row: all that apply. `label` is then the likeliest. */
    labels?: Label[];
    /** After `withIntervals`, for a regression: the ends of the interval. */
    low?: number;
    high?: number;
    /** After `withIntervals`: the classes that the row may have, the likeliest first. */
    set?: Label[];
    /** `probability` is for logistic loss. */
    top?: {
        label: Label;
        score: number;
        probability?: number;
    }[];
    /** The average score of the training rows, from which `reasons` are measured. */
    baseline?: number;
    /** What each word, column or cross adds to `score`, the largest in magnitude first. */
    reasons?: {
        name: string;
        contribution: number;
    }[];
}
type AnyPrediction = Prediction<Label | null>;
/** The fields that are sure to be in a prediction made with the options `O`. */
type AskedDetail<O> = Asked<O, {
    top: number;
}, Prediction, 'top'> & Asked<O, {
    explain: number;
}, Prediction, 'baseline' | 'reasons'>;

interface EffectsOptions {
    /**
     * The class whose score is wanted. Without it, a multiclass model gives terms for every class.
     */
    label?: Label;
    /** The confidence level of the band from `low` to `high`. The default is 0.9. */
    interval?: number;
}
/** A number or a category; `null` is a missing value. */
type EffectPoint = number | string | null;
interface Term {
    /** As in `age`, `sold (weekday)` or `hour × weekday`. */
    name: string;
    columns: string[];
    label?: Label;
    /** The standard deviation of the term's contribution to the training rows' scores. */
    importance: number;
}
/**
 * What one column, or one part of a date, adds to the score at each `x`, with a confidence band.
 */
interface ColumnEffect extends Term {
    /** A trend's `x` is in milliseconds since 1970, and a season's in days of the year. A vector has none. */
    kind: 'number' | 'category' | 'text' | 'vector' | 'trend' | 'season' | 'weekday' | 'hour';
    x: EffectPoint[];
    y: number[];
    low: number[];
    high: number[];
}
/** What two columns add together: `y[i][j]` at `x[0][i]` and `x[1][j]`. */
interface CrossEffect extends Term {
    kind: 'cross';
    x: [EffectPoint[], EffectPoint[]];
    y: number[][];
    low: number[][];
    high: number[][];
}
/** Centred: over the training rows it adds 0 on average. */
type Effect = ColumnEffect | CrossEffect;

interface PredictStreamOptions extends PredictOptions, TableOptions, LibsvmOptions, LongCallOptions, WarningOptions {
    /** Columns of a table to put beside each prediction. */
    keep?: ColumnKey | readonly ColumnKey[];
}
/**
 * A prediction with each kept column under its name or position. A name that clashes with a field
 * of `Prediction` becomes `input_NAME`.
 */
type StreamedPrediction<P = Prediction> = P & Record<ColumnKey, unknown>;

declare const LINKS: {
    readonly logistic: "logit";
    readonly hinge: "margin";
    readonly squared: "identity";
    readonly poisson: "log";
    readonly gamma: "log";
    readonly tweedie: "log";
    readonly huber: "identity";
    readonly quantile: "identity";
};
type Loss = keyof typeof LINKS;
/** The losses with the given link. */
type LossWith<Link> = {
    [L in Loss]: (typeof LINKS)[L] extends Link ? L : never;
}[Loss];

type Combiner = 'subspace' | 'projection' | 'none';
interface Pass {
    /** Counted from 1. */
    pass: number;
    /** `'backfit'` is a cycle over a table's terms, once they have been chosen. */
    method: 'symsgd' | 'lbfgs' | 'backfit';
    /** The mean loss, without the penalty. SymSGD measures each row's loss just before its update. */
    loss: number;
    validationLoss?: number;
    /** The rate at the pass's first row; for L-BFGS, the step length that was tried. */
    learningRate: number;
}
/** How a run went on this machine. A saved model does not keep it. */
interface RunInfo {
    /** The workers that the blocks were spread over. */
    workers: number;
    whyOneWorker?: string;
    rowsByWorker: number[];
    seconds: number;
}
/** The settings that were in force after tuning, and how training ended. */
interface ModelInfo extends Partial<RunInfo> {
    loss: Loss;
    huberDelta?: number;
    quantile?: number;
    tweediePower?: number;
    monotone?: Record<string, number>;
    /** The share of rows that `withThreshold` was asked to answer. */
    keep?: number;
    /** What `withIntervals` was asked for. */
    coverage?: number;
    /** Whether a row can have several labels. */
    multilabel: boolean;
    /** What `withThreshold` set. */
    threshold?: number;
    rows: number;
    passes: number;
    /** The last estimate of the optimality gap: (objective − optimum) / objective. */
    gap?: number;
    /** The temperature-scaling factor folded into the weights, if held-out rows chose one. */
    temperature?: number;
    /** Whether the run met its own stopping rule: its optimality gap, if it has one. */
    converged: boolean;
    /** Missing for an interrupted run. `'source'` is a stream that could be read only once. */
    stoppedBy?: 'gap' | 'tolerance' | 'passes' | 'validation' | 'source';
    /** The pass that was kept, where there was validation. */
    bestPass?: number;
    learningRate: number;
    conditioning: boolean;
    l2: number;
    /** How an automatic `l2` is scaled per feature: by frequency, or by each term's evidence. */
    l2Shape?: 'frequency' | 'terms' | 'rarity' | 'plain';
    l1: number;
    threads: number;
    combiner: Combiner;
    asynchronous: boolean;
    /** The mean rows in a block, or 0 if no round was worth running in parallel. */
    updateFrequency: number;
    /** Of the rows that SymSGD learned, the share learned in parallel rounds. */
    parallelShare: number;
    shuffle: boolean;
    seed: number;
    warnings: Warning[];
}
interface ClassificationMetrics {
    rows: number;
    /** A row of an unknown class counts as wrong here, and is left out of the other metrics. */
    accuracy: number;
    /**
     * Missing if the rows have only one class. For more than two, the macro average of one-vs-rest.
     */
    auc?: number;
    /** Missing if no row is positive. For more than two classes, the mean of one-vs-rest over those that occur. */
    averagePrecision?: number;
    /** For logistic loss. For several labels a row, the sum over the labels. */
    logLoss?: number;
    /** The mean squared error of the probabilities, summed over the outputs. */
    brier?: number;
    /** Of the positive (second) class; for more than two, the macro average. */
    precision: number;
    recall: number;
    f1: number;
    /** For several labels a row. `accuracy` is then the share of rows with all labels right. */
    microF1?: number;
    macroF1?: number;
    /** The fraction of rows whose likeliest label is a true one. */
    precisionAt1?: number;
    perClass: ClassMetrics[];
    /** `confusion[actual][predicted]`, in the order of `model.classes`; empty for several labels a row. */
    confusion: number[][];
    /** Labels in these rows that the model was not trained on. */
    unknownClasses: Label[];
    /** With `curves`, from the highest threshold down. Several outputs are pooled. */
    roc?: {
        threshold: number;
        falsePositiveRate: number;
        truePositiveRate: number;
    }[];
    precisionRecall?: {
        threshold: number;
        precision: number;
        recall: number;
    }[];
    /** The mean predicted probability and the fraction of positives, in each non-empty bin of ten. */
    calibration?: {
        predicted: number;
        actual: number;
        support: number;
    }[];
    /** For a model that abstains: the share of rows that it answers. The metrics above are of all rows. */
    answered?: number;
    answeredAccuracy?: number;
    /** After `withIntervals`: the share of rows whose set holds their class. */
    intervalCoverage?: number;
    /** The mean number of classes in a set. */
    setSize?: number;
    groups?: Group<ClassificationMetrics>[];
    warnings: Warning[];
}
interface ClassMetrics {
    label: Label;
    precision: number;
    recall: number;
    f1: number;
    /** The total weight of the rows that have the label. */
    support: number;
}
interface PartialFitOptions extends LongCallOptions {
    /** Grows the model with the batch's new words, categories and classes. */
    grow?: boolean;
    /** Keeps learning fast enough that what was learned this many rows ago counts about half. */
    halfLife?: number;
}
interface PartialFitResult {
    rows: number;
    /** The batch's mean loss before it was learned, or 0 if no row has a weight. */
    loss: number;
}
interface EvaluateOptions extends LongCallOptions {
    /** Overrides the model's decision threshold. */
    threshold?: number;
    /** Adds `roc`, `precisionRecall` and `calibration`. */
    curves?: boolean;
    /** Adds `groups`: the metrics for each value of this column, of which there may be 1,000. */
    by?: ColumnKey;
}
/** The metrics of the rows that share a value, which is `null` for those that have none. */
type Group<M> = {
    value: Label | null;
} & Omit<M, 'groups' | 'warnings'>;
/** The fields that are sure to be in the metrics of an evaluation with the options `O`. */
type AskedMetrics<O, M extends Metrics> = Asked<O, {
    by: ColumnKey;
}, M, 'groups'> & Asked<O, {
    curves: true;
}, ClassificationMetrics, 'roc' | 'precisionRecall'>;
interface ReportOptions extends LongCallOptions {
    /** A column whose values get metrics of their own. */
    by?: ColumnKey;
}
/** A loss with a log link adds its mean deviance, such as `poissonDeviance`. */
interface RegressionMetrics extends Partial<Record<`${LossWith<'log'>}Deviance`, number>> {
    rows: number;
    rmse: number;
    mae: number;
    r2: number;
    /** For loss `'quantile'`. `coverage` is the fraction of targets at or below their prediction. */
    pinballLoss?: number;
    coverage?: number;
    /** After `withIntervals`: the share of rows whose interval holds their label. */
    intervalCoverage?: number;
    /** The mean of `high − low`. */
    intervalWidth?: number;
    groups?: Group<RegressionMetrics>[];
    warnings: Warning[];
}
/** The keys that only `Other` has, as missing. */
type Without<Other, Own> = Partial<Record<Exclude<keyof Other, keyof Own>, undefined>>;
/** Either kind. Test `accuracy` or `rmse` against `undefined` to tell which. */
type Metrics = (ClassificationMetrics & Without<RegressionMetrics, ClassificationMetrics>) | (RegressionMetrics & Without<ClassificationMetrics, RegressionMetrics>);
type CommonRegression = Omit<RegressionMetrics, 'groups'>;
/**
 * The metrics when `train` chose the loss. A classifier's can be read with no check, though a
 * regression lacks them. Give `loss` to have the exact type.
 */
type AutoMetrics = (ClassificationMetrics & Without<RegressionMetrics, ClassificationMetrics>) | (CommonRegression & Record<Exclude<keyof ClassificationMetrics, keyof CommonRegression>, never>);
/** What a model with these metrics predicts. */
type LabelOf<M> = [M] extends [RegressionMetrics] ? number : Label;
/** What `withIntervals` adds to the predictions of a model with these metrics. */
type IntervalOf<M> = [M] extends [RegressionMetrics] ? {
    low: number;
    high: number;
} : 'rmse' extends keyof M ? unknown : {
    set: Label[];
};
interface SizeReport {
    /** Outputs × features. */
    weights: number;
    nonZeroWeights: number;
    /** How many of those are saved in one byte, and not in four. */
    shortWeights: number;
    /** Whether only the weights that are not zero are saved. */
    sparse: boolean;
    /** The length of `toBytes()`. What the parts below do not cover is mostly the training record. */
    bytes: number;
    weightBytes: number;
    /** What the weights take at four bytes each, as they do in memory. */
    denseBytes: number;
    /** The recipe, with the classes and the biases. */
    recipeBytes: number;
}
interface TopFeature {
    /** The word or column, or else the feature's number. */
    name: string;
    feature: number;
    weight: number;
    /** The class that the weight favours. */
    label?: Label;
}

interface ModelParts {
    /** A row for each class. Two classes or a regression have one row, which may be a flat array. */
    weights: Rows | ArrayLike<number>;
    bias?: number | ArrayLike<number>;
    /** In the order of the rows. Of two, the second is positive. */
    classes?: ArrayLike<Label>;
    /** The default is `'logistic'` with classes, and `'squared'` without. */
    loss?: Loss;
    /** Whether each class is an independent yes-or-no label. */
    multilabel?: boolean;
}
interface ModelJson {
    format: string;
    version: number;
    head: {
        loss: Loss;
        /** The loss's parameter, such as the quantile. */
        lossOption?: number;
        classes: Label[];
        features: number;
        multilabel?: boolean;
        threshold?: number;
        abstention?: unknown;
        intervals?: unknown;
    };
    recipe: unknown;
    bias: number[];
    /** Each output's weights: dense, or with `indices` only the non-zero ones. */
    weights: {
        indices?: number[];
        values: number[];
    }[];
}
/** Give one of `maximize`, `precision` and `recall`. */
interface ThresholdChoice extends LongCallOptions {
    data: Dataset;
    maximize?: 'f1';
    /** Maximises recall, subject to at least this precision. */
    precision?: number;
    /** The highest threshold with at least this recall. */
    recall?: number;
}
interface AbstentionChoice extends LongCallOptions {
    /** Rows that the model was not trained on. They need no labels. */
    data: Dataset;
    /** The share of them to answer. */
    keep: number;
}
interface IntervalChoice extends LongCallOptions {
    /** Labelled rows that the model was not trained on. */
    data: Dataset;
    /** How often the interval or the set is to hold the truth. The default is 0.9. */
    coverage?: number;
}

/** What a model can be asked about: a data set, rows of numbers, texts or records. */
type Inputs = Dataset | Rows | readonly string[] | readonly TableRecord[];
type Matrix = DenseTensor<'float32', 2>;
interface ScoringOptions extends LongCallOptions, WarningOptions {
}
/** A model of any task, which may abstain. */
type AnyModel = Model<Metrics, AnyPrediction>;
/** A trained linear model. `M` is what `evaluate` gives, and `P` what `predictOne` gives. */
declare class Model<M extends Metrics = Metrics, P extends AnyPrediction = Prediction<LabelOf<M>>> {
    #private;
    private constructor();
    static fromBytes(bytes: Uint8Array | ArrayBuffer): Model;
    /** Reads the text of a model that LIBLINEAR saved. */
    static fromLiblinear(text: string | Uint8Array | ArrayBuffer): Model;
    /** Reads what `toJSON` gave, or its text. */
    static fromJSON(value: ModelJson | string): Model;
    /** A model fitted elsewhere, such as from scikit-learn's `coef_`, `intercept_` and `classes_`. */
    static from(parts: ModelParts): Model;
    /** How rows become features. */
    get recipe(): Recipe;
    /** The user's own labels, sorted; none for regression. Of two, the second is positive. */
    get classes(): Label[];
    /** Of shape `[outputs, features]`, in the user's feature units. Writing to it changes the model. */
    get weights(): Matrix;
    /** One for each output. Writing to it changes the model. */
    get bias(): Float32Array;
    /** The weights and biases by name, which can be set; and the settings and metrics, which cannot. */
    get registry(): Registry;
    get history(): Pass[];
    get info(): ModelInfo;
    /** A label for each row. A multilabel model gives an array per row: use `predict<Label[]>`. */
    predict<L extends Label | Label[] | null = P['label']>(data: Inputs, options?: ScoringOptions): Promise<L[]>;
    /** Class probabilities, of shape `[rows, classes]`. Only for logistic loss. */
    probabilities(data: Inputs, options?: ScoringOptions): Promise<Matrix>;
    /** Of shape `[rows, outputs]`. */
    scores(data: Inputs, options?: ScoringOptions): Promise<Matrix>;
    /** For a row of numbers, a text or a record: whichever the model was trained on. */
    predictOne<O extends PredictOptions = PredictOptions>(row: Row | string | TableRecord, options?: Only<O, PredictOptions>): P & AskedDetail<O>;
    /**
     * Scores a source of any size in constant memory, and yields the predictions in order, a few
     * thousand at a time. It reads a table if the model was trained on one, and otherwise libsvm
     * text.
     */
    predictStream<O extends PredictStreamOptions = PredictStreamOptions>(source: TableSource, options?: Only<O, PredictStreamOptions>): AsyncGenerator<StreamedPrediction<P & AskedDetail<O>>[]>;
    evaluate<const O extends EvaluateOptions = EvaluateOptions>(data: Dataset, options?: Only<O, EvaluateOptions>): Promise<M & AskedMetrics<O, M>>;
    /** One HTML page for a reviewer, with no scripts or requests. It shows the worst rows of `data`. */
    report(data: Dataset, options?: ReportOptions): Promise<string>;
    /** Learns a batch in one pass, in place. Calls take effect in order; a failed one changes nothing. */
    partialFit(batch: Dataset | readonly TableRecord[], options?: PartialFitOptions): Promise<PartialFitResult>;
    /** The features that move a score most, strongest first: for one `label`, or for any. */
    topFeatures(options?: {
        count?: number;
        label?: Label;
    } | number): TopFeature[];
    /** What each column, part of a date and cross adds to the score, the most important first. */
    effects(options?: EffectsOptions): Effect[];
    /** What a numeric column adds to the score: a piecewise-linear curve through the points. */
    curve(column: ColumnKey, options?: {
        label?: Label;
    }): {
        x: number[];
        y: number[];
    };
    /** A new model that keeps only the `fraction` or `count` of weights that matter most. */
    prune(options: {
        fraction: number;
    } | {
        count: number;
    }): Model<M, P>;
    /** A new model with probabilities calibrated on `data` by Platt scaling. Use held-out rows. */
    calibrated(data: Dataset, options?: LongCallOptions): Promise<Model<M, P>>;
    /** A new model that answers the share `keep` of these rows, and gives `null` where it is less sure. */
    withThreshold(choice: AbstentionChoice): Promise<Model<M, Omit<P, 'label'> & AnyPrediction>>;
    /** A new model with this decision threshold, or with one chosen on `data`. */
    withThreshold(choice: number | ThresholdChoice): Promise<Model<M, P>>;
    /** A new model whose predictions add `low` and `high`, or a `set` of classes, by split conformal prediction. */
    withIntervals(choice: IntervalChoice): Promise<Model<M, P & IntervalOf<M>>>;
    /** All that scoring needs, as `docs/model-format.md` describes it. */
    toJSON(): ModelJson;
    /** An ONNX graph from `features`, which `recipe.transform` gives, to `scores` and `probabilities`. */
    toOnnx(): Uint8Array<ArrayBuffer>;
    /** How large the model is when saved, and where the bytes go. */
    sizeReport(): SizeReport;
    /** Versioned and checksummed. Equal models give equal bytes. */
    toBytes(): Uint8Array<ArrayBuffer>;
    /** The text of a model file for LIBLINEAR's `predict`. It has the weights, but not the recipe. */
    toLiblinear(): string;
    /** Frees the memory now rather than on collection. */
    dispose(): void;
    [Symbol.dispose]: () => void;
}

/** A call was stopped through its `signal`, whose reason is the `cause`. */
interface AbortError extends SymSgdError {
    /** From `train`: the model after the last whole pass or chunk, once learning has begun. */
    model?: Model;
}
declare const AbortError: (abstract new () => AbortError) & {
    readonly prototype: AbortError;
};

type Directions = Readonly<Record<string, number>>;
type ClassWeight = 'balanced' | Readonly<Record<string, number>> | ReadonlyMap<Label, number>;
/**
 * The options that a model saves. What `'auto'` chooses may improve from one release to the next.
 * @options
 */
interface Settings {
    /**
     * What to minimise. `'logistic'` and `'hinge'` are for classes, and the others for numbers. `'auto'`
     * is `'squared'` for a label that is a quantity and `'logistic'` for classes. The default is `'auto'`.
     */
    loss?: Loss | 'auto';
    /** The error beyond which `'huber'` is a straight line. `'auto'` takes it from the residuals. */
    huberDelta?: number | 'auto';
    /** The quantile to predict, with loss `'quantile'`. The default is 0.5. */
    quantile?: number;
    /** The power of the variance with loss `'tweedie'`, between 1 and 2. The default is 1.5. */
    tweediePower?: number;
    /** Which of two classes the scores, reasons, threshold and metrics speak of. */
    positive?: Label;
    /** Columns with which the score never falls (1) or never rises (-1), crosses included. */
    monotone?: Directions;
    /** A fraction to hold out, or other rows, to stop early by. The best pass is kept. */
    validation?: Dataset | number;
    /** Every label, where the rows at hand may lack some. */
    classes?: readonly Label[];
    /** How much each class counts, or `'balanced'`. */
    classWeight?: ClassWeight;
    /** The weight of the second of two classes. The default is 1. */
    positiveWeight?: number;
    /** The most bytes that the saved model may take. Terms, weights and digits are dropped to fit. */
    maxBytes?: Count;
    /** The seed for shuffling and sampling. The default is 0. */
    seed?: Count;
    /** Blocks learned side by side. Give it to get the same bits on another machine. The default is `'auto'`. */
    threads?: Count | 'auto';
    /**
     * The L2 penalty. The objective is mean loss + `l2`/2·‖w‖² + `l1`·‖w‖₁, and giving either asks for
     * its optimum. The default is `'auto'`.
     */
    l2?: number | 'auto';
    /** The L1 penalty. The default is 0. */
    l1?: number;
    /** Ends at the optimum, to within this share of the objective. With `l2` or `l1` it is 0.001. */
    gap?: number;
    /** Runs SymSGD alone for at most this many passes. With `tolerance: 0` it runs them all. The default is `'auto'`. */
    passes?: Count | 'auto';
    /** With a number of `passes`, the least relative gain that is worth another. */
    tolerance?: number | 'auto';
    /** The first learning rate. It falls linearly to zero. The default is `'auto'`. */
    learningRate?: number | 'auto';
    /** Scales features and damps steps. Without it, training is textbook SGD. The default is true. */
    conditioning?: boolean;
    /** Shuffles the rows in each pass. The default is true. */
    shuffle?: boolean;
    /** Rows that a thread learns before the models are combined. The default is `'auto'`. */
    updateFrequency?: Count | 'auto';
    /** How blocks are combined: `'subspace'`, `'projection'` or `'none'`. The default is `'subspace'`. */
    combiner?: Combiner;
    /** Updates rare features without locks, which is not reproducible. */
    asynchronous?: boolean;
}
/** @options */
interface TrainOptions extends Settings, LongCallOptions {
    /**
     * Adds the curves, crosses and n-grams that the rows call for. It is on for tables and texts, unless
     * `l2`, `l1`, `passes`, `recipe`, `initial` or `resume` is given.
     */
    autoFeatures?: boolean;
    /** A model whose weights to start from. */
    initial?: AnyModel;
    /** An interrupted model whose run to finish. It needs the same rows, and keeps its settings. */
    resume?: AnyModel;
    /** Another model's recipe, so that both have the same features. */
    recipe?: Recipe;
    /** The bytes of rows to hold while streaming. The default is 1 GiB. */
    memoryBudget?: number;
    /**
     * Patterns of `model.registry`, and what to do to their matches after each pass, in order.
     * A model does not save them, so give them again with `resume`.
     */
    modifiers?: Readonly<Record<string, Modifier | readonly Modifier[]>>;
    /** Training waits for this, and for its promise if it returns one. */
    onPass?: (event: PassEvent) => unknown;
}
interface PassEvent extends Pass {
    /** Since `train` was called, not counting time spent in `onPass`. */
    seconds: number;
    /** The rows that each of the pool's workers has learned so far. */
    rowsByWorker: number[];
    /** The model after this pass, made when first read. It can be saved and resumed. */
    readonly model: Model;
}

type Both = ClassificationMetrics & RegressionMetrics;
/** The numeric metrics that every fold has. */
type MetricSummary = {
    [Name in keyof Both as Both[Name] extends number | undefined ? Exclude<Name, 'rows'> : never]?: number;
};
interface CrossValidationOptions extends Omit<TrainOptions, 'resume'>, SplitKeys {
    /** The default is 5. */
    folds?: number;
    /** Adds `predictions`. */
    predictions?: boolean;
}
interface CrossValidation {
    /** Each fold's metrics, from a model trained on the other folds. */
    folds: Metrics[];
    mean: MetricSummary;
    /** The sample standard deviation over the folds. */
    deviation: MetricSummary;
    /**
     * Each row's prediction by the model that did not learn it, in the rows' order. With `time`, the
     * earliest rows are in no fold, and have `null`.
     */
    predictions?: (Prediction | null)[];
}
/** Trains and evaluates on each of `folds` splits: stratified, or by `group` or `time`. `onProgress` counts folds. */
declare function crossValidate(data: Dataset, options: CrossValidationOptions & {
    predictions: true;
    time?: undefined;
}): Promise<CrossValidation & {
    predictions: Prediction[];
}>;
declare function crossValidate(data: Dataset, options?: CrossValidationOptions): Promise<CrossValidation>;

/** Merges separately trained models into a new one with all their classes and features. */
declare function mergeModels<M extends Metrics>(models: readonly Model<M, AnyPrediction>[], options?: MergeOptions): Model<M>;

/**
 * Trains a linear model off the calling thread. An abort rejects with an `AbortError`, whose `model`
 * can be given to `resume`.
 */
declare function train(data: Dataset | DataStream, options: TrainOptions & {
    loss: Exclude<Loss, 'logistic' | 'hinge'>;
}): Promise<Model<RegressionMetrics>>;
declare function train(data: Dataset | DataStream, options: TrainOptions & {
    loss: 'logistic' | 'hinge';
}): Promise<Model<ClassificationMetrics>>;
declare function train(data: Dataset | DataStream, options?: TrainOptions & {
    loss?: undefined;
    initial?: undefined;
    resume?: undefined;
}): Promise<Model<AutoMetrics>>;
declare function train(data: Dataset | DataStream, options?: TrainOptions): Promise<Model>;

/**
 * Sets each path that the patterns match in the sources to their merged value, in `target`, which
 * counts only if it is among them. Several merges are made in turn. A failure changes nothing.
 */
declare function mergeRegistries(target: Registry, sources: readonly Registry[], merges: RegistryMerge | readonly RegistryMerge[]): MergeReport;

/** Brings every element within `min` and `max`. */
declare function clip(min?: number, max?: number): Modifier;
/** Multiplies every element. */
declare function scale(factor: number): Modifier;
/** Keeps that `fraction` or `count` of each match's elements, the largest in magnitude, and zeroes the rest. */
declare function threshold(keep: number | {
    fraction: number;
} | {
    count: number;
}): Modifier;

export { AbortError, CompressedSparseTensor, type DataStream, Dataset, DenseTensor, Model, type Recipe, Registry, SparseTensor, SymSgdError, clip, concatenate, crossValidate, detectFormat, edgeml_d as edgeml, fitRecipe, mergeModels, mergeRegistries, readLibsvm, readTable, readTensor, scale, shutdown, stack, streamLibsvm, streamTable, svd, threshold, tidy, train, writeLibsvm, writeTensor };
export type { AbstentionChoice, AnyModel, ArrowSource, ArrowTable, AskedMetrics, AutoMetrics, ClassMetrics, ClassWeight, ClassificationMetrics, Column, ColumnEffect, ColumnKey, ColumnKind, ColumnKinds, ColumnOptions, Columns, Combiner, CompressedArrays, CompressedMatrixArrays, CoordinateArrays, Count, CrossEffect, CrossValidation, CrossValidationOptions, DType, DataRecord, DatasetColumn, DatasetOptions, Design, Directions, Effect, EffectPoint, EffectsOptions, ErrorCode, EvaluateOptions, FeatureOptions, FileFormat, Group, IntervalChoice, IntervalOf, Label, LabelOf, LibsvmOptions, LongCallOptions, Loss, MergeOptions, MergeReport, MetricSummary, Metrics, ModelInfo, ModelJson, ModelParts, Modifier, NdArray, NestedArray, NestedInput, NumberArray, Operand, PartialFitOptions, PartialFitResult, Pass, PassEvent, PredictOptions, PredictStreamOptions, Prediction, Progress, ReadTensorOptions, RecipeColumn, RegistryMatch, RegistryMerge, RegistryType, RegistryValue, RegressionMetrics, ReportOptions, Row, RowLabels, Rows, RunInfo, ScoringOptions, Settings, SizeReport, Source, SparseRow, SparseRows, SparseTensorOptions, Spellings, SplitKeys, SplitOptions, StreamedPrediction, StridedArray, Svd, SvdOptions, TableOptions, TableRecord, TableSource, Tensor, TensorData, TensorFormat, TensorFromOptions, TensorJson, TensorOptions, TensorSource, TensorStringOptions, TextOptions, ThresholdChoice, TopFeature, TrainOptions, Warning, WarningOptions, WriteLibsvmOptions };
