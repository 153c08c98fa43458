// Reads a file, whichever of the package's formats it is in.
import {
  Dataset,
  detectFormat,
  readLibsvm,
  readTable,
  readTensor,
  type ColumnKind,
  type Tensor,
} from 'symsgd';
import { literal } from '../literal';
import {
  DIGIT_SIDE,
  titleOf,
  type DataSummary,
  type FileChoice,
  type FileFormat,
} from '../protocol';
import { guessLabel } from './label';

/** `whole` is a tensor file's matrix, with the column that holds the labels. */
export type Reading = { data: Dataset; whole?: Tensor } & Pick<DataSummary, 'code' | 'matrix'>;

const HEAD_BYTES = 1 << 16;
const PREVIEW = { lines: 6, characters: 240 };

/** The first lines of a file, or nothing if it is not text. */
export async function preview(file: File, encoding = 'utf-8'): Promise<string> {
  let bytes: Uint8Array = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) {
    const reader = file.stream().pipeThrough(new DecompressionStream('gzip')).getReader();
    const first = await reader.read().catch(() => undefined);
    bytes = first?.value?.subarray(0, HEAD_BYTES) ?? new Uint8Array();
    reader.cancel().catch(() => undefined);
  }
  // Unlike TextDecoder, this lets a byte-order mark decide.
  const text = new FileReaderSync().readAsText(new Blob([bytes.slice()]), encoding);
  const lines = text.includes('\0') ? [] : text.split(/\r\n?|\n/, PREVIEW.lines);
  return lines.map((line) => line.slice(0, PREVIEW.characters)).join('\n');
}

declare const FileReaderSync: new () => { readAsText(blob: Blob, encoding: string): string };

export async function formatOf(file: File): Promise<FileFormat> {
  if (file.size === 0) throw new Error('the file is empty');
  const format = await detectFormat(file);
  if (format === 'model' || format === 'liblinear') {
    throw new Error('this is a model, not data: open it with “Load model”');
  }
  if (format === 'libsvm') return format;
  return ['npy', 'npz', 'mtx', 'tns', 'binary'].includes(format) ? 'tensor' : 'table';
}

/** Read once to find the columns, and again if the visitor or the guess of a label changes any. */
async function table(choice: FileChoice, signal: AbortSignal): Promise<Reading> {
  const { file, kinds, layout = {} } = choice;
  const found = await readTable(file, { ...layout, signal });
  const { columns } = found;
  const labelled = columns.find((column) => titleOf(column) === choice.label) ?? guessLabel(found);
  const positions = (kind: ColumnKind): number[] | undefined => {
    const listed = columns.filter(
      (column) => column.position !== labelled?.position && kinds?.get(titleOf(column)) === kind,
    );
    return listed.length > 0 ? listed.map(({ position }) => position) : undefined;
  };
  const changes = {
    label: labelled?.kind === 'label' ? undefined : labelled?.position,
    text: positions('text'),
    numeric: positions('numeric'),
    categorical: positions('categorical'),
    date: positions('date'),
    exposure: positions('exposure')?.at(-1),
    id: positions('id'),
    weight: positions('weight')?.at(-1),
    ignore: positions('ignored'),
  };
  const options = { ...changes, ...layout };
  const code = reading('readTable', file, options);
  if (Object.values(changes).every((change) => change === undefined)) return { data: found, code };
  found.dispose();
  return { data: await readTable(file, { ...options, signal }), code };
}

function reading(reader: string, { name }: File, options: object): Reading['code'] {
  const isGiven = Object.values(options).some((value) => value !== undefined);
  const operands = [name, ...(isGiven ? [options] : [])].map(literal).join(', ');
  return { imports: [reader], lines: [`const data = await ${reader}(${operands});`] };
}

async function libsvm({ file, sample }: FileChoice, signal: AbortSignal): Promise<Reading> {
  const options = { features: sample === 'digits' ? DIGIT_SIDE ** 2 : undefined };
  const data = await readLibsvm(file, { ...options, signal });
  return { data, code: reading('readLibsvm', file, options) };
}

/** The first axis is the rows, and one column of the rest may be their labels. */
async function tensor(choice: FileChoice, signal: AbortSignal): Promise<Reading> {
  const { file, labelColumn: label, format } = choice;
  const options = format === 'ascii' ? { format } : undefined;
  const read = await readTensor(file, { ...options, signal });
  const rows = read.shape[0] ?? 1;
  const whole = read.reshape([rows, -1]);
  read.dispose();
  const columns = whole.shape[1] ?? 0;
  const operands = [file.name, options].filter(Boolean).map(literal).join(', ');
  const lines = [`const matrix = (await readTensor(${operands})).reshape([${rows}, -1]);`];
  const about = {
    whole,
    matrix: { columns, label },
    code: { imports: ['Dataset', 'readTensor'], lines },
  };
  if (label === undefined) return { data: Dataset.from(whole), ...about };
  const others = Array.from({ length: columns - 1 }, (_, at) => (at < label ? at : at + 1));
  lines.push(
    `const others = [...Array(${columns}).keys()].filter((column) => column !== ${label});`,
    `const data = Dataset.from(matrix.selectColumns(others), [...matrix.select(1, ${label})]);`,
  );
  return { data: Dataset.from(whole.selectColumns(others), [...whole.select(1, label)]), ...about };
}

export async function readFile(choice: FileChoice, signal: AbortSignal): Promise<Reading> {
  const format = choice.format ?? (await formatOf(choice.file));
  return { table, libsvm, tensor, ascii: tensor }[format](choice, signal);
}
