// An analyst's job, from a dropped table to a scored file.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { requireTool, scratchFolder } from '../support/environment.js';
import {
  button,
  chooseFile,
  download,
  dropFile,
  figure,
  lines,
  seriousAxeFindings,
  shows,
  train,
  visit,
} from './page.js';

const texts = (page, selector) => page.locator(selector).allTextContents();
const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

test('the built-in table shows columns, effects, a threshold, reasons and a regression', () =>
  visit(async (page) => {
    await page.getByLabel('Olympic athletes').check();
    await shows(page, '#columns .kind-label label', 'medal');
    await shows(page, '#data', 'Matt Riggott');
    assert.equal(await page.getByLabel('id', { exact: true }).inputValue(), 'id');
    assert.equal(await page.locator('#column-3').inputValue(), 'date');
    await train(page);
    await shows(page, '#effects [data-kind=cross]', /nationality × sport|sport × nationality/);
    await shows(page, '#effects figure:has(.whisker)', 'JAM');
    await shows(page, '#effects figure:has(.curve)', 'height');
    await shows(page, '#reasons li', /nationality|sport/);

    const before = await figure(page, 'Recall');
    await page.getByLabel('Threshold').fill('0.05');
    await page.waitForFunction(
      (old) => Number(document.querySelector('#metrics div:nth-child(3) dd').textContent) > old,
      before,
    );
    await shows(page, '#code', 'withThreshold(0.05)');
    const [, falseYes, falseNo, trueYes] = (await texts(page, '#confusion tbody td')).map(Number);
    assert.ok(Math.abs((await figure(page, 'Recall')) - trueYes / (trueYes + falseNo)) < 1e-3);
    assert.ok(Math.abs((await figure(page, 'Precision')) - trueYes / (trueYes + falseYes)) < 1e-3);
    assert.deepEqual(await seriousAxeFindings(page), []);
    await page.setViewportSize({ width: 320, height: 700 });
    assert.equal(await overflow(page), 0);

    await page.selectOption('#label', { label: 'height' });
    await shows(page, '#runs th', 'on medal in athletes.csv');
    await page.uncheck('#auto-features');
    await shows(page, '#data-figures', 'Classesnone');
    await train(page);
    assert.ok((await figure(page, 'R²')) > 0.6);
    assert.equal(await page.locator('#scatter .dots').count(), 1);
  }));

test('a German file is tried as it was written, and a second one comes back scored and inert', () =>
  visit(async (page) => {
    const row = (at) => {
      const [area, isRural] = [1000 + 10 * at, at % 2];
      const price = 2 * area - 500 * isRural;
      return `H${1000 + at};${isRural ? 'Rural' : 'Town'};${area.toLocaleString('de')},0;${price}`;
    };
    await chooseFile(page, 'häuser.csv', `id;place;area;price\n${lines(200, row)}`);
    assert.ok(await page.locator('#loss [value=logistic]').evaluate(({ disabled }) => disabled));
    await page.uncheck('#auto-features');
    await train(page);
    await shows(page, '#true-label', 'Its label');
    const input = (name) => page.locator('#predict label', { hasText: name }).locator('input');
    assert.equal(await page.locator('#predict datalist option').count(), 2);
    await input('area').fill('2.000');
    await input('place').fill('Moon');
    await shows(page, '#predict-warnings', '“Moon”');
    await input('place').fill('rural');
    await shows(page, '#prediction', /^3(49|50)\d/);
    await shows(page, '#doubt', /^From 3\d{3} to 3\d{3}, for 90%/);

    const more =
      'id;place;area\n007;Town;1.500,0\n=1+1;Rural;-1,5\n<b class=injected>;Town;1.000,0\n';
    await chooseFile(page, 'more.csv', more, '#score-file');
    await shows(page, '#score-preview td', '<b class=injected>');
    assert.equal(await page.locator('.injected').count(), 0);
    const path = await download(page, 'Download scored CSV', scratchFolder());
    const { data } = requireTool('papaparse').parse(readFileSync(path, 'utf8').trim());
    assert.deepEqual(
      data.map(([id, , area]) => [id, area]),
      [
        ['id', 'area'],
        ['007', '1.500,0'],
        ["'=1+1", '-1,5'],
        ['<b class=injected>', '1.000,0'],
      ],
    );
    assert.ok(Math.abs(data[1][3] - 3000) < 10, data[1].join());
  }));

