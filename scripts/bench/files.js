// From a file: reading it, and a whole process from it to a saved model.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { readLibsvm } from 'symsgd';
import { root } from '../lib/shell.js';
import { inTurns, megabytes, ratio, shown, table } from './measure.js';
import { PEERS_SCRIPT, peer, python } from './peers.js';
import { readPlain } from './plain-loop.js';
import { SETS, fileOf, folder } from './sets.js';

/** The least that ends within 1% of the optimum on imdb, as `quality` finds. */
const OUR_PASSES = '1';
const PASSES = '2';
const TOLERANCE = '10';

/** @param {string} source a module that runs after `symsgd` is imported */
const peakOf = (source) =>
  peer(
    'process',
    process.execPath,
    '--input-type=module',
    '-e',
    `import * as symsgd from 'symsgd'; ${source}`,
  ).peak;

export async function run() {
  const path = await fileOf(SETS.main);
  const [plain, ours] = await inTurns([() => readPlain(path), () => readLibsvm(path)], 5);
  table(`Reading ${SETS.main} as libsvm`, [
    ['Reader', 'Time', 'Against symsgd'],
    ['symsgd', shown(ours)],
    ['JavaScript, by `split`', shown(plain), ratio(plain, ours)],
  ]);

  const { rows, nonZeroCount } = await readLibsvm(path);
  const out = join(folder, 'model');
  const text = join(folder, 'main.vw');
  const l2 = String(1 / rows);
  peer('to_vowpal', path, text);
  const wabbit = `--quiet -d ${text} -k --cache_file ${text}.cache --holdout_off --loss_function logistic --l2 ${l2} --passes ${PASSES} -f ${out}`;
  const command = [process.execPath, 'dist/cli.cjs', 'train', path, '--l2', l2, '--out', out];
  const liblinear = (/** @type {string} */ flags) => [
    'liblinear-train',
    '-q',
    '-B',
    '1',
    ...flags.split(' '),
    path,
    out,
  ];
  const commands = {
    [`symsgd train --l2 --passes ${OUR_PASSES}`]: [...command, '--passes', OUR_PASSES],
    'symsgd train --l2': command,
    'symsgd train, all defaults': [process.execPath, 'dist/cli.cjs', 'train', path, '--out', out],
    [`liblinear-train -s 7 -e ${TOLERANCE}`]: liblinear(`-s 7 -e ${TOLERANCE}`),
    'liblinear-train -s 7': liblinear('-s 7'),
    'liblinear-train -s 0': liblinear('-s 0'),
    [`JavaScript loop, ${PASSES} passes`]: [
      process.execPath,
      'scripts/bench/plain-loop.js',
      path,
      out,
      PASSES,
    ],
    [`SGDClassifier, ${PASSES} passes`]: [python(), PEERS_SCRIPT, 'scikit_file', path, out, PASSES],
    [`Vowpal Wabbit, ${PASSES} passes`]: [python(), PEERS_SCRIPT, 'vowpal_file', wabbit],
  };
  /** @type {number[]} */
  const peaks = [];
  const times = await inTurns(
    Object.values(commands).map((command, at) => () => {
      const { time, peak } = peer('process', ...command);
      peaks[at] = Math.max(peaks[at] ?? 0, peak);
      return time;
    }),
    5,
  );
  table(`${SETS.main} from file to saved model, whole process`, [
    ['Command', 'Time', 'Against the first', 'Peak memory'],
    ...Object.keys(commands).map((name, at) => [
      name,
      shown(times[at]),
      ratio(times[at], times[0]),
      megabytes(peaks[at]),
    ]),
  ]);

  const csr = 8 * nonZeroCount + 4 * (rows + 1);
  const busy = peakOf(
    `await symsgd.train(await symsgd.readLibsvm(${JSON.stringify(path)}), { l2: ${l2} })`,
  );
  const idle = {
    'imported symsgd': peakOf(''),
    'also started its workers': peakOf(
      'await symsgd.train(symsgd.Dataset.from([[0], [1]], [0, 1]))',
    ),
  };
  table(`Peak memory to read and train on ${SETS.main}, whose rows take ${megabytes(csr)} as CSR`, [
    ['Above a process that has only', 'Memory', 'Against the rows'],
    ...Object.entries(idle).map(([name, peak]) => [
      name,
      megabytes(busy - peak),
      `${((busy - peak) / csr).toFixed(2)}×`,
    ]),
  ]);
  const wasm = readFileSync(join(root, 'dist', 'symsgd.wasm'));
  console.log(
    `\nThe wasm is ${Math.round(wasm.length / 1000)} kB, and ${Math.round(gzipSync(wasm, { level: 9 }).length / 1000)} kB gzipped.`,
  );
}
