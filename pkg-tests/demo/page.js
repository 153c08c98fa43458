// Builds the demo once, and opens it as a visitor would.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { ISOLATED, launchChromium, serve } from '../support/browser.js';
import { checkout, execute, requireTool, scratchFolder } from '../support/environment.js';

export const folder = scratchFolder();
export let browser;

before(async () => {
  const args = [join(checkout, 'scripts/run.js'), 'demo:build', join(folder, 'site')];
  const env = { ...process.env, SYMSGD_BUILT: '1' };
  const { status, stderr } = await execute(process.execPath, args, { env });
  assert.equal(status, 0, stderr);
  browser = await launchChromium();
});
after(() => browser?.close());

/**
 * Gives `use` the page, served from a subfolder. It may not throw, upload or reach another host.
 * With a `hash` there is no opening run.
 */
export async function visit(use, { headers = ISOLATED, hash = '#top', ...options } = {}) {
  const server = await serve({ folder, headers });
  const permissions = ['clipboard-read', 'clipboard-write'];
  const context = await browser.newContext({ permissions, ...options });
  const faults = [];
  context.setDefaultTimeout(90_000);
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('request', (request) => {
    const isOurs = new URL(request.url()).origin === server.url && request.method() === 'GET';
    if (!isOurs) faults.push(`${request.method()} ${request.url()}`);
  });
  try {
    const page = await context.newPage();
    await page.goto(`${server.url}/site/${hash}`);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
    server.close();
  }
}

export const lines = (count, line) =>
  Array.from({ length: count }, (_, row) => line(row)).join('\n');

export const button = (page, name) => page.getByRole('button', { name, exact: true });

/** Waits until the element's text matches. */
export async function shows(page, selector, hasText) {
  try {
    await page.locator(selector).filter({ hasText }).first().waitFor({ timeout: 60_000 });
  } catch {
    const texts = await page.locator(`${selector}, .problem:not(:empty)`).allTextContents();
    assert.fail(`${selector} does not show ${hasText}: ${JSON.stringify(texts)}`);
  }
}

export async function train(page, name = 'Train') {
  await button(page, name).click();
  await page.waitForSelector('#train:enabled');
  assert.equal(await page.textContent('#training-problem'), '');
}

export const figure = async (page, name) =>
  parseFloat((await page.textContent(`dt:text-is("${name}") + dd`)).replaceAll(',', ''));

export const picture = (page, selector) =>
  page
    .locator(selector)
    .first()
    .evaluate((canvas) => canvas.toDataURL());

export async function chooseFile(page, name, contents, input = '#data-file') {
  const file = { name, mimeType: 'application/octet-stream', buffer: Buffer.from(contents) };
  await page.setInputFiles(input, file);
  await page.waitForSelector('#data-status:empty', { state: 'attached' });
}

export async function dropFile(page, name, contents, target = '#drop') {
  const dataTransfer = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [name, [...Buffer.from(contents)]],
  );
  await page.dispatchEvent(target, 'drop', { dataTransfer });
}

/** Presses a button and saves what it downloads in `into`. */
export async function download(page, name, into) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  const path = join(into, file.suggestedFilename());
  await file.saveAs(path);
  return path;
}

export async function seriousAxeFindings(page) {
  await page.evaluate(requireTool('axe-core').source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes.map(({ target }) => target).join(', ')}`);
}
