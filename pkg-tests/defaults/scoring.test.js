// Rows that differ from the training rows, and streams whose start is unlike the rest.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, crossValidate, streamTable, train } from 'symsgd';
import { Model as Small } from 'symsgd/predict';
import { failure } from '../support/checks.js';
import { scratchFolder, symsgd } from '../support/environment.js';
import { assertAbove, csv, fit, jsonLines, judge, once, records } from '../support/tables.js';
import { interrupt } from '../support/training.js';

const customers = (count, seed) =>
  records(count, seed, ({ normal, pick, unit }) => {
    const income = normal();
    const plan = pick(['free', 'basic', 'pro']);
    return {
      income,
      plan,
      ...(unit() < 0.1 && { coupon: 1 }),
      label: Number(income + normal() / 2 > 1),
    };
  });
const model = await fit(customers(1000, 1));
const drained = async (batches) => {
  for await (const batch of batches) assert.ok(batch.length > 0);
};

test('a key that every record lacks is an error, unless training often lacked it', async () => {
  for (const name of ['annual_income', 'salary']) {
    const renamed = customers(20, 2).map(({ income, ...rest }) => ({ [name]: income, ...rest }));
    const refusal = failure('INVALID_DATA', new RegExp(`no column "income".*"${name}"`));
    await assert.rejects(model.predict(renamed), refusal);
    await assert.rejects(judge(model, renamed), refusal);
    await assert.rejects(drained(model.predictStream(jsonLines(renamed))), refusal);
    await assert.rejects(model.partialFit(await Dataset.fromRecords(renamed)), refusal);
  }
  for (const each of [model, Small.fromBytes(model.toBytes())]) {
    assert.throws(
      () => each.predictOne({ annual_income: 2, plan: 'pro' }),
      failure('INVALID_DATA', /rename it/),
    );
    assert.equal(each.predictOne({ plan: 'pro' }).label, 0);
  }
  assert.equal((await model.predict(Array(20).fill({ income: null, plan: 'pro' }))).length, 20);
});

test('rows that all have unknown categories are an error, and some are a warning', async (t) => {
  const rows = (share) =>
    customers(20, 2).map(({ income, plan }, at) => ({
      income,
      plan: at < 20 * share ? `tier ${plan}` : plan,
    }));
  await assert.rejects(
    model.predict(rows(1)),
    failure('INVALID_DATA', /column "plan" has none of the categories/),
  );

  const warnings = [];
  const onWarning = ({ code, column, rows }) => warnings.push([code, column, rows]);
  await model.predict(rows(0.25), { onWarning });
  await drained(
    model.predictStream(csv(rows(0.5).map((row) => ({ ...row, coupon: '' }))), { onWarning }),
  );
  await model.scores([{ income: 1e6, plan: 'pro' }], { onWarning });
  assert.deepEqual(warnings, [
    ['UNSEEN_CATEGORIES', 'plan', 5],
    ['UNSEEN_CATEGORIES', 'plan', 10],
    ['OUTLYING_VALUES', 'income', 1],
  ]);

  const warn = t.mock.method(console, 'warn', () => undefined);
  await model.predict(rows(0.25));
  await model.predict(rows(0.25));
  assert.equal(warn.mock.callCount(), 1);

  const folder = scratchFolder();
  writeFileSync(join(folder, 'model'), model.toBytes());
  const predict = (share) =>
    symsgd(['predict', join(folder, 'model'), '-'], { input: jsonLines(rows(share)) });
  assert.match((await predict(0.25)).stderr, /^warning: column "plan" has categories/);
  const { status, stdout, stderr } = await predict(1);
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, /column "plan" has none/);
});

test('a split by group may hold out a whole category', async () => {
  const { folds } = await crossValidate(await Dataset.fromRecords(customers(300, 1)), {
    group: 'plan',
    folds: 3,
  });
  assert.equal(folds.length, 3);
});

test('calibrating and training further keep the decisions of a threshold', async () => {
  const data = await Dataset.fromRecords(customers(1000, 3));
  const weighted = await fit(customers(1000, 1), { positiveWeight: 20 });
  const decided = await weighted.withThreshold({ data, recall: 0.9 });
  assert.deepEqual(
    await (await decided.calibrated(data)).predict(data),
    await decided.predict(data),
  );
  assert.equal((await train(data, { initial: decided })).info.threshold, decided.info.threshold);
});

const late = (count, seed, emptyShare) =>
  records(count, seed, ({ normal }, row) => {
    const signal = normal();
    return { x: normal(), ...(row >= emptyShare * count && { signal }), label: Number(signal > 0) };
  });

test('a stream learns from a column or a key that its start lacks', async () => {
  const rows = late(20_000, 1, 0.4);
  for (const bytes of [csv(rows.map((row) => ({ signal: '', ...row }))), jsonLines(rows)]) {
    const streamed = await train(streamTable(bytes), { memoryBudget: 100_000 });
    assertAbove((await judge(streamed, late(500, 2, 0))).accuracy, 0.98);
    await assert.rejects(
      train(streamTable(once(bytes)), { memoryBudget: 100_000 }),
      failure('INVALID_DATA', /column "signal" has its first value here/),
    );
  }
});

test('a stream that is sorted by date learns its season', async () => {
  const sales = (count, seed) =>
    records(count, seed, ({ normal }, row) => {
      const years = (3 * row) / count;
      const day = new Date(Date.UTC(2021, 0, 1) + years * 365.2425 * 864e5).toISOString();
      return { day, label: 10 * Math.sin(2 * Math.PI * years) + 5 * years + 0.2 * normal() };
    });
  const streamed = await train(streamTable(csv(sales(6000, 1))), { memoryBudget: 100_000 });
  assertAbove((await judge(streamed, sales(500, 2))).r2, 0.998);
});

test('a stream that can be read only once is refused if it is sorted by label', async () => {
  const rows = records(4000, 1, ({ normal }) => {
    const x = normal();
    return { x, label: x + 0.7 * normal() };
  }).sort((a, b) => a.label - b.label);
  const refusal = failure('INVALID_DATA', /sorted by their label/);
  await assert.rejects(train(streamTable(once(csv(rows))), { memoryBudget: 50_000 }), refusal);
  const classes = csv(rows.map(({ x, label }) => ({ x, label: label > 0 ? 'a' : 'b' })));
  await assert.rejects(
    train(streamTable(once(classes)), { memoryBudget: 50_000, classes: ['a', 'b'] }),
    refusal,
  );
});

test('a resumed run keeps its warnings, and leaves out the same rows', async () => {
  const rows = records(300, 1, ({ normal, pick }) => ({
    x: [normal(), normal()],
    label: pick([10, 25, 70]),
  }));
  const twice = [...rows, ...rows];
  const data = Dataset.from(
    twice.map(({ x }) => x),
    twice.map(({ label }) => label),
  );
  const whole = await train(data, { threads: 1 });
  assert.deepEqual(
    whole.info.warnings.map(({ code }) => code),
    ['REPEATED_ROWS', 'NUMBERS_AS_CLASSES'],
  );
  const { model: stopped } = await interrupt(
    (options) => train(data, { threads: 1, ...options }),
    1,
  );
  assert.deepEqual((await train(data, { resume: stopped })).toBytes(), whole.toBytes());
});
