// The default on wide sparse rows: trials, a few passes of SymSGD, and a temperature.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, readLibsvm, readTable, streamLibsvm, train, writeLibsvm } from 'symsgd';
import { assertClose, failure, seeded } from '../support/checks.js';
import { realData } from '../support/environment.js';

/** Rows of Zipf-distributed features, and `labelOf` each of `outputs` noisy linear scores. */
function wide(rows, seed, labelOf, outputs = 1, noise = 0.5) {
  const random = seeded(seed);
  const x = Array.from({ length: rows }, () => {
    const drawn = Array.from({ length: 30 }, () => Math.floor(5000 ** random()));
    const indices = [...new Set(drawn)].sort((a, b) => a - b);
    return { indices, values: indices.map(() => 0.2) };
  });
  const scores = ({ indices }) =>
    Array.from({ length: outputs }, (_, k) =>
      indices.reduce(
        (sum, j) => sum + Math.sin(j * j * (k + 1)) / 2,
        noise * Math.log(1 / random() - 1),
      ),
    );
  return Dataset.from(
    x,
    x.map((row) => labelOf(scores(row))),
  );
}

const binary = ([score]) => Number(score > 0);
const TASKS = [
  ['logistic', 'logLoss', binary],
  ['logistic', 'logLoss', (scores) => scores.indexOf(Math.max(...scores)), 12],
  ['logistic', 'logLoss', (scores) => scores.flatMap((score, k) => (score > 1 ? [k] : [])), 5],
  ['hinge', 'accuracy', binary],
  ['squared', 'rmse', ([score]) => 100 * score],
  ['huber', 'mae', ([score]) => score],
  ['quantile', 'pinballLoss', ([score]) => score],
  ['poisson', 'poissonDeviance', ([score]) => Math.round(Math.exp(score / 2))],
];

for (const [loss, metric, labelOf, outputs] of TASKS) {
  test(`${loss} loss with ${outputs ?? 1} outputs is near the optimum whose l2 is best on the test rows`, async () => {
    const [learn, held] = [6000, 3000].map((rows) => wide(rows, rows, labelOf, outputs));
    const error = async (model) => {
      const value = (await model.evaluate(held))[metric];
      return metric === 'accuracy' ? 1 - value : value;
    };
    const model = await train(learn, { loss });
    const { gap, converged, temperature, l2, warnings } = model.info;
    assert.deepEqual([gap, converged, l2, warnings], [undefined, true, 0, []]);
    assert.ok(temperature > 0 && model.history.every(({ method }) => method === 'symsgd'));
    const optima = [];
    for (const l2 of [3e-6, 1e-5, 3e-5, 1e-4, 3e-4])
      optima.push(await error(await train(learn, { loss, l2 })));
    assert.ok(
      (await error(model)) < 1.06 * Math.min(...optima),
      `${await error(model)}; ${optima}`,
    );
  });
}

test('numbers with little noise get more passes', async () => {
  const exact = (rows) => wide(rows, rows, ([score]) => score, 1, 0.05);
  const [learn, held] = [exact(6000), exact(3000)];
  const rmse = async (model) => (await model.evaluate(held)).rmse;
  const model = await train(learn, { loss: 'squared' });
  assert.ok(model.info.passes > 3 && model.history.every(({ method }) => method === 'symsgd'));
  assert.ok(
    (await rmse(model)) < 0.8 * (await rmse(await train(learn, { loss: 'squared', passes: 3 }))),
  );
});

const learn = wide(20_000, 1, binary);
const held = wide(5000, 2, binary);
const lossOf = async (model) => (await model.evaluate(held)).logLoss;

test('gap or l1 asks for the optimum', async () => {
  for (const options of [{ gap: 1e-4 }, { l1: 1e-5 }]) {
    const { info, history } = await train(learn, options);
    assert.ok(info.gap <= (options.gap ?? 1e-3) && info.temperature === undefined);
    assert.equal(history.at(-1).method, 'lbfgs');
  }
});

test('given threads are used, and only SymSGD counts towards parallelShare', async () => {
  const [one, many] = [await train(learn, { threads: 1 }), await train(learn, { threads: 12 })];
  assert.deepEqual([one.info.parallelShare, many.info.threads], [0, 12]);
  assert.ok(many.info.parallelShare > 0.8);
  assertClose((await lossOf(many)) / (await lossOf(one)), 1, 0.01);
  const { info } = await train(wide(300, 3, binary), { l2: 1e-3, threads: 2, learningRate: 1e4 });
  assert.ok(info.passes > 4 && info.parallelShare < 0.5, `${info.parallelShare}`);
});

