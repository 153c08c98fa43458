// The command line on tables, and its inspect and convert commands.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { seeded } from '../support/random.js';
import { execute, project, scratchFolder, symsgd } from '../support/environment.js';

const cwd = scratchFolder();
const save = (name, contents) => writeFileSync(join(cwd, name), contents);
const load = (name) => readFileSync(join(cwd, name));
const run = (line, input) => symsgd(line.split(' '), { cwd, input });

async function output(line, input) {
  const { status, stdout, stderr } = await run(line, input);
  assert.equal(status, 0, stderr);
  return stdout;
}

async function assertFails(line, input, status, message) {
  const result = await run(line, input);
  assert.match(result.stderr, message);
  assert.equal(result.status, status);
}

const MAIL = 'id,body,kind\n1,free prize,spam\n2,"win, free",spam\n3,at noon,ham\n4,at home,ham\n';

before(async () => {
  save('mail.csv', MAIL);
  const printed = await output(
    'train mail.csv --label kind --text body --ignore id --min-rows 1 --out mail.model',
  );
  assert.match(printed, /^ignored: id\ntext: body\nlabel: kind\n/);
});

test('a model finds its columns and its label in another file', async () => {
  assert.equal(
    await output('predict mail.model -', 'Body;x\nprize;1\nhome;2\n'),
    'prediction\nspam\nham\n',
  );
  const metrics = JSON.parse(
    await output('evaluate mail.model - --json', 'kind,body\nham,noon\nham,win\n'),
  );
  assert.deepEqual([metrics.rows, metrics.accuracy], [2, 0.5]);
});

test('probabilities come with a header, as CSV or JSON', async () => {
  const [header, row] = (await output('predict mail.model mail.csv --probabilities')).split('\n');
  const [first] = JSON.parse(await output('predict mail.model mail.csv --probabilities --json'));
  assert.equal(header, 'prediction,p(ham),p(spam)');
  assert.equal(row, ['spam', ...first.probabilities].join(','));
  assert.ok(first.probabilities[1] > 0.5);
});

test('standard input may be gzipped, streamed, or bare lines of text', async () => {
  const rows = gzipSync('spam\tfree prize now\nham\tsee you at noon\n'.repeat(4000));
  for (const flags of ['', ' --memory-budget 100000']) {
    const { info } = JSON.parse(await output(`train - --json --out sms.model${flags}`, rows));
    assert.equal(info.rows, 8000);
    assert.equal(
      await output('predict sms.model - --lines', '#free, "prize\nnoon\n'),
      'prediction\nspam\nham\n',
    );
  }
  await assertFails('predict sms.model -', 'free prize, see you at noon\n', 1, /pass --lines/);
});

test(
  'a pipe with a name is read once, from its start',
  { skip: process.platform === 'win32' && 'needs /dev/stdin' },
  async () => {
    save('long.gz', gzipSync('1 1:1\n0 2:1\n'.repeat(100_000), { level: 0 }));
    const cli = join(project, 'node_modules/symsgd/dist/cli.cjs');
    const command = `cat long.gz | "${process.execPath}" "${cli}" inspect /dev/stdin --json`;
    // The look at its format races with the reading.
    for (let run = 0; run < 5; run++) {
      const { stdout, stderr } = await execute('sh', ['-c', command], { cwd });
      assert.equal(stderr, '');
      assert.equal(JSON.parse(stdout).rows, 200_000);
    }
  },
);

test('labels stay text in a spreadsheet and a terminal', async () => {
  const labels = ['=1+1', '@a', '-2', 'a,"b"', '\x1b[2J'];
  save('odd.jsonl', labels.map((label, at) => JSON.stringify({ label, c: `c${at}` })).join('\n'));
  await output('train odd.jsonl --out odd.model');
  await output('predict odd.model odd.jsonl --out odd.csv');
  assert.equal(String(load('odd.csv')), `prediction\n'=1+1\n'@a\n'-2\n"a,""b"""\n\ufffd[2J\n`);
  for (const file of ['odd.jsonl', 'odd.model'])
    assert.ok(!(await output(`inspect ${file}`)).includes('\x1b'));
});

