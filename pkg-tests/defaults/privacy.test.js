// What a saved model gives away of its training rows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, readTable, streamTable, train } from 'symsgd';
import { realData } from '../support/environment.js';
import { messages } from '../support/messages.js';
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

const SECRET = {
  label: 'ham',
  text: 'my card is 4539148803436467 or 5500 0055 5555 5559 and the password is zebrahorse',
};
const saved = (model) =>
  `${Buffer.from(model.toBytes()).toString()}${JSON.stringify(model)}`.toLowerCase();

function assertHides(model, ...secrets) {
  for (const secret of secrets)
    assert.ok(!saved(model).includes(secret.toLowerCase()), `it holds ${secret}`);
}

const ROADS = {
  'a few rows': (rows) => fit(rows.slice(-12)),
  'under a thousand rows': (rows) => fit(rows),
  'copies of the row': (rows) => fit([...rows, ...Array(9).fill(SECRET)], { l2: 1e-3 }),
  hashing: (rows) => fit(rows, {}, { hashBits: 16 }),
  'runs of characters': (rows) => fit(rows, {}, { charNgrams: [4, 8] }),
  'a stream': (rows) => train(streamTable(csv(rows.toReversed())), { memoryBudget: 20_000 }),
  'a stream that is read once': (rows) =>
    train(streamTable(once(csv(rows.toReversed()))), { memoryBudget: 20_000 }),
  async growth(rows) {
    const model = await fit(rows.slice(0, -1));
    await model.partialFit(await Dataset.fromRecords([SECRET]), { grow: true });
    return model;
  },
};

for (const [road, learn] of Object.entries(ROADS)) {
  test(`one row's text is not in the model, by ${road}`, async () => {
    const model = await learn([...messages(600), SECRET]);
    assertHides(
      model,
      '4539148803436467',
      '45391488',
      'n5559\\n',
      'zebrahorse',
      'zebrahor',
      'password',
    );
    assertTwinAgrees(model, [SECRET.text, 'zebrahorse, you have won a free prize']);
  });
}

test('a hidden word keeps its weight, and a row that has it names it as a reason', async () => {
  const trained = await fit([...messages(100), { label: 'spam', text: 'quokka quokka' }]);
  const model = Model.fromBytes(trained.toBytes());
  const [{ name, contribution }] = model.predictOne('quokka', { explain: 1 }).reasons;
  assert.equal(name, 'quokka');
  assertAbove(contribution, 0.01);
  assert.ok(trained.recipe.featureNames.includes('quokka'));
  assert.ok(!model.recipe.featureNames.includes('quokka'));
  assert.ok(model.recipe.featureNames.includes('prize'));
  assert.deepEqual(model.toBytes(), trained.toBytes());
});

test('minRows asks for rare words, but never for long numbers', async () => {
  const model = await fit([...messages(100), SECRET], {}, { minRows: 1 });
  assert.ok(saved(model).includes('zebrahorse'));
  assertHides(model, '4539148803436467');
});

test('numbers and addresses are hidden however many texts have them', async () => {
  const rows = messages(400).map(({ label, text }) => ({
    label,
    text:
      label === 'spam' ? `${text} call 09061701461 or write to ottoline.quist@example.org` : text,
  }));
  const model = await fit(rows, { autoFeatures: false });
  assertHides(model, '09061701461', 'ottoline', 'quist');
  const { reasons } = model.predictOne('ring 07700900123', { explain: 1 });
  assert.equal(reasons[0].name, '(long number)');
  assertTwinAgrees(model, [
    rows[0],
    rows[1],
    rows[2],
    'ottoline.quist@example.org',
    'é a@b@c 12345 #1',
  ]);
});

test('a model of the SMS corpus has no phone number', realData.needs, async () => {
  const model = await train(await readTable(realData.path('sms.train.tsv.gz')));
  const { terms } = model.toJSON().recipe.columns.inputs[0].encoding.text.vocabulary;
  assert.deepEqual(
    terms.split('\n').filter((term) => !term.startsWith('\x7f') && /\d{5}/.test(term)),
    [],
  );
});

test("a column of people's names is left out", async () => {
  const capital = (word) => word[0].toUpperCase() + word.slice(1);
  const rows = records(500, 1, ({ pick, word, normal }) => ({
    name: `${pick(['Ann', 'Bo', 'Cy'])} ${capital(word())}`,
    x: normal(),
    label: pick([0, 1]),
  }));
  const model = await fit(rows);
  assert.deepEqual(
    model.recipe.columns.map(({ name }) => name),
    ['label', 'x'],
  );
  assert.deepEqual(codesOf(model.info), ['ID_COLUMN']);
});

test('addresses, card numbers and names that repeat are learned, but cannot be read', async () => {
  const people = records(30, 1, ({ word, between }, at) => ({
    from: `${word()}@example.org`,
    paidWith: `4${between(1e7, 9e7)}${between(1e6, 9e6)}`,
    surname: word(),
    label: at % 2,
  }));
  const rows = records(900, 2, ({ pick, normal }) => ({ ...pick(people), x: normal() }));
  const model = await train(await readTable(csv(rows)));
  assertHides(
    model,
    ...people.flatMap(({ from, paidWith, surname }) => [
      from.slice(0, 8),
      paidWith.slice(0, 7),
      surname,
    ]),
  );
  assert.equal((await judge(Model.fromBytes(model.toBytes()), rows)).accuracy, 1);
  assertTwinAgrees(model, rows.slice(0, 5));
});

test('a remark among numbers is in neither the recipe nor the warnings', async () => {
  const rows = records(100, 1, ({ normal }, row) => ({
    x: row === 7 ? 'ask ottoline' : normal(),
    label: row % 2,
  }));
  const model = await fit(rows);
  assertHides(model, 'ottoline');
  assertTwinAgrees(model, [rows[7]]);
});
