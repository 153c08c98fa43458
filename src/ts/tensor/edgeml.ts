// The matrix utilities after Microsoft's EdgeML that are not tensor methods. All are synchronous.
import { SymSgdError } from '../errors.js';
import { checkOptions } from '../options.js';
import { copyIn, takeOut } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { asBytes, tagOf } from '../values.js';
import { number, wrongType } from './arguments.js';
import { withOperand } from './base.js';
import type { CompressedSparseTensor } from './compressed.js';
import { wrapTensor } from './core.js';
import type { DenseTensor } from './dense.js';
import { isTensor, rawTensor } from './internal.js';
import { takeText } from './output.js';
import type { Operand, Tensor } from './any.js';

export interface BufferHeader {
  rows: number;
  columns: number;
  /** Of the whole buffer. */
  byteLength: number;
}

const HEADER_BYTES = 24;

function bytesOf(buffer: unknown): Uint8Array {
  const bytes = asBytes(buffer);
  if (bytes) return bytes;
  throw wrongType('the buffer', 'a Uint8Array or an ArrayBuffer', buffer);
}

function read(buffer: unknown, format: string): Tensor {
  return wrapTensor(call(({ Tensor }) => Tensor.read(copyIn(bytesOf(buffer)), format)));
}

function readHeader(buffer: unknown, sparse: boolean): BufferHeader & { nonZeroCount: number } {
  const head = bytesOf(buffer).subarray(0, HEADER_BYTES);
  const [rows = 0, columns = 0, nonZeroCount = 0, byteLength = 0] = call((wasm) =>
    wasm.readBufferHeader(head, sparse),
  );
  return { rows, columns, nonZeroCount, byteLength };
}

/** A matrix of any layout as EdgeML's dense buffer. Values are rounded to float32. */
export function toDenseBuffer(matrix: Tensor): Uint8Array<ArrayBuffer> {
  return takeOut(call(() => rawTensor(matrix).write('edgeml-dense')));
}

/** A matrix of any layout as EdgeML's sparse buffer. Values are rounded to float32. */
export function toSparseBuffer(matrix: Tensor): Uint8Array<ArrayBuffer> {
  return takeOut(call(() => rawTensor(matrix).write('edgeml-sparse')));
}

/** A column-major float32 copy. */
export function fromDenseBuffer(buffer: Uint8Array | ArrayBuffer): DenseTensor<'float32', 2> {
  return read(buffer, 'edgeml-dense') as DenseTensor<'float32', 2>;
}

/** A float32 CSC copy. */
export function fromSparseBuffer(
  buffer: Uint8Array | ArrayBuffer,
): CompressedSparseTensor<'float32', 2> {
  return read(buffer, 'edgeml-sparse') as CompressedSparseTensor<'float32', 2>;
}

/** The length of `toDenseBuffer(matrix)`, without writing it. */
export function denseBufferSize(matrix: Tensor): number {
  return call(() => rawTensor(matrix).bufferSize(false));
}

/** The length of `toSparseBuffer(matrix)`, without writing it. */
export function sparseBufferSize(matrix: Tensor): number {
  return call(() => rawTensor(matrix).bufferSize(true));
}

/** Needs only the first 16 bytes. */
export function readDenseHeader(buffer: Uint8Array | ArrayBuffer): BufferHeader {
  const { rows, columns, byteLength } = readHeader(buffer, false);
  return { rows, columns, byteLength };
}

/** Needs only the first 24 bytes. */
export function readSparseHeader(
  buffer: Uint8Array | ArrayBuffer,
): BufferHeader & { nonZeroCount: number } {
  return readHeader(buffer, true);
}

/** Tabs between columns and newlines between rows. Exact by default; EdgeML prints `digits: 6`. */
export function toAscii(matrix: Tensor, options: { digits?: number } = {}): string {
  checkOptions('toAscii', options, { digits: 'count' });
  return takeText(call(() => rawTensor(matrix).write('ascii', options.digits)));
}

/** A float64 matrix. */
export function fromAscii(text: string): DenseTensor<'float64', 2> {
  if (typeof text !== 'string') throw wrongType('the text', 'a string', text);
  return read(new TextEncoder().encode(text), 'ascii') as DenseTensor<'float64', 2>;
}

/** The k-th smallest of all elements, counted from 1, in linear time. The input is not reordered. */
export function kthSmallest(values: Operand, k: number): number {
  return withOperand(values, (raw) => raw.kthSmallest(number(k, 'k')));
}

/** The kilobytes that matrices take as float32, each stored dense or sparse, whichever is less. */
export function modelSizeKb(
  matrices: readonly (Tensor | { rows: number; columns: number; density: number })[],
): number {
  if (tagOf(matrices) !== 'Array') throw wrongType('matrices', 'an array', matrices);
  return matrices.reduce((sum, matrix) => {
    const sizes = isTensor(matrix) ? sizesOf(matrix) : matrix;
    checkOptions('modelSizeKb', sizes, { rows: 'any', columns: 'any', density: 'any' });
    const rows = number(sizes.rows, 'rows');
    const columns = number(sizes.columns, 'columns');
    const density = number(sizes.density, 'density');
    return sum + call((wasm) => wasm.matrixKilobytes(rows, columns, density));
  }, 0);
}

function sizesOf(matrix: Tensor): { rows: number; columns: number; density: number } {
  if (matrix.rank !== 2) {
    throw new SymSgdError('SHAPE_MISMATCH', `modelSizeKb needs matrices, not rank ${matrix.rank}`);
  }
  const [rows = 0, columns = 0] = matrix.shape;
  return { rows, columns, density: matrix.nonZeroCount / Math.max(1, matrix.size) };
}

/** Refuses a NaN, and a denominator no larger in magnitude than the smallest normal float32. */
export function safeDivide(numerator: number, denominator: number): number {
  return call((wasm) =>
    wasm.safeDivide(number(numerator, 'numerator'), number(denominator, 'denominator')),
  );
}

/** A copy of `count` distinct columns, or of rows with `axis: 0`. The same for the same seed. */
export function randomPick<T extends Tensor>(
  matrix: T,
  count: number,
  options: { axis?: 0 | 1; seed?: number } = {},
): T {
  checkOptions('randomPick', options, { axis: 'count', seed: 'count' });
  const { axis = 1, seed = 42 } = options;
  return wrapTensor(
    call(() => rawTensor(matrix).randomPick(axis, number(count, 'count'), seed)),
  ) as T;
}