test('it resumes from any pass to the same bytes, in memory and in a stream', async () => {
  const text = await writeLibsvm(learn);
  const whole = await train(learn, { threads: 2 });
  for (const open of [() => learn, () => streamLibsvm(text)]) {
    const options = { threads: 2, memoryBudget: 1 << 20 };
    const checkpoints = [];
    const model = await train(open(), {
      ...options,
      onPass: (event) => checkpoints.push(event.model.toBytes()),
    });
    assertClose((await lossOf(model)) / (await lossOf(whole)), 1, 0.03);
    for (const bytes of checkpoints.slice(0, -1)) {
      const resume = Model.fromBytes(bytes);
      assert.deepEqual((await train(open(), { ...options, resume })).toBytes(), model.toBytes());
    }
  }
});

test('labels that are noise give about the base rate', async () => {
  const random = seeded(4);
  const noise = (rows) => wide(rows, rows, () => Number(random() < 0.2));
  const { logLoss } = await (await train(noise(3000))).evaluate(noise(4000));
  assertClose(logLoss, 0.5, 0.02);
});

test('a run that ends worse than no weights is DIVERGED', async () => {
  const numbers = wide(4000, 5, ([score]) => score);
  const options = { loss: 'squared', l2: 0, threads: 8, updateFrequency: 500, combiner: 'none' };
  await assert.rejects(
    train(numbers, { ...options, passes: 1 }),
    failure('DIVERGED', /updateFrequency/),
  );
});

test('one word is not as sure as a page of it', async () => {
  const random = seeded(6);
  const page = (side) =>
    Array.from(
      { length: 60 },
      () => `${random() < 0.7 ? side : 1 - side}w${Math.floor(99 * random())}`,
    ).join(' ');
  const labels = Array.from({ length: 400 }, (_, at) => at % 2);
  const model = await train(await Dataset.fromTexts(labels.map(page), labels));
  const chance = (text) => model.predictOne(text).probabilities[1];
  assert.ok(
    chance(page(1)) > 0.95 && chance('1w7') > 0.5 && chance('1w7') < 0.8,
    `${chance('1w7')}`,
  );
});

for (const [name, most] of Object.entries({ news20: 0.55, imdb: 0.272 })) {
  test(`${name} reaches a test loss of ${most}`, realData.needs, async () => {
    const read = (part) => readLibsvm(realData.path(`${name}.${part}.svm.gz`));
    const model = await train(await read('train'), { threads: 2 });
    assert.ok((await model.evaluate(await read('test'))).logLoss <= most);
    assert.ok(model.info.parallelShare >= 0.8);
  });
}

test('many classes keep their n-grams', realData.needs, async () => {
  const data = await readTable(realData.path('suite/banking77.train.csv.gz'));
  const texts = data.cells('text');
  const labels = data.labels.map((label, at) => `${label} ${texts[at].length % 2}`);
  const { recipe, classes } = await train(await Dataset.fromTexts(texts, labels));
  assert.ok(classes.length >= 150 && recipe.design.ngrams.length === 1);
});

for (const noise of [0.02, 1.5]) {
  test(`trials on a sample of many rows, with a noise of ${noise}, do as well as a tuned rate`, async () => {
    const [learn, held] = [280_000, 20_000].map((rows) => wide(rows, rows, binary, 1, noise));
    const lossOf = async (model) => (await model.evaluate(held)).logLoss;
    const model = await train(learn);
    const tuned = [];
    // A given rate gets its temperature from all the rows.
    for (const factor of [1 / 3, 1, 3]) {
      const learningRate = factor * model.info.learningRate;
      tuned.push(await lossOf(await train(learn, { learningRate })));
    }
    const loss = await lossOf(model);
    assert.ok(loss < Math.min(...tuned) + 0.003, `${loss} against ${tuned}`);
    const stream = streamLibsvm(await writeLibsvm(learn));
    const streamed = await lossOf(await train(stream, { memoryBudget: 40 << 20 }));
    assert.ok(streamed < 1.03 * loss + 0.003, `${streamed} against ${loss}`);
  });
}
