// A table's terms: which are found, what `effects` says of them, and how they go on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, streamTable, train } from 'symsgd';
import { Model as Light } from 'symsgd/predict';
import { assertClose, failure, seeded } from '../support/checks.js';

const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const deviation = (values) => Math.sqrt(mean(values.map((x) => x * x)) - mean(values) ** 2);
const normal = (random) => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
const fitted = async (rows, options) => train(await Dataset.fromRecords(rows), options);
const named = (model, name, options) => model.effects(options).find((it) => it.name === name);

/** Rows of standard normal columns `x0`, `x1`…, labelled by `truth` of them and a noise of 1. */
function normals(count, width, seed, truth) {
  const random = seeded(seed);
  return range(count, () => {
    const x = range(width, () => normal(random));
    return {
      ...Object.fromEntries(x.map((it, at) => [`x${at}`, it])),
      label: truth(x) + normal(random),
    };
  });
}

function applicants(count, seed) {
  const random = seeded(seed);
  return range(count, () => {
    const income = random() < 0.2 ? null : 20 + 80 * random();
    const year = 1990 + Math.floor(30 * random());
    const plan = ['basic', 'plus', 'gold'][Math.floor(3 * random() ** 2)];
    const score =
      (income === null ? 3 : -Math.abs(income - 60) / 10) + (year - 2005) / 10 + (plan === 'gold');
    return { income, year, plan, label: score + 0.3 * normal(random) };
  });
}

test('one true cross is found and no other, and noise gets no term', async () => {
  let exact = 0;
  let empty = 0;
  for (let seed = 1; seed <= 20; seed++) {
    const model = await fitted(
      normals(1500, 6, seed, (x) => x[0] + Math.sin(2 * x[3]) + x[1] * x[2]),
    );
    exact += model.recipe.design.crosses.join() === 'x1 × x2';
    empty += (await fitted(normals(1500, 6, 100 + seed, () => 0))).effects().length === 0;
  }
  assert.ok(exact >= 19 && empty >= 19, `${exact} and ${empty} of 20`);
});

test('a column that acts only through a cross is flat, and the cross has its strength', async () => {
  const model = await fitted(normals(4000, 3, 1, (x) => x[0] + 3 * x[1] * x[2]));
  const [cross] = model.effects();
  assert.deepEqual([cross.kind, cross.columns], ['cross', ['x1', 'x2']]);
  assertClose(cross.importance, 3, 0.2);
  assert.deepEqual(
    [cross.y.length, cross.y[0].length],
    cross.x.map((axis) => axis.length),
  );
  assertClose(cross.y[3][4], 3 * cross.x[0][3] * cross.x[1][4], 0.4);
  for (const name of ['x1', 'x2']) assert.ok(named(model, name).importance < 0.15);
  assert.ok(model.recipe.featureNames.every((name) => !/\.\d{4}/.test(name)));
});

test('90% bands hold a true curve about that often', async () => {
  const truths = [(x) => Math.sin(2 * x), (x) => Math.abs(x), (x) => x, (x) => Math.tanh(3 * x)];
  const held = [];
  for (let seed = 1; seed <= 10; seed++) {
    const rows = normals(2000, 4, seed, (x) => truths.reduce((sum, f, at) => sum + f(x[at]), 0));
    const model = await fitted(rows);
    for (const [at, truth] of truths.entries()) {
      const centre = mean(rows.map((row) => truth(row[`x${at}`])));
      const { x, low, high } = named(model, `x${at}`);
      const holds = (point, i) =>
        low[i] <= truth(point) - centre && truth(point) - centre <= high[i];
      held.push(mean(x.map(holds).map(Number)));
    }
  }
  assert.ok(mean(held) >= 0.85 && mean(held) <= 0.97, `${mean(held)}`);
});

test('reasons are measured from the typical row, and their spread is the importance', async () => {
  const rows = applicants(3000, 1);
  for (const autoFeatures of [undefined, false]) {
    const model = await fitted(rows, { autoFeatures });
    const all = rows.map((row) => model.predictOne(row, { explain: 9 }));
    assertClose(all[0].baseline, mean(all.map(({ score }) => score)), 1e-3);
    for (const { name, importance } of model.effects()) {
      const own = all.map(({ reasons }) => reasons.find((it) => it.name === name).contribution);
      assertClose([mean(own), deviation(own)], [0, importance], 0.02, name);
    }
    for (const other of [Light.fromBytes(model.toBytes()), Model.fromJSON(model.toJSON())]) {
      const parts = ({ baseline, reasons }) => [baseline, ...reasons.map((it) => it.contribution)];
      assertClose(parts(other.predictOne(rows[0], { explain: 9 })), parts(all[0]), 1e-3);
    }
  }
});

