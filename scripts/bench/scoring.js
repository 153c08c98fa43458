// Memory while a large file is scored, by `predictStream` and on the command line.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTable, train } from 'symsgd';
import { StepFailed, root } from '../lib/shell.js';
import { megabytes, table } from './measure.js';

const SIZES = [0.2e9, 2e9];
const HEADER = 'id,amount,city,note,label\n';
const PIECE_ROWS = 20_000;
const REPORT_PEAK = "process.on('exit', () => console.error(process.resourceUsage().maxRSS));";

/** Rows whose ids and amounts never repeat, so that a reader which kept them would grow. @param {number} first */
function piece(first) {
  const lines = Array.from({ length: PIECE_ROWS }, (_, at) => {
    const row = first + at;
    const words = Array.from({ length: 30 }, (_, k) => `w${((row % 9973) * (k + 7)) % 5003}`);
    return `r${row},${row / 8},c${row % 53},${words.join(' ')},${row % 53 < 20 ? 'yes' : 'no'}\n`;
  });
  return lines.join('');
}

const COUNT_STREAMED = `
  import { readFileSync } from 'node:fs';
  import { Model } from 'symsgd';
  const model = Model.fromBytes(readFileSync(process.argv[1]));
  let rows = 0;
  for await (const batch of model.predictStream(process.argv[2], { keep: ['id'] }))
    for (const { id } of batch) if (id !== 'r' + rows++) throw new Error(id + ' is out of place');
  console.log(rows);`;

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'symsgd-scoring-'));
  const [file, model, out, preload] = ['rows.csv', 'model', 'scores.csv', 'peak.cjs'].map((name) =>
    join(folder, name),
  );
  const cli = join(root, 'dist', 'cli.cjs');
  /** @param {string[]} args */
  function measured(...args) {
    const start = performance.now();
    const options = { cwd: root, encoding: /** @type {const} */ ('utf8') };
    const ended = spawnSync(process.execPath, ['--require', preload, ...args], options);
    if (ended.status !== 0) throw new StepFailed(ended.stderr);
    const seconds = ((performance.now() - start) / 1000).toFixed(0);
    // Any warnings come before it.
    const peak = Number(ended.stderr.trimEnd().split('\n').at(-1));
    return { ...ended, shown: `${megabytes(1024 * peak)}, ${seconds} s` };
  }
  try {
    writeFileSync(preload, REPORT_PEAK);
    writeFileSync(file, HEADER + piece(0));
    const data = await readTable(file, { label: 'label', id: ['id'], text: ['note'] });
    writeFileSync(model, (await train(data, { passes: 2 })).toBytes());
    const lines = [['File', 'Rows', 'predictStream', 'symsgd predict', 'symsgd evaluate']];
    let rows = PIECE_ROWS;
    for (const size of SIZES) {
      for (; statSync(file).size < size; rows += PIECE_ROWS) appendFileSync(file, piece(rows));
      const streamed = measured('--input-type=module', '-e', COUNT_STREAMED, model, file);
      if (Number(streamed.stdout) !== rows)
        throw new StepFailed(`${streamed.stdout} of ${rows} rows`);
      lines.push([
        megabytes(statSync(file).size),
        String(rows),
        streamed.shown,
        measured(cli, 'predict', model, file, '--keep', 'id', '--out', out).shown,
        measured(cli, 'evaluate', model, file).shown,
      ]);
    }
    table('Peak resident memory and time, scoring a CSV file', lines);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
