// `monotone`, `positive` and `exposure`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, streamTable, train } from 'symsgd';
import { Model as Small } from 'symsgd/predict';
import { assertClose, failure } from '../support/checks.js';
import { assertAbove, assertTwinAgrees, csv, fit, judge, records } from '../support/tables.js';

/** The risk rises with debt but for a dip, and in the north it falls. */
const loans = (count, seed) =>
  records(count, seed, ({ normal, pick, unit }) => {
    const debt = 10 * unit();
    const income = Math.exp(normal());
    const region = pick(['north', 'south', 'east']);
    const risk = (region === 'north' ? -0.2 : 0.5) * debt + Math.sin(1.5 * debt) - Math.log(income);
    return { debt, income, region, label: risk + normal() > 1 ? 'bad' : 'good' };
  });
const MONOTONE = { positive: 'bad', monotone: { debt: 1, income: -1 } };

function violations(model) {
  const values = [-1e9, -5, ...Array.from({ length: 60 }, (_, at) => at / 5), 100, 1e9];
  let count = 0;
  for (const row of loans(20, 9)) {
    for (const [column, sign] of Object.entries(MONOTONE.monotone)) {
      const scores = values.map(
        (value) => sign * model.predictOne({ ...row, [column]: value }).score,
      );
      count += scores.filter((score, at) => score < scores[at - 1] - 1e-5).length;
    }
  }
  return count;
}

test('a monotone column holds for every row, with crosses, and under partialFit', async () => {
  const rows = loans(4000, 1);
  assertAbove(violations(await fit(rows, { positive: 'bad' })), 50);
  const model = await fit(rows, MONOTONE, { cross: [['debt', 'region']] });
  assert.equal(violations(model), 0);
  assertAbove((await judge(model, loans(2000, 2))).auc, 0.88);

  const saved = Model.fromBytes(model.toBytes());
  const flipped = loans(2000, 3).map((row) => ({
    ...row,
    label: row.label === 'bad' ? 'good' : 'bad',
  }));
  for (let turn = 0; turn < 3; turn++) await saved.partialFit(await Dataset.fromRecords(flipped));
  assert.notDeepEqual(saved.weights.toArray(), model.weights.toArray());
  assert.equal(violations(saved), 0);
  assert.deepEqual(saved.info.monotone, MONOTONE.monotone);
});

test('it holds with a given penalty, without autoFeatures, and on a stream', async () => {
  const rows = loans(3000, 1);
  for (const options of [{ l2: 0.001 }, { autoFeatures: false }, { passes: 3 }])
    assert.equal(violations(await fit(rows, { ...MONOTONE, ...options }, { curved: 'debt' })), 0);
  const streamed = await train(streamTable(csv(rows)), { ...MONOTONE, memoryBudget: 30_000 });
  assert.equal(violations(streamed), 0);
});

test('an unknown column, or one with no order, cannot be monotone', async () => {
  const rows = loans(100, 1);
  await assert.rejects(fit(rows, { monotone: { dept: 1 } }), failure('INVALID_OPTION', /"dept"/));
  await assert.rejects(
    fit(rows, { monotone: { region: 1 } }),
    failure('INVALID_OPTION', /numbers.*"region"/),
  );
  await assert.rejects(fit(rows, { monotone: { debt: 2 } }), failure('INVALID_OPTION', /1 or -1/));
});

test('positive says which class the scores and metrics speak of', async () => {
  const rows = loans(1000, 1);
  const usual = await fit(rows, { l2: 0.01 });
  const model = await fit(rows, { l2: 0.01, positive: 'bad' });
  assert.deepEqual(model.classes, ['good', 'bad']);
  assertClose(model.predictOne(rows[0]).score, -usual.predictOne(rows[0]).score, 0.05);
  const { recall, perClass } = await judge(Model.fromBytes(model.toBytes()), rows);
  assert.equal(recall, perClass.find(({ label }) => label === 'bad').recall);
  assertTwinAgrees(model, rows.slice(0, 20));
  await assert.rejects(fit(rows, { positive: 'awful' }), failure('INVALID_OPTION', /"awful"/));
});

const policies = (count, seed) =>
  records(count, seed, ({ normal, unit }) => {
    const age = normal();
    const years = 0.1 + 5 * unit();
    let claims = 0;
    for (
      let time = -Math.log(unit());
      time < years * Math.exp(age / 2 - 1);
      time -= Math.log(unit())
    )
      claims++;
    return { age, years, label: claims };
  });

test('an exposure multiplies the prediction, in training and in scoring', async () => {
  const model = await fit(policies(5000, 1), {}, { exposure: 'years' });
  assert.equal(model.info.loss, 'poisson');
  assertClose(
    await model
      .predict([
        { age: 0, years: 1 },
        { age: 0, years: 10 },
      ])
      .then(([a, b]) => [a, b / a]),
    [Math.exp(-1), 10],
    0.03,
  );
  const { score, baseline, reasons } = model.predictOne(
    { age: 1, years: 3 },
    { explain: Infinity },
  );
  assertClose(
    reasons.reduce((sum, { contribution }) => sum + contribution, baseline),
    score,
    1e-5,
  );
  assertTwinAgrees(model, policies(20, 2));
  for (const each of [model, Small.fromBytes(model.toBytes())]) {
    assert.throws(() => each.predictOne({ age: 0 }), failure('INVALID_DATA', /"years".*exposure/));
    assert.throws(() => each.predictOne({ age: 0, years: 0 }), failure('INVALID_DATA', /above 0/));
  }
});

test('a label or an exposure outside the domain is an error that gives the row', async () => {
  const rows = policies(50, 1).map((row) => ({ ...row, label: row.label + 0.5 }));
  const changed = (change) => rows.with(7, { ...rows[7], ...change });
  const refused = (running) => assert.rejects(running, failure('INVALID_DATA', /(row|record) 7\b/));
  await refused(fit(changed({ years: -1 }), { loss: 'poisson' }, { exposure: 'years' }));
  await refused(fit(changed({ label: 0 }), { loss: 'gamma' }));
  await refused(fit(changed({ label: -2 }), { loss: 'tweedie' }, { exposure: 'years' }));
  await assert.rejects(
    fit(rows, { loss: 'squared' }, { exposure: 'years' }),
    failure('INVALID_OPTION', /poisson/),
  );
  await assert.rejects(
    fit(rows, { loss: 'tweedie', tweediePower: 2 }),
    failure('INVALID_OPTION', /1 and 2/),
  );
});
