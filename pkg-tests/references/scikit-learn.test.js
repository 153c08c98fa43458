import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, crossValidate, train } from 'symsgd';
import { seeded } from '../support/random.js';
import { synthetic, toDense } from '../support/synthetic.js';
import { ask, assertAgrees } from './python.js';

const ROWS = 400;
const random = seeded(7);
const weights = Array.from({ length: ROWS }, () => Math.ceil(8 * random()) / 4);

/** A quarter of the rows repeat others, so that scores tie. */
function rowsOf(classes) {
  const rows = synthetic({ rows: ROWS, features: 20, entries: 6, classes });
  const x = toDense(rows);
  return { x: x.map((_, row) => x[row % 300]), y: rows.labels };
}

/** Computed in float64, unlike `probabilities`, so that no two scores tie by rounding. */
const probabilitiesOf = (model, x) => x.map((row) => model.predictOne(row).probabilities);

async function classifiers(counts) {
  const cases = [];
  for (const { x, y } of counts.map(rowsOf)) {
    const model = await train(Dataset.from(x, y), { l2: 0.01 });
    for (const by of [undefined, weights]) {
      const metrics = await model.evaluate(Dataset.from(x, y, { weights: by }), { curves: true });
      cases.push({ metrics, y, probabilities: probabilitiesOf(model, x), by });
    }
  }
  return cases;
}

test('the metrics of two and of several classes, with and without weights', async () => {
  const cases = await classifiers([2, 4]);
  const calls = cases.map(({ y, probabilities, by }) => [y, probabilities, by]);
  const metrics = cases.map((each) => each.metrics);
  assertAgrees(metrics, await ask('classification', calls), 1e-6);
});

test('the ROC, precision-recall and calibration curves', async () => {
  const cases = await classifiers([2]);
  const calls = cases.map(({ y, probabilities, by }) => [y, probabilities.map((p) => p[1]), by]);
  const metrics = cases.map((each) => each.metrics);
  assertAgrees(metrics, await ask('curves', calls), 1e-6);
});

test('the metrics of several labels a row', async () => {
  const { x, y } = rowsOf(4);
  const labels = y.map((label, row) => [...new Set([label, x[row][0] > 1 ? 0 : label])]);
  const data = Dataset.from(x, labels);
  const model = await train(data, { l2: 0.01 });
  const truth = labels.map((own) => model.classes.map((label) => Number(own.includes(label))));
  const [expected] = await ask('multilabel', [[truth, probabilitiesOf(model, x)]]);
  assertAgrees(await model.evaluate(data), expected, 1e-6);
});

test('the metrics of each regression', async () => {
  const { x, y } = rowsOf(0);
  const counts = y.map((value) => Math.round(Math.abs(value)));
  const [data, metrics, calls] = [Dataset.from(x, counts, { weights }), [], []];
  for (const options of [
    { loss: 'squared' },
    { loss: 'poisson' },
    { loss: 'quantile', quantile: 0.8 },
  ]) {
    const model = await train(data, options);
    metrics.push(await model.evaluate(data));
    calls.push([options.loss, counts, await model.predict(data), weights]);
  }
  assertAgrees(metrics, await ask('regression', calls), 1e-6);
});

test('folds by group and by time are those of GroupKFold and TimeSeriesSplit', async () => {
  const { x, y } = rowsOf(0);
  // Groups of distinct sizes, since the order of equal ones is arbitrary.
  const group = y.map((_, row) => Math.floor(Math.sqrt((row * 7) % ROWS)));
  const time = y.map((_, row) => (row * 13) % ROWS);
  const options = { loss: 'squared', l2: 0.01, threads: 1 };
  const dataOf = (rows) =>
    Dataset.from(
      rows.map((row) => x[row]),
      rows.map((row) => y[row]),
    );
  const keys = Object.entries({ group, time });
  const answers = await ask(
    'folds',
    keys.map((pair) => [...pair, 4]),
  );
  for (const [at, [kind, values]] of keys.entries()) {
    const { folds } = await crossValidate(Dataset.from(x, y), {
      ...options,
      folds: 4,
      [kind]: values,
    });
    const expected = [];
    for (const [learn, held] of answers[at]) {
      const { rows, rmse, mae } = await (
        await train(dataOf(learn), options)
      ).evaluate(dataOf(held));
      expected.push({ rows, rmse, mae });
    }
    assertAgrees(folds, expected, 1e-6, kind);
  }
});

test("a model from coef_ gives scikit-learn's own probabilities and labels", async () => {
  const names = ['ham', 'spam', 'eggs', 'beans'];
  const calls = [2, 4].map(rowsOf).map(({ x, y }) => [x, y.map((label) => names[label])]);
  for (const [at, { parts, probabilities, labels }] of (await ask('fitted', calls)).entries()) {
    const [model, [x]] = [Model.from(parts), calls[at]];
    assertAgrees((await model.probabilities(x)).toArray(), probabilities, 1e-6);
    assert.deepEqual(await model.predict(x), labels);
  }
});

test("Poisson, gamma and Tweedie give scikit-learn's predictions, with an exposure and without", async () => {
  const x = Array.from({ length: ROWS }, () => [random(), 2 * random(), random() - 0.5]);
  const amounts = x.map(([a, b], row) => -Math.log(random()) * Math.exp(a - b / 2) * weights[row]);
  const losses = [
    [{ loss: 'poisson' }, 1, amounts.map(Math.round)],
    [{ loss: 'gamma' }, 2, amounts],
    [{ loss: 'tweedie' }, 1.5, amounts.map((amount) => (amount < 0.5 ? 0 : amount))],
    [{ loss: 'tweedie', tweediePower: 1.8 }, 1.8, amounts],
  ];
  const found = [];
  const calls = [];
  for (const [options, power, y] of losses) {
    const rows = x.map((row, at) => ({ ...row, years: weights[at], label: y[at] }));
    for (const exposure of [undefined, weights]) {
      const data = exposure
        ? await Dataset.fromRecords(rows, { exposure: 'years' })
        : Dataset.from(x, y);
      const model = await train(data, { ...options, l2: 0.02 });
      const deviance = (await model.evaluate(data))[`${options.loss}Deviance`];
      found.push({ predictions: await model.predict(data), deviance });
      // Both are given the same features, since a table's are standardised.
      const features = exposure ? (await model.recipe.transform(data)).toArray() : x;
      calls.push([power, 0.02, features, y, exposure ?? y.map(() => 1)]);
    }
  }
  assertAgrees(found, await ask('log_link', calls), 1e-3);
});
