import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, Model, mergeModels, readLibsvm, train } from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { checkout, execute, realData, scratchFolder, symsgd } from '../support/environment.js';
import { synthetic, toLibsvm } from '../support/synthetic.js';
import { generated, parameters } from '../support/training.js';

const scoresOf = async (model, rows) => [...(await model.scores(rows)).data];
const libsvm = (text) => readLibsvm(new TextEncoder().encode(text));

test("scores are the parts' mean, whatever their conditioning and features", async () => {
  const [narrow, wide] = [30, 50].map((features) => generated({ rows: 400, features }).data);
  const parts = [await train(narrow, { conditioning: false }), await train(wide)];
  const [a, b] = await Promise.all(parts.map((part) => scoresOf(part, wide)));
  assertClose(
    await scoresOf(mergeModels(parts), wide),
    a.map((x, at) => (x + b[at]) / 2),
    1e-5,
  );
  const weighted = mergeModels(parts, { weights: [3, 8] });
  assertClose(
    await scoresOf(weighted, wide),
    a.map((x, at) => (3 * x + 8 * b[at]) / 11),
    1e-5,
  );
  const [few, all] = parts.map((part) => [...part.weights.data]);
  const largest = all.map((weight, j) => Math.max(weight, few[j] ?? 0));
  assert.deepEqual([...mergeModels(parts, { method: 'max' }).weights.data], largest);
  assert.deepEqual(parameters(mergeModels(parts, { weights: [0, 1] })), parameters(parts[1]));
});

test('a libsvm index means the same in parts read with different bases', async () => {
  const texts = ['0 1:1\n1 2:1 3:1\n', '0 0:1 1:2\n1 2:1\n'];
  const parts = await Promise.all(texts.map(async (text) => train(await libsvm(text))));
  for (const probe of await Promise.all(['0 1:1\n0 3:1\n', '0 0:1\n0 2:1\n'].map(libsvm))) {
    const [a, b] = await Promise.all(parts.map((part) => scoresOf(part, probe)));
    for (const order of [parts, parts.toReversed()]) {
      assertClose(
        await scoresOf(mergeModels(order), probe),
        a.map((x, at) => (x + b[at]) / 2),
        1e-6,
      );
    }
  }
});

test('parts that agree with one softmax model merge into it', async () => {
  const truth = { a: [2, -1, 0.5], b: [0, 3, -1], c: [-4, 1, 2], d: [1, 1, 1] };
  const part = async (classes, offset) => {
    const model = await train(
      Dataset.from(
        classes.map((_, at) => [at, 1]),
        classes,
      ),
      { passes: 1 },
    );
    const [low, high] = classes.map((name) => truth[name]);
    const lines =
      classes.length === 2
        ? [high.map((x, j) => x - low[j])]
        : classes.map((name) => truth[name].map((x) => x + offset));
    lines.forEach(([x, y, bias], output) => {
      model.weights.data.set([x, y], 2 * output);
      model.bias[output] = bias;
    });
    return model;
  };
  const odds = Object.values(truth).map(([x, y, bias]) => Math.exp(0.3 * x + 0.2 * y + bias));
  const expected = odds.map((each) => each / odds.reduce((sum, x) => sum + x));
  for (const groups of [
    ['ab', 'bc', 'cd'],
    ['abc', 'bcd', 'ad'],
  ]) {
    const parts = await Promise.all(groups.map((group, at) => part([...group], 5 * at)));
    const merged = mergeModels(parts, { weights: [1, 2, 7] });
    assert.deepEqual(merged.classes, [...'abcd']);
    assertClose(merged.predictOne([0.3, 0.2]).probabilities, expected, 1e-5);
  }
});

test('parts that each saw two classes predict about as well as one run', async () => {
  const [{ x, labels, data }, held] = [1, 2].map((seed) =>
    generated({ rows: 4000, features: 30, classes: 3, seed }),
  );
  for (const loss of ['logistic', 'hinge']) {
    const without = (label) =>
      Dataset.from(
        x.filter((_, row) => labels[row] !== label),
        labels.filter((each) => each !== label),
      );
    const parts = await Promise.all([0, 2].map((label) => train(without(label), { loss })));
    const [merged, whole] = await Promise.all(
      [mergeModels(parts), await train(data, { loss })].map((model) => model.evaluate(held.data)),
    );
    assertClose(merged.accuracy, whole.accuracy, 0.02, loss);
  }
});

test('numbers as classes merge with their spellings as texts', async () => {
  const x = [
    [1, 0],
    [0, 1],
  ];
  const parts = await Promise.all(
    [
      [2, 10],
      ['2', '10'],
    ].map((labels) => train(Dataset.from(x, labels))),
  );
  assert.deepEqual(await mergeModels(parts, { weights: [9, 1] }).predict(x), ['2', '10']);
});

