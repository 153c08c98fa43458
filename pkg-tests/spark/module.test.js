// The PySpark module on a cluster of two executors. session.py runs every case, and this judges them.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Model, readLibsvm, readTable, train } from 'symsgd';
import { checkout, execute, project, realData, scratchFolder } from '../support/environment.js';
import { HEADER, csvLines, libsvmLines, objective, writeParts } from './rows.js';
import { writeSets } from './sets.js';

const cwd = scratchFolder();
const parts = (name, extension, lists) => [writeParts(join(cwd, name), extension, lists)];
const table = (name, ...lists) =>
  parts(
    name,
    'csv',
    lists.map((lines) => ['# exported', HEADER, ...lines]),
  );
const cutEvery = (bytes) => ({
  'spark.sql.files.maxPartitionBytes': bytes,
  'spark.sql.files.openCostInBytes': bytes,
});

const sparse = libsvmLines(3000);
// Only one partition shows that the indices count from 0.
sparse[0] = sparse[0].replace(' ', ' 0:1 ');
const small = csvLines(1200);
const oneLineEach = small.filter((line) => !line.includes('\n'));
const large = csvLines(9000).sort((a, b) => a.split(',')[1].localeCompare(b.split(',')[1]));
const spoiled = (lines, at, line) => lines.with(at, line);

const smallTable = table('small', small.slice(0, 500), small.slice(500));
const sorted = parts('sorted', 'svm', [sparse.slice(0, 1000), ['# none'], sparse.slice(1000)]);
const IGNORED = { ignore: ['team', 'visits', 'spend', 'share'] };
const only = (label) => ({ label, ignore: IGNORED.ignore.filter((name) => name !== label) });
const SETS = await writeSets(cwd);
const IMDB = SETS.filter(({ name }) => name.startsWith('imdb'));
const RUNS = {
  sorted: { paths: sorted, l2: 1e-3, conf: cutEvery(1 << 20) },
  tree: { paths: sorted, l2: 0.03, gap: 5e-4, conf: cutEvery(9000) },
  sampled: {
    paths: table('large', large.slice(0, 4000), large.slice(4000)),
    ...{ label: 'team', weight: 'share', ignore: ['visits', 'spend'] },
    ...{ l2: 1e-3, hash_bits: 10, memory_budget: 1 << 20 },
  },
  poisson: { paths: smallTable, ...only('visits'), loss: 'poisson', l2: 0.05 },
  quantile: { paths: smallTable, ...only('spend'), loss: 'quantile', quantile: 0.8, l2: 1e-4 },
  warm: { paths: sorted, l2: 2e-3, initial: 'sorted.model' },
  automatic: { paths: smallTable, ...only('spend'), loss: 'huber', auto_features: true },
  parquet: {
    paths: [join(checkout, 'pkg-tests/data/typed/pyarrow-zstd.parquet')],
    label: 'late',
    l2: 0.01,
  },
  passes: { paths: sorted, passes: 3 },
  'bad line': {
    paths: parts('bad-line', 'svm', [spoiled(sparse, 2500, '1 3:x')]),
    ...{ l2: 1, conf: cutEvery(100_000) },
  },
  'bad cell': {
    paths: table('bad-cell', oneLineEach, spoiled(oneLineEach, 700, 'x,red,-1,1,1,c1,a b c,1')),
    ...{ ...only('visits'), loss: 'poisson' },
  },
  'other header': {
    paths: parts('other', 'csv', [
      ['label,a,b', '1,2,3', '0,3,4'],
      ['label,b,a', '1,2,3'],
    ]),
  },
  'no files': { paths: [join(cwd, 'nowhere')] },
  ...Object.fromEntries(
    SETS.map(({ name, path, reading, options }) => [
      name,
      { paths: [path], ...reading, ...options },
    ]),
  ),
  ...Object.fromEntries(IMDB.map(({ name, path }) => [`default ${name}`, { paths: [path] }])),
};
writeFileSync(join(cwd, 'runs.json'), JSON.stringify(RUNS));
writeFileSync(join(cwd, 'sorted.svm'), sparse.join('\n'));

