import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  Dataset,
  DenseTensor,
  Model,
  clip,
  mergeRegistries,
  scale,
  streamLibsvm,
  threshold,
  train,
} from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { toLibsvm } from '../support/synthetic.js';
import { generated, interrupt, parameters } from '../support/training.js';
import { valuesOf } from './helpers.js';

const rows = generated({ rows: 1500, features: 60 });
const { data } = rows;
const first = { indices: [0], values: [1] };
const budget = { 'outputs.*.weights': threshold({ count: 10 }) };

test('the registry has the documented names and tags', async () => {
  const model = await train(generated({ rows: 300, classes: 3 }).data, {
    passes: 2,
    l2: 0.01,
    validation: 0.2,
  });
  const { registry } = model;
  assert.equal(model.registry, registry);
  assert.deepEqual(
    [registry.tags, registry.keys()],
    [['model'], ['outputs', 'settings', 'metrics']],
  );
  assert.deepEqual(valuesOf(registry, '*.*<output>.bias'), [...model.bias]);
  assert.deepEqual(
    valuesOf(registry, 'outputs.*.weights').map((each) => each.toArray()),
    model.weights.toArray(),
  );
  const settings = registry.resolveGet('*<settings>.*');
  assert.equal(settings.length, 11);
  for (const { path, value } of settings) assert.equal(value, model.info[path.split('.')[1]], path);
  const { loss, validationLoss } = model.history[model.info.bestPass - 1];
  assert.deepEqual(valuesOf(registry, '*<metrics>.*'), [
    240,
    2,
    loss,
    validationLoss,
    model.info.converged,
  ]);
});

test('every way of writing reaches the next prediction and the saved bytes', async () => {
  const model = await train(data, { passes: 2 });
  const output = model.registry.resolveGetOne('outputs.0');
  const writes = [
    [() => output.set('weights', new DenseTensor(output.get('weights').shape)).set('bias', 1), 1],
    [() => model.registry.resolveSet('outputs.*.bias', 2), 2],
    [() => output.get('weights').set([0], 1), 3],
    [() => (model.weights.data[0] = 2), 4],
    [() => (model.bias[0] = 3), 5],
    [() => (output.get('weights').data[0] = 3), 6],
    [() => model.registry.modify('outputs.*.*', scale(2)), 12],
  ];
  for (const [write, score] of writes) {
    write();
    assert.equal(model.predictOne(first).score, score);
    assert.equal((await model.scores([first])).get([0, 0]), score);
    assert.equal(output.get('bias') + output.get('weights').get([0]), score);
    const loaded = Model.fromBytes(model.toBytes());
    assert.equal(loaded.predictOne(first).score, score);
    assert.deepEqual(loaded.toBytes(), model.toBytes());
  }
});

test('a running job does not see a later write', async () => {
  const model = await train(data, { passes: 1 });
  const [weights, { score }] = [model.weights.data, model.predictOne(first)];
  const running = model.scores([first]);
  weights.fill(100);
  assert.equal((await running).get([0, 0]), score);
});

