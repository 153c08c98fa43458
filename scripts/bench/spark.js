// On a cluster of two executors: how near one machine's optimum a run ends, and its time against MLlib's.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { Model, readLibsvm, readTable, train, writeLibsvm } from 'symsgd';
import { StepFailed, root } from '../lib/shell.js';
import { sparkEnvironment } from '../lib/spark.js';
import { writeClickLog } from './click-log.js';
import { spread, table } from './measure.js';
import { SETS, data as shared, fileOf } from './sets.js';

const SCRIPT = fileURLToPath(new URL('spark.py', import.meta.url));
const CLICK_ROWS = 500_000;
const GAP = 1e-3;
const MAX_ITERATIONS = 200;
const TURNS = 3;

/**
 * @typedef {{name: string, path: string, l2: number, reading?: object, headers?: number}} Problem
 *   `reading` are the options of a table, which has that many lines of `headers`
 * @typedef {{name: string, seconds: number, objective: number | null}} Step
 * @typedef {{seconds: number, stages: number, steps: Step[], cachedBytes: number, objectives: number[]}} Outcome
 * @typedef {(request: object) => Promise<Outcome>} Ask
 */

function startCluster() {
  const env = sparkEnvironment();
  const child = spawn(String(env.PYSPARK_PYTHON), [SCRIPT], {
    env: { ...env, PYTHONPATH: join(root, 'dist', 'spark') },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  /** @type {Ask} */
  const ask = async (request) => {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await lines.next();
    if (done) throw new StepFailed(`${SCRIPT} ended early`);
    return JSON.parse(value);
  };
  return { ask, stop: () => (child.stdin.end(), closed) };
}

/** @param {Model} model @param {import('symsgd').Dataset} data */
async function objectiveOf(model, data) {
  const squares = Array.from(model.weights.data, Number).reduce((sum, w) => sum + w * w, 0);
  return ((await model.evaluate(data)).logLoss ?? NaN) + (model.info.l2 * squares) / 2;
}

/** @param {Problem} problem @param {string} folder */
const ours = ({ path, l2, reading }, folder) => ({
  learner: 'symsgd',
  ...{ path, out: join(folder, 'model'), options: { l2, ...reading } },
});

/** @param {Ask} ask @param {Problem} problem @param {string} folder */
async function againstOneMachine(ask, problem, folder) {
  const { name, path, l2, reading } = problem;
  const { stages, steps, cachedBytes } = await ask(ours(problem, folder));
  const model = Model.fromBytes(readFileSync(join(folder, 'model')));
  const data = await (reading ? readTable(path, reading) : readLibsvm(path));
  const goal = await objectiveOf(await train(data, { recipe: model.recipe, l2, gap: 1e-6 }), data);
  const over = (await objectiveOf(model, data)) / goal - 1;
  const within = steps.findIndex(({ objective }) => objective && objective <= goal * (1 + GAP));
  const needed = within < 0 ? 'not reached' : stages - (steps.length - 1 - within);
  const sizes = [data.rows, model.weights.data.length, Math.round(cachedBytes / data.rows)];
  return { model, data, goal, line: [name, ...sizes, over.toExponential(1), needed, stages] };
}

/** @param {Problem} problem @param {string} folder @returns {Problem} */
function sortedByLabel(problem, folder) {
  const lines = readFileSync(problem.path, 'latin1').trimEnd().split('\n');
  const headers = lines.splice(0, problem.headers ?? 0);
  const path = problem.path;
  const label = (/** @type {string} */ line) => /^[^\s,]*/.exec(line)?.[0] ?? '';
  const sorted = lines.map((line) => [label(line), line]).sort(([a], [b]) => +(a > b) - +(a < b));
  const copy = join(folder, `sorted${path.slice(path.lastIndexOf('.'))}`);
  writeFileSync(copy, [...headers, ...sorted.map(([, line]) => line), ''].join('\n'), 'latin1');
  return { ...problem, name: `${problem.name}, sorted by label`, path: copy };
}

/**
 * MLlib is given our features ready made, and is stopped at the first iteration within the gap.
 * @param {Ask} ask @param {Problem} problem @param {string} folder
 * @param {Awaited<ReturnType<typeof againstOneMachine>>} found
 */
async function againstMllib(ask, problem, folder, { model, data, goal }) {
  const path = problem.reading ? join(folder, 'features.svm') : problem.path;
  const { l2 } = problem;
  if (problem.reading) writeFileSync(path, await writeLibsvm(data, { recipe: model.recipe }));
  const theirs = { learner: 'mllib', path, features: model.weights.data.length, l2 };
  const { objectives } = await ask({ ...theirs, iterations: MAX_ITERATIONS });
  const within = objectives.findIndex((objective) => objective <= goal * (1 + GAP));
  const short =
    within < 0 ? `, still ${(Math.min(...objectives) / goal - 1).toExponential(1)} over` : '';
  /** @type {[string, object][]} */
  const entries = [
    [`MLlib${short}`, { ...theirs, iterations: within < 0 ? MAX_ITERATIONS : within }],
    ['symsgd', ours({ name: '', path, l2 }, folder)],
  ];
  if (problem.reading) entries.push(['symsgd, from the raw table', ours(problem, folder)]);
  /** @type {Outcome[][]} */
  const outcomes = entries.map(() => []);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [at, [, request]] of entries.entries()) outcomes[at].push(await ask(request));
  }
  const times = outcomes.map((turns) => spread(turns.map(({ seconds }) => seconds)));
  return entries.map(([learner], at) => {
    const { median, low, high } = times[at];
    const steps = outcomes[at].flatMap(({ steps = [] }) => steps);
    const each = [...new Set(steps.map(({ name }) => name))].map((kind) => {
      const own = steps.filter(({ name }) => name === kind).map(({ seconds }) => seconds);
      return `${kind} ${spread(own).median.toFixed(2)}`;
    });
    return [
      ...[at === 0 ? problem.name : '', learner, outcomes[at][0].stages],
      `${median.toFixed(1)} s (${low.toFixed(1)}–${high.toFixed(1)})`,
      ...[at === 0 ? '' : `${(times[0].median / median).toFixed(1)}×`, each.join(', ')],
    ];
  });
}

