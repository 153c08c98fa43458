// Reading the click log beside Polars, and the event loop's longest stall in each long call.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Dataset, readTable, streamTable, train } from 'symsgd';
import { writeClickLog } from './click-log.js';
import { inTurns, ratio, shown, table } from './measure.js';
import { converse } from './peers.js';

const ROWS = 1_000_000;
const READERS = fileURLToPath(new URL('readers.py', import.meta.url));

/** @param {AsyncIterable<unknown[]>} batches */
async function counted(batches) {
  let rows = 0;
  for await (const batch of batches) rows += batch.length;
  return rows;
}

/** A CSV file of small numbers. @param {number} rows @param {number} columns */
function numbers(rows, columns, classes = 2) {
  const names = Array.from({ length: columns }, (_, at) => `x${at}`);
  const line = (/** @type {number} */ row) =>
    `c${row % classes},${names.map((_, at) => Math.imul(row * columns + at, 0x9e3779b1) ** 2 % 97).join()}\n`;
  return Buffer.from(
    `label,${names.join()}\n${Array.from({ length: rows }, (_, row) => line(row)).join('')}`,
  );
}

/** @param {number} rows @param {number} columns @param {number} [classes] */
async function scoring(rows, columns, classes) {
  const model = await train(await readTable(numbers(1000, columns, classes)), { passes: 1 });
  const file = numbers(rows, columns, classes);
  return () => counted(model.predictStream(file));
}

/** @param {(name: string) => string} path */
async function stalls(path) {
  const data = await readTable(path('log.csv'));
  const model = await train(data);
  /** @type {Record<string, () => unknown>} */
  const calls = {
    'Read the CSV file': () => readTable(path('log.csv')),
    'Read it as Parquet': () => readTable(path('log.parquet')),
    'Read it as LZ4 Arrow': () => readTable(path('log.arrow')),
    Train: () => train(data),
    'Train on a stream': () =>
      train(streamTable(path('log.csv')), { memoryBudget: 1 << 28, passes: 1 }),
    Evaluate: () => model.evaluate(data),
    Predict: () => model.predict(data),
    'predictStream of the Parquet file': () => counted(model.predictStream(path('log.parquet'))),
    'predictStream, 200,000 rows of 200 classes': await scoring(200_000, 2, 200),
    'predictStream, 10 million cells in 100 columns': await scoring(100_000, 100),
    'The same in 10,000 columns': await scoring(1000, 10_000),
    'split, which is synchronous': () => data.split(),
  };
  const lines = [['Call', 'Time, ms', 'Longest stall, ms']];
  for (const [name, call] of Object.entries(calls)) {
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    await setTimeout(10);
    const start = performance.now();
    const result = await call();
    const time = performance.now() - start;
    await setTimeout(10);
    delays.disable();
    lines.push([name, time.toFixed(0), (delays.max / 1e6).toFixed(0)]);
    for (const part of name.startsWith('split') ? /** @type {unknown[]} */ (result) : [result])
      if (part instanceof Dataset) part.dispose();
  }
  table('The event loop during long calls', lines);
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-reading-'));
  const path = (/** @type {string} */ name) => join(folder, name);
  writeClickLog({ rows: ROWS, seed: 1, csv: path('log.csv') });
  const polars = converse([READERS, path('log.csv')]);
  try {
    await polars.ask();
    const lines = [['File', 'symsgd', 'Polars', "Of Polars' time"]];
    for (const name of ['log.csv', 'log.parquet']) {
      const [ours, theirs] = await inTurns(
        [() => readTable(path(name)), () => polars.ask(path(name))],
        5,
      );
      lines.push([name, shown(ours), shown(theirs), ratio(ours, theirs)]);
    }
    table(`Reading a click log of ${ROWS} rows`, lines);
    await stalls(path);
  } finally {
    polars.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
