// Models that abstain, and that give intervals or sets.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, Model, train } from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { scratchFolder, symsgd } from '../support/environment.js';
import { assertAbove, assertTwinAgrees, csv, fit, judge, records } from '../support/tables.js';

const TOPICS = {
  billing: 'invoice charge refund card price receipt',
  access: 'password login locked account reset code',
  shipping: 'parcel late courier address track box',
};
const tickets = (count, seed, topics = TOPICS) =>
  records(count, seed, ({ pick, unit }) => {
    const label = pick(Object.keys(topics));
    const from = () =>
      (unit() < 0.5 ? topics[label] : 'please my the help with is today').split(' ');
    return { text: Array.from({ length: 8 }, () => pick(from())).join(' '), label };
  });
const houses = (count, seed) =>
  records(count, seed, ({ normal, pick, unit }) => {
    const area = 20 + 200 * unit();
    const zone = pick(['calm', 'wild']);
    return { area, zone, label: area * Math.exp(normal() * (zone === 'wild' ? 0.5 : 0.05)) };
  });
const reopened = (model) => [Model.fromBytes(model.toBytes()), Model.fromJSON(model.toJSON())];

for (const count of [2, 3]) {
  test(`of ${count} classes, it answers the share that was asked for, and nothing unknown`, async () => {
    const topics = Object.fromEntries(Object.entries(TOPICS).slice(0, count));
    const trained = await fit(tickets(600, 1, topics));
    const data = await Dataset.fromRecords(tickets(500, 2, topics));
    const model = await trained.withThreshold({ data, keep: 0.8 });
    const labels = await model.predict(data);
    assertClose(labels.filter((label) => label !== null).length, 400, 2);
    const { answered, answeredAccuracy, accuracy } = await model.evaluate(data);
    assertClose(answered, 0.8, 0.005);
    assertAbove(answeredAccuracy, accuracy);

    const strange = tickets(200, 3, { weather: 'rain sun cloud wind snow fog' });
    assertAbove((await model.predict(strange)).filter((label) => label === null).length, 190);
    const eager = await trained.withThreshold({ data, keep: 1 });
    for (const each of [eager, ...reopened(eager)]) {
      for (const text of ['', 'zebra xylophone']) assert.equal(each.predictOne(text).label, null);
      assert.equal(each.predictOne('refund my invoice').label, 'billing');
    }
    assertTwinAgrees(model, [...tickets(100, 4, topics), ...strange]);
    assertTwinAgrees(eager, ['', 'zebra', 'refund']);
  });
}

test('a record with no value that training had gets no answer', async () => {
  const rows = records(600, 1, ({ normal, pick }) => {
    const x = normal();
    return { x, plan: pick(['a', 'b']), label: x + normal() > 2 };
  });
  const model = await (
    await fit(rows)
  ).withThreshold({ data: await Dataset.fromRecords(rows), keep: 1 });
  const tried = [
    { x: null, plan: null },
    { x: null, plan: 'new' },
    { x: 0, plan: null },
  ];
  assert.deepEqual(
    tried.map((row) => model.predictOne(row).label),
    [null, null, false],
  );
  assertTwinAgrees(model, tried);
});

test('intervals hold as often as was asked, widen with the errors, and stay positive', async () => {
  const data = await Dataset.fromRecords(houses(2000, 2));
  const model = await (await fit(houses(3000, 1))).withIntervals({ data, coverage: 0.9 });
  const fresh = houses(4000, 3);
  const predictions = fresh.map((row) => model.predictOne(row));
  const covered = predictions.filter(
    ({ low, high }, at) => low <= fresh[at].label && fresh[at].label <= high,
  );
  assertClose(covered.length / 4000, 0.9, 0.025);
  assertClose((await judge(model, fresh)).intervalCoverage, covered.length / 4000, 1e-9);
  assert.ok(predictions.every(({ low, high }) => 0 < low && low <= high));

  const width = (row) => model.predictOne(row).high - model.predictOne(row).low;
  assertAbove(width({ area: 150, zone: 'wild' }) / width({ area: 150, zone: 'calm' }), 3);
  assertAbove(width({ area: 200, zone: 'wild' }) / width({ area: 50, zone: 'wild' }), 1.8);
  assertAbove(model.predictOne({ area: -500, zone: 'wild' }).low, Number.MIN_VALUE);
  for (const each of reopened(model)) assert.deepEqual(each.predictOne(fresh[0]), predictions[0]);
  assertTwinAgrees(model, fresh.slice(0, 100));
});

