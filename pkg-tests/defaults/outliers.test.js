// No single value wrecks a model.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, readTable, streamTable, train } from 'symsgd';
import { assertClose, failure, seeded } from '../support/checks.js';
import {
  assertAbove,
  assertTwinAgrees,
  codesOf,
  csv,
  fit,
  judge,
  once,
  records,
} from '../support/tables.js';

const flats = (count, seed) =>
  records(count, seed, ({ between, normal }) => {
    const area = between(50, 200);
    return { area, label: 3 * area + 9 * normal() };
  });
const fresh = flats(500, 9);
const r2 = async (model, rows = fresh) => (await judge(model, rows)).r2;
const spoiled = (rows, change, every = rows.length) =>
  rows.map((row, at) => (at % every === 17 ? { ...row, ...change } : row));

const MODES = {
  'by default': (rows) => fit(rows),
  'with one weight a column': (rows) => fit(rows, { autoFeatures: false }),
  'with l2': (rows) => fit(rows, { l2: 1e-4 }),
  'in a stream': (rows) => train(streamTable(csv(rows)), { memoryBudget: 30_000 }),
  'in a stream that is read once': (rows) =>
    train(streamTable(once(csv(rows))), { memoryBudget: 30_000 }),
};

for (const [mode, learn] of Object.entries(MODES)) {
  test(`a mistyped value or a mark for no data does no harm ${mode}`, async () => {
    for (const [change, every] of [[{ area: 9999 }], [{ area: 123_456 }], [{ area: -999 }, 50]]) {
      const model = await learn(spoiled(flats(2000, 1), change, every));
      assertAbove(await r2(model), 0.97, `R² with ${change.area}`);
      assert.ok(codesOf(model.info).includes('OUTLYING_VALUES'));
      assertTwinAgrees(model, [change, fresh[0], { area: 1e6 }]);
    }
  });

  test(`a mistyped label is left out and named ${mode}`, async () => {
    const model = await learn(spoiled(flats(2000, 1), { label: 1_234_567 }));
    assertAbove(await r2(model), 0.99);
    const { message, rows } = model.info.warnings.find(({ code }) => code === 'OUTLYING_LABELS');
    assert.match(message, /row 17|line 19/);
    assert.equal(rows, 1);
    assert.equal(model.info.rows, 2000);
  });

  test(`a column that barely varied does not throw later predictions ${mode}`, async () => {
    const line = (seed, more) =>
      records(400, seed, (draw) => {
        const x = draw.normal();
        return { x, ...more(draw), label: 2 * x + 0.5 * draw.normal() };
      });
    const model = await learn(
      line(1, ({ pick }) => ({
        rate: pick([0.3, 0.1 + 0.2]),
        rest: pick([0, 0.1 + 0.2 - 0.3]),
        exported: `2024-03-01 02:00:0${pick([0, 1, 2])}`,
      })),
    );
    const later = line(2, () => ({ rate: 0.35, rest: 0.05, exported: '2024-03-08 02:00:00' }));
    assertAbove(await r2(model, later), 0.9);
  });
}

test('a heavy tail of labels keeps its mean', async () => {
  const rows = records(2000, 1, ({ normal }) => ({ x: normal(), label: Math.exp(1.5 * normal()) }));
  const model = await fit(rows);
  const mean = (numbers) => numbers.reduce((sum, each) => sum + each) / numbers.length;
  assertClose(mean(await model.predict(rows)), mean(rows.map(({ label }) => label)), 0.01);
  assert.deepEqual(codesOf(model.info), []);
});

test('one online row with a wild label is left out, and a lasting change is learned', async () => {
  const model = await fit(flats(2000, 1));
  await model.partialFit(await Dataset.fromRecords([{ area: 100, label: 999_999 }]));
  await model.partialFit(await Dataset.fromRecords([{ area: 654_321, label: 300 }]));
  assertAbove(await r2(model), 0.97);
  assert.ok(codesOf(model.info).includes('OUTLYING_LABELS'));
  const dearer = flats(2000, 2).map(({ area, label }) => ({ area, label: 100 * label }));
  await model.partialFit(await Dataset.fromRecords(dearer));
  assertAbove(model.predictOne({ area: 100 }).label, 3000);
});

test('one far value with the wrong class does not turn a classifier round', async () => {
  const classes = (seed) =>
    records(1000, seed, ({ normal }) => {
      const x = normal();
      return { x, label: Number(x + 0.6 * normal() > 0) };
    });
  const rows = spoiled(classes(1), { x: 99_999, label: 0 });
  for (const options of [{}, { l2: 1e-4 }])
    assertAbove((await judge(await fit(rows, options), classes(2))).auc, 0.9);
  const numeric = (all) =>
    Dataset.from(
      all.map(({ x }) => [x]),
      all.map(({ label }) => label),
    );
  assertAbove((await (await train(numeric(rows))).evaluate(numeric(classes(2)))).auc, 0.9);
});

