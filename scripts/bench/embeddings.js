// Ten examples a class, by sentence embeddings, against scikit-learn on the same vectors.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Dataset, readTable, train } from 'symsgd';
import { ensurePackagesOf } from '../lib/test.js';
import { rawSets } from './arena.js';
import { table } from './measure.js';
import { askPython } from './peers.js';
import { folder } from './sets.js';

const LENGTH = 384;
const SHOTS = 10;
const DRAWS = 3;

/** Embeds the texts, or reads what an earlier run saved. @param {string[]} texts @param {string} name */
async function embedded(texts, name) {
  const path = join(folder, `${name}.${texts.length}.f32`);
  if (!existsSync(path)) {
    const require = createRequire(join(await ensurePackagesOf('references'), 'package.json'));
    const { pipeline } = require('@huggingface/transformers');
    const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', {
      dtype: 'fp32',
    });
    const all = new Float32Array(texts.length * LENGTH);
    for (const [row, text] of texts.entries())
      all.set((await extract(text, { pooling: 'mean', normalize: true })).data, row * LENGTH);
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, all);
  }
  const all = new Float32Array(Uint8Array.from(readFileSync(path)).buffer);
  return texts.map((_, row) => Array.from(all.subarray(row * LENGTH, (row + 1) * LENGTH)));
}

/** @typedef {{text: string, label: string, meaning: number[]}} Example */

/** @type {Record<string, (rows: Example[]) => Dataset | Promise<Dataset>>} */
const FORMS = {
  Words: (rows) => Dataset.fromRecords(rows, { ignore: 'meaning' }),
  'Rows of numbers': (rows) =>
    Dataset.from(
      rows.map(({ meaning }) => meaning),
      rows.map(({ label }) => label),
    ),
  'A vector column': (rows) => Dataset.fromRecords(rows, { ignore: 'text' }),
  'Vector and words': (rows) => Dataset.fromRecords(rows),
};

export async function run() {
  const set = rawSets('suite', 'text').find(({ name }) => name === 'banking77');
  if (!set) return console.log('Embeddings: skipped, since SYMSGD_DATA has no banking77');
  const [all, test] = await Promise.all(
    set.files.map(async (file) => (await readTable(file)).records()),
  );
  const classes = [...new Set(all.map(({ label }) => label))];
  const drawn = Array.from({ length: DRAWS }, (_, draw) =>
    classes.flatMap((name) =>
      all
        .filter(({ label }) => label === name)
        .filter((_, at) => at % DRAWS === draw)
        .slice(0, SHOTS),
    ),
  );
  /** @type {(rows: typeof all, name: string) => Promise<Example[]>} */
  const withMeaning = async (rows, name) => {
    const vectors = await embedded(
      rows.map(({ text }) => text),
      name,
    );
    return rows.map(({ text, label }, row) => ({ text, label, meaning: vectors[row] }));
  };
  const held = await withMeaning(test, 'banking77.test');
  const lines = [
    ['Draw', ...Object.keys(FORMS), 'scikit-learn, C by cross-validation', 'C by the test rows'],
  ];
  for (const [draw, rows] of drawn.entries()) {
    const learn = await withMeaning(rows, `banking77.${draw}`);
    const accuracies = [];
    for (const form of Object.values(FORMS))
      accuracies.push((await (await train(await form(learn))).evaluate(await form(held))).accuracy);
    const parts = [learn, held].map((part) => ({
      x: part.map(({ meaning }) => meaning),
      labels: part.map(({ label }) => label),
    }));
    accuracies.push(...askPython('answers.py', 'tuned', parts));
    lines.push([String(draw), ...accuracies.map((accuracy) => accuracy.toFixed(4))]);
  }
  table(`Test accuracy on banking77, from ${SHOTS} rows a class`, lines);
}
