// Raw tables with the defaults: against LightGBM and the earlier release, and as rows and columns grow.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as symsgd from 'symsgd';
import { root } from '../lib/shell.js';
import { geometricMean, rawSets, trial } from './arena.js';
import { megabytes, table } from './measure.js';
import { python } from './peers.js';
import { earlierRelease } from './release.js';

const [PEER, MEASURED] = ['tables.py', 'measured.py'].map((name) =>
  fileURLToPath(new URL(name, import.meta.url)),
);
const MANY_ROWS = 10_000;

/** @param {number} loss */
const brief = (loss) => (loss < 1000 ? loss.toPrecision(4) : loss.toFixed(0));

/** @param {...string} args @returns {any} */
const inPython = (...args) =>
  JSON.parse(
    execFileSync(python(), args, {
      encoding: 'utf8',
      env: { ...process.env, OMP_NUM_THREADS: '1' },
    }),
  );

async function quality() {
  const earlier = await earlierRelease();
  /** The better of its two modes. @param {import('./arena.js').RawSet} set @param {number} loss */
  const overEarlier = async (set, loss) => {
    if (!earlier) return '';
    const plain = await trial(earlier, set, { autoFeatures: false }, 1);
    const rich = await trial(earlier, set, { autoFeatures: true }, 1);
    return (loss / Math.min(plain.loss, rich.loss)).toFixed(3);
  };
  const lines = [];
  /** @type {number[]} */
  const losses = [];
  const times = [];
  const speedUps = [];
  for (const set of rawSets('arena', 'table')) {
    const one = await trial(symsgd, set, { threads: 1 });
    const two = one.rows >= MANY_ROWS ? await trial(symsgd, set, { threads: 2 }) : undefined;
    const trees = inPython(PEER, set.task, set.label, ...set.files);
    losses.push(one.loss / trees.loss);
    times.push(one.cpu / trees.cpu);
    if (two) speedUps.push(one.seconds / two.seconds);
    const ratios = [
      losses.at(-1)?.toFixed(3),
      `${(1000 * one.cpu).toFixed(0)} ms`,
      times.at(-1)?.toFixed(2),
    ];
    const speedUp = two && speedUps.at(-1)?.toFixed(2);
    lines.push(
      [set.name, brief(one.loss), ...ratios, speedUp, await overEarlier(set, one.loss)].map(
        (cell) => cell ?? '',
      ),
    );
  }
  if (lines.length === 0) return console.log('Tables: skipped, since SYMSGD_DATA has no arena');
  const means = [losses, times, speedUps].map((ratios) => geometricMean(ratios).toFixed(3));
  lines.push(['Geometric mean', '', means[0], '', means[1], means[2], '']);
  for (const set of rawSets('suite', 'table')) {
    const { loss, cpu } = await trial(symsgd, set, { threads: 1 }, 1);
    lines.push([
      set.name,
      brief(loss),
      '',
      `${(1000 * cpu).toFixed(0)} ms`,
      '',
      '',
      await overEarlier(set, loss),
    ]);
  }
  const heading = [
    'Set',
    'Test loss',
    'Over stopped LightGBM',
    'CPU, 1 thread',
    'Over LightGBM',
    '2 threads, times as fast',
    'Loss over earlier release',
  ];
  table('Tables, with the defaults', [heading, ...lines]);
}

/** A bend in each third column and one cross, with noise. @param {number} rows @param {number} columns */
function generatedCsv(rows, columns) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2 ** 30 - 1;
  const line = () => {
    const x = Array.from({ length: columns }, random);
    const bends = x.reduce((sum, value, at) => sum + (at % 3 ? 0 : Math.abs(value)), 0);
    return [bends + 3 * x[0] * x[1] + random(), ...x].map((value) => value.toFixed(4)).join();
  };
  const names = Array.from({ length: columns }, (_, at) => `x${at}`);
  return [`label,${names.join()}`, ...Array.from({ length: rows }, line)].join('\n');
}

async function growth() {
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-tables-'));
  const path = join(folder, 'rows.csv');
  const lines = [];
  try {
    for (const [rows, columns] of [
      [2000, 10],
      [20_000, 10],
      [200_000, 10],
      [2_000_000, 10],
      [20_000, 100],
      [20_000, 1000],
    ]) {
      writeFileSync(path, generatedCsv(rows, columns));
      /** @type {import('./arena.js').RawSet} */
      const set = { name: '', kind: 'table', label: 'label', task: 'number', files: [path, path] };
      const { seconds } = await trial(symsgd, set, {}, rows * columns > 1e7 ? 1 : 3);
      const command = [process.execPath, join(root, 'dist', 'cli.cjs'), 'train', path];
      lines.push([
        rows,
        columns,
        `${(1000 * seconds).toFixed(0)} ms`,
        megabytes(inPython(MEASURED, ...command).bytes),
      ]);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  table('Generated tables', [
    ['Rows', 'Columns', 'Time of train', 'Peak memory of the command'],
    ...lines,
  ]);
}

export async function run() {
  await quality();
  await growth();
}
