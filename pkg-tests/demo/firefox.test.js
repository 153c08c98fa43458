// The demo in Firefox, which Playwright cannot drive: a script in the page does the clicking.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { outcomeInFirefox } from '../install/firefox.js';
import { ISOLATED, serve } from '../support/browser.js';
import { CASES } from './cases.js';
import { folder } from './page.js';
import { walking } from './walker.js';

const skip = !process.env.SYMSGD_FIREFOX && 'there is no Firefox';

/** What `expression` gives in Firefox, at the end of the page `html`. */
async function outcomeOf(expression, html, url) {
  const report = `(outcome) => fetch(new URL(location).searchParams.get('report'), {
    method: 'POST', mode: 'no-cors', body: JSON.stringify(outcome) })`;
  const script = `<script type="module">(${expression}).catch(String).then(${report});</script>`;
  writeFileSync(join(folder, 'site/driven.html'), html + script);
  return outcomeInFirefox(`${url}/site/driven.html`);
}

const demo = () => readFileSync(join(folder, 'site/index.html'), 'utf8');

async function shown(selector) {
  for (let tries = 0; !document.querySelector(selector); tries++) {
    const problem = document.querySelector('.problem:not(:empty)')?.textContent;
    if (tries > 1500) throw new Error(problem ?? `${selector} never came`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return document.querySelector(selector);
}

async function reloadThenTrain(shown) {
  await shown('#sparsity-about:not(:empty)');
  const isolated = [...JSON.parse(localStorage.isolated ?? '[]'), crossOriginIsolated];
  if (isolated.length < 4) {
    localStorage.isolated = JSON.stringify(isolated);
    // Firefox alone takes an argument, for a hard reload.
    location.reload(true);
    await new Promise(() => undefined);
  }
  await shown('#runs [data-state=done]');
  await shown('#train:enabled');
  (await shown('[value=athletes]')).click();
  await shown('#columns li');
  (await shown('#train')).click();
  await Promise.all(['#effects .curve', '#reasons li', '#confusion td'].map(shown));
  (await shown('#score-own:not([hidden])')).click();
  await shown('#score-preview td');
  return [isolated, (await shown('#score-status')).textContent];
}

test(
  'Firefox has threads with no headers, even after hard reloads, and scores a table',
  { skip },
  async (t) => {
    const server = await serve({ folder });
    t.after(server.close);
    assert.deepEqual(await outcomeOf(`(${reloadThenTrain})(${shown})`, demo(), server.url), [
      [true, true, true, true],
      'Scored 10,858 rows of athletes.csv.',
    ]);
  },
);

async function tryAgain(shown) {
  const found = await shown('#data-retry:not([hidden]), #sparsity-about:not(:empty)');
  if (found.id === 'sparsity-about') return localStorage.problem;
  localStorage.problem = document.querySelector('#data-problem').textContent;
  found.click();
  return new Promise(() => undefined);
}

test('in Firefox, Try again starts the page after its wasm failed to load', { skip }, async (t) => {
  const server = await serve({ folder, headers: ISOLATED });
  let visits = 0;
  const flaky = createServer(({ url }, response) => {
    if (url.includes('driven.html')) visits++;
    if (url.endsWith('.wasm') && visits < 2) return void response.writeHead(503).end();
    get(server.url.replace('localhost', '127.0.0.1') + url, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
  }).listen(0, '127.0.0.1');
  await once(flaky, 'listening');
  t.after(() => [flaky.close(), flaky.closeAllConnections(), server.close()]);
  const url = `http://127.0.0.1:${flaky.address().port}`;
  assert.match(await outcomeOf(`(${tryAgain})(${shown})`, demo(), url), /could not run here/);
});

// A start of Firefox is slow, and has a time limit, so each takes a few cases.
const AT_ONCE = 3;
const cases = Object.entries(CASES);
for (let first = 0; first < cases.length; first += AT_ONCE) {
  test(`in Firefox, the cases from number ${first + 1}`, { skip }, async (t) => {
    const server = await serve({ folder, headers: ISOLATED });
    t.after(server.close);
    const some = cases.slice(first, first + AT_ONCE);
    const walks = some.map(([, given]) => `await ${walking(given)}.catch(String)`);
    const html = '<!doctype html><meta charset="utf-8"><body>';
    const outcomes = await outcomeOf(`(async () => [${walks}])()`, html, server.url);
    for (const [at, [name, { check }]] of some.entries()) {
      await t.test(name, () => {
        assert.equal(typeof outcomes[at], 'object', outcomes[at]);
        check(outcomes[at]);
      });
    }
  });
}
