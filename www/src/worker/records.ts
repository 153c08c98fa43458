// Rows, as their file has them.
import { readLibsvm, writeLibsvm, type AnyModel, type Column, type Dataset } from 'symsgd';
import type { Field } from '../protocol';

export const keyOf = ({ name, position }: Column): string | number => name || position;

/** For each row from `start` up to `end`, the text of each column. */
export function cellsOf(data: Dataset, columns: Column[], start: number, end: number): string[][] {
  const all = columns.map((column) => data.cells(keyOf(column), { start, end }));
  return (all[0] ?? []).map((_, row) => all.map((cells) => cells[row] ?? ''));
}

/** What libsvm text calls the model's first feature, found by where it puts index 1. */
export async function firstIndexOf({ recipe }: AnyModel): Promise<number> {
  if (recipe.columns.length > 0) return 0;
  const probe = await readLibsvm(new Blob(['0 1:1']));
  const written = await writeLibsvm(probe, { recipe, zeroBased: true }).catch(() => undefined);
  return new TextDecoder().decode(written).includes(' 1:') ? 0 : 1;
}

/** Names a feature of rows of numbers as libsvm text counts it. The package counts from 0. */
export async function featureNamer(model: AnyModel): Promise<(name: string) => string> {
  if (model.recipe.columns.length > 0) return (name) => name;
  const first = await firstIndexOf(model);
  return (name) => (/^\d+$/.test(name) ? `feature ${Number(name) + first}` : name);
}

/** A number as a file with this decimal mark writes it, in the form that a record takes. */
export const withPoint = (text: string, decimal: '.' | ','): string =>
  decimal === ',' ? text.replace(/[.,]/g, (mark) => (mark === '.' ? '' : '.')) : text;

/** The record that a model takes for these texts. */
export function recordOf(texts: string[], fields: Field[], decimal: '.' | ','): object {
  const values = texts.map((text, at) =>
    fields[at]?.kind === 'numeric' ? withPoint(text, decimal) : text,
  );
  if (fields.some(({ name }) => !name)) return values;
  return Object.fromEntries(fields.map(({ name }, at) => [name, values[at]]));
}
