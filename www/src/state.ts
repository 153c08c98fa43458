// What the panels share.
import type {
  DataChoice,
  DataSummary,
  ModelReport,
  Outcome,
  PassReport,
  Settings,
  WeightsView,
} from './protocol';

export class Watched<T> {
  #value: T;
  readonly #watchers: ((value: T) => void)[] = [];

  constructor(value: T) {
    this.#value = value;
  }

  get(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** Calls `watcher` now and after each `set`. */
  watch(watcher: (value: T) => void): void {
    this.#watchers.push(watcher);
    watcher(this.#value);
  }
}

export interface Run {
  id: number;
  name: string;
  /** Which of the style sheet's series colours it has. */
  colour: number;
  settings: Settings;
  data: Data;
  state: Outcome['state'] | 'waiting' | 'running' | 'failed';
  passes: PassReport[];
  hasModel: boolean;
  /** The runs of one click, which Resume carries on with together. */
  batch: Run[];
}

/** Data that has been read. Two with the same key are the same rows, read in the same way. */
export interface Data extends DataSummary {
  key: string;
  /** Tells it from the same file with another label. */
  title: string;
  choice: DataChoice;
}

/** The model that the lower panels show: a run's, or one from a file. */
export interface ChosenModel {
  id: number;
  name: string;
  report: ModelReport;
  run?: Run;
}

export const data = new Watched<Data | undefined>(undefined);
export const runs = new Watched<Run[]>([]);
export const training = new Watched(false);
export const chosen = new Watched<ChosenModel | undefined>(undefined);
export const weights = new Watched<WeightsView | undefined>(undefined);
/** Where the visitor has moved the chosen model's threshold. */
export const threshold = new Watched<number | undefined>(undefined);

let lastModelId = 0;
export const newModelId = (): number => ++lastModelId;

export const isOfThisData = (run: Run): boolean => run.data.key === data.get()?.key;

/** One for each series colour. */
export const MAX_PLOTTED = 6;

/** The latest runs on this data, from the last race on. */
export function plottedRuns(): Run[] {
  const own = runs.get().filter(isOfThisData);
  const race = own.findLastIndex((run) => run.batch.length > 1 && run.batch[0] === run);
  return own.slice(Math.max(race, 0)).slice(-MAX_PLOTTED);
}
