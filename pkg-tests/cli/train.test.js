import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Model, readLibsvm, train } from 'symsgd';
import { execute, project, scratchFolder, symsgd } from '../support/environment.js';
import { synthetic, toLibsvm } from '../support/synthetic.js';

const cwd = scratchFolder();
const bytes = toLibsvm(synthetic({ rows: 2000 }));
writeFileSync(join(cwd, 'rows.svm'), bytes);
const data = await readLibsvm(bytes);
const run = (line) => symsgd(line.split(' '), { cwd });
const cli = join(project, 'node_modules/symsgd/dist/cli.cjs');

test('the three commands give what the library does', async () => {
  const flags =
    '--passes 3 --l2 1e-3 --threads 3 --learning-rate 0.5 --no-shuffle --class-weight 1=2';
  const trained = await run(`train rows.svm --test rows.svm --out a.model --json ${flags}`);
  const model = await train(data, {
    passes: 3,
    l2: 1e-3,
    threads: 3,
    learningRate: 0.5,
    shuffle: false,
    classWeight: { 1: 2 },
  });
  const { history, test: metrics } = JSON.parse(trained.stdout);
  assert.deepEqual(
    [history, metrics, trained.stderr],
    [model.history, await model.evaluate(data), ''],
  );
  assert.deepEqual(new Uint8Array(readFileSync(join(cwd, 'a.model'))), model.toBytes());
  assert.deepEqual(JSON.parse((await run('evaluate a.model rows.svm --json')).stdout), metrics);
  assert.deepEqual(
    (await run('predict a.model rows.svm')).stdout.trimEnd().split('\n').map(Number),
    await model.predict(data),
  );
  assert.match(
    (await run('train rows.svm --passes 2 --test rows.svm')).stdout,
    /pass +2 +loss 0\.\d+\n[^]*accuracy +0\.\d+/,
  );
});

test('a mistake gives one line and a status, and no stack', async () => {
  writeFileSync(join(cwd, 'bad.svm'), '1 1:1\n0 2:\x1b[2J\n');
  for (const [line, status, message] of [
    ['train bad.svm', 1, /bad\.svm: line 2/],
    ['train absent.svm', 1, /absent\.svm/],
    ['train rows.svm --out absent/a.model', 1, /absent.a\.model could not be written/],
    ['train rows.svm --out .', 1, /it is a folder/],
    ['train rows.svm --out -', 2, /--out must be a file/],
    ['evaluate rows.svm rows.svm', 1, /model/],
    ['train rows.svm --passes many', 2, /passes must be/],
    ['train rows.svm --epochs 3', 2, /--epochs/],
    ['learn rows.svm', 2, /no command learn/],
  ]) {
    const result = await run(line);
    assert.deepEqual([result.status, result.stdout], [status, ''], line);
    assert.match(result.stderr, message);
    assert.ok(!result.stderr.includes('\x1b') && !result.stderr.includes('    at '));
  }
});

test(
  'a terminal gets a progress bar',
  { skip: process.platform !== 'linux' && 'needs script from util-linux' },
  async () => {
    const command = `"${process.execPath}" "${cli}" train rows.svm --passes 2`;
    assert.match(
      (await execute('script', ['-qec', command, '/dev/null'], { cwd })).stdout,
      /\[#{12}-{12}\] pass 1/,
    );
  },
);

test('Ctrl-C leaves a checkpoint that resumes, and the old model whole', async () => {
  const folder = scratchFolder();
  const out = join(folder, 'b.model');
  writeFileSync(out, 'the old model');
  const args = [cli, 'train', 'rows.svm', '--out', out, '--passes', '1000000', '--tolerance', '0'];
  async function interrupted(...more) {
    const child = spawn(process.execPath, [...args, ...more], { cwd });
    const [printed] = await once(child.stdout, 'data');
    child.kill('SIGINT');
    assert.equal((await once(child, 'close'))[0], 130);
    return Number(/pass +(\d+)/.exec(printed)[1]);
  }
  assert.equal(await interrupted(), 1);
  assert.deepEqual(
    [readdirSync(folder), readFileSync(out, 'utf8')],
    [['b.model', 'b.model.checkpoint'], 'the old model'],
  );
  const { passes } = Model.fromBytes(readFileSync(`${out}.checkpoint`)).info;
  assert.equal(await interrupted('--resume', `${out}.checkpoint`), passes + 1);
});