test('a missing value and each category have their entries', async () => {
  const model = await fitted(applicants(3000, 2));
  const [income] = model.effects();
  assert.deepEqual([income.columns, income.x.at(-1)], [['income'], null]);
  // The others average −2, so the mean is −1.
  assertClose(income.y.at(-1), 4, 0.15);
  const { x, y } = named(model, 'plan');
  assertClose(y[x.indexOf('gold')] - y[x.indexOf('basic')], 1, 0.05);
  assert.deepEqual(Model.fromBytes(model.toBytes()).effects(), model.effects());
  assert.throws(() => model.effects({ interval: 90 }), failure('INVALID_OPTION', /interval/));
});

test('a date has a term for each of its parts', async () => {
  const random = seeded(3);
  const rows = range(4000, () => {
    const days = 1100 * random();
    const at = new Date(Date.UTC(2021, 0, 1) + days * 864e5);
    const parts = [
      days / 300,
      2 * Math.cos((2 * Math.PI * days) / 365.25),
      3 * (at.getUTCDay() === 0),
    ];
    return {
      at,
      label: parts[0] + parts[1] + parts[2] + 4 * (at.getUTCHours() === 8) + normal(random),
    };
  });
  const model = await fitted(rows);
  const importances = ['trend', 'season', 'weekday', 'hour'].map(
    (part) => named(model, `at (${part})`).importance,
  );
  assertClose(importances, [1.06, 1.41, 1.05, 0.8], 0.1);
  const { x, y } = named(model, 'at (weekday)');
  assert.equal(x[y.indexOf(Math.max(...y))], 'sunday');
  assert.equal(new Date(named(model, 'at (trend)').x[0]).getUTCFullYear() <= 2021, true);
});

test('each of several classes has its own terms', async () => {
  const rows = normals(1500, 2, 4, (x) => 3 * x[0]);
  const model = await fitted(
    rows.map((row) => ({
      ...row,
      label: ['low', 'mid', 'high'][(row.label > -2) + (row.label > 2)],
    })),
  );
  const rise = (label) => named(model, 'x0', { label }).y.at(-1);
  assert.ok(rise('high') > 2 && rise('low') < -2);
  assert.deepEqual(new Set(model.effects().map(({ label }) => label)), new Set(model.classes));
});

test('a straight line stays one and goes on, but no value moves a score without bound', async () => {
  const model = await fitted(normals(2000, 2, 5, (x) => 3 * x[0] + x[1] ** 2));
  assert.deepEqual(model.recipe.design.curves, ['x1']);
  for (const entry of [model, Light.fromBytes(model.toBytes())]) {
    const score = (x0, x1) => entry.predictOne({ x0, x1 }).score;
    assertClose(score(8, 0) - score(0, 0), 24, 0.5);
    assert.ok(Math.abs(score(1e30, -1e30)) < 100);
    assert.equal(score(1e30, 0), score(1e3, 0));
  }
});

test('effects and top features stay within the values that the rows had', async () => {
  const random = seeded(3);
  const rows = range(3000, () => {
    const [fee, months, senior] = [
      20 + 100 * random(),
      Math.ceil(24 * random()),
      +(random() < 0.15),
    ];
    const label = fee / 30 - 2 * Math.log(months) + senior + normal(random);
    return { fee, months, senior, label };
  });
  const model = Model.fromBytes((await fitted(rows)).toBytes());
  const endsOf = (name) => [0, -1].map((at) => named(model, name).x.at(at));
  const fees = rows.map(({ fee }) => fee);
  assertClose(endsOf('fee'), [Math.min(...fees), Math.max(...fees)], 1e-4);
  assert.deepEqual(endsOf('senior'), [0, 1]);
  const knots = model
    .topFeatures(200)
    .flatMap(({ name }) => /months near (.*)/.exec(name)?.[1] ?? []);
  assert.ok(knots.length > 5 && knots.every((knot) => knot >= 1 && knot <= 24), knots.join());
});

