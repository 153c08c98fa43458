// An earlier release, to be timed beside this one. SYMSGD_RELEASE is the path of its tarball.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cache } from '../lib/setup.js';
import { run, toStderr } from '../lib/shell.js';

/** @returns {string | undefined} a project that has it installed */
function installedRelease() {
  const tarball = process.env.SYMSGD_RELEASE;
  if (!tarball) return undefined;
  const folder = join(cache, `release-${basename(tarball, '.tgz')}`);
  const entry = join(folder, 'entry.mjs');
  if (!existsSync(entry)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
    run('npm', ['install', '--silent', resolve(tarball)], { ...toStderr, cwd: folder });
    writeFileSync(entry, "export * from 'symsgd';\n");
  }
  return folder;
}

/** @returns {Promise<typeof import('symsgd') | undefined>} with a memory and workers of its own */
export async function earlierRelease() {
  const folder = installedRelease();
  return folder ? import(pathToFileURL(join(folder, 'entry.mjs')).href) : undefined;
}

/** The path of its command. */
export function earlierCommand() {
  const folder = installedRelease();
  return folder && join(folder, 'node_modules', 'symsgd', 'dist', 'cli.cjs');
}
