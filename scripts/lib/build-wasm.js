// Rust → src/ts/generated: the wasm, and bindings that can be instantiated more than once.
import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { namedInOrder } from './function-order.js';
import { ensureWasmToolchain } from './setup.js';
import { StepFailed, output, root, run, say, toStderr } from './shell.js';

export const generated = join(root, 'src', 'ts', 'generated');
// No features, since the default ones are for unwinding and backtraces.
export const BUILD_STD = ['-Zbuild-std=std,panic_abort', '-Zbuild-std-features='];

const LINKER_ARGS = [
  '--shared-memory',
  '--import-memory',
  `--max-memory=${2 ** 32}`,
  ...['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base', '__heap_base'].map(
    (name) => `--export=${name}`,
  ),
];

/** A panic is a bug, and ends as `ENGINE_FAILED` with or without its message. */
const NO_PANIC_MESSAGES = [
  '-Zlocation-detail=none',
  '-Zunstable-options',
  '-Cpanic=immediate-abort',
];

const OPTIMISER_FLAGS = [
  // The lowest addresses are the far end of the stack, so constants may fold into load offsets.
  '--low-memory-unused',
  '-Os',
  // Both make the gzipped file smaller.
  '--skip-pass=local-cse',
  '--one-caller-inline-max-function-size=0',
];

/**
 * @param {string[]} moreFlags for rustc
 * @returns {NodeJS.ProcessEnv} the environment for any cargo command on the wasm target
 */
export function wasmEnvironment(moreFlags = []) {
  const flags = [
    '-Ctarget-feature=+atomics,+bulk-memory,+simd128',
    ...LINKER_ARGS.map((argument) => `-Clink-arg=${argument}`),
    ...moreFlags,
    // Panic messages hold source paths, which should not say whose machine built the package.
    `--remap-path-prefix=${homedir()}=~`,
  ];
  // The prebuilt std has no atomics, and rebuilding it is unstable; RUSTC_BOOTSTRAP allows it.
  return {
    ...ensureWasmToolchain(),
    RUSTC_BOOTSTRAP: '1',
    CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f'),
  };
}

/** @param {boolean} quick */
function fingerprint(quick) {
  const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.rs'))
    .map((path) => join(root, 'src', path));
  const inputs = [
    join(root, 'Cargo.toml'),
    join(root, 'Cargo.lock'),
    fileURLToPath(import.meta.url),
    fileURLToPath(new URL('function-order.js', import.meta.url)),
  ];
  const hash = createHash('sha256').update(`${quick} ${output('rustc', ['--version'])}`);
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
  const pages = /new WebAssembly\.Memory\(\{\s*initial:\s*(\d+)/.exec(readFileSync(entry, 'utf8'));
  if (!pages) throw new StepFailed(`${entry} does not give the memory's initial size`);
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
 * @param {string} source
 * @param {string} target
 */
function optimise(source, target) {
  const optimiser = join(root, 'node_modules', 'binaryen', 'bin', 'wasm-opt');
  const pass = (/** @type {string[]} */ ...args) =>
    run(process.execPath, [optimiser, ...args, '-o', target], toStderr);
  // Our workers start through `runWorker`.
  const unused = ['--remove-exports=*wbg_rayon*', '--remove-exports=initThreadPool'];
  pass(source, ...unused, ...OPTIMISER_FLAGS, '--reorder-functions');
  writeFileSync(target, namedInOrder(readFileSync(target)));
  const strip = ['--strip-producers', '--strip-target-features'];
  pass(target, ...OPTIMISER_FLAGS, '--reorder-functions-by-name', ...strip);
}

/** @param {{quick: boolean}} options `quick` builds in less time, larger and with function names */
export async function buildWasm({ quick }) {
  const stamp = join(generated, 'fingerprint');
  const wanted = fingerprint(quick);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;

  const env = wasmEnvironment(quick ? [] : NO_PANIC_MESSAGES);
  if (quick) {
    Object.assign(env, {
      CARGO_TARGET_DIR: join(root, 'target', 'quick'),
      CARGO_PROFILE_RELEASE_LTO: 'off',
      CARGO_PROFILE_RELEASE_CODEGEN_UNITS: '64',
      CARGO_PROFILE_RELEASE_INCREMENTAL: 'true',
    });
  }
  say('compiling the Rust crate to WebAssembly');
  const folder = join(root, 'target', 'wasm-pack');
  // `force` skips wasm-pack's download of a prebuilt standard library, which we do not use.
  const options = ['--target', 'web', '--mode', 'force', '--no-pack', '--out-dir', folder];
  run('wasm-pack', ['--quiet', 'build', ...options, '.', '--', ...BUILD_STD], { ...toStderr, env });

  mkdirSync(generated, { recursive: true });
  const [built, wasm] = [join(folder, 'symsgd_bg.wasm'), join(generated, 'symsgd.wasm')];
  if (quick) copyFileSync(built, wasm);
  else optimise(built, wasm);
  await wrapBindings(folder);
  writeFileSync(stamp, wanted);
}
