// `maxBytes`, and what a text model leaves out by default.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, streamTable, train } from 'symsgd';
import { failure } from '../support/checks.js';
import { assertAbove, assertTwinAgrees, csv, fit, judge, records } from '../support/tables.js';
import { interrupt } from '../support/training.js';

const WORDS = records(1500, 7, ({ word }) => word(6));
const CLASSES = 20;
const texts = (count, seed) =>
  records(count, seed, ({ between, unit }) => {
    const label = between(0, CLASSES - 1);
    const word = () =>
      WORDS[unit() < 0.3 ? label + CLASSES * Math.floor(10 * unit() ** 2) : between(0, 1499)];
    return { text: Array.from({ length: 10 }, word).join(' '), label: `c${label}` };
  });
const rows = texts(3000, 1);
const fresh = texts(2000, 2);
const full = await fit(rows);

test('by default, the weights that hardly matter are left out and the others are short', async () => {
  const { weights, nonZeroWeights, shortWeights, weightBytes, denseBytes } = full.sizeReport();
  assert.ok(nonZeroWeights < 0.7 * weights && shortWeights > 0.9 * nonZeroWeights);
  assert.ok(weightBytes < 0.4 * denseBytes);
  // A number of passes asks for SymSGD's own weights.
  const whole = await fit(rows, { passes: full.info.passes, autoFeatures: true });
  assert.equal(whole.sizeReport().shortWeights, 0);
  const [thin, exact] = await Promise.all([full, whole].map((model) => judge(model, fresh)));
  assertAbove(1.005 * exact.logLoss, thin.logLoss);
  assert.deepEqual(Model.fromBytes(full.toBytes()).weights.toArray(), full.weights.toArray());
  assertTwinAgrees(full, fresh.slice(0, 20));
});

test('a budget is met and nearly filled, by dropping terms too, at little cost', async () => {
  const maxBytes = 12_000;
  const model = await fit(rows, { maxBytes });
  const { bytes } = model.sizeReport();
  assert.ok(
    bytes === model.toBytes().length && bytes <= maxBytes && bytes > 0.9 * maxBytes,
    String(bytes),
  );
  assert.ok(model.recipe.featureNames.length < full.recipe.featureNames.length / 2);
  assertAbove((await judge(model, fresh)).accuracy, (await judge(full, fresh)).accuracy - 0.02);
  assertTwinAgrees(model, fresh.slice(0, 20));
  assert.deepEqual(Model.fromBytes(model.toBytes()).toBytes(), model.toBytes());

  const data = await Dataset.fromRecords(rows);
  const stopped = await interrupt((options) => train(data, { ...options, maxBytes }), 1);
  const resumed = await train(data, { resume: stopped.model });
  assert.deepEqual(resumed.toBytes(), model.toBytes());
});

test('a budget that cannot be met is an error that gives the least size, which can be', async () => {
  const error = await fit(rows, { maxBytes: 100 }).catch((error) => error);
  assert.throws(
    () => {
      throw error;
    },
    failure('INVALID_OPTION', /least .* \d+ bytes/),
  );
  const maxBytes = Number(/(\d+) bytes/.exec(error.message)[1]);
  assert.ok((await fit(rows, { maxBytes })).toBytes().length <= maxBytes);
});

test('it holds for a stream, for rows of numbers and for a regression beside text', async () => {
  const streamed = await train(streamTable(csv(rows), { minRows: 2 }), {
    maxBytes: 20_000,
    memoryBudget: 150_000,
  });
  assert.ok(streamed.toBytes().length <= 20_000);
  assertAbove((await judge(streamed, fresh)).accuracy, 0.8);

  const labels = rows.map(({ label }) => label);
  const x = Dataset.from(await full.recipe.transform(rows), labels);
  const sparse = await train(x, { maxBytes: 15_000 });
  assert.ok(sparse.toBytes().length <= 15_000);
  assertAbove((await sparse.evaluate(x)).accuracy, 0.8);

  const priced = (all) =>
    all.map(({ text, label }, at) => ({
      text,
      year: 1990 + (at % 30),
      label: 50 * (at % 30) + 100.5 * (label < 'c2'),
    }));
  const mixed = await fit(priced(rows), { maxBytes: 8000 });
  assert.ok(mixed.toBytes().length <= 8000);
  assertAbove((await judge(mixed, priced(fresh))).r2, 0.99);
});
