// What the compiler can tell of a result's element type and rank. `DType` and `number` stand for unknown.
import type { DType, NestedArray, NumberArray } from './types.js';

/** A shape of rank `R`. Naming an item makes the compiler count those of a literal. */
export type Shape<R extends number = number> = readonly number[] & {
  readonly length: R;
  readonly 0?: number;
};

export type LowerRank<R extends number> = [number, 0, 1, 2, 3, ...number[]][R];
export type HigherRank<R extends number> = [1, 2, 3, 4, ...number[]][R];

/** Plain arrays, nested `R` deep. */
export type Nested<R extends number> = [
  number,
  number[],
  number[][],
  number[][][],
  number[][][][],
  ...NestedArray[],
][R];

/** The element type of a product whose left side has the type `D`. */
export type ProductType<D extends DType> = {
  float16: 'float32';
  float32: 'float32';
  float64: 'float64';
  int32: 'float64';
  uint8: 'float64';
}[D];

/** The rank of a tensor that is made from a source of type `S`. */
export type RankOf<S> = S extends { readonly rank: infer R extends number }
  ? R
  : S extends { readonly shape: { readonly length: infer R extends number } }
    ? R
    : S extends number
      ? 0
      : S extends NumberArray
        ? 1
        : S extends readonly NumberArray[]
          ? 2
          : S extends readonly (readonly NumberArray[])[]
            ? 3
            : S extends readonly (readonly (readonly NumberArray[])[])[]
              ? 4
              : number;

type Float64Source =
  number | readonly number[] | Float64Array | Uint32Array | BigInt64Array | BigUint64Array;

/** The element type that holds the values of flat arrays of type `A`. */
type Holding<A> = [A] extends [Float64Source]
  ? 'float64'
  : [A] extends [Float32Array]
    ? 'float32'
    : [A] extends [Int32Array | Int16Array | Int8Array | Uint16Array]
      ? 'int32'
      : [A] extends [Uint8Array | Uint8ClampedArray]
        ? 'uint8'
        : DType;

/** The items of an array of arrays; anything else as it is. */
type Inner<S> = S extends readonly (infer Item extends object)[] ? Item : S;

/** The element type of a tensor that is made from a source of type `S`, if none is asked for. */
export type DTypeOf<S> = S extends { readonly dtype: infer D extends DType }
  ? D
  : Holding<S extends { readonly data: infer Data } ? Data : Inner<Inner<Inner<S>>>>;
