// Installs the native peers, and calls peers.py.
import { execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { ensurePython } from '../lib/python.js';
import { findProgram, installSystemPackage } from '../lib/setup.js';
import { StepFailed } from '../lib/shell.js';

export const PEERS_SCRIPT = fileURLToPath(new URL('peers.py', import.meta.url));
const REQUIREMENTS = fileURLToPath(new URL('requirements.txt', import.meta.url));

/** @type {string | undefined} */
let interpreter;

/** The path of a Python that has the peers, which are installed on first use. */
export function python() {
  if (interpreter) return interpreter;
  const path = ensurePython('bench', REQUIREMENTS);
  if (!findProgram(['liblinear-train']) && !installSystemPackage('liblinear-tools')) {
    throw new StepFailed('the benchmark needs liblinear-train on PATH');
  }
  return (interpreter = path);
}

/**
 * @param {...string} args a command of peers.py and its arguments
 * @returns {any} its JSON
 */
export function peer(...args) {
  const printed = execFileSync(python(), [PEERS_SCRIPT, ...args], { encoding: 'utf8' });
  return JSON.parse(printed.trimEnd().split('\n').at(-1) ?? '');
}

/**
 * Starts a Python script that answers each line it is sent with a line of JSON.
 * @param {string[]} args the script and its arguments
 * @param {NodeJS.ProcessEnv} [env]
 */
export function converse(args, env) {
  const child = spawn(python(), args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  /** @param {string} [question] none to read what it says first @returns {Promise<any>} */
  const ask = async (question) => {
    if (question !== undefined) child.stdin.write(`${question}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      // Vowpal Wabbit prints lines of its own.
      if (/^(\{|[\d.]+$)/.test(line.value)) return JSON.parse(line.value);
    }
    throw new StepFailed(`${args.join(' ')} ended early`);
  };
  return { ask, close: () => void child.stdin.end() };
}

/** @typedef {{name: string, method: string, short: number, time: () => Promise<number>}} Peer */

/**
 * Has the peers find their best settings for a goal, and keeps them ready to be timed.
 * @param {...string} args a command of peers.py that serves, and its arguments
 * @returns {Promise<{goal: number, peers: Peer[], close: () => void}>}
 */
export async function tunedPeers(...args) {
  // No peer learns through OpenBLAS, whose idle threads would spin through the next one's turn.
  const env = { ...process.env, OPENBLAS_NUM_THREADS: '1' };
  const { ask, close } = converse([PEERS_SCRIPT, ...args], env);
  const { goal, peers } = await ask();
  /** @param {[string, any]} entry */
  const timed = ([name, found]) => ({ name, ...found, time: () => ask(name) });
  return { goal, peers: Object.entries(peers).map(timed), close };
}

/**
 * Calls a function of a script beside this file, through JSON.
 * @param {string} script
 * @param {string} name
 * @param {unknown[]} args
 */
export function askPython(script, name, args) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const options = { input: JSON.stringify(args), maxBuffer: 1 << 28 };
  return JSON.parse(execFileSync(python(), [path, name], options).toString());
}
