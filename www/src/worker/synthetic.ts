import { Dataset } from 'symsgd';

const ENTRIES_PER_ROW = 24;

/** Sparse rows in which a few features are common and most are rare, labelled by a noisy linear rule. */
export function syntheticRows(rows: number, features: number): Dataset {
  let state = 1;
  const uniform = (): number => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const rule = Float32Array.from({ length: features }, () => 2 * uniform() - 1);

  const indptr = new Uint32Array(rows + 1);
  const indices = new Uint32Array(rows * ENTRIES_PER_ROW);
  const labels = new Array<number>(rows);
  let stored = 0;
  for (let row = 0; row < rows; row++) {
    let score = 0;
    let previous = -1;
    // One draw from each stratum keeps a row's features in order.
    for (let stratum = 0; stratum < ENTRIES_PER_ROW; stratum++) {
      const feature = Math.floor(features * ((stratum + uniform()) / ENTRIES_PER_ROW) ** 4);
      if (feature === previous) continue;
      indices[stored++] = previous = feature;
      score += rule[feature] ?? 0;
    }
    labels[row] = score + 2 * (uniform() - uniform()) > 0 ? 1 : 0;
    indptr[row + 1] = stored;
  }
  const values = new Float32Array(stored).fill(1);
  return Dataset.from({ indptr, indices: indices.subarray(0, stored), values, features }, labels);
}
