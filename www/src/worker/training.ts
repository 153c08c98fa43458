import { AbortError, SymSgdError, train, type PassEvent } from 'symsgd';
import type { Outcome, Settings, WorkerMessage } from '../protocol';
import { dataInUse, splitRows } from './data';
import { keepTrained, kept } from './models';
import { viewWeights } from './weights';

/** Small sets train too fast to watch, so a run is stretched to this long. Its timings are not. */
const WATCHABLE_MS = 1800;
const WEIGHTS_EVERY_MS = 120;

/** A pass's share of the run. Where their number is not known, the shares fall and sum to 1. */
const shareOf = (pass: number, passes: number | undefined): number =>
  passes ? 1 / passes : 3 / ((pass + 2) * (pass + 3));

let running: AbortController | undefined;

export function stop(): void {
  running?.abort();
}

export async function trainRun(id: number, settings: Settings, resumes: boolean): Promise<Outcome> {
  const [learn, validation] = splitRows();
  const { signal } = (running = new AbortController());
  const resume = resumes ? kept(id).original : undefined;
  const passesBefore = resume?.history.length ?? 0;
  let passStarted = performance.now();
  let weightsShown = -Infinity;

  const onPass = async (event: PassEvent): Promise<void> => {
    const showsWeights = performance.now() - weightsShown > WEIGHTS_EVERY_MS;
    const { pass, method, loss, validationLoss, learningRate, seconds, rowsByWorker } = event;
    const rowsPerSecond = ((pass - passesBefore) * learn.rows) / seconds;
    const sample = dataInUse().source?.sample;
    const weights = showsWeights ? await viewWeights(event.model, sample) : undefined;
    if (showsWeights) {
      event.model.dispose();
      weightsShown = performance.now();
    }
    const report = {
      pass,
      method,
      loss,
      validationLoss,
      learningRate,
      seconds,
      rowsByWorker,
      rowsPerSecond,
      weights,
    };
    postMessage({ type: 'pass', report } satisfies WorkerMessage);
    const rest = passStarted + WATCHABLE_MS * shareOf(pass, settings.passes) - performance.now();
    if (rest > 0) await new Promise((resolve) => setTimeout(resolve, rest));
    passStarted = performance.now();
  };

  try {
    const model = await train(learn, { ...settings, validation, resume, signal, onPass });
    await keepTrained(id, model, validation);
    return { state: 'done', hasModel: true };
  } catch (error) {
    if (error instanceof AbortError) {
      if (error.model) await keepTrained(id, error.model, validation);
      return { state: 'stopped', hasModel: resumes || error.model !== undefined };
    }
    if (error instanceof SymSgdError && error.code === 'DIVERGED') {
      return { state: 'diverged', hasModel: false };
    }
    throw error;
  }
}
