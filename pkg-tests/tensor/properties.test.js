import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  CompressedSparseTensor,
  DenseTensor,
  SparseTensor,
  concatenate,
  edgeml,
  stack,
} from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { DTYPES, Dice, Model, assertMatches, forRandomTensors, indicesOf, range } from './model.js';

const matrices = { rank: () => 2 };
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

test('any run of sets gives the model', () => {
  forRandomTensors(({ dice, model, tensor }) => {
    const all = indicesOf(model.shape);
    for (let step = 0; step < 30 && all.length > 0; step++) {
      const [at, value] = [dice.pick(all), dice.pick([0, 0, 1, 5])];
      tensor.set(at, value);
      model.values[model.offset(at)] = value;
      // With a view out, the structure is checked at every use.
      if (step === 15) void tensor.indices;
    }
    assertMatches(tensor, model);
  });
});

test('conversions and exported arrays keep the elements', () => {
  forRandomTensors(({ dice, dtype, model, tensor }) => {
    const wider = dice.pick(DTYPES.filter((other) => other !== 'uint8' || dtype === other));
    const options = { dtype: wider, reverseStride: dice.unit() < 0.5 };
    const copies = [
      tensor.toDense(options),
      tensor.toSparse(options),
      tensor.toCompressed(options),
      tensor.cast(wider),
      SparseTensor.fromCoordinates(tensor.toCoordinates()),
      CompressedSparseTensor.fromCoordinates(tensor.toCoordinates()),
      CompressedSparseTensor.fromArrays(tensor.toCompressed(options).toArrays()),
      DenseTensor.from(tensor.toTypedArray(), { shape: model.shape, dtype }),
    ];
    for (const [at, value] of tensor.entries()) assert.equal(value, model.get(at));
    assert.ok(copies.every((copy) => copy.equals(tensor)));
    assertMatches(
      tensor.fill(11),
      model.map(() => 11),
    );
    for (const copy of copies) {
      assertMatches(copy, model);
      assert.equal(copy.equals(tensor), model.values.length === 0);
    }
  });
});

/** Each gives a part of the tensor, its shape, and where one of its indices lies in the source. */
const PARTS = {
  narrow(dice, t, axis) {
    const start = dice.int(0, t.shape[axis]);
    const length = dice.int(0, t.shape[axis] - start);
    const source = (at) => at.with(axis, at[axis] + start);
    return [t.narrow(axis, start, length), t.shape.with(axis, length), source];
  },
  select(dice, t, axis) {
    if (t.rank === 1 || t.shape[axis] === 0) return;
    const i = dice.int(0, t.shape[axis] - 1);
    return [t.select(axis, i), t.shape.toSpliced(axis, 1), (at) => at.toSpliced(axis, 0, i)];
  },
  slice(dice, t) {
    const starts = t.shape.map((length) => dice.int(0, length >> 1));
    const shape = t.shape.map((length, axis) => length - starts[axis]);
    return [t.slice(starts), shape, (at) => at.map((i, axis) => i + starts[axis])];
  },
  transpose: (_, t) => [t.transpose(), t.shape.toReversed(), (at) => at.toReversed()],
  swap(_, t, axis) {
    const swap = (list) => list.with(0, list[axis]).with(axis, list[0]);
    return [t.transpose(0, axis), swap(t.shape), swap];
  },
  permute(_, t, turn) {
    const axes = range(t.rank).map((axis) => (axis + turn) % t.rank);
    const source = (at) => range(t.rank).map((axis) => at[axes.indexOf(axis)]);
    return [t.permute(axes), axes.map((axis) => t.shape[axis]), source];
  },
  reshape(_, t, axis) {
    if (t.size === 0) return;
    const [all, width] = [indicesOf(t.shape), t.shape[axis]];
    return [t.reshape([-1, width]), [t.size / width, width], ([i, j]) => all[i * width + j]];
  },
  squeeze(_, t) {
    if (t.size === 1) return;
    const kept = range(t.rank).filter((axis) => t.shape[axis] !== 1);
    const source = (at) => range(t.rank).map((axis) => at[kept.indexOf(axis)] ?? 0);
    return [t.squeeze(), kept.map((axis) => t.shape[axis]), source];
  },
  expand(_, t) {
    if (!t.expand) return;
    const shape = [2, ...t.shape.map((length) => (length === 1 ? 2 : length))];
    return [t.expand(shape), shape, (at) => t.shape.map((length, axis) => at[axis + 1] % length)];
  },
  unfold(dice, t, axis) {
    if (!t.unfold || t.shape[axis] === 0) return;
    const [size, step] = [dice.int(1, t.shape[axis]), dice.int(1, 2)];
    const shape = [...t.shape.with(axis, Math.floor((t.shape[axis] - size) / step) + 1), size];
    const source = (at) => at.slice(0, -1).with(axis, at[axis] * step + at.at(-1));
    return [t.unfold(axis, size, step), shape, source];
  },
};