test('a bad set is refused and changes nothing', async () => {
  const model = await train(data, { passes: 1 });
  const [{ registry }, bytes] = [model, model.toBytes()];
  const cases = [
    ['outputs.*.*', new DenseTensor([model.weights.shape[1]]), 'TYPE_MISMATCH'],
    ['outputs.0.weights', new DenseTensor([3]), 'SHAPE_MISMATCH'],
    ['outputs.0.bias', 1e60, 'INVALID_DATA'],
    ['settings.l2', 1, 'UNSUPPORTED'],
    ['outputs.0.extra', 1, 'UNSUPPORTED'],
  ];
  for (const [pattern, value, code] of cases) {
    assert.throws(
      () => registry.resolveSet(pattern, value, { add: true }),
      failure(code, /"(outputs|settings)\./),
    );
  }
  assert.throws(() => registry.remove('outputs'), failure('UNSUPPORTED', /part of a model/));
  registry.clone().modify('outputs.*.*', scale(2));
  assert.deepEqual(model.toBytes(), bytes);
});

test('views follow partialFit, and an edited model trains on as its saved copy does', async () => {
  const model = await train(data, { passes: 1 });
  const [output, weights, bias] = [
    model.registry.resolveGetOne('outputs.0'),
    model.weights.data,
    model.bias,
  ];
  model.registry.modify('outputs.*.weights', threshold(0.5));
  const loaded = Model.fromBytes(model.toBytes());
  await Promise.all([model.partialFit(data), loaded.partialFit(data)]);
  assert.deepEqual(model.toBytes(), loaded.toBytes());
  assert.deepEqual([...weights, ...bias], parameters(loaded));
  await model.partialFit(Dataset.from([{ indices: [99], values: [1] }], [1]));
  output.get('weights').set([99], 7);
  assert.equal(model.weights.get([0, 99]), 7);
});

test("models' registries merge in place", async () => {
  const [a, b] = await Promise.all([1, 2].map((seed) => train(data, { passes: 1, seed })));
  const expected = parameters(a).map((value, at) => (value + parameters(b)[at]) / 2);
  mergeRegistries(a.registry, [a.registry, b.registry], { patterns: 'outputs.*.*' });
  assertClose(parameters(a), expected, 1e-6);
});

test('modifiers follow every pass, and the next goes on from their result', async () => {
  const seen = [];
  const options = { passes: 3, tolerance: 0, l2: 1e-3 };
  const onPass = ({ model }) => seen.push(model.weights.nonZeroCount);
  const model = await train(data, {
    ...options,
    onPass,
    modifiers: { ...budget, '*.*.bias': clip(0, 0) },
  });
  assert.deepEqual([seen, model.weights.nonZeroCount, model.bias[0]], [[10, 10, 10], 10, 0]);
  const [plain, upset] = [
    await train(data, options),
    await train(data, { ...options, modifiers: { 'outputs.*.*': scale(-5) } }),
  ];
  assert.equal(upset.history[0].loss, plain.history[0].loss);
  assert.ok(upset.history[1].loss > plain.history[1].loss);
});

test('with validation, the kept pass is modified once', async () => {
  const passes = [];
  const onPass = ({ model }) => passes.push(parameters(model));
  const modifiers = { 'outputs.*.weights': scale(3) };
  const model = await train(data, {
    passes: 4,
    learningRate: 0.1,
    validation: 0.2,
    modifiers,
    onPass,
  });
  assert.ok(model.info.bestPass < model.info.passes);
  assert.deepEqual(parameters(model), passes[model.info.bestPass - 1]);
});

test('modifiers work on streams, and a resumed run gives the same bits', async () => {
  const bytes = toLibsvm(rows);
  const options = { passes: 4, tolerance: 0, memoryBudget: 1 << 15, modifiers: budget };
  for (const source of [data, streamLibsvm(bytes)]) {
    const whole = await train(source, options);
    assert.equal(whole.weights.nonZeroCount, 10);
    const { model } = await interrupt((control) => train(source, { ...options, ...control }), 2);
    const resumed = await train(source, { ...options, resume: Model.fromBytes(model.toBytes()) });
    assert.deepEqual(resumed.toBytes(), whole.toBytes());
  }
  const once = await train(streamLibsvm(new Blob([bytes]).stream()), options);
  assert.deepEqual([once.info.stoppedBy, once.weights.nonZeroCount], ['source', 10]);
});

test('a resume never undoes an edited bias', async () => {
  const { model } = await interrupt((control) => train(data, { passes: 4, ...control }), 2);
  model.bias[0] += 1;
  await assert.rejects(train(data, { resume: model }), failure('INVALID_OPTION', /as initial/));
});

test('a modifier that cannot work ends the run', async () => {
  const cases = [
    [{ weights: clip() }, failure('INVALID_OPTION', /"weights" matches nothing/)],
    [{ 'a<': clip() }, failure('INVALID_OPTION', /malformed/)],
    [{ '*': 1 }, failure('INVALID_OPTION', /a modifier must be/)],
    [[clip()], failure('INVALID_OPTION', /modifiers must be/)],
    [{ 'outputs.*.bias': () => NaN }, failure('INVALID_DATA', /NaN/)],
    [{ 'outputs.*.bias': () => assert.fail('mine') }, { message: 'mine' }],
  ];
  for (const [modifiers, error] of cases)
    await assert.rejects(train(data, { passes: 1, modifiers }), error);
});

test('the size report tells where the bytes go', async () => {
  const model = await train(data, { passes: 1 });
  const [dense, sparse] = [model, model.prune({ count: 6 })].map((each) => {
    assert.equal(each.sizeReport().bytes, each.toBytes().length);
    return each.sizeReport();
  });
  assert.deepEqual(
    [dense.weights, dense.sparse, dense.weightBytes, dense.denseBytes],
    [60, false, 240, 240],
  );
  assert.deepEqual([sparse.nonZeroWeights, sparse.sparse, sparse.weightBytes], [6, true, 30]);
});
