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
import { join, relative } from 'node:path';
import { compile, compileDecoders } from './compile.js';
import { checkedRustVersion } from './rust.js';
import { StepFailed, root, together } from './shell.js';

export const generated = join(root, 'src', 'ts', 'generated');

/** @param {string} crate its folder @param {string[]} others inputs @param {boolean} quick */
function fingerprint(crate, others, quick) {
  const sources = ['src', 'codecs']
    .map((name) => join(root, crate, name))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((path) => /(\.rs|\.toml|letters\.json)$/.test(path))
        .map((path) => join(folder, path)),
    );
  const inputs = [
    join(crate, 'Cargo.toml'),
    join(crate, 'Cargo.lock'),
    ...others,
    'scripts/lib/build-wasm.js',
    'scripts/lib/compile.js',
    'scripts/tools/Cargo.lock',
    'scripts/tools/wasm-bindgen.rs',
  ].map((path) => join(root, path));
  const hash = createHash('sha256').update(`${quick} ${checkedRustVersion()}`);
  for (const path of [...inputs, ...sources.sort()])
    hash.update(relative(root, path)).update(readFileSync(path));
  return hash.digest('hex');
}

/**
 * wasm-bindgen's module keeps its one instance in a global. Recovery from a trap needs a new
 * one, so the module becomes the body of a function, whose argument also supplies its imports.
 * @param {string} stem the path of wasm-bindgen's output, without `.js`
 * @param {string} into a folder
 */
async function wrapBindings(stem, into) {
  const entry = `${stem}.js`;
  mkdirSync(into, { recursive: true });
  copyFileSync(`${stem}_bg.wasm`, join(into, 'module.wasm'));
  const pages = /new WebAssembly\.Memory\(\{\s*initial:\s*(\d+)/.exec(readFileSync(entry, 'utf8'));
  // Only the engine is given its memory.
  if (!pages && into === generated)
    throw new StepFailed(`${entry} does not give the memory's initial size`);
  const declared = pages ? `export const initialPages = ${pages[1]};\n` : '';
  const { build } = await import('esbuild');
  await build({
    entryPoints: [entry],
    outfile: join(into, 'bindings.js'),
    bundle: true,
    format: 'iife',
    globalName: 'bindings',
    // Handles free their objects, because a finalizer must not call into an instance that trapped.
    define: { 'import.meta.url': 'undefined', FinalizationRegistry: 'undefined' },
    banner: {
      js: `${declared}export function createBindings(host) {`,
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
  copyFileSync(`${stem}.d.ts`, join(into, 'wasm.d.ts'));
  writeFileSync(
    join(into, 'bindings.d.ts'),
    `${declared}export function createBindings(host: object): typeof import('./wasm.js');\n`,
  );
}

/** @param {string} folder @param {string} wanted its fingerprint @param {() => Promise<void>} build */
async function unlessBuilt(folder, wanted, build) {
  const stamp = join(folder, 'fingerprint');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  await build();
  writeFileSync(stamp, wanted);
}

/**
 * @param {{quick: boolean, modules: Promise<void>}} options `quick` builds in less time, and
 *   keeps function names; `modules` settles when node_modules is there
 */
export async function buildWasm({ quick, modules }) {
  const folder = join(root, 'target', 'wasm-pack');
  const decoders = join(generated, 'decoders');
  await together([
    modules,
    unlessBuilt(generated, fingerprint('.', [], quick), async () => {
      await compile(folder, quick, modules);
      await wrapBindings(join(folder, 'symsgd'), generated);
    }),
    unlessBuilt(
      decoders,
      fingerprint('decoders', ['src/formats/table/wire.rs', 'src/data/packed.rs'], false),
      async () => {
        const bound = join(root, 'target', 'decoders', 'bound');
        await together([compileDecoders(bound), modules]);
        await wrapBindings(join(bound, 'symsgd_decoders'), decoders);
      },
    ),
  ]);
}
