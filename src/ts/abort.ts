import { SymSgdError } from './errors.js';
import type { Model } from './learn/model.js';

/** A call was stopped through its `signal`, whose reason is the `cause`. */
export class AbortError extends SymSgdError {
  override name = 'AbortError';
  /** From `train`: the model after the last whole pass or chunk, once learning has begun. */
  declare model?: Model;

  private constructor(cause: unknown) {
    super('ABORTED', 'the operation was aborted', { cause });
  }

  /** @internal */
  static of(signal: AbortSignal | undefined): AbortError {
    return new AbortError(signal?.reason);
  }
}

/** @internal */
export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw AbortError.of(signal);
}

/**
 * Stops waiting for a promise that is not ours to cancel as soon as the signal fires.
 * @internal
 */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(AbortError.of(signal));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
