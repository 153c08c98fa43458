// What the rest of the package uses of tensors, beyond their public interface.
import type * as Wasm from '../generated/wasm.js';
import { TensorCore, wrapTensor as wrapTracked } from './core.js';
import './compressed.js';
import './dense.js';
import './sparse.js';
import { untrack } from './tidy.js';
import type { Tensor } from './any.js';

/** Takes over a tensor that Rust has made. A model or data set may hold it, so `tidy` leaves it be. */
export function wrapTensor(raw: Wasm.Tensor): Tensor {
  const tensor = wrapTracked(raw);
  untrack(tensor);
  return tensor;
}

export function isTensor(value: unknown): value is Tensor {
  return TensorCore.isTensor(value);
}

/** The wasm object, to be passed on inside a `call` and not kept. */
export function rawTensor(tensor: Tensor): Wasm.Tensor {
  return TensorCore.raw(tensor);
}
