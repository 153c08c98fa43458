// Lets a trained model say how sure it is, as measured on the held-out rows.
import type { AnyModel, Dataset } from 'symsgd';
import type { Caution } from '../protocol';

const COVERAGE = 0.9;
/** A row whose likeliest class has this probability is answered. */
const SURE = 0.9;
/** However hard the rows are, this share of them is answered. */
const MIN_KEEP = 0.9;

/** None where the model is sure of every row. */
export async function cautionFor(model: AnyModel, rows: Dataset): Promise<Caution | undefined> {
  const { classes, info } = model;
  if (info.multilabel) return undefined;
  // Fewer rows cannot bound an interval of this coverage.
  if (classes.length === 0) return rows.rows < 10 ? undefined : { coverage: COVERAGE };
  if (info.loss !== 'logistic') return { keep: MIN_KEEP };
  const probabilities = await model.probabilities(rows, { onWarning: () => undefined });
  const sure = probabilities.toTypedArray().filter((share) => share >= SURE).length;
  probabilities.dispose();
  const keep = Math.max(MIN_KEEP, Math.floor((1000 * sure) / rows.rows) / 1000);
  return keep < 1 ? { keep } : undefined;
}

export const withCaution = (model: AnyModel, data: Dataset, caution: Caution): Promise<AnyModel> =>
  'keep' in caution
    ? model.withThreshold({ data, ...caution })
    : model.withIntervals({ data, ...caution });
