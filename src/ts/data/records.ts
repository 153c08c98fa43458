// A data set's rows as plain objects.

import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { DenseTensor, type CompressedSparseTensor } from '../tensor/index.js';
import { wrapTensor } from '../tensor/internal.js';
import type { Column } from './columns.js';
import { unpackLabels } from './labels.js';
import { numbers } from './rows.js';

/** Its values are as loosely typed as those of `JSON.parse`, since only the file knows them. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type DataRecord = Record<string, any>;

interface Contents {
  snapshot(): Wasm.Data;
  readonly rows: number;
  readonly columns: Column[];
  readonly weights: Float32Array | undefined;
}

type Field = [name: string, values: ArrayLike<unknown>];

function fieldsOf(x: CompressedSparseTensor | DenseTensor): Field[] {
  const [rows = 0, features = 0] = x.shape;
  const each = (of: (row: number) => unknown): unknown[] =>
    Array.from({ length: rows }, (_, row) => of(row));
  if (x instanceof DenseTensor) {
    const indices = Array.from({ length: features }, (_, index) => index);
    const { data } = x;
    return [
      ['indices', each(() => indices)],
      [
        'values',
        each((row) => Array.from(data.subarray(row * features, (row + 1) * features), Number)),
      ],
    ];
  }
  const { compressedCounts: ends, indices, values } = x.toArrays();
  const rowsOf = (all: typeof values | Uint32Array): unknown[] =>
    each((row) => Array.from(all.subarray(ends[row], ends[row + 1]), Number));
  return [
    ['indices', rowsOf(indices)],
    ['values', rowsOf(values)],
  ];
}

/** A snapshot is row-major float32, whatever the layout of the data set's own tensor. */
function sparseFields(data: Contents): Field[] {
  const x = wrapTensor(data.snapshot().intoTensor()) as CompressedSparseTensor | DenseTensor;
  try {
    return fieldsOf(x);
  } finally {
    x.dispose();
  }
}

/** @internal */
export function recordsOf(data: Contents, raw: Wasm.Annotations): DataRecord[] {
  const { columns, rows, weights } = data;
  const isText = columns.length === 1 && columns[0]?.kind === 'text';
  const fields =
    raw.tableRows() === undefined
      ? sparseFields(data)
      : columns.map(({ name, position }): Field => [
          name || (isText ? 'text' : String(position)),
          raw.values(position),
        ]);
  const labels: unknown = raw.readableLabels();
  const fieldOf = (kind: string): Field | undefined =>
    fields[columns.findIndex((column) => column.kind === kind)];
  const add = (kind: 'label' | 'weight', values: ArrayLike<unknown>): void => {
    const column = fieldOf(kind);
    if (column) column[1] = values;
    else if (!fields.some(([name]) => name === kind)) fields.push([kind, values]);
  };
  if (labels !== undefined) {
    const cells = raw.lacksSomeLabels() ? fieldOf('label')?.[1] : undefined;
    add(
      'label',
      unpackLabels(labels).map((label, row) => (cells?.[row] === null ? null : label)),
    );
  }
  if (weights && !columns.some(({ kind }) => kind === 'weight')) add('weight', weights);
  return Array.from({ length: rows }, (_, row) =>
    Object.fromEntries(fields.map(([name, values]) => [name, values[row]])),
  );
}

/** @internal */
export function checkedRows(indices: unknown, rows: number): Uint32Array {
  return Uint32Array.from(numbers(indices, 'indices'), (row) => {
    if (Number.isInteger(row) && row >= 0 && row < rows) return row;
    throw new SymSgdError(
      'OUT_OF_RANGE',
      `there is no row ${row}: the data set has ${rows}, counted from 0`,
    );
  });
}
