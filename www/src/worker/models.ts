// The models that the page knows by number.
import { Model, type AnyModel, type Dataset } from 'symsgd';
import { inPageWords } from '../advice';
import { DIGIT_SIDE, titleOf } from '../protocol';
import type { Assessment, Caution, Field, ModelReport, SampleName } from '../protocol';
import { cautionFor, withCaution } from './caution';
import { dataIfAny, splitRows } from './data';
import { firstIndexOf } from './records';
import { viewWeights } from './weights';

const MAX_POINTS = 1500;
const MAX_CATEGORIES = 2000;

export interface Kept {
  model: AnyModel;
  /** As it was trained or loaded, with no caution or threshold of the page's. A run resumes from this. */
  original: AnyModel;
  caution?: Caution;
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

function keepModel(id: number, model: AnyModel): void {
  forgetModel(id);
  models.set(id, { model, original: model, decimal: '.' });
}

/** Keeps a run's model, with an interval or a "not sure" that is set on the held-out rows. */
export async function keepTrained(id: number, model: AnyModel, heldOut: Dataset): Promise<void> {
  const caution = await cautionFor(model, heldOut);
  const cautious = caution && (await withCaution(model, heldOut, caution));
  keepModel(id, model);
  Object.assign(kept(id), { model: cautious ?? model, caution });
}

export async function loadModel(id: number, file: File): Promise<void> {
  const bytes = await file.arrayBuffer();
  const isLiblinear = (await file.slice(0, 11).text()) === 'solver_type';
  keepModel(id, isLiblinear ? Model.fromLiblinear(bytes) : Model.fromBytes(bytes));
}

export const modelBytes = (id: number): Uint8Array<ArrayBuffer> => kept(id).model.toBytes();

export function fieldsOf({ recipe }: AnyModel): Field[] {
  let start = 0;
  return recipe.columns.flatMap(({ features, ...column }) => {
    start += features;
    if (features === 0) return [];
    const title = titleOf(column);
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

async function assess(model: AnyModel, rows: Dataset): Promise<Assessment> {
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
async function assessIfFitting(model: AnyModel, rows: Dataset): Promise<Assessment | undefined> {
  const fits =
    rows.columns.length > 0
      ? labelOf(rows.columns) === (labelOf(model.recipe.columns) ?? labelOf(rows.columns))
      : rows.features === model.weights.shape[1];
  const assessment = fits ? await assess(model, rows).catch(() => undefined) : undefined;
  return assessment?.metrics.unknownClasses?.length ? undefined : assessment;
}

const readsDigits = ({ recipe, classes, weights }: AnyModel): boolean =>
  recipe.columns.length === 0 &&
  weights.shape[1] === DIGIT_SIDE ** 2 &&
  classes.join('') === '0123456789';

export async function report(id: number, isOfThisData: boolean): Promise<ModelReport> {
  const entry = kept(id);
  const data = dataIfAny();
  const { model } = entry;
  const rows = data?.parts?.[1];
  const decimal = data?.all.decimal ?? '.';
  const assessment = rows && (await (isOfThisData ? assess : assessIfFitting)(model, rows));
  if (assessment) Object.assign(entry, { sample: data.source?.sample, decimal });
  if (readsDigits(model)) entry.sample = 'digits';
  const { loss, bestPass, whyOneWorker, warnings } = entry.original.info;
  return {
    loss,
    caution: entry.caution,
    coverage: model.info.coverage,
    classes: model.classes,
    label: labelOf(model.recipe.columns),
    fields: fieldsOf(model),
    firstIndex: await firstIndexOf(model),
    weights: await viewWeights(model, entry.sample),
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
export async function setThreshold(id: number, threshold: number): Promise<Assessment> {
  const entry = kept(id);
  const { original, caution } = entry;
  const [, rows] = splitRows();
  const moved = await original.withThreshold(threshold);
  entry.model = caution ? await withCaution(moved, rows, caution) : moved;
  if (caution) moved.dispose();
  return assess(entry.model, rows);
}

/** The package's own report, on the held-out rows. */
export const reportPage = (id: number): Promise<string> => kept(id).model.report(splitRows()[1]);