test('the passes are those of the fit, and a run resumes from any to the same bytes', async () => {
  const data = await Dataset.fromRecords(applicants(1000, 6));
  const events = [];
  const whole = await train(data, { onPass: ({ loss, model }) => events.push({ loss, model }) });
  assert.ok(whole.info.converged && whole.history.every(({ method }) => method === 'backfit'));
  for (const { loss, model } of events)
    assertClose((await model.evaluate(data)).rmse ** 2 / 2, loss, 1e-4);
  const resume = Model.fromBytes(events[0].model.toBytes());
  assert.deepEqual((await train(data, { resume })).toBytes(), whole.toBytes());
  const others = await Dataset.fromRecords(applicants(1000, 7));
  await assert.rejects(train(others, { resume }), failure('INVALID_DATA', /same rows/));
});

test('partialFit keeps a model of terms good, and follows a change', async () => {
  const model = await fitted(applicants(2000, 8));
  const rmse = async (rows) => (await model.evaluate(await Dataset.fromRecords(rows))).rmse;
  for (let seed = 10; seed < 20; seed++)
    await model.partialFit(await Dataset.fromRecords(applicants(100, seed)));
  assert.ok((await rmse(applicants(1000, 9))) < 0.34);
  const changed = (rows) =>
    rows.map((row) => ({ ...row, label: row.label + 2 * (row.plan === 'plus') }));
  const before = await rmse(changed(applicants(1000, 9)));
  for (let seed = 20; seed < 30; seed++)
    await model.partialFit(await Dataset.fromRecords(changed(applicants(1000, seed))));
  assert.ok((await rmse(changed(applicants(1000, 9)))) < 0.5 * before);
});

test('a large table, a stream and a table with text are learned by SymSGD, with the same terms', async () => {
  const truth = (x) => Math.abs(x[0]) + x[1] * x[2];
  const rows = normals(90_000, 3, 1, truth);
  const csv = [Object.keys(rows[0]), ...rows.map(Object.values)].join('\n');
  const noted = (rows) =>
    rows.map((row, at) => ({
      ...row,
      note: `it was a ${at % 2 ? 'good' : 'bad'} day ${at % 97}`,
      label: row.label + (at % 2),
    }));
  const held = normals(3000, 3, 2, truth);
  for (const [model, test] of [
    [await fitted(rows), held],
    [await train(streamTable(Buffer.from(csv)), { memoryBudget: 1 << 21 }), held],
    [await fitted(noted(rows.slice(0, 5000))), noted(held)],
  ]) {
    assert.ok(model.history.every(({ method }) => method === 'symsgd'));
    assert.deepEqual(model.recipe.design.crosses, ['x1 × x2']);
    const { rmse } = await model.evaluate(await Dataset.fromRecords(test));
    assert.ok(rmse < 1.06, `RMSE ${rmse}`);
  }
});

test('the loss follows from the label, or the error names both', async () => {
  const random = seeded(9);
  const lossFor = async (labelOf) =>
    (await fitted(range(2000, (at) => ({ x: random(), label: labelOf(at) })))).info.loss;
  assert.equal(await lossFor(() => 1000 * Math.round(300 * Math.exp(normal(random)))), 'squared');
  assert.equal(await lossFor(() => random()), 'squared');
  assert.equal(await lossFor((at) => at % 10), 'logistic');
  assert.equal(await lossFor((at) => at % 40), 'logistic');
  assert.equal(await lossFor((at) => [200, 404, 500][at % 3]), 'logistic');
  for (const labelOf of [(at) => 18 + (at % 50), (at) => 0.5 + (at % 9) / 2])
    await assert.rejects(lossFor(labelOf), failure('INVALID_OPTION', /'squared'.*'logistic'/));
});

test('a column that separates the classes is kept, at any size', async () => {
  for (const count of [20, 80, 200, 1000]) {
    for (const loss of ['logistic', 'hinge']) {
      for (const levels of [2, 5]) {
        const rows = Array.from({ length: count }, (_, row) => ({
          kind: `k${row % levels}`,
          label: Number(row % levels === 0),
        }));
        const data = await Dataset.fromRecords(rows);
        const { accuracy } = await (await train(data, { loss })).evaluate(data);
        assert.equal(accuracy, 1, `${count} rows, ${levels} levels, ${loss}`);
      }
    }
  }
});
