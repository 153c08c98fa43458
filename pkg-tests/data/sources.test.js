import assert from 'node:assert/strict';
import { createReadStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import {
  CompressedSparseTensor,
  Dataset,
  DenseTensor,
  SparseTensor,
  readLibsvm,
  train,
} from 'symsgd';
import { serve } from '../support/browser.js';
import { failure } from '../support/checks.js';
import { scratchFolder } from '../support/environment.js';

const text = Buffer.from('1 3:1 1:2\n-1 2:0.5\n');
const rows = [
  [2, 0, 1],
  [0, 0.5, 0],
];
const folder = scratchFolder();

/** A byte at a time, in one array that is written over. */
async function* trickle(bytes) {
  const cell = new Uint8Array(1);
  for (cell[0] of bytes) yield cell;
}

test('every kind of source gives the same rows, plain or gzipped', async (t) => {
  const server = await serve({ folder });
  t.after(server.close);
  for (const bytes of [text, gzipSync(text)]) {
    const path = join(folder, 'rows');
    writeFileSync(path, bytes);
    for (const source of [
      path,
      pathToFileURL(path),
      new URL(`${server.url}/rows`),
      bytes,
      Uint8Array.from(bytes).buffer,
      runInNewContext('Uint8Array').from(bytes),
      new Blob([bytes]),
      new Response(bytes),
      new Blob([bytes]).stream(),
      createReadStream(path),
      trickle(bytes),
    ]) {
      const data = await readLibsvm(source);
      assert.deepEqual(
        [data.x.toArray(), data.labels, data.rows, data.features, data.nonZeroCount],
        [rows, [1, -1], 2, 3, 3],
      );
    }
  }
  await assert.rejects(readLibsvm(`${server.url}/absent`), failure('IO_ERROR', /answered 404/));
});

test('a source that cannot be read says why', async () => {
  await assert.rejects(
    readLibsvm(join(folder, 'absent')),
    failure('IO_ERROR', /absent.*no such file/),
  );
  await assert.rejects(readLibsvm(folder), failure('IO_ERROR', /directory/));
  await assert.rejects(
    readLibsvm(gzipSync(text).subarray(0, 25)),
    failure('IO_ERROR', /cut short/),
  );
  await assert.rejects(readLibsvm(42), failure('INVALID_DATA', /a source is/));
  await assert.rejects(
    readLibsvm(Readable.from([String(text)])),
    failure('INVALID_DATA', /must give bytes/),
  );
  await assert.rejects(
    readLibsvm(text, { zerobased: true }),
    failure('INVALID_OPTION', /zeroBased/),
  );
  const late = Buffer.from(`${'1 1:1 2:1\n'.repeat(300_000)}1 1:x\n`);
  await assert.rejects(
    readLibsvm(late),
    failure('PARSE_ERROR', /^line 300001: .*"1:x"/, { line: 300_001 }),
  );
});

test('reading reports its bytes, and can be aborted', async () => {
  const [bytes, seen] = [Buffer.from('1 1:1 2:1\n'.repeat(300_000)), []];
  await readLibsvm(bytes, { onProgress: (now) => seen.push(now) });
  assert.deepEqual([seen.length > 1, seen.at(-1)], [true, { done: 3e6, total: 3e6 }]);
  const controller = new AbortController();
  const reading = readLibsvm(bytes, {
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
  await assert.rejects(reading, { name: 'AbortError' });
});

test('every form of rows trains the same model', async () => {
  const keyed = new SparseTensor([2, 3]);
  rows.forEach((row, i) => row.forEach((value, j) => keyed.set([i, j], value)));
  const csr = { indptr: [0, 2, 3], indices: BigInt64Array.of(2n, 0n, 1n), values: [1, 2, 0.5] };
  const sparse = [csr, keyed, [{ indices: [0, 2], values: [2, 1] }, rows[1]], Dataset.from(csr).x];
  const dense = [rows, rows.map((row) => Float32Array.from(row)), DenseTensor.from(rows)];
  for (const [forms, kind] of [
    [sparse, CompressedSparseTensor],
    [dense, DenseTensor],
  ]) {
    const sets = forms.map((x) => Dataset.from(x, [1, 0]));
    const [first, ...others] = await Promise.all(
      sets.map(async (data) => (await train(data)).toBytes()),
    );
    for (const data of sets)
      assert.deepEqual([data.x instanceof kind, data.x.toArray()], [true, rows]);
    for (const bytes of others) assert.deepEqual(bytes, first);
  }
});

test('rows that would be misread are refused', () => {
  for (const [x, labels, code, message] of [
    [[[1, null]], [0], 'INVALID_DATA', /row 0 must hold numbers, but item 1 is null/],
    [[[1], [1, 2]], [0, 1], 'SHAPE_MISMATCH', /row 1 has 2 values/],
    [[{ indices: [-1], values: [1] }], [0], 'OUT_OF_RANGE', /index -1/],
    [
      { indptr: [0, 1], indices: Uint32Array.of(2 ** 31), values: [1] },
      [0],
      'OUT_OF_RANGE',
      /2147483648.*limit/,
    ],
    [rows, [0], 'SHAPE_MISMATCH', /1 labels for 2 rows/],
    [rows, [0, '1'], 'INVALID_DATA', /row 1 is "1"/],
    [[[1e39]], [0], 'INVALID_DATA', /infinite as a float32/],
    ['1 1:1', [0], 'INVALID_DATA', /rows are/],
  ]) {
    assert.throws(() => Dataset.from(x, labels), failure(code, message));
  }
  assert.throws(
    () => Dataset.from(rows, [0, 1], { weights: [1, -1] }),
    failure('INVALID_DATA', /weight of row 1/),
  );
});

test('a split is seeded, and has every row once', () => {
  const all = Array.from({ length: 50 }, (_, row) => row);
  const data = Dataset.from(
    all.map((row) => [row]),
    all,
    { weights: all },
  );
  const [learn, held] = data.split({ test: 0.3, seed: 1 });
  assert.deepEqual(
    [held.rows, [...held.x.data], [...held.weights]],
    [15, held.labels, held.labels],
  );
  assert.deepEqual(
    [...learn.labels, ...held.labels].sort((a, b) => a - b),
    all,
  );
  assert.deepEqual(data.split({ test: 0.3, seed: 1 })[1].labels, held.labels);
  assert.notDeepEqual(data.split({ test: 0.3, seed: 2 })[1].labels, held.labels);
  assert.throws(
    () => data.split({ test: 20 }),
    failure('INVALID_OPTION', /between 0 and 1, not 20/),
  );
});

test('the event loop turns between batches, however quickly the workers answer', async () => {
  const texts = Array(40_000).fill('word '.repeat(80));
  let [batches, waiting, most] = [0, 0, 0];
  const onProgress = () => {
    batches++;
    most = Math.max(most, ++waiting);
    setImmediate(() => waiting--);
  };
  (await Dataset.fromTexts(texts, undefined, { onProgress })).dispose();
  assert.ok(batches > 10 && most <= 2, `${most} of ${batches} batches came in one turn`);
});
