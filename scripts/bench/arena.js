// The raw tables and texts of SYMSGD_DATA, and how a model of one is timed and scored.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { data } from './sets.js';

/**
 * @typedef {object} RawSet
 * @property {string} name
 * @property {'table' | 'text'} kind
 * @property {string} label
 * @property {'classes' | 'number'} task
 * @property {string[]} files to train on, and to test on
 * @property {{loss: number}} [sklearnNgrams] scikit-learn's, with C chosen on the test rows
 */

/** @type {Record<string, Omit<RawSet, 'name' | 'files'>>} */
const SUITE = {
  letter: { kind: 'table', label: 'letter', task: 'classes' },
  bike: { kind: 'table', label: 'cnt', task: 'number' },
  spambase: { kind: 'table', label: 'class', task: 'classes' },
  ames: { kind: 'table', label: 'SalePrice', task: 'number' },
  telco: { kind: 'table', label: 'Churn', task: 'classes' },
  banking77: { kind: 'text', label: 'label', task: 'classes', sklearnNgrams: { loss: 0.313 } },
  trec: { kind: 'text', label: 'label', task: 'classes', sklearnNgrams: { loss: 0.283 } },
};

/** @param {'arena' | 'suite'} folder @param {RawSet['kind']} kind @returns {RawSet[]} */
export function rawSets(folder, kind) {
  if (!data || !existsSync(join(data, folder))) return [];
  const path = join(data, folder);
  /** @type {typeof SUITE} */
  const sets =
    folder === 'suite' ? SUITE : JSON.parse(readFileSync(join(path, 'sets.json'), 'utf8'));
  const filesOf = (/** @type {string} */ name) =>
    ['train', 'test'].map((part) => join(path, `${name}.${part}.csv.gz`));
  return Object.entries(sets)
    .map(([name, facts]) => ({ ...facts, name, files: filesOf(name) }))
    .filter((set) => set.kind === kind);
}

/**
 * The test loss, and the least time and CPU time of `train`, in seconds.
 * @param {typeof import('symsgd')} release
 * @param {RawSet} set
 * @param {import('symsgd').TrainOptions} options
 */
export async function trial({ readTable, train }, { files, label, task }, options, turns = 3) {
  const [learn, test] = await Promise.all(files.map((file) => readTable(file, { label })));
  const result = { loss: NaN, seconds: Infinity, cpu: Infinity };
  for (let turn = 0; turn < turns; turn++) {
    const usage = process.cpuUsage();
    const start = performance.now();
    const model = await train(learn, {
      loss: task === 'number' ? 'squared' : 'logistic',
      ...options,
    });
    const { user, system } = process.cpuUsage(usage);
    result.seconds = Math.min(result.seconds, (performance.now() - start) / 1000);
    result.cpu = Math.min(result.cpu, (user + system) / 1e6);
    const { logLoss, rmse } = await model.evaluate(test);
    result.loss = logLoss ?? rmse ?? NaN;
    model.dispose();
  }
  const { rows } = learn;
  learn.dispose();
  test.dispose();
  return { ...result, rows };
}

/** @param {number[]} ratios */
export const geometricMean = (ratios) =>
  Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
