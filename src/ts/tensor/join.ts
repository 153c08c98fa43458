import { call, engine } from '../runtime/engine.js';
import { number, wrongType } from './arguments.js';
import { TensorCore, wrapTensor } from './core.js';
import type { Tensor, TensorOf } from './any.js';
import type { CompressedSparseTensor } from './compressed.js';
import type { DenseTensor } from './dense.js';
import type { HigherRank } from './inference.js';

/** `T` with one more axis. */
type Stacked<T extends Tensor> = TensorOf<
  T extends DenseTensor ? 'dense' : T extends CompressedSparseTensor ? 'compressed' : 'keyed',
  T['dtype'],
  HigherRank<T['rank']>
>;

function join(tensors: unknown, axis: number, newAxis: boolean): Tensor {
  if (!Array.isArray(tensors)) throw wrongType('tensors', 'an array', tensors);
  const list = call(({ TensorList }) => new TensorList());
  const owner = engine();
  try {
    return owner.call(() => {
      for (const tensor of tensors) list.push(TensorCore.raw(tensor, 'each item'));
      return wrapTensor(list.join(number(axis, 'axis'), newAxis));
    });
  } finally {
    if (!owner.failure) owner.call(() => list.free());
  }
}

/** Copies tensors end to end along an axis. The result has the layout of the first. */
export function concatenate<T extends Tensor>(tensors: readonly T[], axis = 0): T {
  return join(tensors, axis, false) as T;
}

/** Copies tensors of one shape side by side along a new axis. The result has the layout of the first. */
export function stack<T extends Tensor>(tensors: readonly T[], axis = 0): Stacked<T> {
  return join(tensors, axis, true) as Stacked<T>;
}
