// Columns and labels are taken for what they are.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, readTable, train } from 'symsgd';
import { failure } from '../support/checks.js';
import {
  assertAbove,
  assertTwinAgrees,
  codesOf,
  csv,
  fit,
  judge,
  records,
} from '../support/tables.js';

const kindOf = async (rows, name) =>
  (await readTable(csv(rows))).columns.find((column) => column.name === name).kind;
const fitCsv = async (rows, options) => train(await readTable(csv(rows), options));

/** Trains on one draw of `make`, and gives the saved model's metrics on another. */
async function metricsOf(make, count = 400, learn = fitCsv) {
  const model = await learn(records(count, 1, make));
  const fresh = records(200, 2, make);
  assertTwinAgrees(model, fresh.slice(0, 20));
  return judge(Model.fromBytes(model.toBytes()), fresh);
}

test('codes are categories, by their leading zeros or their name', async () => {
  const effects = records(12, 3, ({ normal }) => 20 * normal());
  for (const [name, spell] of [
    ['area', (at) => String(731 * at).padStart(5, '0')],
    ['zipcode', (at) => 98_001 + 7 * at],
    ['store_id', (at) => 10 + at],
  ]) {
    const make = ({ between, normal }) => {
      const at = between(0, 11);
      return { [name]: spell(at), label: effects[at] + normal() };
    };
    assert.equal(await kindOf(records(300, 1, make), name), 'categorical');
    assertAbove((await metricsOf(make)).r2, 0.99, name);
  }
});

test('counters are left out, and quantities that count up are kept', async () => {
  const rows = (name, value) =>
    records(200, 1, (draw, row) => ({
      [name]: value(row),
      x: draw.normal(),
      label: Number(row < 100),
    }));
  assert.equal(
    await kindOf(
      rows('RowNumber', (row) => (77 * row) % 251),
      'RowNumber',
    ),
    'id',
  );
  assert.equal(
    await kindOf(
      rows('laufnummer', (row) => 5000 + row),
      'laufnummer',
    ),
    'id',
  );
  for (const name of ['customer_no', 'ticket', 'account'])
    assert.equal(
      await kindOf(
        rows(name, (row) => 1000 + row ** 2),
        name,
      ),
      'id',
    );
  for (const name of ['day', 't', 'year'])
    assert.equal(
      await kindOf(
        rows(name, (row) => 1800 + row),
        name,
      ),
      'numeric',
    );
  for (const name of ['population', 'price_index'])
    assert.equal(
      await kindOf(
        rows(name, (row) => 1000 + row ** 2),
        name,
      ),
      'numeric',
    );
});

test('labels that differ only as written are kept apart', async () => {
  const classesOf = async (...labels) => {
    const rows = records(80, 1, (_, row) => ({
      c: `k${row % labels.length}`,
      label: labels[row % labels.length],
    }));
    const model = await fitCsv(rows);
    // A file with only some of them is read by the model's classes too.
    const some = await readTable(csv(rows.filter(({ label }) => label === labels[1])));
    assert.equal((await model.evaluate(some)).accuracy, 1);
    return model.classes;
  };
  assert.deepEqual(await classesOf('1.1', '1.10', '2.1'), ['1.1', '1.10', '2.1']);
  assert.deepEqual(await classesOf('7', '007'), ['007', '7']);
  assert.deepEqual(await classesOf('9007199254740992', '9007199254740993'), [
    '9007199254740992',
    '9007199254740993',
  ]);
  assert.deepEqual(await classesOf('1', '1.0', '2'), [1, 2]);
});

test('a model knows its class called NA', async () => {
  const rows = records(60, 1, (_, row) => ({
    c: 'abc'[row % 3],
    label: ['NA', 'EMEA', 'APAC'][row % 3],
  }));
  await assert.rejects(
    fitCsv(rows),
    failure('INVALID_DATA', /line 2: .*"NA".*list the column in categorical/),
  );
  const model = await fitCsv(rows, { categorical: 'label' });
  const data = await readTable(csv(rows));
  assert.equal((await model.evaluate(data)).accuracy, 1);
  await model.partialFit(data);
  assert.deepEqual((await model.calibrated(data)).classes, ['APAC', 'EMEA', 'NA']);
});

test('rows without a label are left out, and counted', async () => {
  const rows = records(100, 1, ({ normal, pick }) => ({ x: normal(), label: pick(['a', 'b']) }));
  const gaps = [{ x: 1, label: '' }, ...rows, { x: 2, label: '?' }];
  const model = await fitCsv(gaps);
  assert.deepEqual(model.toJSON(), (await fitCsv(rows)).toJSON());
  assert.deepEqual(
    model.info.warnings.map(({ code, rows }) => [code, rows]),
    [['MISSING_LABELS', 2]],
  );
  const metrics = await model.evaluate(await readTable(csv(gaps)));
  assert.equal(metrics.accuracy, (await judge(model, rows)).accuracy);
  assert.deepEqual(codesOf(metrics), ['MISSING_LABELS']);
});

