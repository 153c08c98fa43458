// Rust → src/ts/generated: the wasm, and bindings that can be instantiated more than once.
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { compile } from './compile.js';
import { checkedRustVersion } from './rust.js';
import { StepFailed, root } from './shell.js';

export const generated = join(root, 'src', 'ts', 'generated');

/** @param {boolean} quick */
function fingerprint(quick) {
  const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => /(\.rs|letters\.json)$/.test(path))
    .map((path) => join(root, 'src', path));
  const inputs = [
    'Cargo.toml',
    'Cargo.lock',
    'scripts/lib/build-wasm.js',
    'scripts/lib/compile.js',
    'scripts/tools/Cargo.lock',
    'scripts/tools/wasm-bindgen.rs',
  ].map((path) => join(root, path));
  const hash = createHash('sha256').update(`${quick} ${checkedRustVersion()}`);
  for (const path of [...inputs, ...sources.sort()]) hash.update(path).update(readFileSync(path));
  return hash.digest('hex');
}

/**
 * wasm-bindgen's module keeps its one instance in a global. Recovery from a trap needs a new
 * one, so the module becomes the body of a function, whose argument also supplies its imports.
 * @param {string} folder wasm-pack's output
 */
async function wrapBindings(folder) {
  const entry = join(folder, 'symsgd.js');
  mkdirSync(generated, { recursive: true });
  copyFileSync(join(folder, 'symsgd_bg.wasm'), join(generated, 'module.wasm'));
  const pages = /new WebAssembly\.Memory\(\{\s*initial:\s*(\d+)/.exec(readFileSync(entry, 'utf8'));
  if (!pages) throw new StepFailed(`${entry} does not give the memory's initial size`);
  const { build } = await import('esbuild');
  await build({
    entryPoints: [entry],
    outfile: join(generated, 'bindings.js'),
    bundle: true,
    format: 'iife',
    globalName: 'bindings',
    // Handles free their objects, because a finalizer must not call into an instance that trapped.
    define: { 'import.meta.url': 'undefined', FinalizationRegistry: 'undefined' },
    banner: {
      js: `export const initialPages = ${pages[1]};\nexport function createBindings(host) {`,
    },
    footer: { js: 'return bindings;\n}' },
    logLevel: 'error',
    plugins: [
      {
        // wasm-bindgen-rayon's own start-up code needs a browser and a bundler; runtime/pool.ts is ours.
        name: 'no-rayon-snippet',
        setup(plugin) {
          plugin.onLoad({ filter: /workerHelpers\.js$/ }, () => ({
            contents: 'export function startWorkers() { throw new Error("use Pool"); }',
          }));
        },
      },
    ],
  });
  copyFileSync(join(folder, 'symsgd.d.ts'), join(generated, 'wasm.d.ts'));
  writeFileSync(
    join(generated, 'bindings.d.ts'),
    `export const initialPages: number;
export function createBindings(host: object): typeof import('./wasm.js');\n`,
  );
}

/**
 * @param {{quick: boolean, modules: Promise<void>}} options `quick` builds in less time, and
 *   keeps function names; `modules` settles when node_modules is there
 */
export async function buildWasm({ quick, modules }) {
  const stamp = join(generated, 'fingerprint');
  const wanted = fingerprint(quick);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return modules;

  const folder = join(root, 'target', 'wasm-pack');
  await compile(folder, quick, modules);
  await wrapBindings(folder);
  writeFileSync(stamp, wanted);
}
