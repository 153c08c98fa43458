// Whole commands on a two-row file, against a Node that does nothing and an earlier release.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache } from '../lib/setup.js';
import { root } from '../lib/shell.js';
import { inTurns, ratio, shown, table } from './measure.js';
import { earlierCommand } from './release.js';

export async function run() {
  const cwd = join(cache, 'bench-data');
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'two.svm'), '1 1:1\n0 2:1\n');
  writeFileSync(join(cwd, 'two.csv'), 'label,size\nyes,1\nno,2\n');
  const commands = [
    ['train', 'two.csv', '--out', 'two.model'],
    ['train', 'two.svm', '--out', 'two.model'],
    ['predict', 'kept.model', 'two.svm'],
  ];
  const releases = [join(root, 'dist', 'cli.cjs'), earlierCommand() ?? []].flat();
  /** @param {string[]} args */
  const node = (args) => () => execFileSync(process.execPath, args, { cwd, stdio: 'pipe' });
  // Of the earliest release, so that all can open it.
  node([releases[releases.length - 1], 'train', 'two.svm', '--out', 'kept.model'])();
  const lines = [['Command', 'Time', 'Times as long as node -e 0', 'As the earlier release']];
  for (const args of commands) {
    const [idle, ours, earlier] = await inTurns(
      [node(['-e', '0']), ...releases.map((cli) => node([cli, ...args]))],
      21,
    );
    lines.push([
      `symsgd ${args.join(' ')}`,
      shown(ours),
      ratio(ours, idle),
      earlier ? ratio(ours, earlier) : '',
    ]);
  }
  table('Start-up', lines);
}