/** @param {string} folder @returns {Promise<Problem[]>} */
async function problemsIn(folder) {
  const main = await fileOf(SETS.main);
  const clicks = join(folder, 'clicks.csv');
  const news = join(folder, 'news20.tsv');
  writeClickLog({ rows: CLICK_ROWS, seed: 1, csv: clicks });
  /** @type {Problem[]} */
  const problems = [
    { name: SETS.main, path: main, l2: 1 / (await readLibsvm(main)).rows },
    { name: 'click log', path: clicks, l2: 10 / CLICK_ROWS, reading: {}, headers: 1 },
  ];
  if (!shared) return problems;
  writeFileSync(news, gunzipSync(readFileSync(join(shared, 'news20.train.tsv.gz'))));
  const reading = { header: false, text: 1 };
  return [
    ...problems,
    { name: 'news20', path: news, l2: 1 / (await readTable(news, reading)).rows, reading },
  ];
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-spark-'));
  const { ask, stop } = startCluster();
  try {
    for (const problem of await problemsIn(folder)) {
      const sorted = await againstOneMachine(ask, sortedByLabel(problem, folder), folder);
      sorted.data.dispose();
      const found = await againstOneMachine(ask, problem, folder);
      table(`${problem.name} on Spark, against one machine with the same recipe and l2`, [
        [
          'Set',
          'Rows',
          'Weights',
          'Cached bytes a row',
          'Over its optimum',
          `Stages to ${GAP}`,
          'Stages in all',
        ],
        ...[found.line, sorted.line],
      ]);
      if (found.model.classes.length === 2) {
        table(`From files to within ${GAP} of the optimum, on the same cluster`, [
          ['Set', 'Learner', 'Stages', 'Time', 'As fast as MLlib', 'Seconds a stage'],
          ...(await againstMllib(ask, problem, folder, found)),
        ]);
      }
      found.data.dispose();
    }
  } finally {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
