// dist/NOTICES.txt: the licences of all that is compiled into the package, from the lock files.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MANIFESTS, cargoMetadata } from './compile.js';
import { ensureRustSource } from './rust.js';
import { StepFailed, root } from './shell.js';

/**
 * @typedef {object} Crate
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {string} license
 * @property {string | null} repository
 * @property {string | null} source
 * @property {string} manifest_path
 * @property {{kind: string[]}[]} targets
 */
/** @typedef {{id: string, deps: {pkg: string, dep_kinds: {kind: string | null}[]}[]}} Node */

/** The published crates that a module links. A macro's own code is not in it. @param {string} manifest */
function linkedCrates(manifest) {
  /** @type {{packages: Crate[], resolve: {root: string, nodes: Node[]}}} */
  const { packages, resolve } = cargoMetadata(manifest, '--filter-platform=wasm32-unknown-unknown');
  const macros = packages.filter(({ targets }) =>
    targets.some(({ kind }) => kind.includes('proc-macro')),
  );
  const reached = new Set([resolve.root]);
  for (const id of reached) {
    for (const { pkg, dep_kinds: kinds } of resolve.nodes.find((node) => node.id === id)?.deps ??
      []) {
      if (kinds.some(({ kind }) => kind === null) && !macros.some(({ id }) => id === pkg))
        reached.add(pkg);
    }
  }
  return packages.filter(({ id, source }) => reached.has(id) && source);
}

/** @param {string} folder */
const textsIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(entry.name))
    .map(({ name }) => name)
    .sort()
    .map((name) => readFileSync(join(folder, name), 'utf8'));

export function notices() {
  const apache = readFileSync(join(root, 'LICENSE-APACHE'), 'utf8');
  const crates = Object.values(MANIFESTS).flatMap(linkedCrates);
  const own = (/** @type {Crate} */ crate) => textsIn(dirname(crate.manifest_path));
  /** Some crates leave their licence to another of the same repository. @param {Crate} crate */
  const textsOf = (crate) => {
    const kin = crates.filter(({ repository }) => repository && repository === crate.repository);
    const found = [crate, ...kin].map(own).find((texts) => texts.length > 0);
    if (found) return found;
    if (/Apache-2\.0/.test(crate.license) && !/AND/.test(crate.license)) return [apache];
    throw new StepFailed(`the crate ${crate.name} has no text for its licence, ${crate.license}`);
  };
  /** @type {[title: string, texts: string[]][]} */
  const parts = [
    ['The Rust standard library, with dlmalloc and hashbrown (MIT OR Apache-2.0)', [apache]],
    [
      'compiler_builtins (MIT AND Apache-2.0 WITH LLVM-exception)',
      textsIn(join(ensureRustSource(), 'compiler-builtins')),
    ],
  ];
  for (const crate of crates)
    parts.push([`${crate.name} ${crate.version} (${crate.license})`, textsOf(crate)]);

  /** @type {Map<string, Set<string>>} */
  const titles = new Map();
  for (const [title, texts] of parts) {
    for (const text of texts.map((text) => text.replaceAll('\r\n', '\n').trim()))
      titles.set(text, (titles.get(text) ?? new Set()).add(title));
  }
  const rule = '='.repeat(80);
  const sections = [...titles].map(
    ([text, holders]) => `${rule}\n${[...holders].join('\n')}\n${rule}\n\n${text}\n`,
  );
  return [
    'symsgd.wasm and decoders.wasm hold code of others, under these licences.\n',
    ...sections,
  ].join('\n');
}
