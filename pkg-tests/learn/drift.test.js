// `partialFit` on records, its result, and `halfLife`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, train } from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { assertAbove, fit, records } from '../support/tables.js';

const events = (count, seed, sign = 1) =>
  records(count, seed, ({ between, normal, unit }) => {
    const [ad, price] = [between(0, 19), normal()];
    const score = sign * (price + (ad % 2 ? 1.5 : -1.5));
    return { ad: `ad${ad}`, price, clicked: unit() < 1 / (1 + Math.exp(-score)) };
  });
const reading = { label: 'clicked' };
const saved = (await fit(events(20_000, 1), {}, reading)).toBytes();

test('records are learned as their data set is, and the result is the loss before', async () => {
  for (const count of [1, 500]) {
    const batch = events(count, 2);
    const data = await Dataset.fromRecords(batch, reading);
    const [model, twin] = [Model.fromBytes(saved), Model.fromBytes(saved)];
    const { logLoss } = await model.evaluate(data);
    const { rows, loss } = await model.partialFit(batch);
    assertClose([rows, loss], [count, logLoss], 1e-6);
    assert.deepEqual(await twin.partialFit(data), { rows, loss });
    assert.deepEqual(twin.toBytes(), model.toBytes());
    assert.notDeepEqual(model.toBytes(), saved);
  }
});

test('calls that are not awaited take effect in order, and a bad one changes nothing', async () => {
  const batches = [events(300, 2), events(1, 3), [{ ad: 'ad1', price: 1 }], [7], events(2, 4)];
  const [model, twin] = [Model.fromBytes(saved), Model.fromBytes(saved)];
  const results = await Promise.allSettled(batches.map((batch) => model.partialFit(batch)));
  assert.deepEqual(
    results.map(({ reason }) => reason?.code),
    [undefined, undefined, 'INVALID_DATA', 'INVALID_DATA', undefined],
  );
  for (const at of [0, 1, 4]) await twin.partialFit(batches[at]);
  assert.deepEqual(model.toBytes(), twin.toBytes());
  assert.deepEqual(await model.partialFit([]), { rows: 0, loss: 0 });
  await assert.rejects(
    model.partialFit(batches[1], { halfLife: 0 }),
    failure('INVALID_OPTION', /halfLife/),
  );
});

test('a model of rows of numbers takes the records that a data set gives', async () => {
  const data = Dataset.from(
    [
      [1, 0],
      [0, 1],
      [1, 1],
    ],
    [1, 0, 1],
  );
  const [model, twin] = [await train(data), await train(data)];
  assertClose(
    (await model.partialFit(data.records())).loss,
    (await twin.partialFit(data)).loss,
    1e-6,
  );
  assertClose(model.weights.toTypedArray(), twin.weights.toTypedArray(), 1e-5);
});

test('a few more rows do not unsettle a table that has had many', async () => {
  const model = Model.fromBytes(saved);
  const fresh = await Dataset.fromRecords(events(5000, 9), reading);
  const before = (await model.evaluate(fresh)).logLoss;
  await model.partialFit(events(250, 2));
  assertClose((await model.evaluate(fresh)).logLoss, before, 0.001);
  assertClose(model.info.rows, 20_250, 0);
});

for (const size of [1, 250]) {
  test(`with halfLife, batches of ${size} follow a change within five half-lives`, async () => {
    const lossAfter = async (options) => {
      const model = Model.fromBytes(saved);
      const changed = events(750, 5, -1);
      for (let start = 0; start < changed.length; start += size)
        await model.partialFit(changed.slice(start, start + size), options);
      const fresh = await Dataset.fromRecords(events(5000, 9, -1), reading);
      return (await model.evaluate(fresh)).logLoss;
    };
    const followed = await lossAfter({ halfLife: 150 });
    assert.ok(followed < 0.55, String(followed));
    assertAbove(await lossAfter({}), 1.15 * followed);
  });
}