test('chains of views give the model, and dense ones write through', () => {
  const check = ({ dice, model, tensor }) => {
    let [part, origin, shared] = [tensor, (at) => at, tensor instanceof DenseTensor];
    for (let step = 0; step < 3; step++) {
      const name = dice.pick(Object.keys(PARTS));
      const made = PARTS[name](dice, part, dice.int(0, part.rank - 1));
      if (!made) continue;
      shared &&= name !== 'reshape' || part.isContiguous;
      const [before, [next, shape, source]] = [origin, made];
      [part, origin] = [next, (at) => before(source(at))];
      assertMatches(part, new Model(shape, (at) => model.get(origin(at))));
    }
    if (part === tensor || part.size === 0) return;
    const at = dice.pick(indicesOf(part.shape));
    if (part.data) part.data[total(at.map((i, axis) => i * part.strides[axis]))] = 0;
    else part.set(at, 0);
    if (shared) model.values[model.offset(origin(at))] = 0;
    assertMatches(tensor, model);
  };
  forRandomTensors(check, { rounds: 1000 });
});

test('rows, columns, diagonals and triangles', () => {
  const check = ({ dice, model, tensor }) => {
    const [rows, columns, ...rest] = model.shape;
    for (const [axis, method] of ['selectRows', 'selectColumns'].entries()) {
      const picks = range(model.shape[axis] && 5).map(() => dice.int(0, model.shape[axis] - 1));
      const picked = (at) => model.get(at.with(axis, picks[at[axis]]));
      assertMatches(tensor[method](picks), new Model(model.shape.with(axis, picks.length), picked));
    }
    const k = dice.int(-2, 2);
    assertMatches(
      tensor.lowerTriangle(k),
      model.map((x, [i, j]) => (j - i <= k ? x : 0)),
    );
    assertMatches(
      tensor.upperTriangle(k),
      model.map((x, [i, j]) => (j - i >= k ? x : 0)),
    );
    const on = range(rows).filter((i) => i + k >= 0 && i + k < columns);
    if (on.length === 0) return;
    const element = ([n, ...at]) => model.get([on[n], on[n] + k, ...at]);
    assertMatches(tensor.diagonal(k), new Model([on.length, ...rest], element));
  };
  forRandomTensors(check, { rank: (dice) => dice.int(2, 3) });
});

test('joining tensors of mixed layouts', () => {
  forRandomTensors(({ dice, dtype, model, tensor }) => {
    const axis = dice.int(0, tensor.rank - 1);
    const length = model.shape[axis];
    const other = dice.model(model.shape.with(axis, 2), dtype);
    const joined = (at) =>
      at[axis] < length ? model.get(at) : other.get(at.with(axis, at[axis] - length));
    assertMatches(
      concatenate([tensor, dice.tensor(other, dtype)], axis),
      new Model(model.shape.with(axis, length + 2), joined),
    );
    const twin = dice.model(model.shape, dtype);
    const place = dice.int(0, tensor.rank);
    assertMatches(
      stack([tensor, dice.tensor(twin, dtype)], place),
      new Model(model.shape.toSpliced(place, 0, 2), (at) =>
        [model, twin][at[place]].get(at.toSpliced(place, 1)),
      ),
    );
  });
});

test('elementwise arithmetic', () => {
  forRandomTensors(({ dice, dtype, model, tensor }) => {
    const other = dice.model(model.shape, dtype);
    const operand = dice.tensor(other, dtype);
    const row = range(model.shape.at(-1));
    assertMatches(
      tensor.add(operand),
      model.map((x, at) => x + other.get(at)),
    );
    assertMatches(
      tensor.multiply(operand),
      model.map((x, at) => x * other.get(at)),
    );
    assertMatches(
      tensor.add(row),
      model.map((x, at) => x + at.at(-1)),
    );
    assertMatches(
      tensor.multiply(row),
      model.map((x, at) => x * at.at(-1)),
    );
    assertMatches(
      tensor.pow(2),
      model.map((x) => x * x),
    );
    assertMatches(
      tensor.scale(3),
      model.map((x) => 3 * x),
    );
    assertMatches(
      tensor.clip(0, 4),
      model.map((x) => Math.min(4, Math.max(0, x))),
    );
    assertMatches(tensor, model);
    assertMatches(
      tensor.multiplyInPlace(tensor).addInPlace(tensor),
      model.map((x) => 2 * x * x),
    );
  });
});

