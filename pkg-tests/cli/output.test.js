// What each command does when its output cannot be written, or a signal comes.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Model, readLibsvm, train } from 'symsgd';
import { execute, project, scratchFolder } from '../support/environment.js';
import { synthetic, toLibsvm } from '../support/synthetic.js';

const cli = join(project, 'node_modules/symsgd/dist/cli.cjs');
const rows = Buffer.from(toLibsvm(synthetic({ rows: 2000, features: 2000 })));
const model = Buffer.from((await train(await readLibsvm(rows), { passes: 2 })).toBytes());
const FILES = { 'rows.svm': rows, 'a.model': model, 'old.txt': Buffer.from('the old file') };

function folder() {
  const cwd = scratchFolder();
  for (const [name, bytes] of Object.entries(FILES)) fs.writeFileSync(join(cwd, name), bytes);
  return cwd;
}

const contents = (cwd) =>
  Object.fromEntries(fs.readdirSync(cwd).map((name) => [name, fs.readFileSync(join(cwd, name))]));

/** Runs a line of Bash, in which `symsgd` is the command and `$FLAGS` go to Node. */
const shell = (line, cwd, { node = process.execPath, FLAGS = '' } = {}) =>
  execute('bash', ['-o', 'pipefail', '-c', `symsgd() { "$NODE" $FLAGS "$CLI" "$@"; }; ${line}`], {
    cwd,
    env: { ...process.env, NODE: node, CLI: cli, FLAGS },
  });

/** Node's flags to run `change(fs, fs.promises)` before the command. */
function preloading(change) {
  const source = `import fs from 'node:fs'; import { syncBuiltinESMExports } from 'node:module';
    (${change})(fs, fs.promises); syncBuiltinESMExports();`;
  return `--import=data:text/javascript,${encodeURIComponent(source).replaceAll('*', '%2A')}`;
}

const PRINTING = [
  'train rows.svm --passes 2',
  'train rows.svm --passes 2 --json',
  'predict a.model rows.svm',
  'predict a.model rows.svm --json',
  'evaluate a.model rows.svm',
  'inspect rows.svm',
  'merge a.model a.model --out -',
  'convert rows.svm - --to libsvm',
  '--help',
];

const WRITING = [
  'train rows.svm --passes 2 --json --out old.txt',
  'predict a.model rows.svm --out old.txt',
  'merge a.model a.model --out old.txt',
  'convert rows.svm old.txt --to libsvm',
];

