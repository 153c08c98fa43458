// The static constructors that the tensor classes share.
import { SymSgdError } from '../errors.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/engine.js';
import { FORM, number, perAxis, wrongType } from './arguments.js';
import { TensorCore, wrapTensor } from './core.js';
import { Scratch, type Layout } from './input.js';
import { isTensorJson, valuesOfJson } from './json.js';
import type { Tensor } from './any.js';
import type { CoordinateArrays, TensorFromOptions, TensorJson, TensorOptions } from './types.js';

export function from(layout: Layout, source: unknown, options: TensorFromOptions): Tensor {
  checkOptions('from', options, { ...FORM, shape: 'any' });
  const { shape, dtype, reverseStride = false } = options;
  if (shape && (TensorCore.isTensor(source) || isTensorJson(source))) {
    throw new SymSgdError('INVALID_OPTION', 'a tensor already has a shape; use reshape()');
  }
  if (isTensorJson(source)) return fromJson(layout, source, options);
  return Scratch.during((scratch) => {
    const raw = TensorCore.isTensor(source)
      ? TensorCore.raw(source)
      : scratch.dense(source, shape, dtype);
    return wrapTensor(raw.convert(layout, dtype ?? raw.dtype(), reverseStride));
  });
}

function fromJson(layout: Layout, json: TensorJson, options: TensorOptions): Tensor {
  const values = valuesOfJson(json);
  const { dtype = json.dtype, reverseStride = json.reverseStride } = options;
  const { shape, coordinates } = json;
  if (coordinates !== undefined) {
    return fromCoordinates(layout, { shape, coordinates, values, dtype, reverseStride });
  }
  return from(layout, { data: values, shape }, { dtype, reverseStride });
}

export function identity(layout: Layout, size: number, options: TensorOptions): Tensor {
  checkOptions('identity', options, FORM);
  const { dtype = 'float64', reverseStride = false } = options;
  return call(({ Tensor }) =>
    wrapTensor(Tensor.identity(number(size, 'size'), layout, dtype, reverseStride)),
  );
}

export function fromCoordinates(layout: Layout, arrays: CoordinateArrays): Tensor {
  const kinds = { ...FORM, shape: 'any', coordinates: 'any', values: 'any' } as const;
  checkOptions('fromCoordinates', arrays, kinds);
  const { coordinates, dtype, reverseStride = false } = arrays;
  const shape = perAxis(arrays.shape, 'shape');
  if (!Array.isArray(coordinates)) throw wrongType('coordinates', 'an array', coordinates);
  if (coordinates.length !== shape.length) {
    const message = `coordinates must hold an array for each of the ${shape.length} axes`;
    throw new SymSgdError('SHAPE_MISMATCH', message);
  }
  return Scratch.during((scratch) => {
    const values = scratch.array(arrays.values, 'values', dtype);
    const joined = scratch.joined(coordinates, 'coordinates', 'int32');
    return wrapTensor(
      values.atCoordinates(shape, joined, layout, dtype ?? values.dtype(), reverseStride),
    );
  });
}