test('a placeholder among dates is a missing date', async () => {
  const sales = (seed) =>
    records(500, seed, ({ between, normal }) => {
      const day = between(0, 200);
      return { sold: new Date(Date.UTC(2024, 0, day)).toISOString(), label: day + normal() };
    });
  const model = await fit(spoiled(sales(1), { sold: '1900-01-01' }, 20), { autoFeatures: false });
  assertAbove(await r2(model, sales(2)), 0.99);
  assertTwinAgrees(model, [{ sold: '1900-01-01' }]);
});

test('monthly dates have their day first, and other ambiguous ones are refused', async () => {
  const months = records(48, 1, (_, at) => ({
    month: `01/${String((at % 12) + 1).padStart(2, '0')}/${2021 + Math.floor(at / 12)}`,
    label: 5.5 + at,
  }));
  assertClose((await fit(months)).predictOne({ month: '2024-09-01' }).label, 49.5, 1);
  const unclear = records(40, 1, ({ between }, at) => ({
    on: `${between(1, 12)}/${between(1, 12)}/2024`,
    label: at % 2,
  }));
  await assert.rejects(fit(unclear), failure('INVALID_DATA', /column "on".*pass dayFirst/));
});

test('rows of weight 0 change nothing', async () => {
  const rows = records(400, 1, ({ normal, pick }) => ({
    x: normal(),
    kind: pick('ab'),
    w: 1,
    label: pick([0, 1]),
  }));
  const junk = records(100, 2, ({ normal, word }) => ({
    x: 1e3 * normal(),
    kind: word(),
    w: 0,
    label: 1,
  }));
  const [plain, padded] = await Promise.all(
    [rows, [...junk, ...rows]].map((all) => fit(all, {}, { weight: 'w' })),
  );
  assert.deepEqual(padded.toJSON(), plain.toJSON());
});

test('rows of numbers at 1.7e9 ± 100 give what float32 allows', async () => {
  const rows = records(2000, 1, ({ normal }) => 100 * normal());
  const noise = records(2000, 2, ({ normal }) => 0.1 * normal());
  const data = Dataset.from(
    rows.map((x) => [1.7e9 + x]),
    rows.map((x, at) => x / 100 + noise[at]),
  );
  assertAbove((await (await train(data, { loss: 'squared' })).evaluate(data)).r2, 0.85);
});

test('the option missing adds spellings, which the model keeps', async () => {
  const rows = spoiled(flats(500, 1), { area: -1 }, 20);
  const model = await train(await readTable(csv(rows), { missing: [-1, 'none yet'] }));
  const absent = model.predictOne({ area: null }).score;
  for (const area of [-1, '-1.0', 'none yet'])
    assert.equal(model.predictOne({ area }).score, absent);
  assertTwinAgrees(model, [{ area: -1 }, { area: 'none yet' }]);
});

test('spoiling any one cell or label of a clean table costs under 10% of the test loss', async () => {
  const table = (count, seed, isNumber) =>
    records(count, seed, ({ between, normal, pick, unit }) => {
      const row = {
        size: between(20, 300),
        rate: unit(),
        income: Math.exp(10 + normal() / 2),
        region: pick('nsew'),
      };
      const score =
        row.size / 80 + Math.sin(4 * row.rate) + Math.log(row.income) + (row.region === 'n') - 12;
      return {
        ...row,
        label: isNumber ? 50 + 10 * score + 5 * normal() : Number(score + normal() > 0),
      };
    });
  const random = seeded(1);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const SPOILS = [
    (x) => 100 * x,
    (x) => 1e4 * x,
    (x) => -1e3 * x,
    (x) => x / 1e3,
    () => 9_999_999,
    () => -9999,
    () => 1e15,
  ];
  for (let round = 0; round < 12; round++) {
    const isNumber = round % 2 === 0;
    const options = pick([{}, {}, { autoFeatures: false }, { l2: 1e-4 }]);
    const rows = table(pick([500, 2000]), round, isNumber);
    const lossWith = async (all) => {
      const { rmse, logLoss } = await judge(await fit(all, options), table(2000, 100, isNumber));
      return rmse ?? logLoss;
    };
    const clean = await lossWith(rows);
    for (const name of ['size', 'rate', 'income', 'label']) {
      const at = Math.floor(random() * rows.length);
      const value =
        name === 'label' && !isNumber ? 1 - rows[at].label : pick(SPOILS)(rows[at][name]);
      const loss = await lossWith(rows.with(at, { ...rows[at], [name]: value }));
      assertAbove(
        1.1 * clean,
        loss,
        `1.1 times the clean loss, with ${name} = ${value} in round ${round},`,
      );
    }
  }
});
