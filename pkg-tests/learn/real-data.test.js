// Against scikit-learn's LogisticRegression, run to convergence at C = 1 (l2 = 1/rows).
import assert from 'node:assert/strict';
import { createReadStream, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { Dataset, Model, readLibsvm, streamLibsvm, train } from 'symsgd';
import { assertClose } from '../support/checks.js';
import { realData } from '../support/environment.js';

/** `objective` is the sum of the losses plus ‖w‖²/2C; `weak` is that at C = 100. */
const BINARY = {
  imdb: { objective: 8305.878, weak: 1331.905, accuracy: 0.878, bestLogLoss: 0.2771 },
  'news20-bin': {
    objective: 3092.411,
    weak: 265.366,
    accuracy: 0.9498 - 0.005,
    bestLogLoss: 0.1082,
  },
  a9a: { objective: 10528.572, weak: 10505.496, accuracy: 0.8498 - 0.005, bestLogLoss: 0.3237 },
  'mnist10k-bin': {
    objective: 2314.449,
    weak: 2118.944,
    accuracy: 0.858 - 0.005,
    bestLogLoss: 0.332,
  },
};

const load = (name) =>
  Promise.all(['train', 'test'].map((part) => readLibsvm(realData.path(`${name}.${part}.svm.gz`))));

async function objective(model, data, c = 1) {
  const squares = model.weights.data.reduce((sum, weight) => sum + weight * weight, 0);
  return (await model.evaluate(data)).logLoss * data.rows + squares / (2 * c);
}

for (const [name, reference] of Object.entries(BINARY)) {
  test(name, realData.needs, async (t) => {
    const [learn, unseen] = await load(name);
    const l2 = 1 / learn.rows;

    await t.test('any number of threads learns what one does', async () => {
      const sequential = await objective(await train(learn, { l2, passes: 10, threads: 1 }), learn);
      for (const threads of [2, 8, 16]) {
        const model = await train(learn, { l2, passes: 10, threads });
        const reached = await objective(model, learn);
        t.diagnostic(`${threads} threads: ${reached.toFixed(1)} against ${sequential.toFixed(1)}`);
        assertClose(reached / sequential, 1, 0.01);
        assert.ok(model.info.parallelShare > 0.5);
        if (name !== 'imdb') continue;
        assertClose(reached / reference.objective, 1, 0.01);
        assert.ok((await model.evaluate(unseen)).accuracy >= 0.8837);
      }
    });

    if (name !== 'mnist10k-bin') {
      await t.test('one pass comes within 1% of the optimum', async () => {
        const model = await train(learn, { l2, passes: 1 });
        assertClose((await objective(model, learn)) / reference.objective, 1, 0.01);
      });
    }

    await t.test('with only l2 given, usual or weak, it reaches the optimum', async () => {
      for (const [c, best] of [
        [1, reference.objective],
        [100, reference.weak],
      ]) {
        const model = await train(learn, { l2: l2 / c });
        const ratio = (await objective(model, learn, c)) / best;
        t.diagnostic(`C = ${c}: ${ratio.toFixed(4)} of the optimum in ${model.info.passes} passes`);
        assertClose(ratio, 1, 0.01);
        assert.equal(model.info.converged, true);
      }
    });

    await t.test('defaults are as good as a tuned penalty', async () => {
      const { accuracy, logLoss } = await (await train(learn)).evaluate(unseen);
      t.diagnostic(`accuracy ${accuracy.toFixed(4)}, log-loss ${logLoss.toFixed(4)}`);
      assert.ok(accuracy >= reference.accuracy && logLoss <= 1.1 * reference.bestLogLoss);
    });
  });
}

test(
  'defaults on many classes, on regression and on unscaled features',
  realData.needs,
  async (t) => {
    for (const [name, reference] of [
      ['news20', 0.8433],
      ['mnist10k', 0.905],
    ]) {
      const [learn, unseen] = await load(name);
      const { accuracy } = await (await train(learn)).evaluate(unseen);
      t.diagnostic(`${name}: accuracy ${accuracy.toFixed(4)}`);
      assert.ok(accuracy >= reference - 0.005);
    }
    const [homes, otherHomes] = await load('california');
    const { rmse } = await (await train(homes, { loss: 'squared' })).evaluate(otherHomes);
    const cancer = await readLibsvm(realData.path('breast-cancer.svm'));
    const { accuracy, logLoss } = await (await train(cancer)).evaluate(cancer);
    t.diagnostic(
      `california: RMSE ${rmse.toFixed(4)}; breast-cancer: accuracy ${accuracy.toFixed(4)}`,
    );
    assert.ok(rmse <= 0.743 && accuracy >= 0.96 && Number.isFinite(logLoss));
  },
);

test('imdb streamed within 4 MB loses under a point of accuracy', realData.needs, async (t) => {
  const [learn, unseen] = await load('imdb');
  const accuracy = async (model) =>
    (await Model.fromBytes(model.toBytes()).evaluate(unseen)).accuracy;
  const [whole, path] = [await accuracy(await train(learn)), realData.path('imdb.train.svm.gz')];
  for (const source of [path, createReadStream(path)]) {
    const streamed = await accuracy(await train(streamLibsvm(source), { memoryBudget: 4e6 }));
    t.diagnostic(`${source === path ? 'read again' : 'read once'}: ${streamed} against ${whole}`);
    assert.ok(streamed > whole - 0.01);
  }
});

test('raw word counts reach the optimum', realData.needs, async (t) => {
  const lines = String(gunzipSync(readFileSync(realData.path('news20.train.tsv.gz'))))
    .trimEnd()
    .split('\n');
  const features = new Map();
  const rows = lines.map((line) => {
    const counts = new Map();
    for (const word of line
      .slice(line.indexOf('\t'))
      .toLowerCase()
      .match(/[a-z]{2,}/g) ?? []) {
      if (!features.has(word)) features.set(word, features.size);
      counts.set(features.get(word), (counts.get(features.get(word)) ?? 0) + 1);
    }
    return { indices: [...counts.keys()], values: [...counts.values()] };
  });
  const data = Dataset.from(
    rows,
    lines.map((line) => /^(comp|sci|misc)/.test(line)),
  );
  assert.equal(data.nonZeroCount, 1_677_232);
  const model = await train(data, { l2: 1 / data.rows });
  const ratio = (await objective(model, data)) / 268.0345;
  t.diagnostic(`${ratio.toFixed(4)} of the optimum in ${model.info.passes} passes`);
  assertClose(ratio, 1, 0.01);
});
