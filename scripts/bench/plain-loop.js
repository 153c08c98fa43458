// The JavaScript peer: what a careful programmer writes by hand. It knows nothing of symsgd.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * @typedef {object} Rows
 * @property {Uint32Array} indptr
 * @property {Uint32Array} indices
 * @property {Float32Array} values
 * @property {Float32Array} labels
 * @property {number} features
 */

/** @param {string} path one-based libsvm @returns {Rows} */
export function readPlain(path) {
  const lines = readFileSync(path, 'latin1').trimEnd().split('\n');
  const indptr = new Uint32Array(lines.length + 1);
  const labels = new Float32Array(lines.length);
  const [indices, values] = /** @type {number[][]} */ ([[], []]);
  let features = 0;
  lines.forEach((line, row) => {
    const parts = line.trimEnd().split(' ');
    labels[row] = Number(parts[0]);
    for (let at = 1; at < parts.length; at++) {
      const colon = parts[at].indexOf(':');
      const index = Number(parts[at].slice(0, colon));
      indices.push(index - 1);
      values.push(Number(parts[at].slice(colon + 1)));
      if (index > features) features = index;
    }
    indptr[row + 1] = indices.length;
  });
  return {
    indptr,
    indices: new Uint32Array(indices),
    values: new Float32Array(values),
    labels,
    features,
  };
}

/**
 * Shuffled logistic SGD with `l2 = 1/rows`, kept as a factor, and a rate that falls to zero.
 * @param {Rows} rows labelled 1 and −1
 * @param {number} passes
 * @param {number} firstRate
 */
export function trainPlain({ indptr, indices, values, labels, features }, passes, firstRate) {
  const weights = new Float32Array(features);
  const count = labels.length;
  const order = Uint32Array.from(labels, (_, row) => row);
  let bias = 0;
  let scale = 1;
  let state = 1;
  for (let pass = 0; pass < passes; pass++) {
    for (let last = count - 1; last > 0; last--) {
      state = (state * 48271) % 2147483647;
      const other = state % (last + 1);
      const row = order[other];
      order[other] = order[last];
      order[last] = row;
    }
    for (let at = 0; at < count; at++) {
      const row = order[at];
      const rate = firstRate * (1 - (pass + at / count) / passes);
      const end = indptr[row + 1];
      let sum = 0;
      for (let k = indptr[row]; k < end; k++) sum += weights[indices[k]] * values[k];
      const step = (rate * labels[row]) / (1 + Math.exp(labels[row] * (scale * sum + bias)));
      scale *= 1 - rate / count;
      const stored = step / scale;
      for (let k = indptr[row]; k < end; k++) weights[indices[k]] += stored * values[k];
      bias += 0.1 * step;
    }
    for (let j = 0; j < features; j++) weights[j] *= scale;
    scale = 1;
  }
  return { weights, bias };
}

/**
 * The sum of the log-losses plus ‖w‖²/2.
 * @param {Rows} rows
 * @param {{weights: ArrayLike<number>, bias: number}} model
 */
export function objectiveOf({ indptr, indices, values, labels }, { weights, bias }) {
  let total = Array.from(weights).reduce((sum, weight) => sum + (weight * weight) / 2, 0);
  labels.forEach((label, row) => {
    let score = bias;
    for (let k = indptr[row]; k < indptr[row + 1]; k++) score += weights[indices[k]] * values[k];
    total += Math.log1p(Math.exp(-label * score));
  });
  return total;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [path, out, passes] = process.argv.slice(2);
  writeFileSync(out, trainPlain(readPlain(path), Number(passes), 1).weights);
}
