// Tests the crate natively, then the tarball as a user would get it.
import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ensurePython } from './python.js';
import {
  NODE_VERSIONS,
  cache,
  ensureChromium,
  ensureNode,
  ensureNodeModules,
  findFirefox,
} from './setup.js';
import { checkPythonTypes, sparkEnvironment } from './spark.js';
import { StepFailed, output, root, run, toStderr } from './shell.js';

const FRAMEWORKS = 'frameworks';
const REFERENCES = 'references';
const SPARK = 'spark';

/**
 * Installs the packed package in a new project outside the checkout, with the tests beside it.
 * @param {string} project
 */
function installTarball(project) {
  const env = { ...process.env, SYMSGD_BUILT: '1' };
  const tarball = output('npm', ['pack', '--silent', '--pack-destination', project], { env });
  if (!tarball) throw new StepFailed('npm pack failed');
  const filter = (/** @type {string} */ path) => path !== join(root, 'pkg-tests', 'fuzz');
  cpSync(join(root, 'pkg-tests'), project, { recursive: true, filter });
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }\n');
  run('npm', ['install', '--silent', '--offline', `./${tarball}`], { ...toStderr, cwd: project });
  return join(project, tarball);
}

/**
 * @param {(path: string) => boolean} isOfSuite
 * @param {string[]} filters parts of the paths of the tests to run; none runs the whole suite
 * @param {string} parent the folder to make the project in
 * @param {NodeJS.ProcessEnv} [own] the environment of a suite that needs no browser or other Node
 */
async function testPackage(isOfSuite, filters, parent, own) {
  const files = readdirSync(join(root, 'pkg-tests'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.test.js') && isOfSuite(path))
    .filter((path) => filters.length === 0 || filters.some((part) => path.includes(join(part))));
  if (files.length === 0) throw new StepFailed(`no test file matches ${filters.join(' or ')}`);
  /** @type {NodeJS.ProcessEnv} */
  const env = own ?? {
    ...process.env,
    SYMSGD_CHROMIUM: await ensureChromium(),
    SYMSGD_FIREFOX: files.some((path) => /^install|firefox/.test(path)) ? findFirefox() : undefined,
    SYMSGD_NODES: JSON.stringify(
      Object.entries(NODE_VERSIONS).map(([major, version]) => [major, ensureNode(version)]),
    ),
  };
  env.SYMSGD_ROOT = root;
  for (const name of ['SYMSGD_DATA', 'SYMSGD_FORMATS']) {
    if (env[name]) env[name] = resolve(env[name]);
  }

  const project = mkdtempSync(join(parent, 'symsgd-test-'));
  try {
    env.SYMSGD_TARBALL = installTarball(project);
    const flags = ['--expose-gc', '--test', '--test-reporter=spec', '--test-timeout=600000'];
    run(process.execPath, [...flags, ...files.sort()], { cwd: project, env });
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}

/** @param {string[]} filters */
export async function test(filters) {
  if (filters.length === 0) run('cargo', ['test', '--locked']);
  const apart = [FRAMEWORKS, REFERENCES, SPARK];
  await testPackage((path) => !apart.some((suite) => path.startsWith(suite)), filters, tmpdir());
}

/**
 * Installs a suite's own npm packages, which are large, in the cache. A project that is made inside
 * the returned folder finds them as a workspace of a monorepo does.
 * @param {string} suite
 */
export async function ensurePackagesOf(suite) {
  const source = join(root, 'pkg-tests', suite);
  const hash = createHash('sha256').update(readFileSync(join(source, 'package-lock.json')));
  const folder = join(cache, `${suite}-${hash.digest('hex').slice(0, 12)}`);
  for (const name of ['package.json', 'package-lock.json'])
    cpSync(join(source, name), join(folder, name));
  await ensureNodeModules(folder);
  return folder;
}

/** The checks against scikit-learn, ONNX and transformers.js. @param {string[]} filters */
export async function testReferences(filters) {
  const requirements = join(root, 'pkg-tests', REFERENCES, 'requirements.txt');
  process.env.SYMSGD_PYTHON = ensurePython(REFERENCES, requirements);
  await testPackage(
    (path) => path.startsWith(REFERENCES),
    filters,
    await ensurePackagesOf(REFERENCES),
  );
}

/** @param {string[]} filters */
export async function testFrameworks(filters) {
  await testPackage(
    (path) => path.startsWith(FRAMEWORKS),
    filters,
    await ensurePackagesOf(FRAMEWORKS),
  );
}

/** @param {string[]} filters */
export async function testSpark(filters) {
  if (filters.length === 0) checkPythonTypes();
  // These JVMs end before their optimising compiler would have paid for itself.
  const JAVA_TOOL_OPTIONS = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
  const env = { ...sparkEnvironment(), JAVA_TOOL_OPTIONS };
  await testPackage((path) => path.startsWith(SPARK), filters, tmpdir(), env);
}
