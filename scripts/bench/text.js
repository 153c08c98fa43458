// Raw texts: from a file to a model against scikit-learn, and with n-grams against fastText.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as symsgd from 'symsgd';
import { geometricMean, rawSets, trial } from './arena.js';
import { table } from './measure.js';
import { python } from './peers.js';
import { earlierRelease } from './release.js';
import { data } from './sets.js';

const { readTable, train } = symsgd;
const FASTTEXT = fileURLToPath(new URL('text.py', import.meta.url));
const RUNS = 3;

// Prints the seconds from file to model, and the test accuracy. Imports are not timed.
const SCIKIT_LEARN = `
import gzip, json, sys, time
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

def read(path):
    with gzip.open(path, 'rt', encoding='utf-8', newline='\\n') as file:
        labels, texts = zip(*(line.split('\\t', 1) for line in file))
    return list(texts), list(labels)

start = time.perf_counter()
model = make_pipeline(
    TfidfVectorizer(min_df=2, sublinear_tf=True),
    SGDClassifier(loss='log_loss', random_state=0),
).fit(*read(sys.argv[1]))
seconds = time.perf_counter() - start
print(json.dumps({'seconds': seconds, 'accuracy': model.score(*read(sys.argv[2]))}))
`;

/** @typedef {{seconds: number, accuracy: number}} Result */

/**
 * @param {string} learn
 * @param {string} test
 * @param {symsgd.TrainOptions} [options]
 * @returns {Promise<Result>}
 */
async function ours(learn, test, options) {
  const start = performance.now();
  const data = await readTable(learn);
  const model = await train(data, options);
  const seconds = (performance.now() - start) / 1000;
  const held = await readTable(test);
  const { accuracy = NaN } = await model.evaluate(held);
  for (const each of [data, model, held]) each.dispose();
  return { seconds, accuracy };
}

/** @param {Result[]} results */
const median = (results) => results.sort((a, b) => a.seconds - b.seconds)[results.length >> 1];

async function fromFile() {
  const [learn, test] = ['train', 'test'].map((part) => join(data ?? '', `news20.${part}.tsv.gz`));
  if (data === undefined || !existsSync(learn)) {
    console.log('news20, raw text to model: skipped, since there is no news20.train.tsv.gz');
    return;
  }
  /** @type {Result[][]} */
  const results = [[], [], []];
  // In turns, so that a busy machine slows both alike.
  for (let round = 0; round < RUNS; round++) {
    results[0].push(await ours(learn, test));
    results[1].push(
      JSON.parse(execFileSync(python(), ['-c', SCIKIT_LEARN, learn, test], { encoding: 'utf8' })),
    );
    results[2].push(await ours(learn, test, { autoFeatures: false }));
  }
  const [whole, scikit, plain] = results.map(median);
  /** @param {Result} result */
  const shown = ({ seconds, accuracy }) =>
    `${seconds.toFixed(2)} s, accuracy ${accuracy.toFixed(4)}`;
  console.log(`news20, raw text to model (median of ${RUNS})`);
  console.log(`  symsgd                            ${shown(whole)}`);
  console.log(`  symsgd, autoFeatures: false       ${shown(plain)}`);
  console.log(`  TfidfVectorizer + SGDClassifier   ${shown(scikit)}`);
  console.log(`  ${(scikit.seconds / whole.seconds).toFixed(2)}× as fast`);
}

async function withNgrams() {
  const earlier = await earlierRelease();
  const lines = [];
  const ratios = [];
  for (const set of [...rawSets('arena', 'text'), ...rawSets('suite', 'text')]) {
    const { loss, seconds } = await trial(symsgd, set, { threads: 1 });
    const before = earlier && (await trial(earlier, set, { threads: 1, autoFeatures: true }, 1));
    const peer = JSON.parse(
      execFileSync(python(), [FASTTEXT, set.label, ...set.files], { encoding: 'utf8' }),
    );
    const ratio = loss / (set.sklearnNgrams?.loss ?? NaN);
    ratios.push(ratio);
    /** @param {{seconds: number, loss: number}} [other] */
    const against = (other) =>
      other
        ? `${(other.seconds / seconds).toFixed(1)}× as fast; its loss ${other.loss.toFixed(3)}`
        : '';
    lines.push([
      set.name,
      loss.toFixed(3),
      ratio.toFixed(3),
      `${seconds.toFixed(2)} s`,
      against(before),
      against(peer),
    ]);
  }
  if (lines.length === 0) return console.log('N-grams: skipped, since SYMSGD_DATA has no texts');
  lines.push(['Geometric mean', '', geometricMean(ratios).toFixed(3)]);
  const heading = [
    'Set',
    'Test log-loss',
    'Over tuned scikit-learn',
    'Time',
    "Earlier release's autoFeatures",
    'fastText',
  ];
  table('Short texts with the defaults, on one thread', [heading, ...lines]);
}

export async function run() {
  await fromFile();
  await withNgrams();
}
