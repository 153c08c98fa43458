// Has wasm-pack compile the crate, with threads. Uses nothing from node_modules.
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { buildTools, checkBindgenVersion, ensureRustSource, haveTools, tools } from './rust.js';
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

/**
 * The folders that Cargo unpacks dependencies in. This also fetches them and checks the lock file,
 * which wasm-pack's own first call of Cargo would rewrite.
 */
function dependencyFolders() {
  const args = ['metadata', '--locked', '--quiet', '--format-version=1'];
  const printed = output('cargo', args, { stdio: ['ignore', 'pipe', 2] });
  if (!printed) throw new StepFailed(`cargo ${args.join(' ')} failed`);
  /** @type {{source: string | null, manifest_path: string}[]} */
  const packages = JSON.parse(printed).packages;
  const fetched = packages.filter(({ source }) => source);
  return [...new Set(fetched.map(({ manifest_path: path }) => dirname(dirname(path))))];
}

/** @returns {NodeJS.ProcessEnv} the environment for any cargo command on the wasm target */
export function wasmEnvironment() {
  const library = ensureRustSource();
  // A panic's message holds a source path, which should not say whose machine built the package.
  // The last match counts, and the crate's own paths are relative already.
  const renamed = [
    `${homedir()}=~`,
    `${library}=rust`,
    ...dependencyFolders().map((folder) => `${folder}=crates`),
  ];
  const flags = [
    '-Ctarget-feature=+atomics,+bulk-memory,+simd128',
    ...LINKER_ARGS.map((argument) => `-Clink-arg=${argument}`),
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
    const build = ['build', '--quiet', '--lib', '--release', '--target=wasm32-unknown-unknown'];
    ready.push(start('cargo', [...build, ...cargo], { env }), buildTools());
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
