import { SymSgdError } from '../errors.js';
import { engine, type Bindings, type Engine } from './engine.js';

interface Freeable {
  free(): void;
}

interface Owned<T> {
  engine: Engine;
  raw: T;
}

const MIN_BALLAST_BYTES = 1 << 16;
const MAX_BALLAST_BYTES = 1 << 30;

function release({ engine, raw }: Owned<Freeable>): void {
  if (!engine.failure) engine.call(() => raw.free());
}

/** Made on first use, so that an entry point can say what to do where there is no such class. */
let collected: FinalizationRegistry<Owned<Freeable>> | undefined;

/** The ballast that was last given up. Mapping a new one can cost as much as the work it weighs. */
let spare: ArrayBuffer | undefined;

/** Owns an object in wasm memory, and frees it when disposed of or collected. */
export class Handle<T extends Freeable> {
  #owned: Owned<T> | undefined;
  readonly #name: string;
  /** The collector cannot see wasm memory. An untouched buffer as large costs no RAM, and it sees that. */
  #ballast: ArrayBuffer | undefined;

  /** `raw` must come from the current engine; `name` is what errors call it. */
  constructor(raw: T, name: string, bytes = 0) {
    this.#owned = { engine: engine(), raw };
    this.#name = name;
    (collected ??= new FinalizationRegistry(release)).register(this, this.#owned, this);
    this.weigh(bytes);
  }

  get isDisposed(): boolean {
    return this.#owned === undefined;
  }

  /** The wasm object, to be passed on inside a `call` or `use` and not kept. */
  get raw(): T {
    return this.#live().raw;
  }

  use<R>(action: (raw: T, wasm: Bindings) => R): R {
    const { engine, raw } = this.#live();
    return engine.call((wasm) => action(raw, wasm));
  }

  /** Tells the collector how much wasm memory freeing this would give back. */
  weigh(bytes: number): void {
    const wanted = Math.min(bytes, MAX_BALLAST_BYTES);
    if (wanted < Math.max(MIN_BALLAST_BYTES, 2 * (this.#ballast?.byteLength ?? 0))) return;
    if (spare && wanted <= 2 * spare.byteLength && spare.byteLength <= 2 * wanted) {
      this.#ballast = spare;
      spare = undefined;
      return;
    }
    try {
      // A resizable one comes straight from the system; the C heap would clear, and so touch, another.
      this.#ballast = Reflect.construct(ArrayBuffer, [
        wanted,
        { maxByteLength: wanted },
      ]) as ArrayBuffer;
    } catch {
      // Without it the object is only collected later.
    }
  }

  /** Gives the wasm object up, for a Rust function that takes it by value. */
  take(): T {
    const { raw } = this.#live();
    this.#forget();
    return raw;
  }

  dispose(): void {
    const owned = this.#owned;
    this.#forget();
    if (owned) release(owned);
  }

  #forget(): void {
    spare = this.#ballast ?? spare;
    this.#owned = this.#ballast = undefined;
    collected?.unregister(this);
  }

  #live(): Owned<T> {
    if (!this.#owned) throw new SymSgdError('DISPOSED', `this ${this.#name} has been disposed of`);
    const { failure } = this.#owned.engine;
    if (failure) {
      const message = `this ${this.#name} was lost when symsgd restarted; make it again`;
      throw new SymSgdError('ENGINE_FAILED', message, { cause: failure });
    }
    return this.#owned;
  }
}

/** The key that `using` calls, as TypeScript and esbuild spell it where the runtime has none. */
export const DISPOSE: typeof Symbol.dispose =
  (Symbol as { dispose?: typeof Symbol.dispose }).dispose ??
  (Symbol.for('Symbol.dispose') as typeof Symbol.dispose);

/** Makes `using` call a class's `dispose`, without its declarations having to name our key. */
export function makeDisposable(type: { prototype: { dispose(): void } }): void {
  Object.defineProperty(type.prototype, DISPOSE, {
    value(this: { dispose(): void }) {
      this.dispose();
    },
  });
}
