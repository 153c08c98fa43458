// Ranked classes, reasons, and scoring of arrays, streams and files.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, readLibsvm, readTable, train } from 'symsgd';
import { Model as Predictor } from 'symsgd/predict';
import { assertClose, failure } from '../support/checks.js';
import { execute, project, scratchFolder } from '../support/environment.js';

const FAST = { l2: 1e-3 };
const records = Array.from({ length: 300 }, (_, at) => ({
  size: at % 11,
  team: ['red', 'blue', 'green'][at % 3],
  note: `${['refund please', 'cannot log in', 'late parcel'][at % 3]} number ${at % 2}`,
}));
const table = (labelOf) =>
  Dataset.fromRecords(
    records.map((record, at) => ({ ...record, label: labelOf(at) })),
    { label: 'label', text: 'note', curved: 'size', cross: [['size', 'team']] },
  );
const router = await train(await table((at) => ['billing', 'login', 'post'][at % 3]), FAST);
const numbers = await readLibsvm(Buffer.from('1 1:1 3:2\n0 2:1 3:1\n1 1:2\n0 2:3\n'));

test('reasons sum to the score, and both entries give the same ones and the same ranking', async () => {
  const cases = [
    [router, records[4]],
    [await train(await table((at) => at % 3 === 0), { ...FAST, loss: 'hinge' }), records[5]],
    [await train(await table((at) => [`a${at % 2}`, `b${at % 3}`]), FAST), records[5]],
    [await train(await table((at) => (at % 11) ** 2), { ...FAST, loss: 'poisson' }), records[7]],
    [await train(numbers, FAST), { indices: [1, 2], values: [1, 4] }],
  ];
  for (const [model, row] of cases) {
    const options = { explain: Infinity, top: model.classes.length > 0 ? 2 : undefined };
    const [full, plain] = [model, Predictor.fromBytes(model.toBytes())].map((each) =>
      each.predictOne(row, options),
    );
    const sizes = full.reasons.map(({ contribution }) => contribution);
    assertClose(
      sizes.reduce((sum, each) => sum + each, full.baseline),
      full.score,
      1e-5,
    );
    assert.deepEqual(
      sizes,
      sizes.toSorted((a, b) => Math.abs(b) - Math.abs(a)),
    );
    const byName = ({ reasons }) => reasons.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    assert.deepEqual(
      byName(plain).map(({ name }) => name),
      byName(full).map(({ name }) => name),
    );
    assertClose(
      ...[plain, full].map((each) => byName(each).map(({ contribution }) => contribution)),
      1e-5,
    );
    assert.deepEqual(
      plain.top?.map(({ label }) => label),
      full.top?.map(({ label }) => label),
    );
    assert.equal(full.top?.[0].label ?? full.label, full.label);
  }
  const { reasons, top, probabilities } = router.predictOne(records[4], {
    explain: Infinity,
    top: 9,
  });
  for (const name of ['team', 'size', 'size × team', 'note: log'])
    assert.equal(reasons.filter((reason) => reason.name === name).length, 1, name);
  assert.deepEqual(
    top.map(({ probability }) => probability),
    probabilities.toSorted((a, b) => b - a),
  );
});

test('strict refuses what is otherwise taken as missing, and bad options are named', () => {
  for (const model of [router, Predictor.fromBytes(router.toBytes())]) {
    const strictly = (row) => () => model.predictOne(row, { strict: true });
    assert.equal(strictly(records[0])().label, 'billing');
    assert.throws(strictly({ ...records[0], team: 'pink' }), failure('INVALID_DATA', /pink/));
    assert.throws(strictly({ size: 1, team: 'red' }), failure('INVALID_DATA', /note/));
    assert.throws(
      () => model.predictOne(records[0], { top: -1 }),
      failure('INVALID_OPTION', /top/),
    );
    assert.throws(() => model.predictOne(records[0], { why: 1 }), failure('INVALID_OPTION', /why/));
    assert.equal(records.slice(0, 2).map(model.predictOne, model)[1].label, 'login');
  }
});

