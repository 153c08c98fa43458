// `npm run test:cold`: the README's commands as a new user meets them, in a fresh clone of the
// last commit and with empty caches. `npm run test:cold -- start` runs only that one.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { StepFailed, root, run, say } from './lib/shell.js';

const commands = process.argv.length > 2 ? process.argv.slice(2) : ['start', 'test'];
const scratch = mkdtempSync(join(tmpdir(), 'symsgd cold '));
const clone = join(scratch, 'a clone');
const cargoHome = join(scratch, 'cargo');

const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(SYMSGD_|CARGO_TARGET_DIR)/.test(name)),
  ),
  CARGO_HOME: cargoHome,
  SYMSGD_CACHE: join(scratch, 'tools'),
  npm_config_cache: join(scratch, 'npm'),
};

/** @type {string[]} */
const times = [];
try {
  // Cargo's settings may name the only mirror that this machine reaches.
  const settings = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'config.toml');
  mkdirSync(cargoHome);
  if (existsSync(settings)) copyFileSync(settings, join(cargoHome, 'config.toml'));
  // As on many a Windows machine, the path has spaces and Git is set to write CRLF.
  run('git', ['clone', '--quiet', '--config', 'core.autocrlf=true', root, clone]);
  for (const command of commands) {
    const began = performance.now();
    run('npm', ['run', command], { cwd: clone, env });
    const seconds = Math.round((performance.now() - began) / 1000);
    times.push(`npm ${command}: ${Math.floor(seconds / 60)} min ${seconds % 60} s`);
  }
} catch (error) {
  if (!(error instanceof StepFailed)) throw error;
  times.push(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
for (const line of times) say(line);
