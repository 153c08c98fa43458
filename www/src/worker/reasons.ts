// What each word, column or cross adds to a row's score.
import type { Model, SparseRow } from 'symsgd';
import type { Answer } from '../protocol';
import { fieldsOf, type Kept } from './models';

/** The features of a column count together, and so do those of a cross. A text's terms stay apart. */
function namer(model: Model): (feature: number) => string {
  const { recipe } = model;
  const fields = fieldsOf(model);
  const sizes = recipe.columns.filter(({ features }) => features > 0);
  const { crosses } = recipe.design;
  return (feature) => {
    let end = 0;
    const field = fields[sizes.findIndex(({ features }) => feature < (end += features))];
    const name = recipe.featureNames[feature] ?? '';
    if (field) return field.kind === 'text' ? name : field.title;
    const holds = (cross: string): boolean =>
      cross
        .split(' × ')
        .every((side, at) => name.split(' × ')[at]?.startsWith(side.replace(/ \(.*/, '')));
    return crosses.find(holds) ?? name;
  };
}

/** How a record's features differ from the usual ones. */
async function beyond(usual: Kept['usual'], model: Model, record: object): Promise<SparseRow> {
  const features = await model.recipe.transform([record]);
  return (usual ? features.addInPlace(usual.scale(-1)) : features).toArrays();
}

/** Largest first. A positive one speaks for `label`, or raises a quantity. */
export async function reasonsFor(
  { model, usual }: Kept,
  row: { record: object } | (SparseRow & { firstIndex: number }),
  label: Answer['label'],
): Promise<Answer['reasons']> {
  const { classes, weights } = model;
  const { indices, values } = 'record' in row ? await beyond(usual, model, row.record) : row;
  const nameOf = 'record' in row ? namer(model) : (at: number) => `feature ${at + row.firstIndex}`;
  const [outputs = 1, features = 0] = weights.shape;
  const output = outputs > 1 ? classes.indexOf(label) : 0;
  // With one score for two classes, it speaks for the second.
  const sign = outputs === 1 && label === classes[0] ? -1 : 1;
  const sums = new Map<string, number>();
  for (const [at, feature] of Array.from(indices).entries()) {
    const weight = feature < features ? weights.get([output, feature]) : 0;
    const name = nameOf(feature);
    sums.set(name, (sums.get(name) ?? 0) + sign * weight * (values[at] ?? 0));
  }
  return Array.from(sums, ([name, contribution]) => ({ name, contribution }))
    .filter(({ contribution }) => contribution !== 0)
    .sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
}
