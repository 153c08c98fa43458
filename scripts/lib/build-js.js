// src/ts → dist: one bundle per entry point and platform, the workers, and the declarations.
import { build } from 'esbuild';
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildOptions } from './build-options.js';
import { buildTypes } from './build-types.js';
import { generated } from './build-wasm.js';
import { notices } from './notices.js';
import { root } from './shell.js';

const dist = join(root, 'dist');

/** @param {string} name */
const entry = (name) => join(root, 'src', 'ts', 'entry', `${name}.ts`);

/** @param {string} name */
const platform = (name) => join(root, 'src', 'ts', 'platform', `${name}.ts`);

/** @param {import('esbuild').BuildOptions} options */
const bundle = (options) =>
  build({
    bundle: true,
    target: 'es2022',
    logLevel: 'warning',
    ...options,
  });

/** @param {string} name a built file @param {BufferEncoding} encoding */
const literal = (name, encoding = 'utf8') =>
  JSON.stringify(readFileSync(join(dist, name), encoding));

// Entry points of a platform share their chunks, and so one engine and one set of classes.
const MODULES = /** @type {const} */ ({ format: 'esm', splitting: true, outdir: dist });

const AS_FILES = { '#wasm': platform('wasm-file'), '#decoders': platform('decoders-file') };

/** Files of dist that a browser's bundles import. */
const BESIDE = new Map([
  ['#workerd-wasm', './symsgd.wasm'],
  ['#workerd-decoders', './decoders.wasm'],
  ['#decoders', './decoders-inline.js'],
]);

const URL_BANNER = `'use strict';\nconst __url = require('node:url').pathToFileURL(__filename);`;

async function buildForNode() {
  await bundle({
    entryPoints: [entry('node-worker')],
    outfile: join(dist, 'node-worker.cjs'),
    platform: 'node',
    minify: true,
  });
  const define = { NODE_WORKER_SOURCE: literal('node-worker.cjs') };
  const node = { platform: /** @type {const} */ ('node'), inject: [platform('node-globals')] };
  await bundle({
    ...MODULES,
    ...node,
    entryPoints: ['node', 'node-manual'].map(entry),
    chunkNames: 'node-[hash]',
    // The `imports` of package.json choose between a file and its inline copy.
    external: ['#wasm', '#decoders'],
    define,
  });
  await bundle({
    ...MODULES,
    ...node,
    entryPoints: ['wasm-file', 'wasm-inline', 'decoders-file', 'decoders-inline'].map(platform),
    splitting: false,
    define: {
      WASM_BASE64: literal('symsgd.wasm', 'base64'),
      DECODERS_GZIP_BASE64: JSON.stringify(
        gzipSync(readFileSync(join(dist, 'decoders.wasm'))).toString('base64'),
      ),
    },
  });

  // For a `require` that cannot load a module, as Jest's cannot, and for the command, which starts
  // sooner as one CommonJS file.
  await bundle({
    ...node,
    entryPoints: ['commonjs', 'predict', 'cli'].map(entry),
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    alias: AS_FILES,
    define: { ...define, 'import.meta.url': '__url' },
    banner: { js: URL_BANNER },
  });
  chmodSync(join(dist, 'cli.cjs'), 0o755);
  const shared = "const shared = require('./commonjs.cjs');\n";
  writeFileSync(
    join(dist, 'node.cjs'),
    `${shared}shared.configureNode();\nmodule.exports = shared.index;\n`,
  );
  writeFileSync(join(dist, 'node-manual.cjs'), `${shared}module.exports = shared.manual;\n`);
}

/** The PySpark module, and the Node program that it ships to the executors. */
async function buildForSpark() {
  await bundle({
    entryPoints: [entry('spark')],
    outfile: join(dist, 'symsgd-spark.cjs'),
    platform: 'node',
    inject: [platform('node-globals')],
    alias: AS_FILES,
    define: { NODE_WORKER_SOURCE: literal('node-worker.cjs'), 'import.meta.url': '__url' },
    banner: { js: URL_BANNER },
  });
  const filter = (/** @type {string} */ path) => !path.includes('__pycache__');
  cpSync(join(root, 'src', 'spark'), join(dist, 'spark'), { recursive: true, filter });
}

async function buildForBrowsers() {
  // Jest's jsdom hides Node's own.
  const textCoding =
    "var { TextDecoder, TextEncoder } = 'TextDecoder' in globalThis ? globalThis : globalThis.process?.getBuiltinModule('node:util');";
  await bundle({
    entryPoints: [entry('browser-worker')],
    outfile: join(dist, 'worker.js'),
    minify: true,
  });
  await bundle({
    ...MODULES,
    entryPoints: ['browser', 'browser-manual', 'workerd'].map(entry),
    chunkNames: 'browser-[hash]',
    // Beside a CommonJS library, an injected file's exports are set late, which Turbopack misses.
    banner: { js: textCoding },
    define: { WORKER_SOURCE: literal('worker.js') },
    plugins: [
      {
        name: 'beside',
        setup(plugin) {
          plugin.onResolve({ filter: /^#/ }, ({ path }) => ({
            path: BESIDE.get(path),
            external: true,
          }));
        },
      },
    ],
  });
  // On its own, so that it is one file that brings nothing of the engine with it.
  await bundle({
    entryPoints: [entry('predict')],
    format: 'esm',
    outdir: dist,
    banner: { js: textCoding },
    minify: true,
    keepNames: true,
  });
}

/** @param {{quick: boolean}} options `quick` leaves out the declarations */
export async function buildJs({ quick }) {
  buildOptions();
  rmSync(dist, { recursive: true, force: true });
  cpSync(join(generated, 'module.wasm'), join(dist, 'symsgd.wasm'));
  cpSync(join(generated, 'decoders', 'module.wasm'), join(dist, 'decoders.wasm'));
  writeFileSync(join(dist, 'NOTICES.txt'), notices());
  await Promise.all([buildForNode().then(buildForSpark), buildForBrowsers()]);
  if (!quick) await buildTypes();
}