test('arrays of records and texts are scored as they are', async () => {
  assert.deepEqual(await router.predict(records.slice(0, 3)), ['billing', 'login', 'post']);
  assert.deepEqual((await router.scores(records)).shape, [300, 3]);
  assert.deepEqual(await router.predict([]), []);
  const texts = await train(
    await Dataset.fromTexts(['good', 'bad', 'good', 'bad'], [1, 0, 1, 0]),
    FAST,
  );
  assert.deepEqual(await texts.predict(['bad', 'good']), [0, 1]);
  await assert.rejects(
    (await train(numbers, FAST)).predict(['good']),
    failure('TYPE_MISMATCH', /rows of numbers/),
  );
});

test('a stream of several chunks keeps every row in order, with its cells as written', async () => {
  const model = await train(await readTable(Buffer.from('x,label\n1,a\n9,b\n2,a\n8,b\n')), FAST);
  const [rows, filler] = [120_000, 'z'.repeat(400)];
  // The unused column turns from numbers to words after the first chunk.
  const line = (at) =>
    `0${at},${at % 2 ? 9 : 1},${filler}${at},${at < 110_000 ? at % 7 : 'word'},?\n`;
  const file = new Blob([
    'id,x,filler,other,label\n',
    ...Array.from({ length: rows }, (_, at) => line(at)),
  ]);
  let seen = 0;
  for await (const batch of model.predictStream(file, { keep: ['id', 'label'] })) {
    for (const { id, label, input_label: given } of batch) {
      assert.equal(`${id} ${label} ${given}`, `0${seen} ${seen++ % 2 ? 'b' : 'a'} ?`);
    }
  }
  assert.equal(seen, rows);
  await assert.rejects(model.predictStream(Buffer.from('x\n1\n'), { keep: 'id' }).next(), /id/);
});

test('the command keeps columns, explains, labels its confusion matrix and cross-validates', async () => {
  const cwd = scratchFolder();
  const lines = records.map(
    ({ team, size }, at) => `-00${at},${team},${size},${team === 'red' ? 'yes' : 'no'}`,
  );
  writeFileSync(join(cwd, 'rows.csv'), `id,team,size,label\n${lines.join('\n')}\n`);
  const output = async (line) => {
    const args = [join(project, 'node_modules/symsgd/dist/cli.cjs'), ...line.split(' ')];
    const { status, stdout, stderr } = await execute(process.execPath, args, { cwd });
    assert.equal(status, 0, stderr);
    return stdout;
  };
  assert.match(
    await output('train rows.csv --id id --out a.model'),
    /task: classification, with 2 classes: no, yes/,
  );
  assert.match(
    await output('predict a.model rows.csv --keep id --top 2 --explain 1'),
    /^id,prediction,top1,top2,reason1,contribution1\n-000,yes,yes,no,team,\d/,
  );
  const [, second] = JSON.parse(await output('predict a.model rows.csv --keep id --json'));
  assert.deepEqual(second, { label: 'no', kept: { id: '-001' } });
  assert.match(await output('evaluate a.model rows.csv'), /no +yes\n +no +200 +0\n +yes +0 +100/);
  assert.equal(
    JSON.parse(await output('evaluate a.model rows.csv --threshold 0 --json')).recall,
    1,
  );
  assert.match(
    await output('cross-validate rows.csv --id id --folds 3 --group size'),
    /accuracy +1\.0000 ± 0/,
  );
  assert.match(await output('predict --help'), /Examples:\n[^]*Reading a table:\n/);
});

test('predictStream gives the event loop a turn before each batch, and obeys its signal', async () => {
  const csv = (rows) =>
    Buffer.from(
      `label,x\n${Array.from({ length: rows }, (_, row) => `c${row % 200},${row % 7}\n`).join('')}`,
    );
  const model = await train(await readTable(csv(1000)), { passes: 1 });
  const stop = new AbortController();
  const sizes = [];
  const scoring = async () => {
    for await (const batch of model.predictStream(csv(20_000), { signal: stop.signal })) {
      sizes.push(batch.length);
      setImmediate(() => stop.abort());
    }
  };
  await assert.rejects(scoring, { code: 'ABORTED' });
  assert.ok(sizes.length === 1 && sizes[0] < 500, `batches of ${sizes}`);
});