test('subtracting, dividing, mapping and clipping on one side', () => {
  forRandomTensors(({ dice, dtype, model, tensor }) => {
    const other = dice.model(model.shape, dtype);
    const operand = dice.tensor(other, dtype);
    const row = range(model.shape.at(-1));
    const signed = dtype === 'uint8' ? tensor.cast('int32') : tensor;
    const real = tensor.cast(dice.pick(['float32', 'float64']));
    const round = real.dtype === 'float32' ? Math.fround : Number;
    const stored = (change) => (x, at) =>
      x !== 0 || tensor instanceof DenseTensor ? change(x, at) : 0;
    for (const [found, element] of [
      [signed.subtract(operand), (x, at) => x - other.get(at)],
      [signed.subtract(row), (x, at) => x - at.at(-1)],
      [signed.toDense().subtract(3), (x) => x - 3],
      [real.divide(operand), stored((x, at) => round(x / other.get(at)))],
      [real.divide(row), stored((x, at) => round(x / at.at(-1)))],
      [real.divide(49), (x) => round(x / 49)],
      [tensor.map((x) => (x + 10) % 3), stored((x) => (x + 10) % 3)],
      [tensor.clip(0), (x) => Math.max(x, 0)],
      [tensor.clip(undefined, 2), (x) => Math.min(x, 2)],
      [tensor.clip(), Math.sign],
      [real.divideInPlace(real), stored((x) => x / x)],
    ]) {
      assertMatches(found, model.map(element));
    }
    assertMatches(tensor, model);
    assertMatches(tensor.mapInPlace(Math.abs), model.map(Math.abs));
    assertMatches(
      tensor.subtractInPlace(tensor),
      model.map(() => 0),
    );
  });
});

test("map's function may use tensors, and if it fails nothing changes", () => {
  for (const Class of [DenseTensor, SparseTensor, CompressedSparseTensor]) {
    const t = Class.from([1, 0, 2], { dtype: 'uint8' });
    assert.deepEqual(t.map((x) => x * t.scale(2).sum()).toArray(), [6, 0, 12]);
    assert.throws(() => t.mapInPlace((x) => x * 200), failure('TYPE_MISMATCH', /400/));
    const trap = new WebAssembly.RuntimeError('of another module');
    assert.throws(() => t.mapInPlace((x) => (x < 2 ? 9 : assert.fail(trap))), trap);
    assert.deepEqual(t.toArray(), [1, 0, 2]);
    if (Class === DenseTensor) continue;
    assert.throws(() => t.mapInPlace(() => t.set([1], 5).sum()), failure('BUSY', /gained or lost/));
  }
});

test('dot products of every pair of layouts and types', () => {
  for (let seed = 0; seed < 300; seed++) {
    const dice = new Dice(seed);
    const shape = [dice.int(0, 20)];
    const dtypes = [dice.pick(DTYPES), dice.pick(DTYPES)];
    const [a, b] = dtypes.map((dtype) => dice.model(shape, dtype));
    const expected = total(a.values.map((x, i) => x * b.values[i]));
    const left = dice.tensor(a, dtypes[0]);
    assert.equal(left.dot(dice.tensor(b, dtypes[1])), expected);
    assert.equal(left.dot(b.values), expected);
    assert.equal(left.dot(left), total(a.values.map((x) => x * x)));
  }
  const large = DenseTensor.from(Float32Array.of(2 ** 70, 1, 1, 1));
  assert.equal(large.dot(large), 2 ** 140);
  const sparse = SparseTensor.from([0, 2]);
  for (const odd of [DenseTensor.from([NaN, 3]), SparseTensor.from([NaN, 3])]) {
    assert.deepEqual([sparse.dot(odd), odd.dot(sparse)], [6, 6]);
  }
});

test('an operand that shares the storage is read before it is written', () => {
  const t = DenseTensor.from([1, 2, 3, 4], { shape: [2, 2] });
  const { data } = t;
  t.addInPlace(t.transpose());
  assert.deepEqual([...data], [2, 5, 5, 8]);
});

