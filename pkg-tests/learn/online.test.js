// `partialFit` that grows a model, and `partialFit` on a few rows of a wide one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, train } from 'symsgd';
import { Model as Light } from 'symsgd/predict';
import { assertClose, failure } from '../support/checks.js';
import { messages } from '../support/messages.js';
import { dot, synthetic } from '../support/synthetic.js';

const GROW = { grow: true };
const mail = messages(300);
const texts = (rows, options) =>
  Dataset.fromTexts(
    rows.map(({ text }) => text),
    rows.map(({ label }) => label),
    options,
  );
const reloaded = (model) => Model.fromBytes(model.toBytes());

function assertSavesWhole(model, row) {
  const { score } = model.predictOne(row);
  assert.equal(reloaded(model).predictOne(row).score, score);
  assert.equal(Model.fromJSON(model.toJSON()).predictOne(row).score, score);
  assertClose(Light.fromBytes(model.toBytes()).predictOne(row).score, score, 1e-5);
}

test('a correction made of unknown words is learned with grow, and only then', async () => {
  const model = await train(await texts(mail), { autoFeatures: false });
  const [plain, text] = [reloaded(model), 'crypto airdrop'];
  const reasons = (of) => of.predictOne(text, { explain: 5 }).reasons.map(({ name }) => name);
  assert.equal(model.predictOne(text).label, 'ham');
  const batch = await texts([{ text, label: 'spam' }]);
  for (let time = 0; time < 5; time++) {
    await model.partialFit(batch, GROW);
    await plain.partialFit(batch);
  }
  assert.deepEqual([reasons(model).sort(), reasons(plain)], [['airdrop', 'crypto'], []]);
  assert.equal(model.predictOne(text).label, 'spam');
  assert.equal(model.weights.shape[1], plain.weights.shape[1] + 2);
  assertSavesWhole(model, `${text} lunch`);
});

test('growing alone changes no score, in any column or cross', async () => {
  const records = mail.map((message, row) => ({
    city: row % 3 ? `c${row % 4}` : `rare${row}`,
    ...message,
    size: row % 7,
    shop: `s${row % 5}`,
  }));
  const kinds = { label: 'label', text: ['text'], categorical: ['city', 'shop'] };
  const options = { ...kinds, minRows: 2, cross: [['city', 'shop']] };
  const model = await train(await Dataset.fromRecords(records, options), { autoFeatures: false });
  const fresh = { city: 'Oslo', text: 'zebra prize', size: 1, shop: 'kiosk', label: 'spam' };
  const rows = [...records, { ...fresh, text: 'prize' }];
  const [before, names] = [(await model.scores(rows)).toArray(), model.recipe.featureNames];
  const unweighted = await Dataset.fromRecords([{ ...fresh, w: 0 }], { ...kinds, weight: 'w' });
  await model.partialFit(unweighted, GROW);
  assert.deepEqual(
    model.recipe.featureNames
      .filter((name) => !names.includes(name))
      .map((name) => name.match(/\w+$/)[0]),
    ['Oslo', 'zebra', 'kiosk'],
  );
  assert.deepEqual((await model.scores(rows)).toArray(), before);
  await model.partialFit(await Dataset.fromRecords([fresh], kinds), GROW);
  assert.equal(model.predictOne({ ...fresh, city: 'OSLO' }, { strict: true }).label, 'spam');
  for (const row of [fresh, records[0]]) assertSavesWhole(model, row);
});

for (const loss of ['logistic', 'hinge']) {
  test(`new classes join a ${loss} model, which keeps its old ones`, async () => {
    const model = await (await train(await texts(mail), { loss })).withThreshold(0.5);
    const { registry } = model;
    const old = await texts(messages(200, 2));
    const { accuracy } = await model.evaluate(old);
    for (const [label, text] of [
      ['invoice', 'invoice payment overdue'],
      ['alert', 'server disk down'],
    ]) {
      const batch = await texts([...mail.slice(0, 40), ...Array(20).fill({ label, text })]);
      const bytes = model.toBytes();
      await assert.rejects(model.partialFit(batch), failure('INVALID_DATA', /grow: true/));
      assert.deepEqual(model.toBytes(), bytes);
      await model.partialFit(batch, GROW);
      assert.equal(model.predictOne(text).label, label);
      assertSavesWhole(model, text);
    }
    assert.deepEqual(model.classes, ['alert', 'ham', 'invoice', 'spam']);
    assert.deepEqual([model.bias.length, model.weights.shape[0]], [4, 4]);
    assert.equal(registry.get('outputs').get('3').get('bias'), model.bias[3]);
    assert.ok((await model.evaluate(old)).accuracy >= accuracy - 0.02);
  });
}

test('a new class keeps the odds between the old ones, and must be of their kind', async () => {
  const model = Model.from({ weights: [2, -1], bias: 0.5, classes: [1, 3] });
  await model.partialFit(Dataset.from([[0, 0]], ['2'], { weights: [0] }), GROW);
  const [one, , three] = model.predictOne([1, 1]).probabilities;
  assert.deepEqual(model.classes, [1, 2, 3]);
  assertClose(Math.log(three / one), 1.5, 1e-6);
  await assert.rejects(
    model.partialFit(Dataset.from([[0, 0]], ['other']), GROW),
    failure('INVALID_DATA', /"other" is not of one kind/),
  );
});

