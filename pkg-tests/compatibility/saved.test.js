// Files that each release saved, from record.js. A failure here is a break with that release.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { Model, readLibsvm, readTensor, train } from 'symsgd';
import { Model as Predictor } from 'symsgd/predict';
import { assertClose } from '../support/checks.js';

const saved = new URL('saved/', import.meta.url);

function assertPredicts(model, cases) {
  for (const { input, prediction } of cases) {
    const { label, score, probabilities = [], low = 0, high = 0, set } = model.predictOne(input);
    if (typeof label === 'number') assertClose(label, prediction.label, 1e-5, 'the label');
    else assert.equal(label, prediction.label);
    assertClose(score, prediction.score, 1e-5, 'the score');
    assertClose(probabilities, prediction.probabilities ?? [], 1e-5, 'probabilities');
    assertClose([low, high], [prediction.low ?? 0, prediction.high ?? 0], 1e-5, 'the interval');
    assert.deepEqual(set, prediction.set);
  }
}

for (const release of readdirSync(saved)) {
  const file = (name) => readFileSync(new URL(`${release}/${name}`, saved));
  const { models, tensor } = JSON.parse(file('expected.json'));

  for (const { name, classes, info, passes, cases } of models) {
    test(`the ${name} model of ${release} predicts as it did`, () => {
      const model = Model.fromBytes(file(`${name}.model`));
      assert.deepEqual(model.classes, classes);
      assert.equal(model.history.length, passes);
      // 67d456e counted the sweeps of L-BFGS in this share, as the changelog says.
      const hasSweeps = model.history.some(({ method }) => method === 'lbfgs');
      const isRedefined = (key) => key === 'parallelShare' && hasSweeps;
      const { l2Rescaled = 'l2Shape' in info, ...kept } = info;
      assert.equal('l2Shape' in model.info, l2Rescaled);
      for (const [key, value] of Object.entries(kept).filter(([key]) => !isRedefined(key)))
        assert.deepEqual(model.info[key], value, key);
      assertPredicts(model, cases);
      const again = Model.fromBytes(model.toBytes());
      assertPredicts(again, cases);
      assert.deepEqual([again.info, again.history], [model.info, model.history]);
      assertPredicts(Predictor.fromBytes(model.toBytes()), cases);
      assertPredicts(Predictor.fromBytes(file(`${name}.model`)), cases);
    });
  }

  test(`the checkpoint of ${release} resumes`, async () => {
    const resume = Model.fromBytes(file('checkpoint.model'));
    const { history } = await train(await readLibsvm(file('checkpoint.svm')), { resume });
    assert.deepEqual(history.slice(0, 2), resume.history);
    assert.equal(history.length, 6);
    assert.ok(history[5].loss < history[1].loss);
  });

  test(`the tensors of ${release} read as they did`, async () => {
    for (const format of tensor.formats) {
      assert.deepEqual((await readTensor(file(`tensor.${format}`))).toArray(), tensor.elements);
    }
  });
}

for (const name of ['checkpoint-default', 'checkpoint-exact']) {
  test(`the ${name} of 67d456e resumes to its optimum`, async () => {
    const file = (name) => readFileSync(new URL(`67d456e/${name}`, saved));
    const resume = Model.fromBytes(file(`${name}.model`));
    const { history, info } = await train(await readLibsvm(file('checkpoint.svm')), { resume });
    assert.deepEqual(history.slice(0, resume.history.length), resume.history);
    assert.ok(info.converged && info.l2 === resume.info.l2);
  });
}

test('the JSON of 67d456e scores as its bytes do', () => {
  const file = (name) => readFileSync(new URL(`67d456e/${name}`, saved), 'utf8');
  const { cases } = JSON.parse(file('expected.json')).models.find(({ name }) => name === 'auto');
  assertPredicts(Model.fromJSON(file('auto.json')), cases);
});
