// The public declarations, as one file per entry point. The tests hold a copy for review.
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import { root, runTool, toStderr } from './shell.js';

const dist = join(root, 'dist');
const shipped = join(dist, 'types');
const ENTRIES = { index: 'index', manual: 'manual', predict: 'entry/predict' };

/**
 * Restores what the plugin loses: the library that declares `Symbol.dispose`, and that some classes
 * are exported only as types.
 * @param {string} code
 */
async function mended(code) {
  const values = await import(pathToFileURL(join(dist, 'node-manual.js')).href);
  const exports = code.replace(/^export \{ (.+) \};$/m, (_, /** @type {string} */ list) => {
    const names = list.split(', ');
    const marked = names.map((name) =>
      name.replace(/.* as /, '') in values ? name : `type ${name}`,
    );
    return `export { ${marked.join(', ')} };`;
  });
  return `/// <reference lib="esnext.disposable" />\n${exports}`;
}

export async function buildTypes() {
  mkdirSync(shipped);
  const parts = join(dist, 'declarations');
  runTool('typescript', 'tsc', ['--noCheck', '--outDir', parts], toStderr);
  for (const [name, path] of Object.entries(ENTRIES)) {
    const bundle = await rollup({
      input: join(parts, `${path}.d.ts`),
      // A second declaration of a class with private fields would be another type.
      external: name === 'manual' ? ['./index.js'] : [],
      plugins: [dts()],
    });
    const [{ code }] = (await bundle.generate({})).output;
    writeFileSync(join(shipped, `${name}.d.ts`), name === 'index' ? await mended(code) : code);
  }
  for (const name of Object.keys(ENTRIES)) {
    writeFileSync(join(dist, `${name}.d.cts`), `export * from './types/${name}.js';\n`);
  }
  rmSync(parts, { recursive: true });
}

export function recordTypes() {
  cpSync(shipped, join(root, 'pkg-tests', 'compatibility', 'types'), { recursive: true });
}
