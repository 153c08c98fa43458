// Time to a given quality, against every peer at its best settings.
import { readLibsvm, train } from 'symsgd';
import { inTurns, ratio, shown, table } from './measure.js';
import { tunedPeers } from './peers.js';
import { objectiveOf, readPlain, trainPlain } from './plain-loop.js';
import { SETS, fileOf } from './sets.js';

/** The same ladder as peers.py gives the others. */
const PASSES = [1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 50, 100];
const LOOP_RATES = [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3];

/** @typedef {{name: string, method: string, short: number, time: () => unknown}} Entry */

/**
 * The first of these attempts that reaches the goal, or else the last.
 * @template T
 * @param {string} name
 * @param {[method: string, attempt: () => T | Promise<T>][]} attempts
 * @param {(result: T) => number | Promise<number>} shortOf 0 or less has reached the goal
 * @returns {Promise<Entry>}
 */
async function firstToReach(name, attempts, shortOf) {
  for (const [at, [method, attempt]] of attempts.entries()) {
    const short = await shortOf(await attempt());
    if (short <= 0 || at === attempts.length - 1) return { name, method, short, time: attempt };
  }
  throw new Error('there were no attempts');
}

/**
 * A line for each entry, against the first.
 * @param {Entry[]} entries
 * @param {(short: number) => string} quality
 */
async function compared(entries, quality) {
  const times = await inTurns(entries.map(({ short, time }) => (short > 0 ? () => 0 : time)));
  return entries.map(({ name, method, short }, at) => [
    name,
    method.replace(/\b1 passes/, '1 pass'),
    quality(short),
    short > 0 ? 'not reached' : shown(times[at]),
    short > 0 || at === 0 ? '' : ratio(times[at], times[0]),
  ]);
}

/**
 * @param {import('symsgd').Dataset} data
 * @returns {[string, () => Promise<import('symsgd').Model>][]}
 */
const ourAttempts = (data) =>
  PASSES.map((passes) => [
    `${passes} passes`,
    () => train(data, { l2: 1 / data.rows, passes, tolerance: 0 }),
  ]);

/** @param {string} name */
async function toOptimum(name) {
  const path = await fileOf(name);
  const rows = readPlain(path);
  const data = await readLibsvm(path);
  const { goal: optimum, peers, close } = await tunedPeers('to_optimum', path);
  /** @param {{weights: ArrayLike<number>, bias: number}} model */
  const shortOf = (model) => objectiveOf(rows, model) / optimum - 1.01;
  const ours = await firstToReach('symsgd', ourAttempts(data), ({ weights, bias }) =>
    shortOf({ weights: weights.data, bias: bias[0] }),
  );
  /** @type {[string, () => ReturnType<typeof trainPlain>][]} */
  const loops = PASSES.flatMap((passes) =>
    LOOP_RATES.map(
      (rate) =>
        /** @type {(typeof loops)[0]} */ ([
          `rate ${rate}, ${passes} passes`,
          () => trainPlain(rows, passes, rate),
        ]),
    ),
  );
  const entries = [ours, await firstToReach('JavaScript loop', loops, shortOf), ...peers];
  const lines = await compared(entries, (short) => `${(100 * short + 1).toFixed(2)}%`);
  close();
  return lines.map((line, at) => [at === 0 ? name : '', ...line]);
}

async function toAccuracy() {
  const paths = [await fileOf(SETS.many), await fileOf(SETS.many, 'test')];
  const [learn, test] = await Promise.all(paths.map((path) => readLibsvm(path)));
  const { goal, peers, close } = await tunedPeers('to_accuracy', ...paths);
  const ours = await firstToReach(
    'symsgd',
    ourAttempts(learn),
    async (model) => goal - ((await model.evaluate(test)).accuracy ?? 0),
  );
  table(`${SETS.many}: time to a test accuracy of ${goal.toFixed(4)}`, [
    ['Learner', 'Settings', 'Accuracy', 'Time', 'Against symsgd'],
    ...(await compared([ours, ...peers], (short) => (goal - short).toFixed(4))),
  ]);
  close();
}

export async function run() {
  const lines = [];
  for (const name of SETS.binary) lines.push(...(await toOptimum(name)));
  table('Time to within 1% of the optimal objective', [
    ['Set', 'Learner', 'Settings', 'Over', 'Time', 'Against symsgd'],
    ...lines,
  ]);
  await toAccuracy();
}
