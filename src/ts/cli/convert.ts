import { gzipSync } from 'node:zlib';
import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import { writeLibsvm } from '../data/libsvm.js';
import type { Model } from '../learn/model.js';
import { readTensor, writeTensor } from '../tensor/index.js';
import { UsageError, type Command, type Parsed } from './arguments.js';
import { READING_FLAGS, TEXT_FLAGS, openRows, readRows } from './data.js';
import {
  formatNamed,
  formatOfExtension,
  isTensorFormat,
  type Format,
  type Input,
} from './input.js';
import { about } from './messages.js';
import { modelOf, readModel } from './models.js';
import { writeOutput } from './output.js';
import { inert } from './terminal.js';

const isModel = (format: Format): boolean => format === 'model' || format === 'liblinear';

/** The forms that only a model is written in. */
const EXPORTS = new Map<unknown, (model: Model) => Uint8Array>([
  ['json', (model) => Buffer.from(`${JSON.stringify(model)}\n`)],
  ['onnx', (model) => model.toOnnx()],
]);

function reportNumbering(classes: readonly Label[]): void {
  console.error(
    `labels are numbered: ${classes.map((label, at) => `${at} ${inert(label)}`).join(', ')}`,
  );
}

/** As `toLiblinear` numbers them, so that the rows suit an exported model. */
const needsNumbers = (classes: readonly Label[]): boolean =>
  classes.some((label) => typeof label !== 'number' || label !== (label | 0));

function classesToNumber(data: Dataset, model: Model | undefined): Label[] | undefined {
  if (model) return needsNumbers(model.classes) ? model.classes : undefined;
  if (typeof data.labels[0] !== 'string') return undefined;
  // UTF-8 sorts by code point, as classes do.
  const bytes = (label: Label): Buffer => Buffer.from(String(label));
  return [...new Set(data.labels.flat())].sort((a, b) => Buffer.compare(bytes(a), bytes(b)));
}

function targetOf(out: string, flags: Parsed['flags']): Format {
  const target = formatNamed(flags.to) ?? formatOfExtension(out);
  if (!target) throw new UsageError(`the name ${out} does not show a format: give --to`);
  return target;
}

async function converter(
  input: Input,
  out: string,
  flags: Parsed['flags'],
): Promise<() => Promise<Uint8Array>> {
  const { format, source } = input;
  const wanted = flags.to ?? /\.(\w+?)(\.gz)?$/.exec(out.toLowerCase())?.[1];
  const write = EXPORTS.get(wanted);
  if (flags.model !== undefined && (write || targetOf(out, flags) !== 'libsvm'))
    throw new UsageError('--model only applies to libsvm output');
  if (write) {
    if (!isModel(format)) throw new UsageError(`${format} cannot be converted to ${wanted}`);
    const model = await modelOf(input);
    return () => Promise.resolve(write(model));
  }
  const target = targetOf(out, flags);
  if (
    target === 'table' ||
    isModel(format) !== isModel(target) ||
    (isTensorFormat(format) && target === 'libsvm')
  ) {
    throw new UsageError(`${format} cannot be converted to ${target}`);
  }
  if (isModel(target)) {
    const model = await modelOf(input);
    if (target === 'liblinear' && needsNumbers(model.classes)) reportNumbering(model.classes);
    return () =>
      Promise.resolve(target === 'model' ? model.toBytes() : Buffer.from(model.toLiblinear()));
  }
  if (isTensorFormat(format) && isTensorFormat(target)) {
    return async () => writeTensor(await readTensor(source, { format }), target);
  }
  const model = typeof flags.model === 'string' ? await readModel(flags.model) : undefined;
  const data = await readRows(input, flags, { recipe: model?.recipe });
  if (isTensorFormat(target)) return () => writeTensor(data.x, target);
  return () => {
    const classes = classesToNumber(data, model);
    if (classes) reportNumbering(classes);
    return writeLibsvm(data, { recipe: model?.recipe, classes });
  };
}

export const convertCommand: Command = {
  operands: ['IN', 'OUT'],
  summary: 'Writes rows, a tensor or a model in another format.',
  examples: ['spam.model spam.onnx', 'spam.model spam.json', 'spam.json spam.model'],
  flags: {
    to: {
      value: 'NAME',
      help: "libsvm, liblinear, model, json, onnx or a tensor format (default: OUT's extension)",
    },
    model: { value: 'MODEL', help: "write rows in this model's features and classes" },
    ...READING_FLAGS,
    ...TEXT_FLAGS,
  },
  async run({ operands: [path = '', out = ''], flags }) {
    const input = await openRows(path, flags);
    const bytes = await about(input.name, await converter(input, out, flags));
    await writeOutput(out, /\.gz$/i.test(out) ? gzipSync(bytes) : bytes);
  },
};
