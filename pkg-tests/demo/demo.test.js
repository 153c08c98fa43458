import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { DenseTensor, writeTensor } from 'symsgd';
import { runScript, scratchFolder } from '../support/environment.js';
import {
  button,
  chooseFile,
  download,
  dropFile,
  figure,
  lines,
  picture,
  seriousAxeFindings,
  shows,
  train,
  visit,
} from './page.js';

/** Runs the copied code in Node on the downloaded data, which must give the downloaded model. */
async function assertCodeRepeatsRun(page) {
  const cwd = scratchFolder();
  await download(page, 'Download this data', cwd);
  const saved = readFileSync(await download(page, 'Download model', cwd));
  await button(page, 'Copy code').click();
  await shows(page, '#copy-status', 'Copied');
  const code = await page.evaluate(() => navigator.clipboard.readText());
  rmSync(join(cwd, 'model.symsgd'));
  await runScript(code.replace(/console\.log.*/, 'console.log(0);'), { cwd });
  assert.ok(saved.equals(readFileSync(join(cwd, 'model.symsgd'))), 'the code gave another model');
  return saved;
}

test('the page opens with a run of SymSGD on wide sparse rows', () =>
  visit(
    async (page) => {
      await shows(page, '#training-status', /^Finished, in \d passes of SymSGD/);
      assert.equal(await figure(page, 'Features'), 10_000);
      const passes = Number(await page.textContent('#runs td'));
      const learned = await page.locator('#workers .bar-value').allTextContents();
      assert.ok(learned.length > 1);
      assert.equal(
        learned.reduce((sum, text) => sum + parseInt(text.replaceAll(',', '')), 0),
        passes * 80_000,
      );
      await page.waitForSelector('#chart canvas');
      await shows(page, '#reasons li', /^feature \d+/);
      assert.deepEqual(await seriousAxeFindings(page), []);
    },
    { hash: '' },
  ));

test('a model of the digits reads a drawn one', () =>
  visit(async (page) => {
    await page.getByLabel('Handwritten digits').check();
    await train(page);
    assert.ok(await page.isHidden('#isolation'));
    await shows(page, '#training-status', /handed over to exact steps .* at pass \d+/);
    assert.ok((await figure(page, 'Accuracy')) > 88);
    await shows(page, '#data', 'LeCun');
    await shows(page, '#runs tr', /SymSGD.*\d[KM]?$/);
    await shows(page, '#workers li', /Worker 1[\d,]+ rows/);
    assert.equal(await page.locator('#weights canvas').count(), 10);
    const confusion = await page.locator('#confusion tbody td').allTextContents();
    assert.equal(confusion.length, 100);
    assert.equal(
      confusion.reduce((sum, rows) => sum + Number(rows), 0),
      2000,
    );

    // Off centre, as the pad has to centre it.
    await page.hover('#pad', { position: { x: 50, y: 30 } });
    await page.mouse.down();
    await page.hover('#pad', { position: { x: 46, y: 170 } });
    await page.mouse.up();
    await shows(page, '#prediction', /^1$/);
    await button(page, 'Held-out example').click();
    await shows(page, '#true-label', /Its label is \d/);
    assert.deepEqual(await seriousAxeFindings(page), []);
  }));

test('the race overlays three runs, and summing trails SymSGD', () =>
  visit(async (page) => {
    await train(page, 'Race three methods');
    await shows(page, '#training-status', 'Race over');
    const names = await page.locator('#runs th').allTextContents();
    assert.deepEqual(names, ['SymSGD ×8', 'Sequential SGD', 'Plain summing ×8']);
    const losses = await page.locator('#runs td:nth-child(4)').allTextContents();
    const [symsgd, sequential, summing] = losses.map(Number);
    const verdict = await page.textContent('#training-status');
    for (const loss of losses) assert.ok(verdict.includes(`ended at ${loss}`), verdict);
    assert.ok(summing - sequential > 2 * Math.abs(symsgd - sequential), losses.join());

    const byPass = await picture(page, '#chart canvas');
    await page.getByLabel('By time').check();
    await page.waitForSelector('#chart[aria-label^="Loss by time of 3 runs"]');
    assert.notEqual(await picture(page, '#chart canvas'), byPass);
    await page.getByRole('radio', { name: 'Plain summing' }).check();
    await shows(page, '#metrics-about', 'Plain summing');
    await shows(page, '#code', "combiner: 'none'");

    // Blocks this short overlap too little for summing to go wrong.
    await page.selectOption('#block', '16');
    await train(page, 'Race three methods');
    await shows(page, '#training-status', 'The combiner made no real difference here');
  }));

