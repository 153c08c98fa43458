// How cost grows with rows and features, and the dense path.
import { Dataset, train } from 'symsgd';
import { inTurns, megabytes, ratio, shown, table } from './measure.js';
import { peer } from './peers.js';
import { SETS, fileOf, generated } from './sets.js';

/**
 * @param {Dataset} data
 * @param {import('symsgd').TrainOptions} options
 */
const tenPasses = (data, options) => () =>
  train(data, { l2: 1 / data.rows, passes: 10, tolerance: 0, ...options });

async function withRows() {
  const path = JSON.stringify(await fileOf(SETS.main));
  /** @param {number} copies */
  const measured = (copies) =>
    peer(
      'process',
      process.execPath,
      '--input-type=module',
      '-e',
      `import { createReadStream } from 'node:fs';
       import { Dataset, readLibsvm, train } from 'symsgd';
       async function* rows() {
         for (let copy = 0; copy < ${copies}; copy++) yield* createReadStream(${path});
       }
       const data = ${copies} ? await readLibsvm(rows()) : Dataset.from([[0], [1]], [0, 1]);
       await train(data, { l2: 1 / data.rows, passes: 10, tolerance: 0 });`,
    );
  const [idle, once, tenfold] = [0, 1, 10].map(measured);
  const growth = (/** @type {string} */ key) =>
    `${((tenfold[key] - idle[key]) / (once[key] - idle[key])).toFixed(1)}×`;
  table(`Reading and 10 passes, above a process that trains on two rows`, [
    ['Rows', 'Time', 'Peak memory'],
    ...[once, tenfold].map((each, at) => [
      at ? 'ten times over' : SETS.main,
      `${(each.time - idle.time).toFixed(0)} ms`,
      megabytes(each.peak - idle.peak),
    ]),
    ['growth', growth('time'), growth('peak')],
  ]);
}

async function withFeatures() {
  const lines = [];
  const dense = () => {
    const sparse = generated({ rows: 20_000, features: 256, entries: 128 });
    return Dataset.from(
      /** @type {import('symsgd').CompressedSparseTensor} */ (sparse.x).toDense(),
      sparse.labels,
    );
  };
  /** @type {[string, () => Dataset][]} */
  const sets = [14, 18, 22].map((bits) => [
    `2^${bits} features, 400,000 rows of 20`,
    () => generated({ rows: 400_000, features: 2 ** bits, entries: 20 }),
  ]);
  for (const [name, make] of [
    ...sets,
    /** @type {const} */ (['256 dense features, 20,000 rows', dense]),
  ]) {
    const data = make();
    const variants = [{ threads: 1 }, { threads: 2 }, { threads: 2, asynchronous: true }];
    const [one, two, racing] = await inTurns(
      variants.map((options) => tenPasses(data, options)),
      3,
    );
    const entries = 10 * ('data' in data.x ? data.x.data.length : data.nonZeroCount);
    lines.push([
      name,
      shown(one),
      ((1e6 * one.median) / entries).toFixed(1),
      ratio(one, two),
      ratio(one, racing),
    ]);
    data.dispose();
  }
  table('10 passes on generated rows', [
    ['Data', '1 thread', 'ns an entry', '2 threads', 'Asynchronous'],
    ...lines,
  ]);
}

export async function run() {
  await withRows();
  await withFeatures();
}