test('records have null for a missing label, and filter can drop those rows', async () => {
  const data = await readTable(Buffer.from('x,label\n1.5,0\n2.5,\n3.5,1\n'));
  assert.deepEqual(data.records(), [
    { x: 1.5, label: 0 },
    { x: 2.5, label: null },
    { x: 3.5, label: 1 },
  ]);
  assert.deepEqual(data.filter(({ label }) => label !== null).labels, [0, 1]);
  const unlabelled = await readTable(Buffer.from('x,z\n1.5,2.5\n3.5,0.5\n'));
  assert.deepEqual(unlabelled.filter(({ x }) => x > 2).records(), [{ x: 3.5, z: 0.5 }]);
});

test('true and false are known in any usual spelling', async () => {
  const SPELLINGS = [
    ['False', 'True'],
    [0, 1],
    ['f', 't'],
    ['no', 'yes'],
    [false, true],
  ];
  const members = (spelling) =>
    records(100, 1, (_, row) => ({ member: spelling[row % 2], label: row % 2 ? 'stay' : 'leave' }));
  for (const trained of SPELLINGS) {
    const model = await fitCsv(members(trained));
    for (const scored of SPELLINGS) {
      assert.equal((await judge(model, members(scored))).accuracy, 1, `${trained} and ${scored}`);
      assertTwinAgrees(model, members(scored).slice(0, 2));
    }
  }
});

test('a time with an offset has its hour as written', async () => {
  const two = (number) => String(number).padStart(2, '0');
  const make = ({ between, normal }) => {
    const [month, hour] = [between(1, 12), between(0, 23)];
    const zone = month > 3 && month < 11 ? '+02:00' : '+01:00';
    return {
      at: `2024-${two(month)}-${two(between(1, 28))}T${two(hour)}:10:00${zone}`,
      label: ((7 * hour) % 11) + 0.2 * normal(),
    };
  };
  assertAbove((await metricsOf(make, 1200)).r2, 0.99);
});

test('a list of tags or of ids is a set', async () => {
  for (const spell of [(tag) => `t${tag}`, (tag) => tag]) {
    const make = ({ between, normal }) => {
      const tags = Array.from({ length: between(0, 8) }, () => between(0, 29));
      return {
        tags: tags.map(spell),
        x: normal(),
        label: Number(tags.includes(3) || tags.includes(20)),
      };
    };
    const { columns } = await Dataset.fromRecords(records(400, 1, make));
    assert.deepEqual(columns.map(({ name, kind }) => `${name} ${kind}`).sort(), [
      'label label',
      'tags list',
      'x numeric',
    ]);
    assertAbove((await metricsOf(make, 800, fit)).accuracy, 0.995);
  }
});

test('signs tell texts apart', async () => {
  for (const labels of [
    ['C', 'C++', 'C#'],
    [':)', ':('],
  ]) {
    const make = ({ pick }) => {
      const label = pick(labels);
      return { text: `how do I read a file ${label}`, label };
    };
    assert.equal((await metricsOf(make, 30)).accuracy, 1);
  }
});

test('each word among numbers has an effect of its own', async () => {
  const make = ({ between, normal, pick }) => {
    const level = pick([between(1, 50), between(1, 50), 'low', 'high', '']);
    return { level, label: ({ low: -20, high: 70, '': 10 }[level] ?? level) + normal() };
  };
  assertAbove((await metricsOf(make)).r2, 0.99);
  assertAbove((await metricsOf(make, 400, (rows) => fit(rows, { autoFeatures: false }))).r2, 0.99);
  const [{ x }] = (await fitCsv(records(400, 1, make))).effects();
  assert.deepEqual(x.filter((point) => typeof point === 'string').sort(), ['high', 'low']);
});

test('URLs and joined tags are text, though each row has another', async () => {
  for (const spell of [
    (topic, word) => `https://example.org/${topic}/${word}`,
    (topic, word) => `${word}|${topic}`,
  ]) {
    const make = ({ pick, word, normal }) => {
      const label = pick(['sport', 'news']);
      return { page: spell(label, word()), x: normal(), label };
    };
    assert.equal((await metricsOf(make)).accuracy, 1);
  }
});

test('amounts in two units are refused, in training and in scoring', async () => {
  const prices = (units) =>
    records(50, 1, (_, row) => ({
      price: `${units[row % units.length]}${3 * row}`,
      label: row % 2,
    }));
  await assert.rejects(
    fitCsv(prices('$¥')),
    failure('INVALID_DATA', /line 3: column "price" has amounts in \$, and "¥3"/),
  );
  await assert.rejects(
    fitCsv(prices('$¥'), { label: 'price' }),
    failure('INVALID_DATA', /both \$ and ¥/),
  );
  const model = await fitCsv(prices('$'));
  assert.throws(() => model.predictOne({ price: '¥30' }), failure('INVALID_DATA', /another unit/));
  assert.equal(model.predictOne({ price: 30 }).score, model.predictOne({ price: '$30' }).score);
});

test('many scattered numbers as labels of numeric rows are not taken for classes', async () => {
  const rows = records(300, 1, ({ between }) => between(1, 60));
  const data = Dataset.from(
    rows.map((x) => [x]),
    rows.map((x) => 5000 * x),
  );
  await assert.rejects(train(data), failure('INVALID_OPTION', /pass loss: 'squared'/));
});