test('a stopped run resumes to the model that its code gives, with the chosen settings', () =>
  visit(async (page) => {
    await page.getByLabel('Wide sparse rows').check();
    await page.selectOption('#synthetic-rows', '10000');
    await page.selectOption('#synthetic-features', '1000');
    const settings = {
      threads: '8',
      combiner: 'projection',
      rate: '1',
      penalty: 'l2 1e-4',
      passes: '50',
    };
    for (const [id, value] of Object.entries(settings)) await page.selectOption(`#${id}`, value);
    // From inside the page, so that a slow test process cannot miss the run.
    await page.evaluate(() => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector('#weights li')) return;
        observer.disconnect();
        document.querySelector('#stop').click();
      });
      observer.observe(document.querySelector('#weights'), { childList: true });
    });
    await train(page);
    await shows(page, '#runs tr', /\/50 stopped/);
    assert.equal(await figure(page, 'Rows'), 10_000);
    await shows(page, '#code-about', /to its end, whereas the model here stopped/);
    await page.selectOption('#passes', '1');
    await train(page);
    assert.ok(await button(page, 'Resume').isHidden());
    await page.locator('#runs input').first().check();
    await train(page, 'Resume');
    await shows(page, '#runs tr[data-state=done]', '50/50');
    await shows(
      page,
      '#code',
      /learningRate: 1,\s+l2: 0.0001,\s+threads: 8,\s+combiner: 'projection'/,
    );
    await assertCodeRepeatsRun(page);
  }));

test('without isolation the page says so, learns spam, and saves and loads the model', () =>
  visit(
    async (page) => {
      await shows(page, '#isolation', 'not cross-origin isolated');
      await page.getByLabel('Spam mail').check();
      await page.selectOption('#passes', '3');
      await train(page);
      await shows(page, '#why-one-worker', 'not cross-origin isolated');
      assert.ok((await figure(page, 'Accuracy')) > 96);
      await shows(page, '#weights .negative li', /^rpm/);
      await page.getByLabel('Type a text').fill('Dear friend, click here for your free money');
      await shows(page, '#prediction', 'spam');
      await shows(page, '#lit-texts mark:not(.negative)', /^click$/);
      await button(page, 'A reply').click();
      await shows(page, '#prediction', 'ham');
      await shows(page, '#reasons li', /^wrote/);
      assert.deepEqual(await seriousAxeFindings(page), []);
      const excess = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      assert.equal(excess, 0);

      const saved = await assertCodeRepeatsRun(page);
      await page.reload();
      await chooseFile(page, 'cut.symsgd', saved.subarray(0, 100), '#model-file');
      await shows(page, '#keep-problem', /^cut\.symsgd: \w+/);
      await chooseFile(page, 'mail.symsgd', saved, '#model-file');
      await shows(page, '#metrics-about', 'mail.symsgd was made for other data');
      await page
        .getByLabel('Type a text')
        .fill('Re: the build. Yesterday you wrote that the patch broke it on Linux, I think');
      await shows(page, '#prediction', 'ham');
      await page.getByLabel('Spam mail').check();
      await shows(page, '#metrics-about', /^mail\.symsgd, on [\d,]+ held-out rows/);
    },
    {
      headers: {},
      serviceWorkers: 'block',
      colorScheme: 'dark',
      viewport: { width: 375, height: 740 },
    },
  ));

test('a LIBLINEAR model loads, is measured on the data that it fits, and predicts', () =>
  visit(async (page) => {
    const header = 'solver_type L2R_LR\nnr_class 2\nlabel 7 3\nnr_feature 2\nbias -1\nw\n';
    const load = (name, text) => chooseFile(page, name, text, '#model-file');
    await chooseFile(
      page,
      'rows.svm',
      lines(50, (at) => (at % 2 ? '7 1:1' : '3 2:1')),
    );
    await load('short.model', `${header}2\n`);
    await shows(page, '#keep-problem', /^short\.model: \w+/);

    await load('two.model', `${header}2\n-1\n`);
    await shows(page, '#metrics-about', 'two.model, on 10 held-out rows');
    assert.equal(await page.textContent('#keep-problem'), '');
    assert.equal(await figure(page, 'Accuracy'), 100);
    // The score is 2 - 3 for the label 7, and the sigmoid of 1 is 0.731.
    await page.getByLabel('feature:value').fill('7 qid:1 1:1 2:3');
    await shows(page, '#prediction', /^3$/);
    await shows(page, '#probabilities li', /^373\.1%$/);
  }));

