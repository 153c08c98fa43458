// Has wasm-pack compile the crate, with threads. Uses nothing from node_modules.
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { checkBindgenVersion, ensureRustSource, ensureTools, haveTools, tools } from './rust.js';
import { StepFailed, output, root, say, start, together } from './shell.js';

// Without the default features, which are for unwinding and backtraces.
export const BUILD_STD = ['-Zbuild-std=std,panic_abort', '-Zbuild-std-features='];

const LINKER_ARGS = [
  '--shared-memory',
  '--import-memory',
  `--max-memory=${2 ** 32}`,
  ...['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base', '__heap_base'].map(
    (name) => `--export=${name}`,
  ),
];

/** The engine, and the decoders of Parquet, Arrow and workbooks. */
export const MANIFESTS = { engine: 'Cargo.toml', decoders: join('decoders', 'Cargo.toml') };

/**
 * A crate's dependencies. This also fetches them and checks the lock file, which wasm-pack's own
 * first call of Cargo would rewrite.
 * @param {string} manifest @param {...string} flags
 */
export function cargoMetadata(manifest, ...flags) {
  const args = [
    'metadata',
    '--locked',
    '--quiet',
    '--format-version=1',
    '--manifest-path',
    manifest,
    ...flags,
  ];
  const printed = output('cargo', args, { stdio: ['ignore', 'pipe', 2], maxBuffer: 1 << 26 });
  if (!printed) throw new StepFailed(`cargo ${args.join(' ')} failed`);
  return JSON.parse(printed);
}

/** The folders that Cargo unpacks dependencies in. @param {string} manifest */
function dependencyFolders(manifest) {
  /** @type {{source: string | null, manifest_path: string}[]} */
  const packages = cargoMetadata(manifest).packages;
  const fetched = packages.filter(({ source }) => source);
  return [...new Set(fetched.map(({ manifest_path: path }) => dirname(dirname(path))))];
}

const THREADS = [
  '-Ctarget-feature=+atomics,+bulk-memory',
  ...LINKER_ARGS.map((argument) => `-Clink-arg=${argument}`),
];

/** @returns {NodeJS.ProcessEnv} the environment for any cargo command on the wasm target */
export function wasmEnvironment(manifest = MANIFESTS.engine) {
  const library = ensureRustSource();
  // A panic's message holds a source path, which should not say whose machine built the package.
  // The last match counts.
  const renamed = [
    `${homedir()}=~`,
    `${library}=rust`,
    ...dependencyFolders(manifest).map((folder) => `${folder}=crates`),
  ];
  const flags = [
    '-Ctarget-feature=+simd128',
    ...(manifest === MANIFESTS.engine ? THREADS : []),
    ...renamed.map((pair) => `--remap-path-prefix=${pair}`),
  ];
  return {
    ...process.env,
    // The prebuilt std has no atomics, and rebuilding it is unstable; this allows it.
    RUSTC_BOOTSTRAP: '1',
    __CARGO_TESTS_ONLY_SRC_ROOT: library,
    CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f'),
  };
}

const BUILD = ['build', '--quiet', '--lib', '--release', '--target=wasm32-unknown-unknown'];

const QUICK = {
  CARGO_TARGET_DIR: join(root, 'target', 'quick'),
  // Not 'off': this still inlines within the crate, so that a profile is like the full build's.
  CARGO_PROFILE_RELEASE_LTO: 'false',
  CARGO_PROFILE_RELEASE_CODEGEN_UNITS: '64',
  CARGO_PROFILE_RELEASE_INCREMENTAL: 'true',
  // Read by scripts/tools/wasm-bindgen.rs.
  SYMSGD_FUNCTION_NAMES: '1',
};

/**
 * @param {string} folder for wasm-pack's output
 * @param {boolean} quick
 * @param {Promise<void>} modules settles when node_modules is there, which holds wasm-opt
 */
export async function compile(folder, quick, modules) {
  const env = { ...wasmEnvironment(), ...(quick && QUICK) };
  const cargo = ['--locked', ...BUILD_STD];
  say('compiling the Rust crate to WebAssembly');
  const ready = [modules];
  if (!haveTools()) {
    // Most of the crate's build is on one core, so it starts while the others build wasm-pack.
    ready.push(start('cargo', [...BUILD, ...cargo], { env }), ensureTools());
  }
  await together(ready);
  checkBindgenVersion();
  const path = [tools, join(root, 'node_modules', '.bin'), process.env.PATH].join(delimiter);
  // `force` skips wasm-pack's download of a prebuilt standard library, which we do not use.
  const options = [
    '--target',
    'web',
    '--mode',
    'force',
    '--no-pack',
    ...(quick ? ['--no-opt'] : []),
  ];
  const args = ['--quiet', 'build', ...options, '--out-dir', folder, '.', '--', ...cargo];
  await start(join(tools, 'wasm-pack'), args, { env: { ...env, PATH: path } });
}

/** The decoders seldom change, so they have no quick build. @param {string} folder for the output */
export async function compileDecoders(folder) {
  say('compiling the decoders of Parquet, Arrow and workbooks to WebAssembly');
  const target = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', 'decoders');
  // ahash would otherwise draw its keys anew in every build.
  const env = { ...wasmEnvironment(MANIFESTS.decoders), CONST_RANDOM_SEED: 'symsgd' };
  const where = ['--manifest-path', MANIFESTS.decoders, '--target-dir', target];
  await together([
    start('cargo', [...BUILD, '--locked', ...BUILD_STD, ...where], { env }),
    ensureTools(),
  ]);
  const wasm = join(target, 'wasm32-unknown-unknown', 'release', 'symsgd_decoders.wasm');
  await start(join(tools, 'wasm-bindgen'), [
    wasm,
    '--typescript',
    '--target',
    'web',
    '--out-dir',
    folder,
  ]);
}
