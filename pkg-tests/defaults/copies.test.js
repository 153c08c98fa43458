// Copies of a row stay on one side of a split, and are no new evidence.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, crossValidate, readTable, streamTable, train } from 'symsgd';
import { assertClose } from '../support/checks.js';
import { realData } from '../support/environment.js';
import { assertAbove, codesOf, csv, fit, judge, records } from '../support/tables.js';

const times = (count, rows) => Array(count).fill(rows).flat();
const survey = (count, seed) =>
  records(count, seed, ({ between, normal }) => {
    const answers = Array.from({ length: 50 }, () => between(0, 6));
    const label = Number(answers[0] + answers[1] + 3 * normal() > 6);
    return { ...Object.fromEntries(answers.map((answer, at) => [`q${at}`, answer])), label };
  });
const noise = records(600, 1, ({ word, pick }) => ({
  text: [1, 2, 3, 4, 5].map(() => word(3)).join(' '),
  label: pick([0, 1]),
}));

test('each row four times gives the model of each row once', async () => {
  const rows = survey(100, 1);
  const [single, repeated] = [await fit(rows), await fit(times(4, rows))];
  assert.deepEqual(repeated.toJSON(), single.toJSON());
  assert.equal(repeated.info.rows, 400);
  assert.deepEqual(
    repeated.info.warnings.map(({ code, rows }) => [code, rows]),
    [['REPEATED_ROWS', 300]],
  );
});

test('cross-validation is not flattered by copies, in a table or in rows of numbers', async () => {
  const rows = times(4, survey(100, 1));
  const numbers = rows.map((row) => Object.values(row).slice(0, -1));
  for (const data of [
    await Dataset.fromRecords(rows),
    Dataset.from(
      numbers,
      rows.map(({ label }) => label),
    ),
  ]) {
    assertAbove(0.76, (await crossValidate(data)).mean.accuracy);
  }
});

test('split keeps copies together, whatever their ids, and each class in proportion', async () => {
  const data = await Dataset.fromRecords(times(3, noise).map((row, id) => ({ id, ...row })));
  const [learn, held] = data.split({ test: 0.25 });
  const learned = new Set(learn.cells('text'));
  assert.ok(held.cells('text').every((text) => !learned.has(text)));
  assert.equal(held.rows, 450);
  const share = ({ labels }) => labels.filter(Boolean).length / labels.length;
  assertClose(share(held), share(data), 0.01);
});

test('copies in different chunks of a stream do not make a model sure of noise', async () => {
  const model = await train(streamTable(csv(times(3, noise))), { memoryBudget: 60_000 });
  const others = noise.map(({ text }, at) => ({ text, label: noise.at(at - 1).label }));
  assertAbove(0.9, (await judge(model, others)).logLoss);
});

test('rows that are equal by chance are not copies', async () => {
  const small = (seed, noiseLevel) =>
    records(3000, seed, ({ pick, normal }) => {
      const row = { a: pick('abcd'), b: pick('efg'), c: pick([1, 2, 3, 4]) };
      return {
        ...row,
        label: Number(
          row.a < 'c' !== (row.b === 'e') ? row.c + noiseLevel * normal() > 1.5 : false,
        ),
      };
    });
  for (const noiseLevel of [0, 1]) {
    const model = await fit(small(1, noiseLevel));
    assert.deepEqual(codesOf(model.info), []);
    assertAbove((await judge(model, small(2, noiseLevel))).accuracy, noiseLevel ? 0.87 : 1);
  }
});

test('a text that is simply common keeps its words', async () => {
  const rows = [...noise, ...noise.map(({ text, label }) => ({ text: `${text} x`, label }))];
  const common = [
    { text: 'netflix', label: 0 },
    { text: 'payroll', label: 1 },
  ];
  const model = await fit([...rows, ...times(100, common)], { autoFeatures: false });
  assert.deepEqual(await model.predict(common), [0, 1]);
});

test('sst5 with each row twice loses nothing', realData.needs, async () => {
  const [path, testPath] = ['train', 'test'].map((part) =>
    realData.path(`arena/sst5.${part}.csv.gz`),
  );
  const held = await readTable(testPath);
  const lossOf = async (source) =>
    (await (await train(await readTable(source))).evaluate(held)).logLoss;
  assertClose(await lossOf([path, path]), await lossOf(path), 0.01);
});
