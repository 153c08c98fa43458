// The tests run in a scratch project that holds only the tarball; this is their way back out.
import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const checkout = process.env.SYMSGD_ROOT;
export const project = fileURLToPath(new URL('..', import.meta.url));

/** Loads one of the checkout's development dependencies. */
export const requireTool = createRequire(join(checkout, 'package.json'));

/** Third-party files: `needs` are test options that skip without them, `path` finds one. */
function outside(variable) {
  const folder = process.env[variable];
  return {
    needs: { skip: !folder && `${variable} is not set` },
    path: (name) => join(folder, name),
  };
}
export const realData = outside('SYMSGD_DATA');
export const formatSamples = outside('SYMSGD_FORMATS');

export const scratchFolder = () => mkdtempSync(join(project, 'scratch-'));

/** Runs a program to its end, with `input` on its stdin; one that hangs is killed. */
export function execute(program, args, { input = '', ...options } = {}) {
  return new Promise((resolve) => {
    const settings = { cwd: project, timeout: 240_000, maxBuffer: 1 << 28, ...options };
    const child = execFile(program, args, settings, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** Runs a module's source in a new Node process and gives what it prints, as JSON. */
export async function runScript(source, options) {
  const args = ['--expose-gc', '--input-type=module', '-e', source];
  const { status, stdout, stderr } = await execute(process.execPath, args, options);
  if (status !== 0) throw new Error(`the script ended with ${status}:\n${stderr}`);
  return JSON.parse(stdout);
}

export const symsgd = (args, options) =>
  execute(process.execPath, [join(project, 'node_modules/symsgd/dist/cli.cjs'), ...args], options);
