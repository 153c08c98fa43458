// A new user's project, and what must come of training in it.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkout, execute, project, scratchFolder } from '../support/environment.js';

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Runs a program that must succeed, and gives what it prints. */
export async function succeed(program, args, options) {
  const { status, stdout, stderr } = await execute(program, args, options);
  assert.equal(status, 0, `${program} ${args.join(' ')}:\n${stdout}\n${stderr}`);
  return stdout;
}

/** Runs a script of one of the checkout's development dependencies. */
export const runTool = (script, args, cwd, node = process.execPath) =>
  succeed(node, [join(checkout, 'node_modules', script), ...args], { cwd });

/** A folder with the files of `app/`, and nothing installed. */
export function emptyApp() {
  const folder = scratchFolder();
  cpSync(join(project, 'install', 'app'), folder, { recursive: true });
  writeFiles(folder, { 'package.json': '{ "private": true, "type": "module" }' });
  return folder;
}

/** The same with the tarball, installed with no program on PATH but Node: so with no Rust. */
export async function installedApp() {
  const [folder, PATH] = [emptyApp(), scratchFolder()];
  symlinkSync(process.execPath, join(PATH, 'node'));
  const args = [process.env.npm_execpath, 'install', '--offline', process.env.SYMSGD_TARBALL];
  const { HOME, npm_config_cache } = process.env;
  await installQuietly(process.execPath, args, {
    cwd: folder,
    env: { HOME, npm_config_cache, PATH },
  });
  return folder;
}

/** Runs an install that must succeed, and not warn of the package's scripts. */
export async function installQuietly(program, args, options) {
  const { status, stdout, stderr } = await execute(program, args, options);
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stdout + stderr, /prepare|install.scripts|allow.?scripts/i);
}

/** Runs the README's first example in a project that has the package. */
export async function assertReadmeExampleRuns(cwd) {
  const readme = readFileSync(join(checkout, 'README.md'), 'utf8').replaceAll('\r', '');
  const [, source, shown] = /```js\n(.*?)```\s*```text\n(.*?)```/s.exec(readme);
  writeFiles(cwd, { 'spam.mjs': source });
  assert.equal(await succeed(process.execPath, ['spam.mjs'], { cwd }), shown);
}

export function assertThreaded({ busyWorkers, whyOneWorker, accuracy }) {
  assert.equal(whyOneWorker, undefined);
  assert.ok(busyWorkers > 1, `${busyWorkers} worker learned rows`);
  assert.ok(accuracy > 0.98, `the accuracy is ${accuracy}`);
}

/** What a page leaves in `globalThis.outcome`. An uncaught error in the page rejects. */
export async function outcomeOf(browser, url) {
  const page = await browser.newPage();
  try {
    const failed = new Promise((_, reject) => page.on('pageerror', reject));
    const finished = page
      .goto(url)
      .then(() => page.waitForFunction(() => globalThis.outcome, null, { timeout: 120_000 }));
    return await (await Promise.race([failed, finished])).jsonValue();
  } finally {
    await page.close();
  }
}

const TYPE_OF = `
/** \`typeOf(x).is<T>()\` compiles only if x has exactly the type T. */
type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
declare function typeOf<A>(value: A): { is<B>(...wrong: Same<A, B> extends true ? [] : [never]): void };
`;

/** Compiles a consumer's source strictly, with `typeOf` declared. */
export async function assertCompiles(source) {
  const app = await installedApp();
  const compilerOptions = {
    module: 'NodeNext',
    target: 'ES2022',
    lib: ['ES2022', 'DOM'],
    types: [],
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
  };
  writeFiles(app, {
    'consumer.ts': source + TYPE_OF,
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.ts'] }),
  });
  await runTool('typescript/bin/tsc', [], app);
}
