import type { CompressedSparseTensor } from './compressed.js';
import type { DenseTensor } from './dense.js';
import type { SparseTensor } from './sparse.js';
import type { DType, NestedInput, StridedArray, TensorJson } from './types.js';

/** A tensor of any layout, with the element type `D` and the rank `R`. */
export type Tensor<D extends DType = DType, R extends number = number> =
  DenseTensor<D, R> | CompressedSparseTensor<D, R> | SparseTensor<D, R>;

export type LayoutName = 'dense' | 'compressed' | 'keyed';

/** The class of the layout `L`. */
export type TensorOf<L extends LayoutName, D extends DType, R extends number> = {
  dense: DenseTensor<D, R>;
  compressed: CompressedSparseTensor<D, R>;
  keyed: SparseTensor<D, R>;
}[L];

/** The other side of an operation: a tensor, a number, or arrays of numbers. */
export type Operand = Tensor | NestedInput | StridedArray;

/** What `from` takes. */
export type TensorSource = Operand | TensorJson;
