// The limits of docs/limits.md on files and data sets. Those on tensors are tested with the tensors.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Dataset, Model, readLibsvm, readTable, readTensor, streamLibsvm, train } from 'symsgd';
import { failure } from '../support/checks.js';
import { symsgd } from '../support/environment.js';
import { inProcess } from './scenario.js';

test('a gzip stream of one endless line is refused at the limit on a line', async () => {
  const member = gzipSync(Buffer.alloc(2 ** 22, '1'));
  async function* bomb() {
    for (;;) yield member;
  }
  await assert.rejects(readLibsvm(bomb()), failure('LIMIT_EXCEEDED', /134217728 bytes/));
  await assert.rejects(readTable(bomb()), failure('LIMIT_EXCEEDED', /33554432 bytes/));
  await assert.rejects(
    readTensor(bomb(), { format: 'ascii' }),
    failure('LIMIT_EXCEEDED', /64 MiB/),
  );
});

const PADDING = gzipSync(`#${'x'.repeat(4094)}\n`.repeat(1024));

/** A start, and then 4 MiB of comments so many times over. */
async function* padded(start, times = Infinity) {
  yield gzipSync(start);
  for (let time = 0; time < times; time++) yield PADDING;
}

test('gzip that expands without end, and gives no rows, is refused', async () => {
  const refused = (spare) =>
    failure('LIMIT_EXCEEDED', new RegExp(`100 times its size plus ${spare} MiB`));
  await assert.rejects(readLibsvm(padded('1 1:1\n')), refused(256));
  await assert.rejects(train(streamLibsvm(padded('1 1:1\n'))), refused(256));
  await assert.rejects(readTable(padded('')), refused(256));
  await assert.rejects(readTensor(padded('1\t2\n'), { format: 'ascii' }), refused(2048));
  const input = Buffer.concat(Array(500).fill(PADDING));
  assert.match((await symsgd(['inspect', '-'], { input })).stderr, /expands past the limit/);
});

test('so are blank lines, above a table or below its first rows', async () => {
  const blank = Array(100).fill(gzipSync(Buffer.alloc(2 ** 22, '\n')));
  for (const start of ['', 'label,a\nx,1\n', '{"a":1}\n']) {
    const file = Buffer.concat([gzipSync(start), ...blank]);
    await assert.rejects(readTable(file), failure('LIMIT_EXCEEDED', /100 times its size/));
  }
});

test('too many weights are refused as a limit', async () => {
  const labels = [0, 1, 2, 3, 4];
  const rows = labels.map((label) => ({ indices: [2 ** 27 + label], values: [1] }));
  await assert.rejects(
    train(Dataset.from(rows, labels)),
    failure('LIMIT_EXCEEDED', /536870912 weights/),
  );
});

test('gzip that gives rows may expand as far as it likes', async () => {
  const count = 300_000;
  const start = '0 1:1\n1 2:1\n'.repeat(count / 2);
  // Without the rows, the limit would come before 300 MiB of these 400.
  await assert.rejects(readLibsvm(padded('', 100)), { code: 'LIMIT_EXCEEDED' });
  assert.equal((await readLibsvm(padded(start, 100))).rows, count);
  const model = await train(streamLibsvm(padded(start, 100)), { memoryBudget: 2 ** 20, passes: 1 });
  assert.equal(model.info.rows, count);
});

test('the largest counts are accepted', async () => {
  const row = (index) => Dataset.from([{ indices: [index], values: [1] }]);
  assert.equal(row(2 ** 28 - 1).x.shape[1], 2 ** 28);
  assert.throws(() => row(2 ** 28), failure('OUT_OF_RANGE', /limit of 268435456/));
  assert.equal((await readLibsvm(Buffer.from(`1 ${2 ** 28}:1`))).x.shape[1], 2 ** 28);
  const labels = Array.from({ length: 4096 }, (_, label) => label);
  const data = Dataset.from(
    labels.map(() => [1]),
    labels,
  );
  const model = await train(data, { classes: labels, passes: 1, l2: 1, learningRate: 0.1 });
  assert.equal(Model.fromBytes(model.toBytes()).classes.length, 4096);
});

test('a count past its limit is refused without the memory that it would take', async () => {
  const endings = await inProcess(async (symsgd, { ending }) => {
    await symsgd.init({ workers: 0, maxMemory: 32 << 20 });
    const labels = Array.from({ length: 4097 }, (_, label) => label);
    const rows = labels.map(() => ({ indices: [2 ** 20], values: [1] }));
    const nested = `${'{"a":'.repeat(1e5)}1${'}'.repeat(1e5)}`;
    const liblinear =
      'solver_type L2R_LR\nnr_class 2\nlabel 0 1\nnr_feature 268435457\nbias -1\nw\n';
    const endings = [];
    for (const action of [
      () => symsgd.readLibsvm(Buffer.from(`1 ${2 ** 28 + 1}:1`)),
      () => symsgd.Model.fromLiblinear(liblinear),
      () => symsgd.train(symsgd.Dataset.from(rows, labels)),
      () => symsgd.readTable(Buffer.from(nested)),
      () => symsgd.readTable(Buffer.from(`${'1,'.repeat(2 ** 16)}1\n`), { header: false }),
      () => new symsgd.DenseTensor(Array(33).fill(1)),
    ]) {
      endings.push(await ending(action));
    }
    return endings;
  });
  const limits = [2 ** 28, 2 ** 28, 4096, 16, 2 ** 16, 32];
  limits.forEach((limit, at) => {
    assert.match(
      `${endings[at].code} ${endings[at].message}`,
      new RegExp(`^LIMIT_EXCEEDED.* ${limit}`),
    );
  });
});
