// Text models by size: the default, and in 500 kB against quantised fastText.
import { readTable, train } from 'symsgd';
import { rawSets } from './arena.js';
import { table } from './measure.js';
import { askPython } from './peers.js';

const BUDGET = 500_000;

export async function run() {
  const lines = [['Set', 'Model', 'Size', 'Accuracy', 'Log-loss', 'Time']];
  for (const { name, label, files } of [...rawSets('arena', 'text'), ...rawSets('suite', 'text')]) {
    const [learn, test] = await Promise.all(files.map((file) => readTable(file, { label })));
    const { passes } = (await train(learn)).info;
    const isCompared = ['hwu64', 'banking77'].includes(name);
    /** @type {[string, import('symsgd').TrainOptions][]} */
    const runs = [
      ['All weights', { passes, autoFeatures: true }],
      ['Default', {}],
    ];
    if (isCompared) runs.push(['maxBytes', { maxBytes: BUDGET }]);
    for (const [title, options] of runs) {
      const model = await train(learn, options);
      const { accuracy = NaN, logLoss = NaN } = await model.evaluate(test);
      const size = `${(model.toBytes().length / 1000).toFixed(0)} kB`;
      lines.push([
        name,
        title,
        size,
        accuracy.toFixed(4),
        logLoss.toFixed(4),
        `${model.info.seconds?.toFixed(2)} s`,
      ]);
    }
    if (!isCompared) continue;
    const parts = [learn, test].map((part) => ({ texts: part.cells('text'), labels: part.labels }));
    const { bytes, accuracy } = askPython('answers.py', 'quantised', [...parts, BUDGET]);
    lines.push([
      name,
      'fastText, quantised',
      `${(bytes / 1000).toFixed(0)} kB`,
      accuracy.toFixed(4),
    ]);
  }
  table('Text models by size', lines);
}