for (const loss of ['logistic', 'hinge']) {
  test(`sets hold the class as often as was asked, with ${loss} loss`, async () => {
    const rows = (count, seed) =>
      records(count, seed, ({ normal, between }) => {
        const at = between(0, 2);
        return { x: at + normal(), y: (at % 2) + normal(), label: 'abc'[at] };
      });
    const data = await Dataset.fromRecords(rows(2000, 2));
    const model = await (await fit(rows(1000, 1), { loss })).withIntervals({ data });
    const { intervalCoverage, setSize } = await judge(model, rows(4000, 3));
    assertClose(intervalCoverage, 0.9, 0.025);
    assert.ok(setSize > 1 && setSize < 2.3, String(setSize));
    assert.deepEqual(model.predictOne({ x: -3, y: -1 }).set, ['a']);
    assertTwinAgrees(model, rows(100, 4));
  });
}

test('what cannot be done is refused, and says why', async () => {
  const model = await fit(houses(200, 1));
  const data = await Dataset.fromRecords(houses(18, 2));
  await assert.rejects(
    model.withIntervals({ data, coverage: 0.95 }),
    failure('INVALID_DATA', /needs at least 19 rows, and there are 18/),
  );
  await assert.rejects(
    model.withIntervals({ data, coverage: 90 }),
    failure('INVALID_OPTION', /between 0 and 1/),
  );
  await assert.rejects(
    model.withThreshold({ data, keep: 0.9 }),
    failure('INVALID_OPTION', /classifier/),
  );
  const router = await train(await Dataset.fromRecords(tickets(100, 1)));
  await assert.rejects(
    router.withThreshold({ data, keep: 0 }),
    failure('INVALID_OPTION', /above 0/),
  );
  await assert.rejects(
    router.withThreshold({ data, keep: 0.9, recall: 0.9 }),
    failure('INVALID_OPTION', /one of/),
  );
});

test('the command line abstains, and prints intervals', async () => {
  const cwd = scratchFolder();
  const files = {
    tickets: tickets(400, 1),
    houses: houses(400, 1),
    odd: [{ text: 'zebra' }, { text: 'refund card invoice price' }],
  };
  for (const [name, rows] of Object.entries(files))
    writeFileSync(join(cwd, `${name}.csv`), csv(rows));
  const run = async (line) => {
    const { status, stdout, stderr } = await symsgd(line.split(' '), { cwd });
    assert.equal(status, 0, stderr);
    return stdout;
  };
  await run('train tickets.csv --out a.model');
  await run('threshold a.model --data tickets.csv --keep 0.9 --out a.model');
  assert.deepEqual(JSON.parse(await run('predict a.model odd.csv --json')), [null, 'billing']);
  assert.equal(await run('predict a.model odd.csv'), 'prediction\n""\nbilling\n');
  await run('train houses.csv --out b.model');
  await run('intervals b.model houses.csv --coverage 0.8 --out b.model');
  assert.match(
    await run('predict b.model houses.csv'),
    /^prediction,low,high\n[\d.]+,[\d.]+,[\d.]+\n/,
  );
  assert.match(
    await run('evaluate b.model houses.csv --by zone'),
    /intervalCoverage +0\.[78]\d+[^]*\ncalm +\d+ /,
  );
});
