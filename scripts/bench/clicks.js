// From a click log's CSV file to a saved model, against one pass of Vowpal Wabbit on its own format.
import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Model, readTable } from 'symsgd';
import { root } from '../lib/shell.js';
import { writeClickLog } from './click-log.js';
import { megabytes, table } from './measure.js';
import { python } from './peers.js';

const ROWS = 1_000_000;
const TURNS = 3;
const MEASURED = fileURLToPath(new URL('measured.py', import.meta.url));
const CLI = join(root, 'dist', 'cli.cjs');

/** @typedef {{seconds: number, bytes: number}} Cost */

/** @param {string[]} command @returns {Cost} */
const measured = (...command) =>
  JSON.parse(execFileSync(python(), [MEASURED, ...command], { encoding: 'utf8' }));

/** @param {Cost[]} costs */
const median = (costs) => costs.toSorted((a, b) => a.seconds - b.seconds)[costs.length >> 1];

/** @param {(name: string) => string} path */
async function compare(path) {
  writeClickLog({ rows: ROWS, seed: 1, csv: path('learn.csv'), vw: path('learn.vw') });
  writeClickLog({ rows: ROWS / 10, seed: 2, csv: path('test.csv'), vw: path('test.vw') });
  const { size } = statSync(path('learn.csv'));
  const test = await readTable(path('test.csv'));
  const vw = [python(), '-m', 'vowpalwabbit', '--quiet', '--loss_function', 'logistic'];
  const ours = (/** @type {string} */ file) =>
    measured(process.execPath, CLI, 'train', path(file), '--out', path('model'));
  const ourLoss = async () =>
    (await Model.fromBytes(readFileSync(path('model'))).evaluate(test)).logLoss;
  /** @param {string} name @param {number} size @param {Cost} cost @param {number | undefined} loss */
  const line = (name, size, { seconds, bytes }, loss) => {
    const peak = `${megabytes(bytes)} (${(bytes / size).toFixed(2)}× the file)`;
    return [name, megabytes(size), `${seconds.toFixed(1)} s`, peak, loss?.toFixed(4) ?? ''];
  };

  const turns = Array.from({ length: TURNS }, () => [
    ours('learn.csv'),
    measured(...vw, '-b', '22', '-d', path('learn.vw'), '-f', path('vw.model')),
  ]);
  const [symsgd, theirs] = [0, 1].map((side) => median(turns.map((turn) => turn[side])));
  measured(...vw, '-t', '-i', path('vw.model'), '-d', path('test.vw'), '-p', path('scores'));
  const scores = readFileSync(path('scores'), 'utf8').trim().split('\n').map(Number);
  const losses = scores.map((score, row) =>
    Math.log1p(Math.exp(test.labels[row] ? -score : score)),
  );
  const lines = [
    line('symsgd train', size, symsgd, await ourLoss()),
    line(
      'Vowpal Wabbit, one pass',
      statSync(path('learn.vw')).size,
      theirs,
      losses.reduce((a, b) => a + b) / losses.length,
    ),
  ];
  // The same rows over and over, which cost as much to read and learn as new ones.
  mkdirSync(path('parts'));
  for (let times = 1; times <= 10; times++) {
    linkSync(path('learn.csv'), path(`parts/${times}.csv`));
    if (times % 5 > 0) continue;
    const cost = ours('parts');
    const name = `symsgd train, ${times}× the rows, streamed: ${(cost.seconds / symsgd.seconds).toFixed(1)}× the time`;
    lines.push(line(name, times * size, cost, undefined));
  }
  const title = `A click log of ${ROWS} rows: ${(theirs.seconds / symsgd.seconds).toFixed(2)}× as fast as Vowpal Wabbit`;
  table(title, [['', 'File', 'Time', 'Peak memory', 'Test log-loss'], ...lines]);
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-clicks-'));
  try {
    await compare((name) => join(folder, name));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
