import { unlessAborted } from '../abort.js';
import type * as Wasm from '../generated/wasm.js';
import { engine } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import type { AbortError } from './abort-error.js';
import { Model } from './model.js';
import { applyModifiers, readModifiers, type Modifiers } from './modifiers.js';
import type { TrainOptions } from './options.js';
import type { ModelInfo, Pass, RunInfo } from './types.js';

function whyOneWorker(
  { threads }: ModelInfo,
  isShared: boolean,
  options: TrainOptions,
): string | undefined {
  const { whyNoPool, poolSize, configuration } = engine();
  if (whyNoPool !== undefined) return whyNoPool;
  if (options.threads === 1) return 'threads is 1';
  if (poolSize === 1) {
    return configuration.workers === 1 ? 'init was given workers: 1' : 'this machine has one core';
  }
  if (threads === 1) return 'the data is too small to gain from more';
  return isShared ? undefined : 'no round was long enough to repay combining its blocks';
}

/** Between a run's jobs, applies modifiers, calls `onPass` and builds the models. @internal */
export class Monitor {
  trainer: Handle<Wasm.RunDriver> | undefined;
  readonly #options: TrainOptions;
  readonly #modifiers: Modifiers;
  #started = performance.now();
  #passesTold: number;

  constructor(options: TrainOptions) {
    this.#options = options;
    this.#modifiers = readModifiers(options.modifiers);
    this.#passesTold = options.resume?.history.length ?? 0;
  }

  /**
   * Applies modifiers and calls `onPass` if a pass has just ended. Returns whether the run is over.
   */
  async afterJob(): Promise<boolean> {
    let snapshot = this.#snapshot();
    if (!snapshot) return false;
    const { onPass, signal } = this.#options;
    const [finished, passes] = snapshot.use(
      (raw) => [raw.isFinished(), raw.passes(this.#passesTold) as Pass[]] as const,
    );
    this.#passesTold += passes.length;
    const pass = passes.at(-1);
    if (pass && this.#modifiers.length > 0) snapshot = this.#modified(snapshot);
    if (!onPass || !pass) {
      snapshot.dispose();
      return finished;
    }
    const event = this.#withModel({ ...pass, ...this.#timing() }, snapshot);
    const paused = performance.now();
    await unlessAborted(Promise.resolve(onPass(event)), finished ? undefined : signal);
    this.#started += performance.now() - paused;
    return finished;
  }

  /** Attaches to the error the model after the last whole pass or chunk, if training has begun. */
  attachModel(error: AbortError): void {
    const snapshot = this.#snapshot();
    if (snapshot) this.#withModel(error, snapshot);
  }

  /** The finished model. */
  async model(): Promise<Model | undefined> {
    const snapshot = this.#snapshot();
    if (!snapshot) return undefined;
    try {
      return this.#adopt(await runJob(() => snapshot.raw.modelJob()), this.#timing());
    } finally {
      snapshot.dispose();
    }
  }

  /**
   * Adds a lazy `model` property. It is not enumerable, so logging or spreading builds no model.
   */
  #withModel<T extends object>(target: T, snapshot: Handle<Wasm.Snapshot>): T & { model: Model } {
    const timing = this.#timing();
    let model: Model | undefined;
    const get = (): Model => {
      model ??= this.#adopt(
        snapshot.use((raw) => raw.model()),
        timing,
      );
      snapshot.dispose();
      return model;
    };
    return Object.defineProperty(target, 'model', { get, configurable: true }) as T & {
      model: Model;
    };
  }

  /** Synchronous, so that an abort cannot come between a pass and its modifiers. */
  #modified(snapshot: Handle<Wasm.Snapshot>): Handle<Wasm.Snapshot> {
    const model = Model.adopt(snapshot.use((raw) => raw.model()));
    snapshot.dispose();
    try {
      applyModifiers(this.#modifiers, model.registry);
      this.trainer?.use((trainer) => trainer.setWeights(Model.raw(model, 'the model')));
    } finally {
      model.dispose();
    }
    return this.#snapshot() as Handle<Wasm.Snapshot>;
  }

  #snapshot(): Handle<Wasm.Snapshot> | undefined {
    const raw = this.trainer?.use((trainer) => trainer.snapshot());
    return raw && new Handle(raw, 'model', raw.bytes());
  }

  #timing(): Pick<RunInfo, 'seconds' | 'rowsByWorker'> {
    const rows = this.trainer?.use((trainer) => trainer.rowsByWorker()) ?? [];
    return {
      seconds: (performance.now() - this.#started) / 1000,
      rowsByWorker: Array.from(
        { length: Math.max(engine().poolSize, rows.length) },
        (_, worker) => rows[worker] ?? 0,
      ),
    };
  }

  #adopt(raw: Wasm.Model, timing: Pick<RunInfo, 'seconds' | 'rowsByWorker'>): Model {
    const info = raw.info() as ModelInfo;
    const hasSweeps = (raw.history() as Pass[]).some(({ method }) => method !== 'symsgd');
    const reason = whyOneWorker(info, hasSweeps || info.parallelShare > 0, this.#options);
    const workers = Math.min(engine().poolSize, info.threads);
    return Model.adopt(
      raw,
      reason === undefined
        ? { workers, ...timing }
        : { workers: 1, whyOneWorker: reason, ...timing },
    );
  }
}
