// The demo page's longest main-thread task while it loads and trains. The aim is under 100 ms.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { buildDemo, previewDemo } from '../lib/demo.js';
import { ensureChromium } from '../lib/setup.js';
import { table } from './measure.js';

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {{name: string, ph: string, pid: number, tid: number, dur?: number, tdur?: number, args?: {name?: string, data?: Frame & {frames?: Frame[]}}}} TraceEvent */
/** @typedef {{processId?: number}} Frame */

/** @param {Page} page @param {string} button */
async function press(page, button) {
  await page.click(button);
  await page.waitForSelector(`${button}:enabled`);
  await page.waitForSelector('#runs [data-state=done]');
}

/** @param {string} url @returns {Record<string, (page: Page) => Promise<unknown>>} */
const steps = (url) => ({
  async 'Open the page and watch its first run'(page) {
    await page.goto(url);
    await page.waitForSelector('#runs [data-state=done]');
    await page.waitForSelector('#train:enabled');
  },
  async 'Load the digits and train'(page) {
    await page.check('[value=digits]');
    await press(page, '#train');
  },
  'Race on the digits': (page) => press(page, '#race'),
  async 'Load the mail and train'(page) {
    await page.check('[value=spam]');
    await press(page, '#train');
  },
  async 'Make 500,000 synthetic rows, train and zoom'(page) {
    await page.check('[value=synthetic]');
    await page.selectOption('#synthetic-rows', '500000');
    await press(page, '#train');
    await page.click('#zoom-in');
    await page.waitForSelector('#sparsity-about:has-text("Rows 125,000")');
  },
});

/** The longest task by the clock, and by CPU time, which other programs do not stretch. @param {Buffer} trace */
function longestTasks(trace) {
  /** @type {TraceEvent[]} */
  const events = JSON.parse(trace.toString()).traceEvents;
  /** @param {TraceEvent} event */
  const thread = ({ pid, tid }) => `${pid} ${tid}`;
  const mains = new Set(events.filter(({ args }) => args?.name === 'CrRendererMain').map(thread));
  const tasks = events.filter((event) => event.name === 'RunTask' && mains.has(thread(event)));
  if (tasks.length === 0) throw new Error('the trace has no main-thread task');
  // Chromium draws parts of its own window in other renderers, whose tasks are in the trace too.
  const frames = events.flatMap(({ name, args }) =>
    name === 'FrameCommittedInBrowser' ? [args?.data] : (args?.data?.frames ?? []),
  );
  const own = tasks.filter(({ pid }) => frames.some((frame) => frame?.processId === pid));
  if (own.length === 0) throw new Error("the trace has no task of the page's process");
  /** @param {TraceEvent[]} among @param {'dur' | 'tdur'} key */
  const longest = (among, key) =>
    `${Math.round(among.reduce((most, task) => Math.max(most, task[key] ?? 0), 0) / 1000)} ms`;
  return [longest(tasks, 'dur'), longest(tasks, 'tdur'), longest(own, 'dur')];
}

/**
 * Takes the steps in a new browser, and gives its version and a line for each.
 * @param {[string, (page: Page) => Promise<unknown>][]} named
 * @param {number} restMs how long the browser is left alone first
 */
async function measure(named, restMs) {
  const browser = await chromium.launch({ executablePath: await ensureChromium() });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.waitForTimeout(restMs);
    const lines = [];
    for (const [name, step] of named) {
      await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
      await step(page);
      lines.push([name, ...longestTasks(await browser.stopTracing())]);
    }
    return { version: browser.version(), lines };
  } finally {
    await browser.close();
  }
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-demo-'));
  await buildDemo(folder);
  const server = await previewDemo(folder);
  try {
    const all = Object.entries(steps(server.resolvedUrls?.local[0] ?? ''));
    const { version, lines } = await measure(all, 0);
    // Chromium's own start-up keeps two cores busy for seconds. A visitor's browser is past it.
    const rested = await measure([['Open the page once Chromium has started', all[0][1]]], 5000);
    table(`The demo page's longest main-thread task, in Chromium ${version}`, [
      ['Step', 'By the clock', 'CPU time', "By the clock, the page's process only"],
      ...lines,
      ...rested.lines,
    ]);
  } finally {
    await server.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
