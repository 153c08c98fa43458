import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { inChromium } from '../support/browser.js';
import { runScript } from '../support/environment.js';

/** Runs in Node and in a page, so it stands alone. Gives the models' bytes and how they were made. */
async function trainEach({ helpers, workers }) {
  const symsgd = await import(workers === undefined ? 'symsgd' : 'symsgd/manual');
  if (workers !== undefined) await symsgd.init({ workers });
  const { synthetic, toLibsvm } = await import(helpers);
  const results = [];
  for (const [classes, options] of [
    [2, { threads: 2, passes: 60, tolerance: 0, l2: 1e-4 }],
    [2, { threads: 8, seed: 3 }],
    [5, { threads: 3, passes: 2, combiner: 'projection', updateFrequency: 30 }],
    [0, { threads: 4, passes: 3, loss: 'squared', l1: 1e-4 }],
  ]) {
    const text = new Blob([
      toLibsvm(synthetic({ rows: 12_000, features: 3000, entries: 40, classes })),
    ]);
    const data = await symsgd.readLibsvm(text.stream().pipeThrough(new CompressionStream('gzip')));
    let turns = 0;
    const timer = setInterval(() => turns++, 0);
    const model = await symsgd.train(data, options);
    clearInterval(timer);
    results.push({ bytes: Array.from(model.toBytes()), info: model.info, turns });
  }
  return results;
}

const inNode = (workers) => {
  const argument = JSON.stringify({ helpers: './support/synthetic.js', workers });
  return runScript(`console.log(JSON.stringify(await (${trainEach})(${argument})))`);
};
const inPage = (workers, options) =>
  inChromium(trainEach, { helpers: '/support/synthetic.js', workers }, options);
const digests = (results) =>
  results.map(({ bytes }) => createHash('sha256').update(Uint8Array.from(bytes)).digest('hex'));

// The script has to exit by itself for this to resolve.
const expected = digests(await inNode(undefined));

function assertShared({ info, turns }) {
  assert.equal(info.workers, 2);
  assert.equal(info.whyOneWorker, undefined);
  assert.ok(
    info.rowsByWorker.filter((rows) => rows > 0).length > 1,
    `rows by worker: ${info.rowsByWorker}`,
  );
  assert.ok(turns > 0, 'the event loop never ran');
}

test('Node gives the same bytes at any pool size, and shares the rows out', async () => {
  for (const workers of [0, 1, 2, 5]) {
    const results = await inNode(workers);
    assert.deepEqual(digests(results), expected, `${workers} workers`);
    if (workers === 2) assertShared(results[0]);
    if (workers < 2) assert.match(results[0].info.whyOneWorker, new RegExp(`workers: ${workers}`));
  }
});

test('an isolated page gives the same bytes, on Web Workers', async () => {
  assert.deepEqual(digests(await inPage(undefined)), expected);
  const results = await inPage(2);
  assert.deepEqual(digests(results), expected);
  assertShared(results[0]);
});

test('a page that is not isolated gives the same bytes, keeps running and says why', async () => {
  const results = await inPage(undefined, { headers: {} });
  assert.deepEqual(digests(results), expected);
  const [{ info, turns }] = results;
  assert.deepEqual([info.workers, info.threads], [1, 2]);
  assert.match(info.whyOneWorker, /not cross-origin isolated/);
  assert.ok(turns > 1, 'the event loop never ran');
});

test(
  "a container's CPU quota bounds the workers",
  { skip: process.platform !== 'linux' },
  async () => {
    const workersWith = (files) =>
      runScript(`import fs from 'node:fs';
      import os from 'node:os';
      import { syncBuiltinESMExports } from 'node:module';
      const files = ${JSON.stringify(files)};
      const read = fs.readFileSync;
      fs.readFileSync = (path, ...rest) => files[path] ?? read(path, ...rest);
      fs.existsSync = (path) => path in files;
      os.availableParallelism = () => 5;
      syncBuiltinESMExports();
      const { Dataset, train } = await import('symsgd');
      let workers = 0;
      process.on('worker', () => workers++);
      await train(Dataset.from([[0], [1]], [0, 1]));
      console.log(workers);`);
    const version2 = {
      '/proc/self/cgroup': '0::/pod/app\n',
      '/sys/fs/cgroup/pod/app/cpu.max': 'max 100000\n',
    };
    const version1 = {
      '/proc/self/cgroup': '3:cpuset:/a\n2:cpu,cpuacct:/docker/1\n',
      '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': '200000\n',
      '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
    };
    const limited = { ...version2, '/sys/fs/cgroup/pod/cpu.max': '250000 100000\n' };
    assert.deepEqual(await Promise.all([version2, limited, version1].map(workersWith)), [5, 3, 2]);
  },
);