const env = {
  ...process.env,
  TZ: 'Europe/London',
  PYTHONPATH: join(project, 'node_modules/symsgd/dist/spark'),
};
const args = ['--master', process.env.SYMSGD_MASTER, join(project, 'spark/session.py')];
const session = await execute('spark-submit', args, { cwd, env, timeout: 1_200_000 });
assert.equal(session.status, 0, session.stdout.slice(-4000) + session.stderr.slice(-2000));
const { results, stages } = JSON.parse(readFileSync(join(cwd, 'results.json'), 'utf8'));

function bytesOf(name) {
  assert.equal(results[name]?.message, undefined);
  return readFileSync(join(cwd, `${name}.model`));
}
const modelOf = (name) => Model.fromBytes(bytesOf(name));

async function assertAtOptimum(model, data) {
  const { loss, l2, converged, rows } = model.info;
  assert.deepEqual([converged, rows], [true, data.rows]);
  const alone = await train(data, { recipe: model.recipe, loss, l2, gap: 1e-5 });
  const over = (await objective(model, data)) / (await objective(alone, data)) - 1;
  assert.ok(Math.abs(over) < 1e-3, `${over} over one machine`);
}

test('partitions that are empty or hold one class reach the optimum, after a pass of SymSGD', async () => {
  const model = modelOf('sorted');
  await assertAtOptimum(model, await readLibsvm(join(cwd, 'sorted.svm')));
  assert.deepEqual(
    new Set(model.history.map(({ method }) => method)),
    new Set(['symsgd', 'lbfgs']),
  );
  assert.equal(model.weights.data.length, 301);
});

test('so do more partitions than one process adds up', async () => {
  assert.ok(readFileSync(join(cwd, 'sorted.svm')).length > 16 * 9000);
  await assertAtOptimum(modelOf('tree'), await readLibsvm(join(cwd, 'sorted.svm')));
});

test('and a weighted table of text, sorted by label, in partitions larger than the budget', async () => {
  const { paths, label, weight, ignore } = RUNS.sampled;
  const model = modelOf('sampled');
  assert.deepEqual(model.classes, ['blue', 'green', 'red']);
  assert.deepEqual(
    model.info.warnings.map(({ code, column }) => [code, column]),
    [['ID_COLUMN', 'id']],
  );
  await assertAtOptimum(model, await readTable(paths[0], { label, weight, ignore }));
});

test('and counts', async () => {
  await assertAtOptimum(modelOf('poisson'), await readTable(smallTable[0], only('visits')));
});

test('and a run from another model, which starts with a sweep', async () => {
  await assertAtOptimum(modelOf('warm'), await readLibsvm(join(cwd, 'sorted.svm')));
  assert.deepEqual(stages.warm.slice(0, 2), ['survey', 'sweep']);
});

for (const { name, path, reading } of SETS) {
  test(`and ${name}`, async () => {
    const data = await (reading ? readTable(path, reading) : readLibsvm(path));
    await assertAtOptimum(modelOf(name), data);
    if (name === 'imdb') assert.ok(stages[name].length <= 10, String(stages[name]));
  });
}
for (const { name, path } of IMDB) {
  test(`with the defaults, ${name} is within 3% of one machine's test loss`, async (t) => {
    const held = await readLibsvm(realData.path('imdb.test.svm.gz'));
    const ours = await modelOf(`default ${name}`).evaluate(held);
    const alone = await (await train(await readLibsvm(path))).evaluate(held);
    t.diagnostic(`${ours.logLoss} against ${alone.logLoss}`);
    assert.ok(ours.logLoss < 1.03 * alone.logLoss);
  });
}
if (realData.needs.skip) test('and imdb and news20', realData.needs);

test('a quantile has its share of the rows below it', async () => {
  const data = await readTable(smallTable[0], only('spend'));
  const predicted = await modelOf('quantile').predict(data);
  const share = data.labels.filter((spend, row) => spend < predicted[row]).length / data.rows;
  assert.ok(Math.abs(share - 0.8) < 0.03, String(share));
});

