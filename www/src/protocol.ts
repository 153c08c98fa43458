// What the page and its worker tell each other. All of it is plain data.
import type {
  Column,
  ColumnKind,
  Label,
  Metrics,
  Pass,
  TableOptions,
  TopFeature,
  TrainOptions,
} from 'symsgd';

export const DIGIT_SIDE = 28;
export const SPLIT = { test: 0.2, seed: 1 };

export type FileFormat = 'table' | 'libsvm' | 'tensor' | 'ascii';
export type SampleName = 'digits' | 'spam' | 'athletes';

/** How a table is laid out, as far as the visitor has said. */
export type Layout = Pick<
  TableOptions,
  'header' | 'delimiter' | 'decimal' | 'quotes' | 'encoding' | 'skipLines' | 'dayFirst'
>;

export interface FileChoice {
  file: File;
  /** Which of the built-in sets it is. */
  sample?: SampleName;
  format?: FileFormat;
  layout?: Layout;
  /** The label's column. */
  label?: number;
  /** The column to take for the label, if there is one of this name and none was chosen. */
  likelyLabel?: string;
  /** By position, the columns that the visitor has overruled. */
  kinds?: Record<number, ColumnKind>;
}

export type DataChoice = FileChoice | { rows: number; features: number };

export interface DataSummary {
  /** The file that `code` reads. */
  name: string;
  /** Statements that make `data`, and the names that they import. */
  code: { imports: string[]; lines: string[] };
  rows: number;
  features: number;
  entries: number;
  /** None where the labels are quantities. */
  classes: Label[];
  columns: Column[];
  warnings: string[];
  /** For a tensor: its columns, and the one that holds the labels. */
  matrix?: { columns: number; label?: number };
  /** Why these rows cannot be learned as they are. */
  problem?: string;
}

export type Settings = Pick<
  TrainOptions,
  | 'loss'
  | 'threads'
  | 'combiner'
  | 'updateFrequency'
  | 'learningRate'
  | 'l2'
  | 'l1'
  | 'tolerance'
  | 'autoFeatures'
> & { passes?: number };

export type WeightsView =
  | { kind: 'images'; labels: string[]; weights: Float32Array }
  | { kind: 'names'; groups: { title: string; negative: boolean; features: TopFeature[] }[] };

export interface PassReport extends Pass {
  seconds: number;
  rowsPerSecond: number;
  rowsByWorker: number[];
  weights?: WeightsView;
}

/** A column that a model reads. */
export interface Field extends Column {
  title: string;
  /** The categories that it knows. */
  categories: string[];
}

/** How a model does on the held-out rows. */
export interface Assessment {
  metrics: Metrics;
  /** For regression: some rows' actual and predicted values. */
  points?: [actual: number, predicted: number][];
}

export interface ModelReport {
  classes: Label[];
  label?: string;
  /** None for rows of numbers. */
  fields: Field[];
  /** For rows of numbers: what libsvm text calls its first feature. */
  firstIndex: number;
  weights: WeightsView;
  /** The probability from which it gives the second of two classes. */
  threshold?: number;
  /** Missing if it does not fit the data in use. */
  assessment?: Assessment;
  /** The built-in set that it was trained on, or fits. */
  sample?: SampleName;
  warnings: string[];
  bestPass?: number;
  whyOneWorker?: string;
}

export type Outcome =
  { state: 'done' | 'stopped'; hasModel: boolean } | { state: 'diverged'; hasModel: false };

/** A text for each field as it would stand in the file, a line of libsvm text, or a digit's pixels. */
export type Trial = { texts: string[] } | { line: string } | { pixels: number[] };

export interface Answer {
  label: Label;
  probabilities: number[];
  /** Largest first. A positive one speaks for the answer, or raises a quantity. */
  reasons: { name: string; contribution: number }[];
}

/** A part of the matrix, in rows and features. */
export interface Region {
  top: number;
  left: number;
  rows: number;
  columns: number;
}

export interface DensityMap {
  width: number;
  height: number;
  /** For each pixel, 0 if it holds no entry, and otherwise more the more it holds. */
  shades: Uint8Array;
  entries: number;
}

export type Entry = [index: number[], value: number];

export interface TensorSpec {
  shape: number[];
  reverseStride: boolean;
  entries: Entry[];
}

/** Its `entries` are in storage order. */
export interface TensorLayout extends TensorSpec {
  strides: number[];
  indices: number[];
  compressedCounts: number[];
  dump: string;
}

export type WorkerMessage =
  | { type: 'ready' }
  | { type: 'pass'; report: PassReport }
  | { type: 'result'; id: number; value: unknown }
  | { type: 'error'; id: number; message: string };

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
