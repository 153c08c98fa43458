import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { checkout, scratchFolder } from '../support/environment.js';
import {
  assertReadmeExampleRuns,
  assertThreaded,
  emptyApp,
  installQuietly,
  succeed,
} from './consumer.js';

/** A repository of the checkout's files as they are now, committed or not. */
async function repository() {
  const cwd = scratchFolder();
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const path of (await succeed('git', listing, { cwd: checkout })).split('\0')) {
    if (path && existsSync(join(checkout, path))) cpSync(join(checkout, path), join(cwd, path));
  }
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add the files']]) {
    await succeed('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd });
  }
  return `git+${pathToFileURL(cwd)}`;
}

test('installing from a git URL builds the package, and it runs', async () => {
  const cwd = emptyApp();
  // The crates are built again, but not their dependencies or the standard library.
  const CARGO_TARGET_DIR = process.env.CARGO_TARGET_DIR ?? join(checkout, 'target');
  const env = { ...process.env, SYMSGD_BUILT: '', CARGO_TARGET_DIR };
  const args = ['install', '--prefer-offline', '--no-audit', await repository()];
  await installQuietly('npm', args, { cwd, env, timeout: 560_000 });
  const script = "import './main.js'; console.log(JSON.stringify(outcome));";
  const printed = await succeed(process.execPath, ['--input-type=module', '-e', script], { cwd });
  assertThreaded(JSON.parse(printed));
  await assertReadmeExampleRuns(cwd);
});
