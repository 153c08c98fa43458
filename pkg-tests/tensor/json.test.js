import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CompressedSparseTensor, DenseTensor, SparseTensor } from 'symsgd';
import { failure } from '../support/checks.js';
import { assertMatches, forRandomTensors } from './model.js';

const CLASSES = [DenseTensor, SparseTensor, CompressedSparseTensor];
const throughText = (tensor) => JSON.parse(JSON.stringify(tensor));

test('every class takes back the JSON of every tensor', () => {
  forRandomTensors(({ dtype, model, tensor }) => {
    for (const Class of CLASSES) {
      const copy = Class.from(throughText(tensor));
      assert.ok(copy instanceof Class);
      assert.deepEqual([copy.dtype, copy.reverseStride], [dtype, tensor.reverseStride]);
      assertMatches(copy, model);
    }
  });
});

test('JSON keeps every value exactly, finite or not', () => {
  const values = [0.1, NaN, Infinity, -Infinity, 0, 5e-324, 1e300];
  for (const Class of CLASSES) {
    for (const dtype of ['float16', 'float32', 'float64']) {
      const tensor = Class.from(values, { dtype });
      assert.deepEqual([...Class.from(throughText(tensor))], [...tensor]);
    }
  }
  for (const Class of [DenseTensor, SparseTensor]) {
    assert.equal(Class.from(throughText(Class.from(7))).toArray(), 7);
  }
});

test("a sparse tensor's JSON holds only its entries", () => {
  const json = new SparseTensor([2 ** 32 - 1, 9]).set([2 ** 31, 3], -Infinity).toJSON();
  assert.deepEqual(json, {
    format: 'symsgd-tensor',
    dtype: 'float64',
    shape: [2 ** 32 - 1, 9],
    reverseStride: false,
    coordinates: [[2 ** 31], [3]],
    values: ['-Infinity'],
  });
  const copy = CompressedSparseTensor.from(json, { dtype: 'float32', reverseStride: true });
  assert.deepEqual([copy.dtype, copy.get([2 ** 31, 3])], ['float32', -Infinity]);
});

test('damaged JSON is an error that names the damage', () => {
  const json = DenseTensor.from([1, 2]).toJSON();
  for (const [changes, code, message] of [
    [{ values: [1] }, 'SHAPE_MISMATCH', /2 elements, but there are 1/],
    [{ values: [1, null] }, 'TYPE_MISMATCH', /not null/],
    [{ values: [1, '2'] }, 'TYPE_MISMATCH', /not "2"/],
    [{ values: undefined }, 'TYPE_MISMATCH', /values must be an array/],
    [{ shape: undefined }, 'TYPE_MISMATCH', /shape must be/],
    [{ dtype: undefined }, 'INVALID_DATA', /a dtype/],
    [{ dtype: 'int64' }, 'INVALID_OPTION', /dtype must be/],
    [{ coordinates: [[0, 2]] }, 'OUT_OF_RANGE', /outside shape/],
  ]) {
    assert.throws(() => DenseTensor.from({ ...json, ...changes }), failure(code, message));
  }
  assert.throws(() => DenseTensor.from(json, { shape: [2] }), failure('INVALID_OPTION', /reshape/));
});
