import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertThreaded, succeed } from '../install/consumer.js';
import { requireTool, scratchFolder } from '../support/environment.js';
import { appWith, assertClassified, env, nativePackage } from './app.js';

const cwd = await appWith({
  'rows.svm': '0 1:1\n1 2:1\n',
  'run.js': `import './main.js';
    import { classify } from './classify.js';
    classify().then((result) => console.log(JSON.stringify([result, outcome])));`,
  'server.js': `import { classify } from './classify.js';
    classify().then((result) => console.log(JSON.stringify(result)));`,
});

const RUNTIMES = {
  Bun: [join(nativePackage('@oven'), 'bin', 'bun')],
  Deno: [
    join(nativePackage('@deno'), 'deno'),
    'run',
    '--allow-read',
    '--allow-write',
    '--allow-env',
    '--allow-sys',
  ],
};

for (const [name, [program, ...flags]] of Object.entries(RUNTIMES)) {
  const run = (...args) =>
    succeed(program, [...flags, ...args], { cwd, env: { ...env, DENO_DIR: scratchFolder() } });

  test(`${name} trains Node's model on several workers, and exits`, async () => {
    const [result, outcome] = JSON.parse(await run('run.js'));
    assertClassified(result);
    assertThreaded(outcome);
  });

  test(`${name} runs the command`, async () => {
    const symsgd = (line) => run('node_modules/symsgd/dist/cli.cjs', ...line.split(' '));
    await symsgd(`train rows.svm --l2 0.01 --out ${name}.model`);
    assert.equal(await symsgd(`predict ${name}.model rows.svm`), '0\n1\n');
  });
}

for (const [format, file] of Object.entries({ esm: 'bundle.mjs', cjs: 'bundle.cjs' })) {
  test(`esbuild's ${format} bundle for Node needs no other file`, async () => {
    const outfile = join(scratchFolder(), file);
    const entryPoints = [join(cwd, 'server.js')];
    await requireTool('esbuild').build({
      entryPoints,
      outfile,
      format,
      bundle: true,
      platform: 'node',
    });
    assertClassified(JSON.parse(await succeed(process.execPath, [outfile])));
  });
}