test('a dropped table is previewed, its columns can be chosen, and markup stays text', () =>
  visit(async (page) => {
    const [name, good] = ['<img src=x class=injected>.csv', '<b class=injected>good</b>'];
    const row = (at) => (at % 2 ? `${good},fine film,${at % 3}` : `bad,dull film,${at % 3}`);
    await dropFile(page, name, `verdict,<i class=injected>review</i>,screen\n${lines(60, row)}`);
    await page.locator('#reading summary').click();
    await shows(page, '#file-preview', good);
    assert.equal(await page.textContent('#file-name'), name);
    assert.equal(await figure(page, 'Classes'), 3);
    await page.getByLabel('verdict', { exact: true }).selectOption('label');
    await shows(page, '#code', 'label: 0');
    await page.getByLabel('<i class=injected>review</i>', { exact: true }).selectOption('text');
    await shows(page, '#code', '{ label: 0, text: [1] }');
    await page.selectOption('#passes', '3');
    await train(page);
    assert.equal(await figure(page, 'Accuracy'), 100);
    await page.locator('#predict textarea').fill('fine');
    for (const place of ['#prediction', '#confusion', '#weights']) await shows(page, place, good);
    assert.equal(await page.locator('.injected').count(), 0);
    assert.deepEqual(await seriousAxeFindings(page), []);
  }));

test('files of each kind load, and bad ones get a readable message', () =>
  visit(async (page) => {
    const matrix = DenseTensor.from(
      Array.from({ length: 50 }, (_, at) => [at % 2, at, at / 4 + 1]),
    );
    const files = {
      'rows.gz': [gzipSync(lines(30, (at) => `${at % 2} ${1 + (at % 2)}:1 5:2`)), 30, 5],
      'rows.jsonl': [lines(40, (at) => JSON.stringify({ size: at, label: at > 20 })), 40, 1],
    };
    for (const [name, [contents, ...size]] of Object.entries(files)) {
      await chooseFile(page, name, contents);
      assert.equal(await page.textContent('#data-problem'), '');
      assert.deepEqual([await figure(page, 'Rows'), await figure(page, 'Features')], size, name);
    }
    for (const format of ['mtx', 'npy']) {
      await chooseFile(page, `rows.${format}`, await writeTensor(matrix, format));
      await shows(page, '#data-problem', 'say which column holds them');
      await shows(page, '#sparsity-about', 'Rows 0–49 down, features 0–2 across');
    }
    await page.getByLabel('Label column').fill('2');
    await page.keyboard.press('Enter');
    await shows(page, '#data-figures', 'Features2');
    await train(page);
    assert.ok((await figure(page, 'R²')) > 0.9);
    await page.getByLabel('feature:value').fill('1:x');
    await shows(page, '#predict-problem', '“1:x” is not feature:value');
    await page.getByLabel('feature:value').fill('2:24');
    await shows(page, '#prediction', /^[67]/);
    await page.getByLabel('Label column').fill('0');
    await page.keyboard.press('Enter');
    await shows(page, '#data-figures', 'Classes2');

    await chooseFile(
      page,
      'whole.txt',
      lines(20, (at) => `${at} 7 8 ${at % 2}`),
    );
    await page.locator('#reading').evaluate((details) => (details.open = true));
    await page.getByLabel('Read as').selectOption('ascii');
    await shows(page, '#data-problem', 'say which column holds them');
    assert.equal(await figure(page, 'Features'), 4);

    const bad = {
      'broken.svm': ['1 1:1\n0 2:oops\n', /^broken\.svm: .*line 2/],
      'empty.csv': ['', /^empty\.csv: the file is empty/],
      'same.csv': [`label,size\n${lines(9, (at) => `a,${at}`)}`, /every row has the same label/],
      'photo.png': [
        [0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0, 0, 13],
        /^photo\.png: .*(image|PNG)/,
      ],
    };
    for (const [name, [contents, message]] of Object.entries(bad)) {
      await chooseFile(page, name, contents);
      assert.match(await page.textContent('#data-problem'), message);
    }
    await button(page, 'Train').click();
    await shows(page, '#training-problem', 'nothing to learn from');
  }));

