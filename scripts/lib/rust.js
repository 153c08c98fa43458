// The Rust toolchain, and the tools that it builds. Uses nothing from node_modules.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache } from './setup.js';
import { StepFailed, output, root, run, say, start, toStderr } from './shell.js';

/** @param {...string} path */
const read = (...path) => readFileSync(join(root, ...path), 'utf8');

/** @returns {string} the compiler's version, which is no lower than Cargo.toml's `rust-version` */
export function checkedRustVersion() {
  const [, lowest] = /^rust-version = "(.+)"/m.exec(read('Cargo.toml')) ?? [];
  const found = output('rustc', ['--version'])?.split(' ')[1];
  const needs = `building symsgd needs Rust ${lowest} or later`;
  if (!found) throw new StepFailed(`${needs}, and rustc does not run here: see https://rustup.rs`);
  if (found.localeCompare(lowest, 'en', { numeric: true }) < 0) {
    throw new StepFailed(`${needs}, and this is ${found}: run "rustup update"`);
  }
  return found;
}

/**
 * Adds a rustup component unless it is there.
 * @param {string} name
 * @param {() => boolean} present
 */
export function ensureComponent(name, present) {
  if (present()) return;
  say(`adding ${name} to the Rust toolchain in ${output('rustc', ['--print', 'sysroot'])}`);
  run('rustup', ['component', 'add', name], toStderr);
}

/** @returns {string} the folder of the standard library's source, which is rebuilt with atomics */
export function ensureRustSource() {
  const version = checkedRustVersion();
  const library = join('lib', 'rustlib', 'src', 'rust', 'library');
  const own = join(output('rustc', ['--print', 'sysroot']) ?? '', library);
  const prefix = join(cache, `rust-src-${version}`);
  if (existsSync(join(prefix, library))) return join(prefix, library);
  try {
    ensureComponent('rust-src', () => existsSync(own));
    return own;
  } catch (error) {
    const conda = ['micromamba', 'mamba', 'conda'].find((name) => output(name, ['--version']));
    if (!conda) throw error;
    say(`rustup could not; installing rust-src ${version} with ${conda} in ${prefix}`);
    const wanted = ['-c', 'conda-forge', '--no-deps', `rust-src==${version}`];
    run(conda, ['create', '-y', '-p', prefix, ...wanted], toStderr);
    return join(prefix, library);
  }
}

const toolsHash = createHash('sha256');
for (const name of ['Cargo.toml', 'Cargo.lock', 'wasm-bindgen.rs']) {
  toolsHash.update(read('scripts', 'tools', name));
}
const toolsTarget = join(cache, `tools-${toolsHash.digest('hex').slice(0, 12)}`);

/** The folder that holds `wasm-pack` and `wasm-bindgen`. */
export const tools = join(toolsTarget, 'debug');

export const haveTools = () => existsSync(join(tools, 'complete'));

/** Given a wasm-bindgen of another version than the crate's, wasm-pack would fetch its own. */
export function checkBindgenVersion() {
  const [, wanted] = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(read('Cargo.lock')) ?? [];
  if (output(join(tools, 'wasm-bindgen'), ['--version']) !== `wasm-bindgen ${wanted}`) {
    throw new StepFailed(
      `scripts/tools/Cargo.toml must name wasm-bindgen ${wanted}, as the crate does`,
    );
  }
}

async function buildTools() {
  say(`building wasm-pack and wasm-bindgen in ${tools}, once`);
  const where = ['--manifest-path', 'scripts/tools/Cargo.toml', '--target-dir', toolsTarget];
  const packages = ['--package', 'wasm-pack', '--package', 'symsgd-tools'];
  await start('cargo', ['build', '--locked', '--quiet', ...where, ...packages], { yielding: true });
  writeFileSync(join(tools, 'complete'), '');
  for (const name of ['build', 'deps']) rmSync(join(tools, name), { recursive: true, force: true });
}

/** @type {Promise<void> | undefined} */
let building;

export const ensureTools = () => (building ??= haveTools() ? Promise.resolve() : buildTools());
