// The data set in use.
import { writeLibsvm, type Column, type Dataset, type Label, type Tensor } from 'symsgd';
import { inPageWords } from '../advice';
import { literal } from '../literal';
import { SPLIT, messageOf, type DataChoice, type DataSummary, type FileChoice } from '../protocol';
import { readFile, type Reading } from './files';
import { guessPositive } from './label';
import { syntheticRows } from './synthetic';

const MAX_CLASSES = 100;
/** The most whole numbers that are taken for classes: any, or ones counted off from 0 or 1. */
const MAX_NUMBERED = { any: 10, countedOff: 30 };

export interface Loaded {
  all: Dataset;
  /** What the picture of the matrix shows, where that is not the features. */
  whole?: Tensor;
  source?: FileChoice;
  /** Missing where the rows cannot be learned. */
  parts?: [learn: Dataset, validation: Dataset];
}

let loaded: Loaded | undefined;
let loading: AbortController | undefined;

export const dataIfAny = (): Loaded | undefined => loaded;

export function dataInUse(): Loaded {
  if (!loaded) throw new Error('there is no data yet');
  return loaded;
}

export function splitRows(): [learn: Dataset, validation: Dataset] {
  if (!loaded?.parts) throw new Error('there are no rows to learn from');
  return loaded.parts;
}

const SYNTHETIC = 'synthetic.svm';

function synthetic(rows: number, features: number): Reading {
  // A model remembers that its rows came from libsvm text, and these did not.
  const lines = [
    `const file = await readLibsvm(${literal(SYNTHETIC)}, { features: ${features} });`,
    'const data = Dataset.from(file.x, file.labels);',
  ];
  const code = { imports: ['Dataset', 'readLibsvm'], lines };
  return { data: syntheticRows(rows, features), code };
}

const isLabel = ({ kind }: Column): boolean => kind === 'label';

function classesOf(data: Dataset): Label[] {
  const distinct = [...new Set(data.labels.flat())];
  const isCountedOff =
    distinct.length <= MAX_NUMBERED.countedOff &&
    [0, 1].some((first) => distinct.every((_, at) => distinct.includes(first + at)));
  const most = MAX_NUMBERED[isCountedOff ? 'countedOff' : 'any'];
  const isQuantity =
    distinct.every((label) => typeof label === 'number') &&
    (distinct.length > most || !distinct.every(Number.isInteger));
  if (distinct.length < 2)
    throw new Error('every row has the same label, so there is nothing to learn');
  if (isQuantity) return [];
  if (distinct.length > MAX_CLASSES) {
    throw new Error(`the label has ${distinct.length} different values: choose another column`);
  }
  return distinct;
}

/** Drops the data in use, and any that is still being read. */
export function unloadData(): AbortSignal {
  loading?.abort();
  for (const old of [loaded?.all, loaded?.whole, ...(loaded?.parts ?? [])]) old?.dispose();
  loaded = undefined;
  return (loading = new AbortController()).signal;
}

export async function loadData(choice: DataChoice): Promise<DataSummary> {
  const signal = unloadData();
  const source = 'file' in choice ? choice : undefined;
  const { data, whole, ...about } =
    'file' in choice ? await readFile(choice, signal) : synthetic(choice.rows, choice.features);
  signal.throwIfAborted();
  loaded = { all: data, whole, source };
  const summary: DataSummary = {
    ...about,
    name: source?.file.name ?? SYNTHETIC,
    rows: data.rows,
    columns: data.columns,
    warnings: data.warnings.map(({ message }) => inPageWords(message)),
    features: 0,
    entries: 0,
    classes: [],
  };
  // A wrong choice of columns fails here, and the visitor needs the summary to mend it.
  try {
    summary.features = data.features;
    summary.entries = data.nonZeroCount;
    if (whole && about.matrix?.label === undefined) {
      throw new Error('a matrix has no labels. To train on it, say which column holds them');
    }
    summary.needsLabel = data.columns.length > 0 && !data.columns.some(isLabel);
    if (summary.needsLabel) throw new Error('choose the column to predict');
    summary.classes = classesOf(data);
    summary.positive = guessPositive(data.labels.flat(), summary.classes);
    loaded.parts = data.split(SPLIT);
  } catch (error) {
    summary.problem = inPageWords(messageOf(error));
  }
  return summary;
}

export const exportData = (): Promise<Uint8Array<ArrayBuffer>> => writeLibsvm(dataInUse().all);