test('the inspector links cells to arrays, in both orders, through edits and powers', () =>
  visit(async (page) => {
    const texts = (selector) => page.locator(selector).allTextContents();
    await shows(page, '#dump', '[0, 2, 0] = 1.600000');
    assert.deepEqual(await texts('#indices li'), ['8', '3', '4', '15', '16', '19']);
    assert.deepEqual(await texts('#counts li'), ['0', '1', '3', '6']);
    await page.getByLabel('Element [2, 3, 3]').hover();
    assert.deepEqual(await texts('li.lit'), ['867.5309', '15', '3', '6']);
    await page.hover('#indices li:nth-child(2)');
    assert.equal(await page.getAttribute('input.lit', 'aria-label'), 'Element [1, 0, 3]');

    await page.getByLabel('Reversed').check();
    await shows(page, '#strides', '1, 3, 15');
    assert.deepEqual(await texts('#indices li'), ['4', '6', '14', '1', '11', '14']);
    assert.deepEqual(await texts('#counts li'), ['0', '3', '3', '3', '6']);
    const type = async (label, text) => {
      await page.getByLabel(label).fill(text);
      await page.keyboard.press('Enter');
    };
    await type('Element [0, 0, 1]', 'two');
    await shows(page, '#tensor-problem', '“two” is not a number');
    await type('Element [0, 0, 1]', '2');
    await type('Exponent', '3');
    await shows(page, '#dump', '[0, 0, 1] = 8.000000');
    assert.equal(await page.getByLabel('Element [0, 2, 0]').inputValue(), '4.096');
    assert.equal(await page.getByLabel('Element [2, 4, 3]').inputValue(), '1e12');
    await type('Shape', '2 3 2 2');
    await shows(page, '#tensor-note', '4 of 7 entries');
    await shows(page, '#dump', '[0, 0, 1, 0] = 8.000000');
    await type('Shape', '100 100');
    await shows(page, '#tensor-problem', 'at most 400 elements');
  }));

test('a link to a section opens the page there', () =>
  visit(async (page) => {
    const url = new URL('#tensors', page.url()).href;
    await page.goto('about:blank');
    await page.goto(url);
    await shows(page, '#dump', '1.600000');
    const { y } = await page.locator('#tensors').boundingBox();
    assert.ok(y < page.viewportSize().height / 2, `the section starts at ${y}`);
  }));

test('the keyboard alone trains, and zooms into millions of entries', () =>
  visit(async (page) => {
    const { keyboard } = page;
    const focused = () =>
      page.evaluate(() => document.activeElement.id || document.activeElement.name);
    const tabTo = async (target, key = 'Tab') => {
      for (let presses = 0; (await focused()) !== target; presses++) {
        assert.ok(presses < 90, `the keyboard does not reach ${target}`);
        await keyboard.press(key);
      }
    };
    await tabTo('source');
    await keyboard.press('ArrowDown');
    await shows(page, '#sparsity-about', 'features 0–783');
    await keyboard.press('ArrowUp');
    await shows(page, '#sparsity-about', /Rows 0–99,999 .* 2,\d{3},\d{3} entries/);
    await tabTo('train', 'Shift+Tab');
    await keyboard.press('Enter');
    await shows(page, '#training-status', 'Finished');
    await page.waitForSelector('#train:focus');

    await tabTo('sparsity');
    const whole = await picture(page, '#sparsity');
    await keyboard.press('+');
    await shows(page, '#sparsity-about', 'Rows 25,000–74,999 down, features 2,500–7,499');
    assert.notEqual(await picture(page, '#sparsity'), whole);
    await keyboard.press('ArrowDown');
    await shows(page, '#sparsity-about', 'Rows 35,000–84,999');
    for (let presses = 0; presses < 3; presses++) await keyboard.press('ArrowDown');
    await shows(page, '#sparsity-about', 'Rows 50,000–99,999');
    await tabTo('tensor-reset');
    await keyboard.press('Tab');
    await shows(page, '#tensor-explanation', '[0, 0, 0] is zero');
  }));
