// The models that the page knows by number.
import {
  CompressedSparseTensor,
  Model,
  readLibsvm,
  writeLibsvm,
  type Dataset,
  type Effect,
  type Label,
} from 'symsgd';
import { inPageWords } from '../advice';
import type { Assessment, Field, ModelReport, SampleName } from '../protocol';
import { dataIfAny } from './data';
import { viewWeights } from './weights';

const MAX_POINTS = 1500;
const MAX_CATEGORIES = 2000;

export interface Kept {
  model: Model;
  /** As it was trained or loaded, before the visitor moved its threshold. A run resumes from this. */
  original: Model;
  /** The mean features of the held-out rows, but for words: what a record's reasons are counted from. */
  usual?: CompressedSparseTensor;
  sample?: SampleName;
  /** Of the file that it was trained on, or fits. */
  decimal: '.' | ',';
}

const models = new Map<number, Kept>();

export function kept(id: number): Kept {
  const found = models.get(id);
  if (!found) throw new Error('that model is no longer kept');
  return found;
}

export function forgetModel(id: number): void {
  models.get(id)?.model.dispose();
  models.get(id)?.original.dispose();
  models.delete(id);
}

export function keepModel(id: number, model: Model): void {
  forgetModel(id);
  models.set(id, { model, original: model, decimal: '.' });
}

export async function loadModel(id: number, file: File): Promise<void> {
  const bytes = await file.arrayBuffer();
  const isLiblinear = (await file.slice(0, 11).text()) === 'solver_type';
  keepModel(id, isLiblinear ? Model.fromLiblinear(bytes) : Model.fromBytes(bytes));
}

export const modelBytes = (id: number): Uint8Array<ArrayBuffer> => kept(id).model.toBytes();

export function fieldsOf({ recipe }: Model): Field[] {
  let start = 0;
  return recipe.columns.flatMap(({ features, ...column }) => {
    start += features;
    if (features === 0) return [];
    const title = column.name || `column ${column.position}`;
    const isListed = column.kind === 'categorical' && features <= MAX_CATEGORIES;
    const names = isListed ? recipe.featureNames.slice(start - features, start) : [];
    const categories = names
      .filter((name) => name.startsWith(`${title}=`))
      .map((name) => name.slice(title.length + 1));
    return { ...column, title, categories };
  });
}

const labelOf = (columns: readonly { kind: string; name: string }[]): string | undefined =>
  columns.find(({ kind }) => kind === 'label')?.name;

/** What libsvm text calls the model's first feature, found by where it puts index 1. */
export async function firstIndexOf({ recipe }: Model): Promise<number> {
  if (recipe.columns.length > 0) return 0;
  const probe = await readLibsvm(new Blob(['0 1:1']));
  const written = await writeLibsvm(probe, { recipe, zeroBased: true }).catch(() => undefined);
  return new TextDecoder().decode(written).includes(' 1:') ? 0 : 1;
}

async function assess(model: Model, rows: Dataset): Promise<Assessment> {
  const metrics = await model.evaluate(rows);
  if (metrics.rmse === undefined) return { metrics };
  const predicted = await model.predict(rows);
  const { labels } = rows;
  const count = Math.min(rows.rows, MAX_POINTS);
  const points = Array.from({ length: count }, (_, at): [number, number] => {
    const row = Math.floor((at * rows.rows) / count);
    return [Number(labels[row]), Number(predicted[row])];
  });
  return { metrics, points };
}

/** A loaded model may have been trained on other data altogether. */
async function assessIfFitting(model: Model, rows: Dataset): Promise<Assessment | undefined> {
  const fits =
    rows.columns.length > 0
      ? labelOf(rows.columns) === (labelOf(model.recipe.columns) ?? labelOf(rows.columns))
      : rows.features === model.weights.shape[1];
  const assessment = fits ? await assess(model, rows).catch(() => undefined) : undefined;
  return assessment?.metrics.unknownClasses?.length ? undefined : assessment;
}

async function usualIn({ recipe }: Model, rows: Dataset): Promise<Kept['usual']> {
  if (recipe.columns.every(({ kind }) => kind === 'label' || kind === 'text')) return undefined;
  const all = await recipe.transform(rows);
  const means = all.sum(0).scaleInPlace(1 / rows.rows);
  all.dispose();
  let start = 0;
  for (const { kind, features } of recipe.columns) {
    if (kind === 'text') means.narrow(0, start, features).fill(0);
    start += features;
  }
  return CompressedSparseTensor.from(means.reshape([1, -1]));
}

export async function report(id: number, isOfThisData: boolean): Promise<ModelReport> {
  const entry = kept(id);
  const data = dataIfAny();
  const { model } = entry;
  const rows = data?.parts?.[1];
  const decimal = data?.all.decimal ?? '.';
  const assessment = rows && (await (isOfThisData ? assess : assessIfFitting)(model, rows));
  if (assessment) Object.assign(entry, { sample: data?.source?.sample, decimal });
  if (assessment) entry.usual = await usualIn(model, rows);
  const { loss, bestPass, whyOneWorker, warnings } = entry.original.info;
  return {
    classes: model.classes,
    label: labelOf(model.recipe.columns),
    fields: fieldsOf(model),
    firstIndex: await firstIndexOf(model),
    weights: viewWeights(model, entry.sample),
    threshold:
      loss === 'logistic' && model.classes.length === 2 ? (model.info.threshold ?? 0.5) : undefined,
    assessment,
    sample: entry.sample,
    warnings: [...new Set(warnings.map(({ message }) => inPageWords(message)))],
    bestPass,
    whyOneWorker,
  };
}

/** From now on the model decides at this probability. */
export async function setThreshold(id: number, threshold: number): Promise<Assessment | undefined> {
  const entry = kept(id);
  entry.model = await entry.original.withThreshold(threshold);
  const rows = dataIfAny()?.parts?.[1];
  return rows && assess(entry.model, rows);
}

/** `label` is the class whose score is wanted, where there are more than two. */
export const effects = (id: number, label: Label | undefined): Effect[] =>
  kept(id).model.effects({ label });
