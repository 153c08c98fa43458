// The data sets, as plain one-based libsvm files that every peer can read.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Dataset, writeLibsvm } from 'symsgd';
import { mnistDigits, spamMail } from '../lib/samples.js';
import { cache } from '../lib/setup.js';

export const data = process.env.SYMSGD_DATA;
export const folder = join(cache, 'bench-data');

/** The set that the headline figures use, the binary sets, and one with many classes. */
export const SETS = data
  ? { main: 'imdb', binary: ['imdb', 'news20-bin', 'a9a', 'mnist10k-bin'], many: 'news20' }
  : { main: 'generated', binary: ['generated', 'spam', 'digits-bin'], many: 'digits' };

/**
 * Rows of unit length whose features are as unevenly common as words, labelled by a noisy linear rule.
 * @param {{rows: number, features: number, entries: number, seed?: number}} size
 */
export function generated({ rows, features, entries, seed = 1 }) {
  let state = seed;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const indptr = new Uint32Array(rows + 1);
  const indices = new Uint32Array(rows * entries);
  const values = new Float32Array(rows * entries);
  const labels = new Float64Array(rows);
  const lastRowOf = new Int32Array(features).fill(-1);
  for (let row = 0; row < rows; row++) {
    let score = Math.log(1 / random() - 1) / 4;
    for (let at = row * entries; at < (row + 1) * entries;) {
      // A rank by Zipf's law, scattered as a hash or an alphabet would.
      const feature = (Math.floor(10 * (features / 10 + 1) ** random() - 10) * 40_503) % features;
      if (lastRowOf[feature] === row) continue;
      lastRowOf[feature] = row;
      indices[at] = feature;
      values[at] = (0.5 + random()) / Math.sqrt(entries);
      score += Math.sin(feature * feature) * values[at++];
    }
    indptr[row + 1] = (row + 1) * entries;
    labels[row] = score > 0 ? 1 : -1;
  }
  return Dataset.from({ indptr, indices, values, features }, labels);
}

/** @param {string} name @returns {Promise<Dataset>} */
async function sample(name) {
  if (name === 'generated') return generated({ rows: 31_250, features: 45_001, entries: 136 });
  if (name === 'spam') {
    const { texts, labels } = spamMail();
    return Dataset.from(
      (await Dataset.fromTexts(texts, labels)).x,
      labels.map((label) => (label === 'spam' ? 1 : -1)),
    );
  }
  const { rows, labels } = mnistDigits();
  const order = rows.map((_, at) => (at * 7919) % rows.length);
  const labelOf = (/** @type {number} */ row) =>
    name === 'digits' ? labels[row] : labels[row] >= 5 ? 1 : -1;
  return Dataset.from(
    order.map((row) => rows[row]),
    order.map(labelOf),
  );
}

/**
 * @param {string} name
 * @param {'train' | 'test'} part
 */
export async function fileOf(name, part = 'train') {
  const path = join(folder, `${name}.${part}.svm`);
  if (existsSync(path)) return path;
  mkdirSync(folder, { recursive: true });
  const bytes = data
    ? gunzipSync(readFileSync(join(data, `${name}.${part}.svm.gz`)))
    : await writeLibsvm((await sample(name)).split()[part === 'train' ? 0 : 1]);
  writeFileSync(path, bytes);
  return path;
}
