// Operations on a float32 CSR matrix, against scipy.sparse and scikit-learn in the same run.
import { fileURLToPath } from 'node:url';
import { CompressedSparseTensor, DenseTensor, concatenate, readLibsvm, svd } from 'symsgd';
import { inTurns, ratio, shown, table } from './measure.js';
import { converse } from './peers.js';
import { SETS, fileOf } from './sets.js';

/** @typedef {import('symsgd').Tensor} Tensor */
/** @typedef {[here: () => Tensor, onThePool?: () => Promise<Tensor>]} Ways */

/** @param {number} length @param {(at: number) => number} item */
const list = (length, item) => Int32Array.from({ length }, (_, at) => item(at));

/**
 * The operations that tensors.py has too.
 * @param {CompressedSparseTensor} a
 * @returns {Record<string, Ways>}
 */
function operations(a) {
  const [rows, columns] = a.shape;
  const picks = list(rows, (at) => (at * 7919) % rows);
  const twin = a.scale(1);
  const b = a.selectRows(picks);
  const few = a.narrow(0, 0, 500);
  const turned = a.transpose(0, 1);
  const entries = b.toCoordinates();
  entries.coordinates[0] = entries.coordinates[0].map((row) => picks[row]);
  const pattern = Float32Array.from({ length: columns * 32 }, (_, at) => 1 + (at % 7));
  const vector = DenseTensor.from(pattern.subarray(0, columns));
  const block = DenseTensor.from(pattern, { shape: [columns, 32] });
  const half = picks.subarray(0, rows >> 1);
  const even = list((columns + 1) >> 1, (at) => 2 * at);
  const uses = a.pow(0).sum(0).toTypedArray();
  const rare = a.selectColumns([...uses.keys()].filter((column) => uses[column] <= 20));
  const rareTurned = rare.transpose(0, 1);
  /** @type {Ways} */
  const sparse = [() => rare.matmulSparse(rareTurned), () => rare.matmulSparseAsync(rareTurned)];
  return {
    'add, same pattern': [() => a.add(twin)],
    add: [() => a.add(b)],
    multiply: [() => a.multiply(b)],
    scale: [() => a.scale(3)],
    selectRows: [() => a.selectRows(half)],
    selectColumns: [() => a.selectColumns(even)],
    'narrow columns': [() => a.narrow(1, 1000, (columns >> 1) - 1000)],
    concatenate: [() => concatenate([a, b])],
    'column sums': [() => a.sum(0)],
    'row sums': [() => a.sum(1)],
    'row maxima': [() => a.max(1)],
    'CSR to CSC': [() => a.toCompressed({ reverseStride: true })],
    toDense: [() => few.toDense()],
    fromCoordinates: [() => CompressedSparseTensor.fromCoordinates(entries)],
    'times a vector': [() => a.matmul(vector), () => a.matmulAsync(vector)],
    'times 32 columns': [() => a.matmul(block), () => a.matmulAsync(block)],
    'matmulSparse, full result': [
      () => few.matmulSparse(turned),
      () => few.matmulSparseAsync(turned),
    ],
    'matmulSparse, sparse result': sparse,
    'matmulSparse, sparse result, sorted': sparse,
  };
}

/** @param {Tensor} matrix @param {(question: string) => Promise<any>} ask */
async function decomposing(matrix, ask) {
  /** @type {ArrayLike<number>[]} */
  const found = [];
  const times = await inTurns(
    [
      async () => {
        const { u, s, v } = await svd(matrix, { rank: 100 });
        found[0] = s.toTypedArray();
        for (const factor of [u, s, v]) factor.dispose();
      },
      async () => {
        const { time, result } = await ask('svd 5');
        found[1] = result;
        return time;
      },
    ],
    3,
  );
  /** @type {number[]} */
  const exact = (await ask('svd 30')).result;
  /** @param {ArrayLike<number>} values */
  const error = (values) => Math.max(...exact.map((value, at) => Math.abs(values[at] / value - 1)));
  table('svd at rank 100; the error is against 30 power iterations', [
    ['', 'Time', 'Times as fast', 'Worst singular value'],
    ...['symsgd', 'TruncatedSVD'].map((name, at) => [
      name,
      shown(times[at]),
      ratio(times[1], times[at]),
      `${(100 * error(found[at])).toFixed(2)}% off`,
    ]),
  ]);
}

export async function run() {
  const path = await fileOf(SETS.main);
  const matrix = (await readLibsvm(path)).x.toCompressed();
  const { ask, close } = converse([fileURLToPath(new URL('tensors.py', import.meta.url)), path]);
  const lines = [];
  for (const [name, ways] of Object.entries(operations(matrix))) {
    const made = ways[0]();
    const { result } = await ask(name);
    if (!(Math.abs(made.sum() / result - 1) < 1e-4)) throw new Error(`${name}: the results differ`);
    made.dispose();
    const actions = /** @type {(() => unknown)[]} */ (ways);
    const [theirs, ...ours] = await inTurns([async () => (await ask(name)).time, ...actions], 5);
    lines.push([
      name,
      shown(theirs),
      ...ours.flatMap((time) => [shown(time), ratio(theirs, time)]),
    ]);
  }
  table(`${SETS.main} as float32 CSR, ${matrix.nonZeroCount} entries`, [
    ['Operation', 'scipy', 'symsgd', 'Times as fast', 'On the pool', 'Times as fast'],
    ...lines,
  ]);
  await decomposing(matrix, ask);
  close();
}
