// Formatters and linters on all code, and the type checker on the source.
import { PositionEncoding, Workspace } from '@astral-sh/ruff-wasm-nodejs';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD_STD, MANIFESTS, wasmEnvironment } from './compile.js';
import { checkLayers } from './layers.js';
import { ensureComponent } from './rust.js';
import { StepFailed, output, root, run, runTool } from './shell.js';

/** Ruff's WebAssembly build, so that linting needs no Python. @param {string} path */
function lintPython(path) {
  const settings = { 'line-length': 100, lint: { select: ['E', 'F', 'W', 'B', 'ANN0', 'ANN2'] } };
  const findings = new Workspace(settings, PositionEncoding.Utf16).check(
    readFileSync(join(root, path), 'utf8'),
  );
  for (const { start_location: at, message } of findings)
    console.error(`${path}:${at.row}: ${message}`);
  if (findings.length > 0) throw new StepFailed(`Ruff found ${findings.length} problems`);
}

export function lint() {
  checkLayers();
  ensureComponent('rustfmt', () => output('cargo', ['fmt', '--version']) !== undefined);
  ensureComponent('clippy', () => output('cargo', ['clippy', '--version']) !== undefined);
  for (const crate of ['.', 'decoders', 'pkg-tests/fuzz', 'scripts/tools']) {
    run('cargo', ['fmt', '--all', '--check', '--manifest-path', `${crate}/Cargo.toml`]);
  }
  const clippy = ['clippy', '--locked'];
  const deny = ['--', '-D', 'warnings'];
  run('cargo', [...clippy, '--all-targets', ...deny]);
  run('cargo', [...clippy, '--manifest-path', 'pkg-tests/fuzz/Cargo.toml', ...deny]);
  // The Rust tests are all native, so only the libraries are linted again as wasm.
  for (const [crate, manifest] of Object.entries(MANIFESTS)) {
    // Each has flags of its own, so in one folder they would rebuild each other's dependencies.
    const wasm = ['--target', 'wasm32-unknown-unknown', '--target-dir', `target/clippy-${crate}`];
    run('cargo', [...clippy, '--manifest-path', manifest, ...wasm, ...BUILD_STD, ...deny], {
      env: wasmEnvironment(manifest),
    });
  }
  runTool('prettier', 'prettier', ['--check', '--log-level=warn', '.']);
  runTool('eslint', 'eslint', ['--max-warnings=0', '.']);
  for (const path of output('git', ['ls-files', '*.py'])?.split('\n') ?? []) lintPython(path);
  for (const project of ['.', 'scripts', 'www'])
    runTool('typescript', 'tsc', ['--noEmit', '-p', project]);
}