test('reductions', () => {
  const reductions = [
    [(t, axis) => t.sum(axis), total],
    [(t, axis) => t.mean(axis), (xs) => total(xs) / xs.length],
    [(t, axis) => t.min(axis), (xs) => Math.min(...xs)],
    [(t, axis) => t.max(axis), (xs) => Math.max(...xs)],
    [(t, axis) => t.norm(1, axis), (xs) => total(xs.map(Math.abs))],
    [(t, axis) => t.norm(2, axis), (xs) => Math.sqrt(total(xs.map((x) => x * x)))],
    [(t, axis) => t.norm(Infinity, axis), (xs) => Math.max(...xs.map(Math.abs))],
  ];
  forRandomTensors(({ dice, model, tensor }) => {
    if (tensor.size === 0) return assert.equal(tensor.sum(), 0);
    const axis = dice.int(0, tensor.rank - 1);
    const line = (at) => range(model.shape[axis]).map((i) => model.get(at.toSpliced(axis, 0, i)));
    for (const [ours, plain] of reductions) {
      assert.equal(ours(tensor), plain(model.values));
      assertMatches(
        ours(tensor, axis),
        new Model(model.shape.toSpliced(axis, 1), (at) => plain(line(at))),
      );
    }
  });
});

test('row normalisation', () => {
  forRandomTensors(({ model, tensor }) => {
    const norm = (i) => Math.hypot(...range(model.shape[1]).map((j) => model.get([i, j]))) || 1;
    const expected = model.map((x, [i]) => x / norm(i));
    assertClose([...tensor.cast('float32').normalizeRows()], expected.values, 1e-7);
  }, matrices);
});

test('selection and thresholding agree with a sort', () => {
  forRandomTensors(({ dice, model, tensor }) => {
    const { values } = model;
    const sorted = values.toSorted((a, b) => a - b);
    assert.deepEqual(
      range(values.length).map((i) => edgeml.kthSmallest(tensor, i + 1)),
      sorted,
    );
    const fraction = dice.int(0, 8) / 8;
    const ranked = range(values.length).sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
    const kept = new Set(ranked.slice(0, Math.round(fraction * values.length)));
    const expected = model.map((x, at) => (kept.has(model.offset(at)) ? x : 0));
    assertMatches(tensor.hardThresholdInPlace(fraction), expected);
  });
});

test('products of every layout, here and on the pool', async () => {
  for (let seed = 0; seed < 300; seed++) {
    const dice = new Dice(seed);
    const [dtype, rows, inner] = [dice.pick(DTYPES), dice.int(0, 5), dice.int(0, 20)];
    const columns = dice.pick([[], [], [0], [1], [6], [63]]);
    const [a, b] = [dice.model([rows, inner], dtype), dice.model([inner, ...columns])];
    const element = ([i, ...j]) => total(range(inner).map((k) => a.get([i, k]) * b.get([k, ...j])));
    const expected = new Model([rows, ...columns], element);
    const [left, right] = [dice.tensor(a, dtype), dice.tensor(b, dice.pick(DTYPES.slice(0, 4)))];
    assertMatches(left.matmul(right), expected);
    assertMatches(await left.matmulAsync(right), expected);
  }
});

test('a product of many tasks has the same bits on the pool', async () => {
  const dice = new Dice(1);
  const [rows, inner, entries] = [3000, 2000, 200_000];
  const coordinates = [rows, inner].map((n) =>
    Int32Array.from({ length: entries }, () => dice.int(0, n - 1)),
  );
  const values = Float32Array.from({ length: entries }, dice.unit);
  const right = DenseTensor.from(Float32Array.from({ length: inner * 32 }, dice.unit), {
    shape: [inner, 32],
  });
  const expected = new Float64Array(rows * 32);
  const { data } = right;
  values.forEach((x, n) => {
    for (let j = 0; j < 32; j++)
      expected[coordinates[0][n] * 32 + j] += x * data[coordinates[1][n] * 32 + j];
  });
  for (const reverseStride of [false, true]) {
    const left = CompressedSparseTensor.fromCoordinates({
      shape: [rows, inner],
      coordinates,
      values,
      reverseStride,
    });
    let progress;
    const product = await left.matmulAsync(right, { onProgress: (now) => (progress = now) });
    assertClose(product.data, expected, 1e-4);
    assert.deepEqual(product.data, left.matmul(right).data);
    assert.ok(progress.done > 1 && progress.done === progress.total);
  }
});
