// Models of texts and tables.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, readTable, streamTable, train } from 'symsgd';
import { inChromium } from '../support/browser.js';
import { assertClose, failure, seeded } from '../support/checks.js';
import { realData } from '../support/environment.js';

const TEXTS = ['win a free prize', 'free cash 奖金', 'lunch at noon', 'see you at home'];
const LABELS = ['spam', 'spam', 'ham', 'ham'];
const reloaded = (model) => Model.fromBytes(model.toBytes());
const names = (model) => model.topFeatures(1e5).map(({ name }) => name);

/** Customers who leave if they are on the free plan and rarely come. */
function customers(count, seed) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => {
    const [plan, visits] = [random() < 0.5 ? 'free' : 'paid', Math.floor(random() * 20)];
    const left = visits < (plan === 'free' ? 14 : 4) ? 'yes' : 'no';
    return { left, plan, visits, note: `said nothing about ${Math.floor(random() * 5)}` };
  });
}

const csv = (records, columns) =>
  Buffer.from(
    [columns, ...records.map((record) => columns.map((name) => record[name]))].join('\n'),
  );

test('a saved model of texts takes raw text and answers in words', async () => {
  // A word is saved as text once five different rows have it.
  const texts = ['.', '..', 'so', 'so so', 'so so so', 'so so so so'].flatMap((end) =>
    TEXTS.map((text) => `${text} ${end}`),
  );
  const labels = texts.map((_, at) => LABELS[at % LABELS.length]);
  for (const options of [{}, { hashBits: 12 }]) {
    const model = reloaded(await train(await Dataset.fromTexts(texts, labels, options)));
    assert.equal(model.predictOne('FREE 奖金!').label, 'spam');
    assert.deepEqual(await model.predict(await Dataset.fromTexts(['at noon', 'prize'])), [
      'ham',
      'spam',
    ]);
    const spammy = model.topFeatures(100).filter(({ name, weight }) => weight > 0 && name !== 'so');
    assert.equal(
      spammy
        .map(({ name }) => name)
        .sort()
        .join(' '),
      'a cash free prize win 奖 奖金 金',
    );
    assert.equal(model.predictOne({ body: 'prize' }).score, model.predictOne('prize').score);
  }
});

test('a table is read by the recipe, in any order of columns and without its label', async () => {
  const columns = ['left', 'plan', 'visits', 'note'];
  const model = reloaded(
    await train(await readTable(csv(customers(600, 1), columns), { label: 'left' })),
  );
  assert.deepEqual(
    model.recipe.columns.map(({ name, kind, features }) => `${name} ${kind} ${features}`),
    ['left label 0', 'plan categorical 2', 'visits numeric 1', 'note text 8'],
  );
  assert.ok(['visits', 'plan=free', 'note: said'].every((name) => names(model).includes(name)));
  const others = customers(100, 2);
  const { accuracy } = await model.evaluate(await Dataset.fromRecords(others, { label: 'left' }));
  assert.ok(accuracy >= 0.95, `accuracy ${accuracy}`);
  const expected = others.map((record) => [model.predictOne(record).score]);
  for (const data of [
    await readTable(csv(others, ['note', 'visits', 'plan']), { categorical: 'visits' }),
    await Dataset.fromRecords(others.map(Object.values)),
  ]) {
    assertClose((await model.scores(data)).toArray(), expected, 0);
  }
});

test('nothing of the validation rows reaches the features', async () => {
  const texts = Array.from({ length: 40 }, (_, row) => `${row % 2 ? 'odd' : 'even'} only${row}`);
  const data = await Dataset.fromTexts(
    texts,
    texts.map((_, row) => row % 2),
  );
  assert.equal(data.features, 42);
  assert.equal((await train(data, { validation: 0.25 })).weights.shape[1], 32);
  const [learn, held] = data.split({ test: 0.5 });
  assert.equal((await train(learn, { validation: held })).weights.shape[1], 22);
});