test('inspect reports the inference, and what would stop training', async () => {
  const table = Buffer.from('\ufeffa;b\n1,5;x\n?;y\n', 'utf16le');
  const { problems, ...facts } = JSON.parse(await output('inspect - --json', table));
  assert.deepEqual(facts, {
    format: 'table',
    encoding: 'utf-16le',
    delimiter: ';',
    rows: 2,
    features: 4,
    nonZeroCount: 5,
    columns: [
      { name: 'a', position: 0, kind: 'numeric', missing: 1 },
      { name: 'b', position: 1, kind: 'categorical', missing: 0 },
    ],
  });
  assert.match(problems[0], /pass --label/);
  assert.match(await output('inspect -', '1 2:3\n-1\n'), /format +libsvm\nrows +2\nfeatures +2\n/);
  assert.match(await output('inspect mail.model'), /classes +ham, spam\n.*top features\n.*free/s);
});

test('convert goes from a table to libsvm to tensors', async () => {
  const { stderr } = await run('convert - small.svm.gz', 'label,a,b\nyes,1,0\nno,0,2.5\n');
  assert.equal(stderr, 'labels are numbered: 0 no, 1 yes\n');
  assert.equal(String(gunzipSync(load('small.svm.gz'))), '1 1:1\n0 2:2.5\n');
  await output('convert small.svm.gz small.npz');
  assert.match(await output('convert small.npz - --to mtx'), /\n2 2 2\n1 1 1\n2 2 2.5\n$/);
  assert.deepEqual(JSON.parse(await output('inspect small.npz --json')).shape, [2, 2]);
});

test('an exported model predicts the same on exported rows', async () => {
  await output('convert mail.model mail.liblinear');
  await output('convert mail.csv mail.svm --model mail.model');
  assert.equal(await output('predict mail.liblinear mail.svm'), '1\n1\n0\n0\n');
});

test('a failure names the cause and the flag, and leaves the output file as it was', async () => {
  save('kept.svm', 'old');
  const files = readdirSync(cwd);
  await assertFails(
    'convert - kept.svm',
    'label,a\nx,1\ny\n',
    1,
    /standard input: line 3: .* --skip-lines or --delimiter/,
  );
  await assertFails('train -', 'y,1,2\n3,4,5\n', 1, /pass --header or --no-header/);
  await assertFails('train mail.csv --label sort', '', 2, /no column "sort"/);
  await assertFails(
    'train mail.csv --label kind --zero-based',
    '',
    2,
    /--zero-based does not apply/,
  );
  await assertFails('convert mail.model kept.svm', '', 2, /model cannot be converted to libsvm/);
  await assertFails('convert mail.csv out.bin', '', 2, /give --to/);
  assert.deepEqual([String(load('kept.svm')), readdirSync(cwd)], ['old', files]);
});

test('a folder of files gets the workers that one file of their rows does', async () => {
  const random = seeded(1);
  const words = () =>
    Array.from({ length: 40 }, () => `w${Math.floor(9000 ** random()).toString(26)}`);
  const line = (_, row) => `${row % 3 === 0},${words().join(' ')}\n`;
  const text = `label,text\n${Array.from({ length: 30_000 }, line).join('')}`;
  mkdirSync(join(cwd, 'parts'));
  for (const name of ['whole.csv', 'parts/0.csv']) save(name, text);
  const threadsOf = async (source) =>
    /with \d+ workers?.*/.exec(await output(`train ${source}`))[0];
  const whole = await threadsOf('whole.csv');
  assert.doesNotMatch(whole, /too small/);
  assert.equal(await threadsOf('parts'), whole);
});
