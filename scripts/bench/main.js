// `npm run bench [-- part …]`. Each part has a process of its own, so none inherits another's heap.
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { run } from '../lib/shell.js';

const PARTS = [
  'defaults',
  'tables',
  'passes',
  'quality',
  'optimum',
  'dense',
  'files',
  'browser',
  'demo',
  'growth',
  'cores',
  'stream',
  'online',
  'scoring',
  'text',
  'caution',
  'size',
  'embeddings',
  'drift',
  'clicks',
  'reading',
  'spark',
  'tensors',
  'startup',
  'registry',
  'abort',
];
const wanted = process.argv.slice(2);
const unknown = wanted.find((part) => !PARTS.includes(part));

if (unknown !== undefined) {
  console.error(`there is no part ${unknown}; there are ${PARTS.join(', ')}`);
  process.exitCode = 2;
} else if (process.env.SYMSGD_BENCH_PART) {
  // Each Node that a part starts would read these, which is no part of training.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const [part] = wanted;
  await (await import(`./${part}.js`)).run();
} else {
  console.log(
    `Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}. Times are medians, with quartiles.`,
  );
  for (const part of wanted.length > 0 ? wanted : PARTS) {
    run(process.execPath, [fileURLToPath(import.meta.url), part], {
      env: { ...process.env, SYMSGD_BENCH_PART: '1' },
    });
  }
}
