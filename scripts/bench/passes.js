// Training time against the JavaScript loop and against our own one thread.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { readLibsvm, train } from 'symsgd';
import { inTurns, ratio, shown, table } from './measure.js';
import { objectiveOf, readPlain, trainPlain } from './plain-loop.js';
import { SETS, fileOf } from './sets.js';

const PASSES = 20;

async function againstTheLoop() {
  const path = await fileOf(SETS.main);
  const rows = readPlain(path);
  const data = await readLibsvm(path);
  /** @param {import('symsgd').TrainOptions} options */
  const ours = (options) =>
    train(data, { l2: 1 / data.rows, passes: PASSES, tolerance: 0, ...options });
  /** @type {[string, import('symsgd').TrainOptions][]} */
  const variants = [
    ['1 thread', { threads: 1 }],
    ['2 threads', { threads: 2 }],
    ['2 threads, asynchronous', { threads: 2, asynchronous: true }],
  ];
  const [loop, pair, ...times] = await inTurns([
    () => trainPlain(rows, PASSES, 1),
    async () => {
      for (const model of await Promise.all([1, 1].map((threads) => ours({ threads }))))
        model.dispose();
    },
    ...variants.map(
      ([, options]) =>
        () =>
          ours(options),
    ),
  ]);
  const lines = [
    [
      'JavaScript loop',
      shown(loop),
      '',
      '',
      objectiveOf(rows, trainPlain(rows, PASSES, 1)).toFixed(1),
    ],
  ];
  for (const [at, [name, options]] of variants.entries()) {
    const { weights, bias } = await ours(options);
    const objective = objectiveOf(rows, { weights: weights.data, bias: bias[0] });
    lines.push([
      name,
      shown(times[at]),
      ratio(loop, times[at]),
      ratio(times[0], times[at]),
      objective.toFixed(1),
    ]);
  }
  table(`${SETS.main}, ${PASSES} passes, set-up included`, [
    ['Learner', 'Time', 'Against the loop', 'Against 1 thread', 'Objective'],
    ...lines,
  ]);
  const ceiling = (2 * times[0].median) / pair.median;
  console.log(
    `\nTwo separate runs of 1 thread, side by side, do ${ceiling.toFixed(2)}× the work of one.`,
  );
}

async function longestStall() {
  const path = await fileOf(SETS.main);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const data = await readLibsvm(path);
  await (await train(data)).evaluate(data);
  delay.disable();
  console.log(
    `\nLongest event-loop stall while reading, training and evaluating: ${(delay.max / 1e6).toFixed(1)} ms`,
  );
}

async function defaults() {
  const lines = [];
  for (const name of [...SETS.binary, SETS.many]) {
    const data = await readLibsvm(await fileOf(name));
    const l2 = 1 / data.rows;
    const [one, all, chosen] = await inTurns([
      () => train(data, { l2, threads: 1 }),
      () => train(data, { l2 }),
      () => train(data),
    ]);
    lines.push([name, shown(one), shown(all), ratio(one, all), shown(chosen), ratio(chosen, all)]);
    data.dispose();
  }
  const heading = [
    'Set',
    '1 thread',
    'Default threads',
    'Speed-up',
    "With `l2: 'auto'`",
    'Its cost',
  ];
  table('Default passes, with `l2 = 1/rows` unless chosen', [heading, ...lines]);
}

export async function run() {
  await longestStall();
  await againstTheLoop();
  await defaults();
}