describe('output', { skip: process.platform !== 'linux' && 'needs Linux', concurrency: 2 }, () => {
  test('a read-only file is left as it is', async () => {
    const cwd = folder();
    fs.chmodSync(join(cwd, 'old.txt'), 0o444);
    for (const command of WRITING) {
      const { status, stderr } = await shell(`symsgd ${command}`, cwd);
      assert.equal(status, 1);
      assert.match(stderr, /old.txt could not be written: it is read-only/);
    }
    assert.deepEqual(contents(cwd), FILES);
  });

  for (const command of PRINTING) {
    test(`${command}: a full disk is one line and status 1, and a closed pipe is 0`, async () => {
      const cwd = folder();
      // There is room for four more bytes, so the first write is short and not an error.
      fs.writeFileSync(join(cwd, 'log'), Buffer.alloc(1020));
      for (const [line, cause] of [
        [`symsgd ${command} > /dev/full`, 'ENOSPC'],
        [`ulimit -f 1; symsgd ${command} >> log`, 'EFBIG'],
      ]) {
        const { status, stderr } = await shell(line, cwd);
        assert.equal(status, 1, line);
        assert.match(
          stderr,
          RegExp(`^symsgd: standard output could not be written: ${cause}.*\n$`),
        );
      }
      const { status, stderr } = await shell(`symsgd ${command} | true`, cwd);
      assert.deepEqual([status, stderr], [0, '']);
    });
  }

  for (const command of WRITING) {
    test(`${command}: a full disk leaves the old file and no draft`, async () => {
      const cwd = folder();
      const { status, stderr } = await shell(`ulimit -f 1; symsgd ${command}`, cwd);
      assert.equal(status, 1);
      assert.match(stderr, /^symsgd: old\.txt could not be written: EFBIG.*\n$/);
      assert.deepEqual(contents(cwd), FILES);
    });

    for (const [signal, number] of Object.entries({ SIGHUP: 1, SIGINT: 2, SIGTERM: 15 })) {
      test(`${command}: ${signal} while writing leaves a whole file and no draft`, async () => {
        const cwd = folder();
        const FLAGS = preloading(`(fs) => {
          const { writeFileSync } = fs;
          fs.writeFileSync = (...args) => (writeFileSync(...args), process.kill(process.pid, '${signal}'));
        }`);
        const { status } = await shell(`symsgd ${command}; exit $?`, cwd, { FLAGS });
        if (command.startsWith('train') && signal !== 'SIGHUP') {
          // Its learning is done, and is not thrown away.
          assert.equal(status, 0);
          assert.equal(Model.fromBytes(contents(cwd)['old.txt']).info.passes, 2);
          assert.deepEqual(Object.keys(contents(cwd)).sort(), Object.keys(FILES).sort());
        } else {
          assert.deepEqual([status, contents(cwd)], [128 + number, FILES]);
        }
      });
    }
  }

  for (const command of [
    'train - --out old.txt',
    'predict a.model - --out old.txt',
    'evaluate a.model -',
    'inspect -',
    'merge - a.model --out old.txt',
    'convert - old.txt --to libsvm',
  ]) {
    test(`${command}: a signal while reading ends it, and changes no file`, async () => {
      for (const signal of ['SIGINT', 'SIGTERM']) {
        const cwd = folder();
        const child = spawn(process.execPath, [cli, ...command.split(' ')], { cwd });
        // More than a pipe holds, so it is being read by the time that it is written.
        await new Promise((resolve) =>
          child.stdin.write(Buffer.concat([rows, rows, rows]), resolve),
        );
        child.kill(signal);
        assert.deepEqual([await once(child, 'close'), contents(cwd)], [[null, signal], FILES]);
      }
    });
  }

  test('a closed pipe does not cost train its model', async () => {
    const cwd = folder();
    assert.equal((await shell('symsgd train rows.svm --passes 3 --out b | true', cwd)).status, 0);
    assert.equal(Model.fromBytes(contents(cwd).b).info.passes, 3);
  });

  test('an output that is an input is refused, under any name', async () => {
    const cwd = folder();
    fs.symlinkSync('rows.svm', join(cwd, 'link'));
    for (const command of [
      'train rows.svm --out ./rows.svm',
      'train rows.svm --out link',
      'train - --out rows.svm < rows.svm',
      'train rows.svm --test old.txt --out old.txt',
      'train rows.svm --validation old.txt --out old.txt',
      'predict a.model rows.svm --out rows.svm',
      'predict a.model rows.svm --out a.model',
      'convert rows.svm link --to npz',
      'convert rows.svm a.model --to libsvm --model a.model',
    ]) {
      const { status, stderr } = await shell(`symsgd ${command}`, cwd);
      assert.equal(status, 2, command);
      assert.match(stderr, /is also an input/);
    }
    assert.deepEqual(contents(cwd), { ...FILES, link: rows });
  });

  test('a model may replace the one that it is made from', async () => {
    for (const command of [
      'train rows.svm --passes 1 --initial a.model',
      'merge a.model a.model',
    ]) {
      const { status, stderr } = await shell(`symsgd ${command} --out a.model`, folder());
      assert.equal(status, 0, stderr);
    }
  });

  test('a file that the shell has opened is appended to', async () => {
    const { stdout } = await shell('symsgd predict a.model rows.svm', folder());
    for (const out of ['/dev/stdout >>', '/dev/stderr 2>>', '/dev/fd/7 7>>']) {
      const cwd = folder();
      await shell(`symsgd predict a.model rows.svm --out ${out} old.txt`, cwd);
      assert.equal(String(contents(cwd)['old.txt']), `the old file${stdout}`, out);
    }
  });

  test('a replaced file keeps its mode and owner, and a link stays a link', async () => {
    const cwd = folder();
    const path = join(cwd, 'old.txt');
    if (process.getuid() === 0) fs.chownSync(path, 1234, 4321);
    fs.chmodSync(path, 0o664);
    const kept = ({ mode, uid, gid }) => [mode, uid, gid];
    const before = kept(fs.statSync(path));
    for (const target of ['old.txt', `${'n'.repeat(250)}.txt`]) {
      const line = `umask 077; ln -sf ${target} link; symsgd merge a.model a.model --out link`;
      assert.equal((await shell(line, cwd)).status, 0);
      assert.equal(fs.readlinkSync(join(cwd, 'link')), target);
      assert.equal(Model.fromBytes(contents(cwd)[target]).classes.length, 2);
    }
    assert.deepEqual(kept(fs.statSync(path)), before);
  });

  for (const [major, node] of JSON.parse(process.env.SYMSGD_NODES)) {
    test(`under Node ${major}'s permission model a model is saved, or refused at once`, async () => {
      const cwd = folder();
      const mode = `${major === '20' ? '--experimental-permission' : '--permission'} --no-warnings`;
      const train = (writable) =>
        shell(`set -f; symsgd train rows.svm --passes 2 --out old.txt`, cwd, {
          node,
          FLAGS: `${mode} --allow-fs-read=* --allow-fs-write=${writable}`,
        });
      const refused = await train('/nowhere');
      assert.deepEqual([refused.status, refused.stdout], [1, '']);
      assert.match(refused.stderr, /^symsgd: old\.txt could not be written.*\n$/);
      const { status, stderr } = await train('*');
      assert.equal(status, 0, stderr);
      assert.equal(Model.fromBytes(contents(cwd)['old.txt']).info.passes, 2);
    });
  }

  test('a rename that Windows refuses for a moment is tried again', async () => {
    const cwd = folder();
    const FLAGS = preloading((_, promises) => {
      const { rename, chmod } = promises;
      let refusals = 3;
      // Only from here on, since Node's own modules would take the platform at its word.
      promises.chmod = (...args) => {
        Object.defineProperty(process, 'platform', { value: 'win32' });
        return chmod(...args);
      };
      promises.rename = (...args) =>
        refusals-- > 0
          ? Promise.reject(Object.assign(Error(), { code: 'EPERM' }))
          : rename(...args);
    });
    const { status, stderr } = await shell('symsgd merge a.model a.model --out old.txt', cwd, {
      FLAGS,
    });
    assert.equal(status, 0, stderr);
    assert.equal(Model.fromBytes(contents(cwd)['old.txt']).classes.length, 2);
  });
});
