import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CASES } from './cases.js';
import { button, shows, visit } from './page.js';
import { walking } from './walker.js';

for (const [name, given] of Object.entries(CASES)) {
  test(name, () =>
    visit(async (page) => {
      await page.goto(new URL('/blank', page.url()).href);
      given.check(await page.evaluate(walking(given)));
    }),
  );
}

test('Try again starts the page after its wasm failed to load', () =>
  visit(async (page) => {
    await page.context().route('**/*.wasm', (route) => route.fulfill({ status: 503 }));
    await page.reload();
    await shows(page, '#data-problem', 'could not run here');
    await page.context().unrouteAll();
    await button(page, 'Try again').click();
    await shows(page, '#sparsity-about', 'entries');
    await shows(page, '#dump', '1.600000');
  }));

test('a hard reload keeps the threads on a server that sends no headers', () =>
  visit(
    async (page) => {
      const started = () => page.waitForSelector('#sparsity-about:not(:empty)');
      const session = await page.context().newCDPSession(page);
      await started();
      const isolated = [];
      for (let tries = 0; tries < 9; tries++) {
        await page.evaluate(() => document.querySelector('#sparsity-about').remove());
        await session.send('Page.reload', { ignoreCache: true });
        await started();
        isolated.push(await page.evaluate(() => crossOriginIsolated));
      }
      assert.deepEqual(isolated, Array(9).fill(true));
    },
    { headers: {} },
  ));