test('a new label joins several labels a row', async () => {
  const tagged = mail.map(({ text, label }) => ({ text, label: [label] }));
  const model = await train(await texts(tagged));
  const bills = Array(20).fill({ text: 'invoice lunch tomorrow', label: ['ham', 'bill'] });
  await model.partialFit(await texts([...tagged.slice(0, 60), ...bills]), GROW);
  assert.deepEqual(await model.predict([bills[0].text, 'free prize']), [['bill', 'ham'], ['spam']]);
});

const WIDE = { features: 2 ** 15, entries: 15 };
const setOf = ({ x, labels }, start = 0, end = x.length) =>
  Dataset.from(x.slice(start, end), labels.slice(start, end));

test('one row of a wide model moves only its own weights, and those of frequent features', async () => {
  for (const classes of [0, 2, 3]) {
    const rows = synthetic({ ...WIDE, rows: 2001, classes });
    // No feature of the last row is beyond the model's.
    rows.x[0] = { indices: [WIDE.features - 1], values: [1] };
    const model = await train(setOf(rows, 0, 2000), classes ? {} : { loss: 'squared' });
    const view = model.weights.data;
    const [before, row] = [view.slice(), rows.x[2000]];
    await model.partialFit(setOf(rows, 2000));
    const moved = new Set();
    view.forEach((weight, at) => weight !== before[at] && moved.add(at % WIDE.features));
    assert.deepEqual(
      [...moved].sort((a, b) => a - b),
      row.indices,
    );
    assertClose((await model.scores([row])).data[0], dot(view, row) + model.bias[0], 1e-5);
  }
});

test('small batches give the same model whether or not it is saved, read or in use between them', async () => {
  const rows = synthetic({ ...WIDE, rows: 1060, classes: 3 });
  for (const row of rows.x) [row.indices[0], row.values[0]] = [0, 100 + row.values[0]];
  const kept = await train(setOf(rows, 0, 1000), { l1: 1e-5 });
  const [first, read, busy] = [kept.toBytes(), reloaded(kept), reloaded(kept)];
  const [sibling, all] = [kept.prune({ fraction: 1 }), setOf(rows)];
  let saved = reloaded(kept);
  void read.registry;
  for (let at = 1000; at < 1060; at += 3) {
    const batch = setOf(rows, at, at + 3);
    const expected = await busy.scores(all);
    const [scores] = await Promise.all([busy.scores(all), busy.partialFit(batch)]);
    assert.ok(scores.equals(expected));
    for (const model of [kept, read, saved]) await model.partialFit(batch);
    saved = reloaded(saved);
  }
  for (const model of [read, saved, busy]) assert.deepEqual(model.toBytes(), kept.toBytes());
  assert.deepEqual(sibling.toBytes(), first);
});

test('row by row, a wide model learns about as well as a narrow one of the same features', async (t) => {
  for (const options of [{}, { l2: 1e-3 }, { l2: 1e-4, l1: 3e-4 }]) {
    const narrow = synthetic({ features: 2000, entries: 15, rows: 7000 });
    const x = narrow.x.map(({ indices, values }) => ({
      indices: indices.map((j) => 16 * j),
      values,
    }));
    const found = [];
    for (const rows of [narrow.x, x]) {
      const part = (start, end) =>
        Dataset.from(rows.slice(start, end), narrow.labels.slice(start, end));
      const model = await train(part(0, 500), options);
      const start = (await model.evaluate(part(4000))).logLoss;
      for (let row = 500; row < 4000; row++) await model.partialFit(part(row, row + 1));
      const size = Math.hypot(...model.weights.data);
      const { logLoss: loss } = await model.evaluate(part(4000));
      found.push({ start, loss, size, l2: model.info.l2 });
    }
    const [whole, patched] = found;
    t.diagnostic(JSON.stringify(found));
    assert.ok(whole.loss < 0.95 * whole.start);
    // A weight pays its penalty only when a row next uses it, which shows most under L1.
    assertClose(patched.loss / whole.loss, 1, options.l1 ? 0.03 : 0.01, 'the loss');
    assertClose(patched.size / whole.size, 1, 0.05, 'the size of the weights');
    assertClose(patched.l2, whole.l2, 0.05 * whole.l2, 'l2');
  }
});

test('a small batch of a wide model names its bad value, and can be aborted', async () => {
  const rows = synthetic({ ...WIDE, rows: 200 });
  const model = await train(setOf(rows));
  const bytes = model.toBytes();
  void model.weights;
  const bad = () => Dataset.from([{ indices: [9000], values: [1e39] }], [1]);
  await assert.rejects(async () => model.partialFit(bad()), failure('INVALID_DATA', /9000/));
  const controller = new AbortController();
  const running = model.partialFit(setOf(rows, 0, 1), { signal: controller.signal });
  queueMicrotask(() => controller.abort());
  await assert.rejects(running, { code: 'ABORTED' });
  assert.deepEqual(model.toBytes(), bytes);
});
