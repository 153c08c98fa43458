// Columns of kind `vector`, and `{ data, dims }` as rows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, streamTable, train } from 'symsgd';
import { Model as Small } from 'symsgd/predict';
import { assertClose, failure } from '../support/checks.js';
import {
  assertAbove,
  assertTwinAgrees,
  fit,
  jsonLines,
  judge,
  records,
} from '../support/tables.js';

const LENGTH = 24;
const rows = (count, seed) =>
  records(count, seed, ({ between, normal }) => {
    const label = between(0, 2);
    const meaning = Float32Array.from({ length: LENGTH }, (_, at) => normal() + (at % 3 === label));
    return { meaning, size: normal(), label: 'abc'[label] };
  });
const kindsOf = ({ columns }) => columns.map(({ name, kind }) => `${name} ${kind}`);
const model = await fit(rows(300, 1));

test('an embedding is one column, with one reason and one effect', async () => {
  assert.deepEqual(kindsOf(model.recipe), ['label label', 'meaning vector', 'size numeric']);
  assertAbove((await judge(model, rows(1000, 2))).accuracy, 0.9);
  const [row] = rows(1, 3);
  const { score, baseline, reasons } = model.predictOne(row, { explain: Infinity });
  assert.deepEqual(
    reasons.map(({ name }) => name).filter((name) => name !== 'size'),
    ['meaning'],
  );
  assertClose(
    reasons.reduce((sum, { contribution }) => sum + contribution, baseline),
    score,
    1e-4,
  );
  assert.equal(model.effects({ label: 'a' })[0].kind, 'vector');
  assert.deepEqual((await Dataset.fromRecords([row, row])).records()[0].meaning, [...row.meaning]);
  const odd = [
    { size: 1 },
    { ...row, meaning: null },
    { ...row, meaning: row.meaning.with(3, 1e30) },
  ];
  assertTwinAgrees(model, [...rows(20, 4), ...odd]);
  assert.ok(Math.abs(model.predictOne(odd[2]).score) < 100);
  assert.deepEqual(Model.fromJSON(model.toJSON()).predictOne(row), model.predictOne(row));
});

test('its items share one penalty, so a faint one is not magnified', async () => {
  const faint = rows(300, 1).map((row) => ({
    ...row,
    meaning: row.meaning.with(0, row.meaning[0] / 1000),
  }));
  const [weights] = (await fit(faint)).weights.toArray();
  assertAbove(Math.abs(weights[3] / weights[0]), 20);
});

test('a short array, or one of many units, is a vector only if it is listed', async () => {
  for (const change of [(all) => all.slice(0, 3), (all) => all.with(0, 1000 * all[0])]) {
    const changed = rows(50, 1).map((row) => ({ ...row, meaning: change(row.meaning) }));
    assert.equal(kindsOf(await Dataset.fromRecords(changed))[1], 'meaning.1 numeric');
    assert.equal(
      kindsOf(await Dataset.fromRecords(changed, { vector: 'meaning' }))[0],
      'meaning vector',
    );
  }
  await assert.rejects(
    Dataset.fromRecords(rows(5, 1), { vector: 'size' }),
    failure('INVALID_OPTION', /"size"/),
  );
});

test('a vector of the wrong length is an error that gives both lengths', async () => {
  for (const length of [LENGTH - 1, LENGTH + 1, 2]) {
    const wrong = { ...rows(1, 1)[0], meaning: new Float32Array(length).fill(0.5) };
    const refusal = failure(
      'SHAPE_MISMATCH',
      new RegExp(`"meaning" is a vector of 24 numbers, and this has ${length}`),
    );
    await assert.rejects(fit(rows(50, 1).with(7, wrong)), refusal);
    await assert.rejects(model.partialFit([wrong]), refusal);
    for (const each of [model, Small.fromBytes(model.toBytes())])
      assert.throws(() => each.predictOne(wrong), refusal);
  }
});

test('a stream has vectors too', async () => {
  const lines = jsonLines(rows(1500, 1).map((row) => ({ ...row, meaning: [...row.meaning] })));
  const streamed = await train(streamTable(lines), { memoryBudget: 200_000 });
  assert.deepEqual(kindsOf(streamed.recipe), kindsOf(model.recipe));
  assertAbove((await judge(streamed, rows(1000, 2))).accuracy, 0.9);
});

test('{ data, dims } is taken as rows, as one row, and as a value of a record', async () => {
  const all = rows(200, 1);
  const data = Float32Array.from(all.flatMap(({ meaning }) => [...meaning]));
  const dense = await train(
    Dataset.from(
      { data, dims: [200, LENGTH] },
      all.map(({ label }) => label),
    ),
  );
  assert.deepEqual(
    await dense.predict({ data, dims: [200, LENGTH] }),
    await dense.predict(all.map(({ meaning }) => meaning)),
  );
  for (const dims of [[LENGTH], [1, LENGTH]]) {
    const tensor = { data: all[0].meaning, dims };
    assert.deepEqual(dense.predictOne(tensor), dense.predictOne(all[0].meaning));
    assert.deepEqual(model.predictOne({ ...all[0], meaning: tensor }), model.predictOne(all[0]));
  }
  assert.throws(
    () => Dataset.from({ data, dims: [7, LENGTH] }),
    failure('SHAPE_MISMATCH', /\[7, 24\]/),
  );
  assert.throws(
    () => dense.predictOne({ data, dims: [200, LENGTH] }),
    failure('SHAPE_MISMATCH', /has 200/),
  );
});