test("the penalty, the features and Huber's width are chosen as well as on one machine", async () => {
  const [model, data] = [modelOf('automatic'), await readTable(smallTable[0], only('spend'))];
  const alone = await train(data, { loss: 'huber', autoFeatures: true });
  assert.deepEqual(model.recipe.design.curves, ['age']);
  assert.ok(model.info.l2Shape && model.info.converged);
  assert.ok(Math.abs(model.info.huberDelta / alone.info.huberDelta - 1) < 0.25);
  writeFileSync(join(cwd, 'new.csv'), [HEADER, ...csvLines(1000, 3)].join('\n'));
  const fresh = await readTable(join(cwd, 'new.csv'), only('spend'));
  const [ours, theirs] = [await model.evaluate(fresh), await alone.evaluate(fresh)];
  assert.ok(ours.mae < 1.05 * theirs.mae, `${ours.mae} against ${theirs.mae}`);
});

test("Parquet's dates, decimals and booleans become the features that they do here", async () => {
  const data = await readTable(RUNS.parquet.paths[0], { label: 'late' });
  const [model, alone] = [modelOf('parquet'), await train(data, { passes: 0 })];
  assert.deepEqual(model.toJSON().recipe, alone.toJSON().recipe);
  await assertAtOptimum(model, data);
});

test('a DataFrame is fitted, and scored as the model scores it here', async () => {
  const { types, rows } = results.frames.value;
  const model = modelOf('frame');
  const data = await readTable(RUNS.parquet.paths[0], { label: 'late' });
  await assertAtOptimum(model, data);
  assert.deepEqual(types.slice(-3), [
    ['prediction', 'string'],
    ['score', 'double'],
    ['probabilities', 'array<double>'],
  ]);
  const expected = (await model.probabilities(data)).data;
  const actual = rows.flatMap(({ probabilities }) => probabilities);
  assert.equal(actual.length, expected.length);
  actual.forEach((p, at) => assert.ok(Math.abs(p - expected[at]) < 1e-5));
  assert.deepEqual(
    rows.map(({ prediction }) => prediction),
    Array.from(await model.predict(data)),
  );
  assert.deepEqual(
    rows.map(({ order_id: id }) => String(id)),
    data.cells('order_id'),
  );
});

test("MLlib's vectors, dense or sparse, are features by their positions", () => {
  const near = (values) => Array.from(values, (value) => Math.round(100 * value) / 100 + 0);
  assert.deepEqual(near(modelOf('vectors').weights.data), [2, 0, 0, -1]);
  assert.deepEqual(near(results.vectors.value), [7, 7.5, 11, 5.5, 9, 9.5]);
});

test('a kept timestamp is unchanged, even in the hour that repeats', () => {
  assert.deepEqual(
    results['kept times'].value,
    [1729989000, 1729992600].map((time) => [time, time]),
  );
});

test('killing every Node process, and then an executor, changes no byte', () => {
  const [nodes, executors] = results.kills.value;
  assert.ok(nodes >= 3 && executors === 1, `killed ${nodes} and ${executors}`);
  assert.ok(stages.sorted.length > 5, 'no stage came after the kills');
  assert.ok(bytesOf('killed').equals(bytesOf('sorted')));
});

test('a fault is named with its file and its line, whichever split it is in', () => {
  assert.match(results['bad line'].message, /^\/.*bad-line\/0\.svm: line 2501: .*x"/);
  assert.equal(results['bad line'].code, 'PARSE_ERROR');
  assert.match(
    results['bad cell'].message,
    /bad-cell\/1\.csv: line 703: .* is -1, and loss 'poisson'/,
  );
  assert.match(results['other header'].message, /other\/1\.csv: line 1: the header is not/);
  assert.match(results['no files'].message, /does not exist.*nowhere/);
});

test('an option that cannot work is refused by name', () => {
  assert.equal(results.passes.code, 'INVALID_OPTION');
  assert.match(results.passes.message, /^passes does not work on Spark/);
});

test('nothing stays cached after a run, even one that failed', () => {
  assert.equal(results['left cached'].value, 0);
});
