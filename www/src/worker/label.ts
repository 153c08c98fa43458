// Which column a visitor most likely wants to predict.
import type { Dataset } from 'symsgd';

type Column = Dataset['columns'][number];

const USUAL_NAME =
  /^(is_?)?(class|target|sentiment|outcome|result|survived|churn(ed)?|default(ed)?|fraud|spam|y)$/i;
const ROWS_SAMPLED = 1000;

/** A column with blanks is passed over, since every row needs a label. */
export function guessLabel(data: Dataset): Column | undefined {
  const { columns } = data;
  const countValues = ({ position }: Column): number =>
    new Set(data.cells(position, { start: 0, end: ROWS_SAMPLED })).size;
  const isPlain = ({ kind }: Column): boolean => kind === 'categorical' || kind === 'numeric';
  const isUsable = (column: Column): boolean =>
    isPlain(column) &&
    column.missing === 0 &&
    countValues(column) > 1 &&
    (column.kind === 'numeric' || countValues(column) <= 100);
  const last = columns.findLast(isPlain);
  return (
    columns.find(({ kind }) => kind === 'label') ??
    columns.find((column) => USUAL_NAME.test(column.name) && column.missing === 0) ??
    (last && isUsable(last) ? last : undefined) ??
    columns.find((column) => isUsable(column) && countValues(column) === 2) ??
    columns.findLast(isUsable)
  );
}

/** Of two classes, the one that a reader would call a case: a yes, or else the rarer. */
export function guessPositive<L>(labels: L[], classes: L[]): L | undefined {
  if (classes.length !== 2) return undefined;
  if (classes.every((label) => typeof label === 'number')) {
    return classes.find((label) => label === Math.max(...classes));
  }
  const count = (label: L): number => labels.filter((own) => own === label).length;
  return (
    classes.find((label) => /^(yes|y|true|pos|positive)$/i.test(String(label))) ??
    classes.toSorted((a, b) => count(a) - count(b))[0]
  );
}