test('a dropped Parquet file is learned, and another comes back scored with its ids', () =>
  visit(async (page) => {
    const typed = (name) => readFileSync(new URL(`../data/typed/${name}`, import.meta.url));
    await dropFile(page, 'pyarrow-zstd.parquet', typed('pyarrow-zstd.parquet'));
    await shows(page, '#columns label', 'order_id');
    await page.selectOption('#label', { label: 'late' });
    await shows(page, '#columns .kind-label label', 'late');
    assert.equal(await page.getByLabel('order_id', { exact: true }).inputValue(), 'id');
    await train(page);

    await dropFile(page, 'duckdb.parquet', typed('duckdb.parquet'), '#score-drop');
    await shows(page, '#score-preview td', 'São Paulo');
    const path = await download(page, 'Download scored CSV', scratchFolder());
    const [scored, orders] = [readFileSync(path), typed('orders.csv')].map(
      (bytes) => requireTool('papaparse').parse(String(bytes).trim(), { header: true }).data,
    );
    const kept = (rows) =>
      rows.map(({ order_id: id, day, city, price }) => [id, day, city, +price]);
    assert.deepEqual(kept(scored), kept(orders));
    const answers = new Set(scored.map(({ prediction }) => prediction));
    assert.deepEqual(answers, new Set(['yes', 'no', 'not sure']));
  }));

test('a workbook goes to intervals, a scored file and a report, with nothing to set', () =>
  visit(async (page) => {
    const workbook = readFileSync(new URL('../data/typed/orders.xlsx', import.meta.url));
    await chooseFile(page, 'orders.xlsx', workbook);
    await shows(page, '#columns .kind-label label', 'late');
    await page.selectOption('#label', { label: 'price' });
    await shows(page, '#data-figures', 'Classesnone');
    await train(page, 'Train on this table');
    await shows(page, '#doubt', /^From .* to .*, for 90%/);
    await button(page, 'Score the data above').click();
    const folder = scratchFolder();
    const csv = readFileSync(await download(page, 'Download scored CSV', folder), 'utf8');
    const { data } = requireTool('papaparse').parse(csv.trim(), { header: true });
    const held = data.filter(({ low, price, high }) => +low <= +price && +price <= +high);
    assert.equal(data.length, await figure(page, 'Rows'));
    assert.ok(held.length > 0.8 * data.length && held.length < data.length, `${held.length} held`);
    const report = readFileSync(await download(page, 'Download report', folder), 'utf8');
    assert.match(report, /<title>A model of price<\/title>/);

    await page.locator('#reading summary').click();
    await page.getByLabel('Sheet').fill('Absent');
    await page.keyboard.press('Enter');
    await shows(page, '#data-problem', 'Absent');
  }));

test('a double click on Stop stops', () =>
  visit(async (page) => {
    await page.selectOption('#passes', '50');
    await button(page, 'Train').click();
    await shows(page, '#runs tr[data-state=running]', /[1-9]\d*\/50/);
    await button(page, 'Stop').dblclick({ delay: 100 });
    await page.waitForSelector('#train:enabled');
    await shows(page, '#training-status', 'Stopped.');
    assert.equal(await page.locator('#runs tr[data-state]').count(), 1);
    assert.ok(await button(page, 'Resume').isVisible());
  }));

test('any column can be the label, and advice names controls of the page', () =>
  visit(async (page) => {
    const names = Array.from({ length: 151 }, (_, at) => `c${at}`);
    const row = (at) => names.map((_, column) => (at * column) % (column === 120 ? 7 : 3));
    await chooseFile(page, 'wide.csv', `${names}\n${lines(70, row)}`);
    await page.selectOption('#label', { label: 'c120' });
    await shows(page, '#data-figures', 'Classes7');

    await chooseFile(
      page,
      'marks.csv',
      `label;size\n${lines(20, (at) => `${at % 2};1,${100 + at}`)}`,
    );
    await shows(page, '#data-problem, #warnings', '“Decimal mark” under Reading options');
    await page.getByLabel('Decimal mark').selectOption('","');
    await shows(page, '#code', "decimal: ','");

    await chooseFile(
      page,
      'wide.svm',
      lines(40, (at) => `${at % 2} ${1 + (at % 2)}:1 784:1`),
    );
    await page.selectOption('#block', '16');
    await train(page);
    await train(page);
    assert.equal(await page.locator('#weights canvas, #pad').count(), 0);
    assert.match((await texts(page, '#runs th')).join(), /blocks of 16,.*blocks of 16 \(2\)$/);
  }));

test('a failed download can be tried again, and Back shows the data in use', () =>
  visit(async (page) => {
    await page.route('**/spam.jsonl.gz', (route) => route.fulfill({ status: 503 }), { times: 1 });
    await page.getByLabel('Spam mail').check();
    await shows(page, '#data-problem', 'could not be downloaded: the server answered 503');
    assert.ok(await button(page, 'Download this data').isDisabled());
    await button(page, 'Try again').click();
    await shows(page, '#code', 'spam.jsonl.gz');
    await page.goto(new URL('/blank', page.url()).href);
    await page.goBack();
    await shows(page, '#code', 'read');
    const source = await page.locator('[name=source]:checked').inputValue();
    assert.match(await page.textContent('#code'), new RegExp(`'${source}\\.`));
  }));

test('a service worker gives threads on a server that sends no headers', () =>
  visit(
    async (page) => {
      await page.waitForSelector('#sparsity-about:not(:empty)');
      assert.ok(await page.evaluate(() => crossOriginIsolated));
      await page.selectOption('#passes', '5');
      await train(page);
      assert.equal(await page.textContent('#why-one-worker'), '');
    },
    { headers: {} },
  ));
