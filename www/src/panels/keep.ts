// Saving and loading a model, and the code that repeats its run.
import { choose } from '../choosing';
import { attempt, download, find, onFile } from '../dom';
import { ask } from '../engine';
import { literal, properties } from '../literal';
import { SPLIT, type Caution, type DataSummary, type Settings } from '../protocol';
import { chosen, data, newModelId, threshold, type Run } from '../state';
import { opened } from './data';
import { singlePlan } from './settings';

const MODEL_FILE = 'model.symsgd';
const problem = find('keep-problem');
const code = find('code');

/** The calls that follow training, each on the model before it. */
function refinements(caution: Caution | undefined, cut: number | undefined): string[] {
  const method = caution && ('keep' in caution ? 'withThreshold' : 'withIntervals');
  return [
    ...(cut === undefined ? [] : [`withThreshold(${cut})`]),
    ...(caution ? [`${method}({ data: validation, ${properties(caution).join(', ')} })`] : []),
  ];
}

function program(
  { code: { imports, lines } }: DataSummary,
  settings: Settings,
  calls: string[],
): string {
  return [
    "import { writeFile } from 'node:fs/promises';",
    `import { ${[...imports, 'train'].join(', ')} } from 'symsgd';`,
    '',
    ...lines,
    `const [learn, validation] = data.split(${literal(SPLIT)});`,
    `${calls.length > 0 ? 'let' : 'const'} model = await train(learn, {`,
    ...[...properties(settings), 'validation'].map((property) => `  ${property},`),
    '});',
    ...calls.map((call) => `model = await model.${call};`),
    'console.log(await model.evaluate(validation));',
    `await writeFile(${literal(MODEL_FILE)}, model.toBytes());`,
  ].join('\n');
}

function claim(run: Run | undefined): string {
  if (!run) return 'Trains with the settings above';
  if (run.state === 'done') return `Repeats “${run.name}” bit for bit`;
  return `Trains “${run.name}” to its end, whereas the model here stopped at pass ${run.passes.length}`;
}

function showCode(): void {
  const run = chosen.get()?.run;
  const summary = run?.data ?? (data.get()?.problem ? undefined : data.get());
  const settings = (run ?? singlePlan()[0])?.settings;
  const calls = run ? refinements(chosen.get()?.report.caution, threshold.get()) : [];
  code.textContent = summary && settings ? program(summary, settings, calls) : '';
  find('code-about').textContent = summary
    ? `${claim(run)}. Run it in Node, in the folder of ${summary.name}.`
    : '';
  find('copy-status').textContent = '';
  find('copy-code', HTMLButtonElement).disabled = !summary;
  find('download-model', HTMLButtonElement).disabled = !chosen.get();
  find('download-report', HTMLButtonElement).disabled = !chosen.get()?.report.assessment;
}

async function copyCode(): Promise<void> {
  try {
    await navigator.clipboard.writeText(code.textContent);
    find('copy-status').textContent = 'Copied.';
  } catch {
    getSelection()?.selectAllChildren(code);
    find('copy-status').textContent = 'Selected: press Ctrl+C to copy it.';
  }
}

export function setUpKeep(): void {
  const loadedId = newModelId();
  onFile(find('model-file', HTMLInputElement), (file) => {
    const load = async (): Promise<void> => {
      await ask('loadModel', loadedId, file);
      await choose({ id: loadedId, name: file.name });
    };
    attempt(problem, load, file.name);
  });
  find('download-model').onclick = () =>
    attempt(problem, async () => {
      const model = chosen.get();
      if (model) download(MODEL_FILE, await ask('modelBytes', model.id));
    });
  find('download-report').onclick = () =>
    attempt(problem, async () => {
      const model = chosen.get();
      if (model) download('report.html', await ask('reportPage', model.id));
    });
  find('copy-code').onclick = () => attempt(problem, copyCode);
  find('settings').addEventListener('change', showCode);
  find('table-choices').addEventListener('change', showCode);
  for (const state of [opened, data, threshold]) state.watch(showCode);
}
