// What more cores would give: a prediction from the share of a run that only one thread can do.
import { Session } from 'node:inspector/promises';
import { join } from 'node:path';
import { init, readLibsvm, train } from 'symsgd/manual';
import { tools } from '../lib/rust.js';
import { root, run as runProgram } from '../lib/shell.js';
import { inTurns, table } from './measure.js';

const BLOCKS = [1, 2, 4, 8, 16];
/** All that workers can share runs inside this function of src/work/mod.rs. */
const FORK = 'each_index';

/**
 * The share of a profile's samples that are in wasm but not inside a fork.
 * @param {() => Promise<unknown>} action
 */
async function serialShare(action) {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.setSamplingInterval', { interval: 200 });
  await session.post('Profiler.start');
  await inTurns([action], 4);
  const { nodes } = (await session.post('Profiler.stop')).profile;
  session.disconnect();
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const samples = { serial: 0, forked: 0 };
  /** @type {(id: number, isForked: boolean) => void} */
  const visit = (id, isForked) => {
    const { callFrame, hitCount = 0, children = [] } = byId.get(id) ?? nodes[0];
    const forked = isForked || callFrame.functionName.includes(FORK);
    if (callFrame.url.startsWith('wasm:')) samples[forked ? 'forked' : 'serial'] += hitCount;
    for (const child of children) visit(child, forked);
  };
  visit(nodes[0].id, false);
  if (samples.forked === 0) throw new Error(`the profile has no function named ${FORK}`);
  return samples.serial / (samples.serial + samples.forked);
}

/** The path of the module as it was before wasm-opt, which drops its functions' names. */
function namedModule() {
  const compiled = join(root, 'target', 'wasm32-unknown-unknown', 'release', 'symsgd.wasm');
  const folder = join(root, 'target', 'named');
  runProgram(join(tools, 'wasm-bindgen'), [compiled, '--target', 'web', '--out-dir', folder], {
    env: { ...process.env, SYMSGD_FUNCTION_NAMES: '1' },
  });
  return join(folder, 'symsgd_bg.wasm');
}

export async function run() {
  await init({ workers: 0, wasm: namedModule() });
  // Only now, since it imports 'symsgd', which would take the place of `init`.
  const { SETS, fileOf } = await import('./sets.js');
  const data = await readLibsvm(await fileOf(SETS.main));
  const runs = BLOCKS.map(
    (threads) => () => train(data, { l2: 1 / data.rows, passes: 20, tolerance: 0, threads }),
  );
  const [alone, ...times] = (await inTurns(runs)).map(({ median }) => median);
  const lines = [];
  for (const [at, time] of times.entries()) {
    const blocks = BLOCKS[at + 1];
    const serial = await serialShare(runs[at + 1]);
    const predicted = alone / (time * (serial + (1 - serial) / blocks));
    lines.push([
      blocks,
      `${time.toFixed(0)} ms`,
      `${(100 * serial).toFixed(1)}%`,
      `${predicted.toFixed(1)}×`,
    ]);
  }
  table(`${SETS.main}, 20 passes; 1 block takes ${alone.toFixed(0)} ms`, [
    ['Blocks', 'On one core', 'Serial share', 'Predicted on as many cores'],
    ...lines,
  ]);
}
