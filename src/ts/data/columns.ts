/** A column's role in training. */
export type ColumnKind =
  | 'label'
  | 'weight'
  | 'exposure'
  | 'numeric'
  | 'date'
  | 'categorical'
  | 'text'
  | 'list'
  | 'id'
  | 'ignored';

export interface Column {
  /** Empty if the column has none. */
  readonly name: string;
  /** Counted from 0. */
  readonly position: number;
  readonly kind: ColumnKind;
}

export interface DatasetColumn extends Column {
  /** How many rows have no value. */
  readonly missing: number;
}

export interface RecipeColumn extends Column {
  /** How many features the column makes. They come right after the previous column's. */
  readonly features: number;
}