test('a merged model saves, prunes and trains on', async () => {
  const [a, b] = [1, 2].map((seed) => generated({ rows: 500, seed }).data);
  const merged = mergeModels([await train(a), await train(b)]);
  const loaded = Model.fromBytes(merged.toBytes());
  assert.equal(merged.info.rows, 1000);
  assert.deepEqual(merged.prune({ count: 20 }).toBytes(), loaded.prune({ count: 20 }).toBytes());
  const { logLoss } = await merged.evaluate(a);
  assert.ok((await (await train(a, { initial: merged })).evaluate(a)).logLoss < logLoss);
  await Promise.all([merged.partialFit(a), loaded.partialFit(a)]);
  assert.deepEqual(merged.toBytes(), loaded.toBytes());
  assert.ok((await merged.evaluate(a)).logLoss < logLoss);
});

test('text models need one recipe, and unlike models are refused', async () => {
  const [a, b] = await Promise.all(
    [
      ['good fun', 'bad dull'],
      ['good film', 'bad plot'],
    ].map((texts) => Dataset.fromTexts(texts, ['yes', 'no'])),
  );
  const first = await train(a);
  const merged = mergeModels([first, await train(b, { recipe: first.recipe })]);
  assert.deepEqual(
    ['good', 'bad'].map((text) => merged.predictOne(text).label),
    ['yes', 'no'],
  );
  const dense = (width) =>
    train(Dataset.from([Array(width).fill(1), Array(width).fill(2)], [0, 1]));
  const cases = [
    [[first, await train(b)], 'INVALID_MODEL', /one shared recipe/],
    [[first, await train(a, { loss: 'hinge' })], 'INVALID_MODEL', /different losses/],
    [[await dense(2), await dense(3)], 'SHAPE_MISMATCH', /rows of 2 features/],
    [[], 'INVALID_DATA', /nothing to merge/],
    [[first, {}], 'INVALID_OPTION', /must be a Model/],
  ];
  for (const [models, code, message] of cases)
    assert.throws(() => mergeModels(models), failure(code, message));
});

test('symsgd merge saves what mergeModels gives', async () => {
  const cwd = scratchFolder();
  const parts = await Promise.all([1, 2].map((seed) => train(generated({ rows: 100, seed }).data)));
  parts.forEach((part, at) => writeFileSync(join(cwd, `${at}.model`), part.toBytes()));
  const merge = (...flags) => symsgd(['merge', '0.model', '1.model', ...flags], { cwd });
  assert.equal((await merge('--weights', '3,8', '--out', 'both.model')).status, 0);
  assert.equal((await merge('--weights', '3', '--out', 'both.model')).status, 2);
  assert.match((await merge()).stderr, /needs --out/);
  assert.deepEqual(
    new Uint8Array(readFileSync(join(cwd, 'both.model'))),
    mergeModels(parts, { weights: [3, 8] }).toBytes(),
  );
});

/** The accuracy of the merged shards, and of one run. */
async function runShards(...paths) {
  const script = join(scratchFolder(), 'shards.js');
  copyFileSync(join(checkout, 'examples/shards.js'), script);
  const { status, stdout, stderr } = await execute(process.execPath, [script, ...paths]);
  assert.equal(status, 0, stderr);
  return stdout
    .match(/(?<=accuracy ).*/g)
    .slice(-2)
    .map(Number);
}

test('the example of four processes comes within a point of one run', async () => {
  const path = join(scratchFolder(), 'rows.svm');
  writeFileSync(path, toLibsvm(synthetic({ rows: 20_000 })));
  assertClose(...(await runShards(path)), 0.01);
});

const imdb = () => ['train', 'test'].map((part) => realData.path(`imdb.${part}.svm.gz`));

test('imdb in four processes comes within a point of one run', realData.needs, async (t) => {
  const [merged, whole] = await runShards(...imdb());
  t.diagnostic(`merged ${merged}, one run ${whole}`);
  assertClose(merged, whole, 0.01);
});

test(
  'imdb pruned to a tenth loses under a point, in under 30% of the bytes',
  realData.needs,
  async (t) => {
    const [learn, held] = await Promise.all(imdb().map((path) => readLibsvm(path)));
    const model = await train(learn);
    const pruned = model.prune({ fraction: 0.1 });
    const [before, after] = await Promise.all([model, pruned].map((each) => each.evaluate(held)));
    const { bytes, denseBytes } = pruned.sizeReport();
    t.diagnostic(
      `accuracy ${before.accuracy} to ${after.accuracy}, ${bytes} bytes of ${denseBytes}`,
    );
    assert.ok(before.accuracy - after.accuracy < 0.01);
    assert.ok(bytes < 0.3 * denseBytes);
  },
);
