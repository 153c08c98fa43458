// How long after its signal a call rejects, at moments spread over the whole of each kind of work.
import { Dataset, crossValidate, readLibsvm, readTable, train } from 'symsgd';
import { gzipSync } from 'node:zlib';
import { spread, table } from './measure.js';

const MOMENTS = 12;

/**
 * Lines whose words are frequent or rare as real ones are.
 * @param {number} count
 * @param {(words: number[], row: number) => string} format
 */
function lines(count, format) {
  let state = 1;
  const word = () => Math.floor(2e5 * ((state = (state * 48271) % 2147483647) / 2147483647) ** 4);
  const block = Array.from({ length: Math.min(count, 20_000) }, (_, row) =>
    format(
      [...new Set(Array.from({ length: 50 }, word))].sort((a, b) => a - b),
      row,
    ),
  );
  return Buffer.concat(Array(count / block.length).fill(Buffer.from(`${block.join('\n')}\n`)));
}

/** @param {number} count @param {number} classes */
const libsvm = (count, classes) =>
  lines(
    count,
    (words) => `${words[20] % classes} ${words.map((word) => `${word + 1}:1`).join(' ')}`,
  );

/**
 * The milliseconds from when each abort was due, so that a blocked event loop counts too.
 * @param {(signal?: AbortSignal) => Promise<unknown>} call
 */
async function delays(call) {
  /** @param {unknown} result */
  const dispose = (result) =>
    /** @type {{dispose?: () => void} | undefined} */ (result)?.dispose?.();
  const start = performance.now();
  dispose(await call());
  const whole = performance.now() - start;
  const times = [];
  for (let moment = 0; moment < MOMENTS; moment++) {
    const wait = Math.round((whole * (moment + 0.5)) / MOMENTS);
    const due = performance.now() + wait;
    const result = await call(AbortSignal.timeout(wait)).catch((error) => {
      if (error.code !== 'ABORTED') throw error;
    });
    if (performance.now() > due) times.push(performance.now() - due);
    dispose(result);
  }
  return { whole, times };
}

export async function run() {
  const text = libsvm(300_000, 2);
  const gzipped = gzipSync(text, { level: 1 });
  const csv = lines(
    60_000,
    (words) => `${words[20] % 2},${words.map((word) => `w${word}`).join(' ')}`,
  );
  const columns = { header: false, label: 0, text: 1 };
  const big = await readLibsvm(text);
  const classes = await readLibsvm(libsvm(20_000, 40));
  const texts = await readTable(csv, columns);
  const strings = csv.toString().split('\n');
  const passes = 2;
  const [ofBig, ofClasses, ofTexts] = await Promise.all(
    [big, classes, texts].map((data) => train(data, { passes })),
  );

  /** @type {Record<string, (signal?: AbortSignal) => Promise<unknown>>} */
  const calls = {
    'Read libsvm, 300,000 rows': (signal) => readLibsvm(text, { signal }),
    'Read it gzipped': (signal) => readLibsvm(gzipped, { signal }),
    'Read 60,000 texts': (signal) => readTable(csv, { ...columns, signal }),
    'Take them from an array': (signal) => Dataset.fromTexts(strings, undefined, { signal }),
    'Train on 300,000 rows': (signal) => train(big, { passes, signal }),
    'Train 40 classes of 200,000 features': (signal) => train(classes, { passes, signal }),
    'Train on texts': (signal) => train(texts, { passes, signal }),
    'Cross-validate 300,000 rows': (signal) => crossValidate(big, { folds: 2, passes, signal }),
    'Evaluate 300,000 rows': (signal) => ofBig.evaluate(big, { signal }),
    'Score 40 classes': (signal) => ofClasses.probabilities(classes, { signal }),
    'Predict texts': (signal) => ofTexts.predict(texts, { signal }),
  };
  const rows = [['Call', 'Unaborted, ms', 'Median, ms', 'Worst, ms']];
  for (const [name, call] of Object.entries(calls)) {
    const { whole, times } = await delays(call);
    rows.push([
      name,
      ...[whole, spread(times).median, Math.max(...times)].map((ms) => ms.toFixed(0)),
    ]);
  }
  table(`From an abort to the rejection, at ${MOMENTS} moments of each call`, rows);
}
