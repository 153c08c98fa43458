// What a reviewer asks for: groups, held-out predictions, leaks, rows, and the report.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, crossValidate, readTable, train } from 'symsgd';
import { launchChromium } from '../support/browser.js';
import { assertClose, failure } from '../support/checks.js';
import { scratchFolder, symsgd } from '../support/environment.js';
import { codesOf, csv, fit, records } from '../support/tables.js';

const HOSTILE = `<img src=x onerror=alert(1)></title>'&amp;`;
const people = (count, seed) =>
  records(count, seed, ({ normal, pick }) => {
    const [age, pay] = [normal(), normal()];
    const city = pick(['Oslo', 'Lima', HOSTILE, null]);
    return { age, pay, city, label: age + 2 * age * pay + (city === HOSTILE) + normal() > 0 };
  });
const data = await Dataset.fromRecords(people(1500, 2));
const model = await fit(people(3000, 1));

test('each group has the metrics of its own rows', async () => {
  const { groups } = await model.evaluate(data, { by: 'city' });
  assert.deepEqual(
    groups.map(({ value }) => value),
    [HOSTILE, 'Lima', 'Oslo', null],
  );
  for (const { value, rows, auc, logLoss } of groups) {
    const own = await model.evaluate(data.filter(({ city }) => city === value));
    assertClose([rows, auc, logLoss], [own.rows, own.auc, own.logLoss], 1e-9);
  }
  await assert.rejects(model.evaluate(data, { by: 'town' }), failure('INVALID_OPTION', /"town"/));
  await assert.rejects(model.evaluate(data, { by: 'age' }), failure('LIMIT_EXCEEDED', /1000/));
});

test("held-out predictions are in the rows' order, and give the folds' loss", async () => {
  const { predictions, folds } = await crossValidate(data, { predictions: true, folds: 3 });
  const losses = predictions.map(
    ({ probabilities }, row) => -Math.log(probabilities[Number(data.labels[row])]),
  );
  const total = folds.reduce((sum, { logLoss, rows }) => sum + logLoss * rows, 0);
  assertClose(
    losses.reduce((a, b) => a + b),
    total,
    1e-3,
  );
  const timed = await crossValidate(data, {
    predictions: true,
    folds: 2,
    time: [...losses.keys()],
  });
  assert.equal(timed.predictions.findIndex(Boolean), 500);
});

test('a column that all but gives the label away is named', async () => {
  assert.ok(!codesOf(model.info).includes('POSSIBLE_LEAK'));
  const leaky = people(1000, 1).map((row, at) => ({
    ...row,
    status: row.label !== (at % 50 === 0) ? 'closed' : 'open',
  }));
  const amounts = records(1000, 1, ({ normal }) => {
    const x = normal();
    const label = x + normal();
    return { x, status: 100 * label + 3 * normal(), label };
  });
  for (const rows of [leaky, amounts]) {
    const found = (await fit(rows)).info.warnings.filter(({ code }) => code === 'POSSIBLE_LEAK');
    assert.deepEqual(
      found.map(({ column }) => column),
      ['status'],
    );
  }
});

test('records give the rows back, and take and filter copy some', async () => {
  const rows = [
    { n: 1.5, zip: '00123', on: true, tags: ['a', 'b'], label: 'x' },
    { n: null, zip: '04000', on: false, tags: [], label: 'y' },
  ];
  const small = await Dataset.fromRecords(rows, { categorical: 'zip', weights: [1, 3] });
  assert.deepEqual(
    small.records(),
    rows.map((row, at) => ({ ...row, weight: 1 + 2 * at })),
  );
  const taken = small.take([1, 1, 0]);
  assert.deepEqual(
    [taken.labels, [...taken.weights]],
    [
      ['y', 'y', 'x'],
      [3, 3, 1],
    ],
  );
  assert.equal(small.filter(() => false).rows, 0);
  for (const index of [2, -1, 0.5])
    assert.throws(() => small.take([index]), failure('OUT_OF_RANGE', /no row/));

  const table = await readTable(new TextEncoder().encode('__proto__,label\n7,1\n8,0\n'));
  assert.deepEqual(Object.entries(table.records()[0]), [
    ['__proto__', 7],
    ['label', 1],
  ]);
  assert.deepEqual((await Dataset.fromTexts(['hi there'], ['a'])).records(), [
    { text: 'hi there', label: 'a' },
  ]);
  const sparse = Dataset.from(
    [
      { indices: [4], values: [2] },
      { indices: [], values: [] },
    ],
    [1, 0],
  );
  assert.deepEqual(sparse.filter(({ label }) => label).records(), [
    { indices: [4], values: [2], label: 1 },
  ]);
  assert.deepEqual(Dataset.from([[3, 0]]).records(), [{ indices: [0, 1], values: [3, 0] }]);
});

test("the report asks for nothing, fits a phone, and keeps users' text as text", async () => {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({
      viewport: { width: 360, height: 700 },
      colorScheme: 'dark',
    });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.setContent(await model.report(data, { by: 'city' }));
    assert.deepEqual(requests, []);
    assert.equal(await page.locator('script, img, link, a').count(), 0);
    assert.deepEqual(await page.locator('h2').allTextContents(), [
      ...['What was read', 'How well it predicts', 'Calibration', 'By city', 'Effects'],
      ...['The rows that it most disagrees with', 'Settings'],
    ]);
    assert.equal(await page.getByRole('rowheader', { name: HOSTILE }).count(), 1);
    assert.equal(await page.locator('figure[data-kind]').count(), model.effects().length);
    assert.match(await page.getByRole('row', { name: /^AUC/ }).innerText(), /0\.[89]\d+\s+0\.5$/);
    const looks = () =>
      page.evaluate(
        '[document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]',
      );
    assert.deepEqual(await looks(), [360, 'rgb(20, 23, 29)']);
    await page.emulateMedia({ media: 'print' });
    assert.equal((await looks())[1], 'rgb(255, 255, 255)');
  } finally {
    await browser.close();
  }
});

test('every task has a report, and a wrong label heads its worst rows', async () => {
  const x = records(300, 1, ({ normal }) => [normal(), normal()]);
  const wrong = Dataset.from(
    x,
    x.map(([a], row) => 3 * a + (row === 123 ? 9 : 0)),
  );
  const page = await (await train(wrong, { loss: 'squared' })).report(wrong);
  assert.match(page, /Residuals[^]*most disagrees[^]*?<th scope="row">row 123</);
  const texts = x.map(([a, b]) => `${a > 0 ? 'big' : 'small'} and ${b > 0 ? 'red' : 'blue'} thing`);
  for (const labels of [
    texts.map((text) => text.slice(0, 11)),
    texts.map((text) => text.split(' ').slice(0, 3)),
  ]) {
    const labelled = await Dataset.fromTexts(texts, labels);
    assert.doesNotMatch(await (await train(labelled)).report(labelled), /NaN|undefined|Infinity/);
  }
});

test('the command line writes the report and the held-out predictions', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'rows.csv'), csv(people(400, 1)));
  for (const line of [
    'train rows.csv --positive false --monotone age=-1 --out a.model',
    'report a.model rows.csv --by city --out report.html',
    'cross-validate rows.csv --predictions held.csv',
  ]) {
    const { status, stderr } = await symsgd(line.split(' '), { cwd });
    assert.equal(status, 0, stderr);
  }
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  assert.match(read('report.html'), /speak for “false”[^]*By city[^]*never rises with age/);
  assert.match(read('held.csv'), /^prediction,score\n((true|false),\S+\n){400}$/);
});
