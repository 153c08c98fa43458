import assert from 'node:assert/strict';
import { linkSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { scratchFolder, symsgd } from '../support/environment.js';

// Gzip is taken to hold four times its size, so these 260 MB are over the limit of 1 GB.
const cwd = scratchFolder();
const padding = 'p'.repeat(20_000);
const line = (_, row) => `${Math.abs(row - 250) + (row % 7)},${row * 3.1},${padding}\n`;
const text = ['label,size,padding\n', ...Array.from({ length: 500 }, line)].join('');
mkdirSync(join(cwd, 'parts'));
writeFileSync(join(cwd, 'part.csv.gz'), gzipSync(text, { level: 0 }));
for (let part = 0; part < 26; part++)
  linkSync(join(cwd, 'part.csv.gz'), join(cwd, 'parts', `${part}.csv.gz`));

const train = (...flags) => symsgd(['train', 'parts', '--ignore', 'padding', ...flags], { cwd });

test('a large table is streamed for one pass, and still gets its curves', async () => {
  const { stdout, stderr } = await train();
  assert.match(stderr, /streamed, for one pass/);
  assert.match(stdout, /pass +1 .*\ncurves: size\n/);
});

test('a large table with a given penalty gets no curves, as a small one does not', async () => {
  const { stdout, stderr } = await train('--l2', '0.001');
  assert.match(stderr, /streamed, for one pass/);
  assert.match(stdout, /pass +1 .*\ntask: regression/);
});
