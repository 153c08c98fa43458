// Everything that touches symsgd runs here, so that even its synchronous calls cannot stall the page.
import { inPageWords } from '../advice';
import { messageOf, type WorkerMessage } from '../protocol';
import { exportData, loadData, unloadData } from './data';
import { drawEffects } from './effects';
import { preview } from './files';
import { layOut } from './inspect';
import { forgetModel, loadModel, modelBytes, report, reportPage, setThreshold } from './models';
import { openToScore, scoredCsv, scoredStart } from './score';
import { densityMap } from './sparsity';
import { stop, trainRun } from './training';
import { example, predict } from './trial';

/** uPlot makes a number format as it loads. A process's first is slow, so it is made off the page. */
const loadLocales = (): string => new Intl.NumberFormat(navigator.language).format(0);

const calls = {
  loadLocales,
  loadData,
  unloadData: (): void => void unloadData(),
  preview,
  exportData,
  densityMap,
  trainRun,
  stop,
  loadModel,
  forgetModel,
  modelBytes,
  report,
  setThreshold,
  reportPage,
  drawEffects,
  openToScore,
  scoredStart,
  scoredCsv,
  predict,
  example,
  layOut,
};
export type Calls = typeof calls;

const send = (message: WorkerMessage): void => postMessage(message);

onmessage = async ({ data }: MessageEvent<{ id: number; name: keyof Calls; args: unknown[] }>) => {
  const { id, name, args } = data;
  try {
    const value = await (calls[name] as (...args: unknown[]) => unknown)(...args);
    send({ type: 'result', id, value });
  } catch (error) {
    send({ type: 'error', id, message: inPageWords(messageOf(error)) });
  }
};
send({ type: 'ready' });
