// Running the package's PySpark module through spark-submit.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { SymSgdError, type ErrorCode } from '../errors.js';
import { UsageError } from './arguments.js';
import { inFlags } from './messages.js';
import { inert } from './terminal.js';

/** spark-submit's options that take a value and need no `--` before them. */
const SPARK_OPTION =
  /^--(conf|name|queue|packages|jars|files|archives|properties-file|deploy-mode|num-executors|total-executor-cores|(driver|executor)-(memory|cores))(=|$)/;
/** Marks the module's own lines among Spark's. */
const MARK = 'symsgd-spark ';
const NO_RESOURCES = /Initial job has not accepted any resources/;

/** A command's own arguments, and those for spark-submit. */
export function splitArguments(args: string[]): [ours: string[], theirs: string[]] {
  const ours = [] as string[];
  const theirs = [] as string[];
  const left = [...args];
  for (let word; (word = left.shift()) !== undefined;) {
    if (word === '--') theirs.push(...left.splice(0));
    else if (!SPARK_OPTION.test(word)) ours.push(word);
    else theirs.push(word, ...left.splice(0, word.includes('=') ? 0 : 1));
  }
  if (/(--deploy-mode[ =]|spark\.submit\.deployMode=)cluster/.test(theirs.join(' ')))
    throw new UsageError('--deploy-mode cluster does not work: the driver needs the files here');
  return [ours, theirs];
}

function findProgram(name: string, home: string | undefined): string | undefined {
  const folders = home ? [join(home, 'bin')] : (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

function findSparkSubmit(): string {
  const lacks = (what: string): SymSgdError =>
    new SymSgdError('UNSUPPORTED', `--spark needs ${what}`);
  if (process.platform === 'win32') throw lacks('Linux or macOS: on Windows, use WSL');
  const { SPARK_HOME, JAVA_HOME } = process.env;
  const submit = findProgram('spark-submit', SPARK_HOME);
  if (!submit) {
    throw lacks(
      `spark-submit, which is not ${SPARK_HOME ? 'in SPARK_HOME' : 'on PATH'}: install Spark, as by pip install pyspark, or set SPARK_HOME`,
    );
  }
  if (!findProgram('java', JAVA_HOME)) {
    throw lacks(
      `java, which is not ${JAVA_HOME ? 'in JAVA_HOME' : 'on PATH'}: install Java 17 or later, as by apt install default-jre-headless, or set JAVA_HOME`,
    );
  }
  return submit;
}

export interface Stage {
  number: number;
  name: string;
  seconds: number;
  detail: string;
}

interface Event {
  stage?: Stage;
  error?: { code: ErrorCode; message: string };
  done?: object;
}

/** The line of Spark's log that is likeliest to say what went wrong. */
function causeIn(log: string): string {
  const lines = readFileSync(log, 'utf8').trim().split('\n');
  const cause = lines.findLast((line) =>
    /^(\S*(Error|Exception)\b|Error:|: \S+Exception)/.test(line),
  );
  return (cause ?? lines.at(-1) ?? '').slice(0, 300);
}

/** `folder` is for the request and for Spark's log. Gives what the module says at its end. */
export async function submit<T>(
  folder: string,
  sparkArguments: string[],
  request: object,
  onStage: (stage: Stage) => void,
): Promise<T> {
  const log = join(folder, 'spark.log');
  const file = join(folder, 'request.json');
  writeFileSync(log, '');
  writeFileSync(file, JSON.stringify({ ...request, node: process.execPath, parent: process.pid }));
  const script = fileURLToPath(new URL('./spark/submit.py', import.meta.url));
  const child = spawn(findSparkSubmit(), [...sparkArguments, script, file], {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: '1' },
  });
  const last: Event & { isStopped?: boolean; isWaiting?: boolean } = {};
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.on(name, () => {
      last.isStopped = true;
      child.kill();
    });
  }
  const hear = (line: string): void => {
    if (line.startsWith(MARK)) {
      const event = JSON.parse(line.slice(MARK.length)) as Event;
      if (event.stage) onStage(event.stage);
      Object.assign(last, event);
      return;
    }
    appendFileSync(log, `${line}\n`);
    if (last.isWaiting || !NO_RESOURCES.test(line)) return;
    last.isWaiting = true;
    console.error(`waiting for Spark to give the job an executor; its log is ${inert(log)}`);
  };
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', hear);
  await new Promise((resolve) => {
    child.on('close', resolve).on('error', ({ message }) => {
      hear(`Error: ${message}`);
      resolve(undefined);
    });
  });
  if (last.done) return last.done as T;
  if (last.isStopped) throw new SymSgdError('ABORTED', 'interrupted');
  if (last.error) throw new SymSgdError(last.error.code, inFlags(last.error.message));
  throw new SymSgdError('ENGINE_FAILED', `Spark failed (its log is ${log}): ${causeIn(log)}`);
}
