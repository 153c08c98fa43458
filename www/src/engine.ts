// The page's end of the worker that holds the data and the models.
import type { PassReport, WorkerMessage } from './protocol';
import type { Calls } from './worker/main';

const waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
let lastId = 0;
let startFailed = false;
let passListener: ((report: PassReport) => void) | undefined;
let onStart: (worker: Promise<Worker>) => void;
const ready = new Promise<Worker>((resolve) => (onStart = resolve));

/** Resolves once it listens: a message sent while it still awaits the wasm would be lost. */
function createWorker(): Promise<Worker> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./worker/main.ts', import.meta.url), { type: 'module' });
    let isReady = false;
    worker.onerror = (event) => {
      event.preventDefault();
      const { message } = event;
      const error = new Error(`symsgd could not run here: ${message || 'its script did not load'}`);
      startFailed = !isReady;
      reject(error);
      for (const caller of waiting.values()) caller.reject(error);
      waiting.clear();
    };
    worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
      isReady = true;
      if (data.type === 'ready') resolve(worker);
      else if (data.type === 'pass') passListener?.(data.report);
      else {
        if (data.type === 'result') waiting.get(data.id)?.resolve(data.value);
        else waiting.get(data.id)?.reject(new Error(data.message));
        waiting.delete(data.id);
      }
    };
  });
}

/** Whatever is asked before this waits for it. */
export function startEngine(): void {
  onStart(createWorker());
}

export const hasFailedToStart = (): boolean => startFailed;

export async function ask<Name extends keyof Calls>(
  name: Name,
  ...args: Parameters<Calls[Name]>
): Promise<Awaited<ReturnType<Calls[Name]>>> {
  const worker = await ready;
  const id = ++lastId;
  const answer = new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  worker.postMessage({ id, name, args });
  return (await answer) as Awaited<ReturnType<Calls[Name]>>;
}

export function onPass(listener: (report: PassReport) => void): void {
  passListener = listener;
}
