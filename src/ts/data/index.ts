export { Dataset, type DatasetOptions, type Rows, type SplitOptions } from './dataset.js';
export type { Label, RowLabels } from './labels.js';
export {
  readLibsvm,
  streamLibsvm,
  writeLibsvm,
  type LibsvmOptions,
  type WriteLibsvmOptions,
} from './libsvm.js';
export type { Row, SparseRow, SparseRows } from './rows.js';
export type { DataStream } from './stream.js';
export type { TableRecord } from './items.js';
export type { Column, ColumnKind, DatasetColumn, RecipeColumn } from './columns.js';
export { detectFormat, type FileFormat } from './detect.js';
export type { TableSource } from './parts.js';
export { fitRecipe, type Design, type Recipe } from './recipe.js';
export type { SplitKeys } from './split.js';
export type { ArrowTable } from './typed/arrow.js';
export type { ArrowSource } from './typed/in-memory.js';
export type {
  ColumnKey,
  ColumnKinds,
  ColumnOptions,
  Columns,
  FeatureOptions,
  Spellings,
  TableOptions,
  TextOptions,
} from './table-options.js';
export { readTable, streamTable } from './table.js';
export type { DataRecord } from './records.js';
