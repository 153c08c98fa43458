// Installs PySpark and Java, and sets Spark up to listen on this machine alone.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ensurePython } from './python.js';
import { findProgram, installSystemPackage } from './setup.js';
import { StepFailed, output, root, run } from './shell.js';

const REQUIREMENTS = join(root, 'scripts', 'spark', 'requirements.txt');
/** Two executors of one core each, as processes of their own. */
export const MASTER = 'local-cluster[2,1,2048]';

/** The folder of a Python that has PySpark. */
const ensurePySpark = () =>
  join(ensurePython('spark', REQUIREMENTS, { compile: true }), '..', '..');

function ensureJava() {
  if (process.env.JAVA_HOME || findProgram(['java'])) return;
  if (!installSystemPackage('default-jre-headless'))
    throw new StepFailed('Spark needs Java 17 or later: install it, or set JAVA_HOME');
}

/** Here and not in the lint, since it needs PySpark's own types. */
export function checkPythonTypes() {
  const folder = ensurePySpark();
  const options = ['--strict', '--python-version=3.11', `--cache-dir=${join(folder, 'mypy')}`];
  run(join(folder, 'bin', 'python'), ['-m', 'mypy', ...options, 'src/spark']);
}

/** @returns {NodeJS.ProcessEnv} one in which `spark-submit` is ours */
export function sparkEnvironment() {
  ensureJava();
  const folder = ensurePySpark();
  const python = join(folder, 'bin', 'python');
  const conf = join(folder, 'conf');
  const filter = 'org.apache.spark.ui.JWSFilter';
  const settings = {
    'spark.driver.host': '127.0.0.1',
    'spark.driver.bindAddress': '127.0.0.1',
    'spark.master.rest.enabled': false,
    'spark.ui.enabled': false,
    // A master's and a worker's pages have no switch, so they get a key that nobody is given.
    'spark.ui.filters': filter,
    [`spark.${filter}.param.secretKey`]: randomBytes(48).toString('base64url'),
    // Else the partitions would depend on how many executors had started.
    'spark.default.parallelism': 2,
    'spark.sql.shuffle.partitions': 2,
  };
  mkdirSync(conf, { recursive: true });
  const lines = Object.entries(settings).map(([name, value]) => `${name} ${value}\n`);
  writeFileSync(join(conf, 'spark-defaults.conf'), lines.join(''), { mode: 0o600 });
  const find =
    'import importlib.util as u; print(*u.find_spec("pyspark").submodule_search_locations)';
  return {
    ...process.env,
    PATH: `${join(folder, 'bin')}${delimiter}${process.env.PATH}`,
    PYSPARK_PYTHON: python,
    PYTHONDONTWRITEBYTECODE: '1',
    SPARK_HOME: output(python, ['-c', find]),
    SPARK_CONF_DIR: conf,
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_SCALA_VERSION: '2.13',
    SYMSGD_MASTER: MASTER,
  };
}