test("another model's recipe gives the same features", async () => {
  const first = await train(await Dataset.fromTexts(TEXTS, LABELS));
  const data = await Dataset.fromTexts(['free unheard', 'noon'], ['spam', 'ham']);
  const second = await train(data, { recipe: first.recipe });
  assert.deepEqual(second.weights.shape, first.weights.shape);
  assert.deepEqual(names(second).sort(), ['free', 'noon']);
  await assert.rejects(train(data, { recipe: {} }), failure('INVALID_OPTION', /model's recipe/));
});

test('words and categories that come late in a stream count', async () => {
  const rows = (good, bad) => `1,${good},the ${good} one\n0,${bad},the ${bad} one\n`.repeat(8000);
  const bytes = Buffer.from(`label,kind,text\n${rows('fine', 'poor')}${rows('great', 'awful')}`);
  const model = reloaded(await train(streamTable(bytes), { memoryBudget: 1 << 19, passes: 3 }));
  assert.equal(model.info.rows, 32_000);
  for (const name of ['kind', 'text']) {
    const score = (value) => model.predictOne({ [name]: value }).score;
    assert.ok(score('great') > score('unheard') && score('unheard') > score('awful'), name);
  }
});

test('rows of the wrong kind are refused', async () => {
  const numbers = await train(Dataset.from([[0], [1]], [0, 1]));
  assert.throws(() => numbers.predictOne('text'), failure('TYPE_MISMATCH', /rows of numbers/));
  const table = await train(await Dataset.fromRecords(customers(50, 1), { label: 'left' }));
  await assert.rejects(
    table.predict(Dataset.from([[1, 2]])),
    failure('TYPE_MISMATCH', /texts or table rows/),
  );
  await assert.rejects(table.predict([[1, 2]]), failure('SHAPE_MISMATCH', /4 columns/));
  assert.throws(() => table.predictOne('text'), failure('SHAPE_MISMATCH', /4 columns/));
  assert.throws(() => table.predictOne({ other: 1 }), failure('INVALID_DATA', /no column "plan"/));
  assert.throws(() => table.predictOne({ visits: 'many' }), failure('INVALID_DATA', /"many"/));
});

test('a page trains the same model of texts', async () => {
  const script = async ([texts, labels]) => {
    const { Dataset, train } = await import('symsgd');
    const model = await train(await Dataset.fromTexts(texts, labels), { threads: 2 });
    return [[...model.toBytes()], model.predictOne('ＦＲＥＥ 奖金').score];
  };
  assert.deepEqual(await inChromium(script, [TEXTS, LABELS]), await script([TEXTS, LABELS]));
});

for (const [name, least] of [
  ['sms', 0.975],
  ['news20', 0.84],
]) {
  test(`${name} from raw text reaches an accuracy of ${least}`, realData.needs, async (t) => {
    const model = reloaded(await train(await readTable(realData.path(`${name}.train.tsv.gz`))));
    const { accuracy } = await model.evaluate(
      await readTable(realData.path(`${name}.test.tsv.gz`)),
    );
    t.diagnostic(`accuracy ${accuracy}`);
    assert.ok(accuracy >= least);
  });
}

test('raw adult reaches an AUC of 0.895', realData.needs, async (t) => {
  const [learn, held] = (await readTable(realData.path('adult.tsv.gz'))).split({ test: 0.3 });
  const { auc } = await reloaded(await train(learn)).evaluate(held);
  t.diagnostic(`AUC ${auc}`);
  assert.ok(auc >= 0.895);
});

test('raw breast-cancer trains', realData.needs, async (t) => {
  const data = await readTable(realData.path('breast-cancer.txt'));
  assert.deepEqual([data.rows, data.columns[6].missing], [699, 16]);
  const { auc } = await (await train(data)).evaluate(data);
  t.diagnostic(`AUC ${auc}`);
  assert.ok(auc >= 0.99);
});

test('words that are in every text get no outsized weights', async () => {
  const records = Array.from({ length: 4000 }, (_, i) => ({
    area: 40 + (i % 77),
    note: `a ${i % 2 ? 'bright' : 'dark'} flat here`,
    label: 100 + (i % 77) * 3 + (i % 2) * 30,
  }));
  const model = await train(await Dataset.fromRecords(records), {
    loss: 'squared',
    validation: 0.2,
  });
  const { label } = model.predictOne({ area: 50, note: 'bright' });
  assert.ok(label > 145 && label < 200, `predicted ${label}`);
});
