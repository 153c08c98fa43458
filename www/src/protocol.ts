// What the page and its worker tell each other. All of it is plain data.
import type {
  Column,
  ColumnKind,
  Label,
  Loss,
  Metrics,
  Pass,
  TableOptions,
  TopFeature,
  TrainOptions,
} from 'symsgd';

export const DIGIT_SIDE = 28;
export const NOT_SURE = 'not sure';
export const SPLIT = { test: 0.2, seed: 1 };

export type FileFormat = 'table' | 'libsvm' | 'tensor' | 'ascii';
export type SampleName = 'digits' | 'spam' | 'athletes';

/** How a table is laid out, as far as the visitor has said. */
export type Layout = Pick<
  TableOptions,
  'sheet' | 'header' | 'delimiter' | 'decimal' | 'quotes' | 'encoding' | 'skipLines' | 'dayFirst'
>;

export interface FileChoice {
  file: File;
  /** Which of the built-in sets it is. */
  sample?: SampleName;
  format?: FileFormat;
  layout?: Layout;
  /** For a tensor: the label's column. */
  labelColumn?: number;
  /** For a table: the title of the label's column. If there is no such column, one is guessed. */
  label?: string;
  /** The columns that the visitor has overruled, by title, which outlasts a change of layout. */
  kinds?: ReadonlyMap<string, ColumnKind>;
}

export const titleOf = ({ name, position }: Column): string => name || `column ${position}`;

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
  /** Of two classes, the likelier to be the one of interest. */
  positive?: Label;
  columns: Column[];
  warnings: string[];
  /** For a tensor: its columns, and the one that holds the labels. */
  matrix?: { columns: number; label?: number };
  /** Why these rows cannot be learned as they are. */
  problem?: string;
  /** No label was chosen, and none could be guessed. It is nobody's mistake. */
  needsLabel?: boolean;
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
  | 'positive'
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

/** What was asked of `withThreshold` or `withIntervals`. */
export type Caution = { keep: number } | { coverage: number };

export interface ModelReport {
  loss: Loss;
  /** What the page added to a model that it trained. */
  caution?: Caution;
  /** How often its intervals should hold the label. */
  coverage?: number;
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
  /** `null` where the model is not sure. */
  label: Label | null;
  probabilities: number[];
  interval?: [low: number, high: number];
  /** The class that the reasons speak for: the answer, or the one that it leans to. */
  favoured?: Label;
  /** Largest first. A positive one speaks for that class, or raises a quantity. */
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
