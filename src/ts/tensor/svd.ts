import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { runJob } from '../runtime/job.js';
import type { Operand } from './any.js';
import { withOperand } from './base.js';
import { wrapTensor } from './core.js';
import type { DenseTensor } from './dense.js';
import type { DTypeOf, ProductType } from './inference.js';
import type { DType } from './types.js';

export interface SvdOptions extends LongCallOptions {
  /** How many of the largest singular values to find. */
  rank: number;
  /** For the random start. The default is 0. */
  seed?: number;
  /** Power iterations. More are slower and more exact. The default is 5, or more for a small matrix. */
  iterations?: number;
}

/** The matrix is near `u` · diag(`s`) · `v`ᵀ. */
export interface Svd<D extends DType = DType> {
  /** Shape `[rows, rank]`, with orthonormal columns. */
  u: DenseTensor<D, 2>;
  /** The singular values, largest first. */
  s: DenseTensor<D, 1>;
  /** Shape `[columns, rank]`, with orthonormal columns: `rows.matmul(v)` projects rows on them. */
  v: DenseTensor<D, 2>;
}

/** The truncated singular value decomposition of a matrix of any layout, on the pool. */
export async function svd<S extends Operand>(
  matrix: S,
  options: SvdOptions,
): Promise<Svd<ProductType<DTypeOf<S>>>> {
  checkOptions('svd', options, { ...LONG_CALL, rank: 'count', seed: 'count', iterations: 'count' });
  const { rank, seed = 0, iterations } = options as Partial<SvdOptions>;
  if (rank === undefined) {
    throw new SymSgdError('INVALID_OPTION', 'svd needs a rank: how many singular values to find');
  }
  const factors = await runJob<Wasm.Tensor[]>(
    () => withOperand(matrix, (raw) => raw.svdJob(rank, iterations, seed)),
    options,
  );
  const [u, s, v] = factors.map(wrapTensor);
  return { u, s, v } as Svd<ProductType<DTypeOf<S>>>;
}
