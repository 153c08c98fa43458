// Default runs on sparse rows: against the earlier release, on one thread and on all, and as a stream.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as symsgd from 'symsgd';
import { writeClickLog } from './click-log.js';
import { inTurns, ratio, shown, table } from './measure.js';
import { earlierRelease } from './release.js';
import { SETS, data as shared, fileOf } from './sets.js';

const { readLibsvm, streamLibsvm, train } = symsgd;
const WIDE = [SETS.many, SETS.main];
const CLICK_ROWS = 1_000_000;

/** @typedef {typeof symsgd} Release */

/**
 * Each run's time and test loss.
 * @param {[Release, symsgd.TrainOptions][]} runs
 * @param {(release: Release, part: 'train' | 'test') => Promise<symsgd.Dataset>} read
 */
async function compared(runs, read, turns = 5) {
  const sets = await Promise.all(runs.map(([release]) => read(release, 'train')));
  const trainers = runs.map(
    ([release, options], at) =>
      () =>
        release.train(sets[at], options),
  );
  const times = await inTurns(trainers, turns);
  const results = [];
  for (const [at, time] of times.entries()) {
    const model = await trainers[at]();
    const { logLoss = NaN } = await model.evaluate(await read(runs[at][0], 'test'));
    results.push({ time, text: `${shown(time)}, ${logLoss.toFixed(4)}` });
    sets[at].dispose();
  }
  return results;
}

async function againstRelease() {
  const earlier = await earlierRelease();
  /** @type {[Release, symsgd.TrainOptions][]} */
  const runs = earlier
    ? [
        [symsgd, {}],
        [earlier, {}],
      ]
    : [[symsgd, {}]];
  /** @param {string} name @param {Awaited<ReturnType<typeof compared>>} results */
  const line = (name, [ours, theirs]) => [
    name,
    ours.text,
    theirs?.text ?? '',
    theirs ? ratio(theirs.time, ours.time) : '',
  ];
  const lines = [];
  for (const name of shared ? [...WIDE, 'a9a', 'mnist10k'] : WIDE) {
    const read = async (/** @type {Release} */ release, /** @type {'train' | 'test'} */ part) =>
      release.readLibsvm(await fileOf(name, part));
    lines.push(line(name, await compared(runs, read, name === SETS.many ? 2 : 7)));
  }
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-defaults-'));
  try {
    writeClickLog({ rows: CLICK_ROWS, seed: 1, csv: join(folder, 'train') });
    writeClickLog({ rows: CLICK_ROWS / 10, seed: 2, csv: join(folder, 'test') });
    const [plain, ...others] = await compared(
      [[symsgd, { autoFeatures: false }], ...runs],
      (release, part) => release.readTable(join(folder, part)),
      2,
    );
    lines.push(
      line('click log', others),
      line('click log, autoFeatures: false', [plain, ...others.slice(1)]),
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  table('Defaults: the time of train, and the test log-loss', [
    ['Set', 'Now', 'Earlier release', 'Times as fast'],
    ...lines,
  ]);
}

/** @param {string} name */
async function threads(name) {
  const data = await readLibsvm(await fileOf(name));
  const alone = () => train(data, { threads: 1 });
  const both = async () =>
    (await Promise.all([alone(), alone()])).forEach((model) => model.dispose());
  const [one, two, separate] = await inTurns([alone, () => train(data, { threads: 2 }), both], 15);
  const other = spawn(process.execPath, ['-e', 'console.log(); for (;;);']);
  try {
    await once(other.stdout, 'data');
    const [busyOne, busyTwo] = await inTurns([alone, () => train(data, { threads: 2 })], 15);
    const { parallelShare } = (await train(data)).info;
    const reached = `${((50 * separate.median) / two.median).toFixed(0)}%`;
    return [
      name,
      parallelShare.toFixed(2),
      shown(one),
      shown(two),
      reached,
      ratio(busyOne, busyTwo),
    ];
  } finally {
    other.kill();
  }
}

async function streamed() {
  const path = await fileOf(SETS.main);
  const test = await readLibsvm(await fileOf(SETS.main, 'test'));
  const memoryBudget = Math.round(statSync(path).size / 8);
  const models = [
    await train(await readLibsvm(path)),
    await train(streamLibsvm(path), { memoryBudget }),
  ];
  const losses = await Promise.all(
    models.map(async (model) => (await model.evaluate(test)).logLoss ?? NaN),
  );
  table(`${SETS.main}: the test log-loss`, [
    ['In memory', 'Streamed, with an eighth of the file in memory'],
    losses.map((loss) => loss.toFixed(4)),
  ]);
}

export async function run() {
  await againstRelease();
  const lines = [];
  for (const name of WIDE) lines.push(await threads(name));
  const heading = [
    'Set',
    'parallelShare',
    '1 thread',
    '2 threads',
    'Of two separate runs',
    'With a core busy, 2 against 1',
  ];
  table('Default runs on one thread and on two', [heading, ...lines]);
  await streamed();
}
