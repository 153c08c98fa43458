// Every `js` block of the README and the docs runs as a module, beside the two files that they read.
// A `text` block right after it is what it must print.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { checkout, execute, scratchFolder } from '../support/environment.js';
import { messages } from '../support/messages.js';
import { synthetic, toLibsvm } from '../support/synthetic.js';

const FILES = {
  'reviews.svm.gz': gzipSync(toLibsvm(synthetic({ rows: 2000, features: 500 }))),
  'messages.csv': [
    'label,text',
    ...messages(600).map(({ label, text }) => `${label},${text}`),
  ].join('\n'),
};

const pages = ['README.md', ...readdirSync(join(checkout, 'docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md') && existsSync(join(checkout, path)))
  .map((path) => ({ path, text: readFileSync(join(checkout, path), 'utf8') }));

const EXAMPLE = /^ *```js\r?\n(.*?)^ *```(?:\s*^```text\r?\n(.*?)^```)?/gms;
const examples = pages.flatMap(({ path, text }) =>
  [...text.matchAll(EXAMPLE)].map(({ 1: source, 2: output, index }) => ({
    place: `${path}:${text.slice(0, index).split('\n').length}`,
    source,
    output: output?.replaceAll('\r', ''),
  })),
);
assert.ok(examples.length > 0, 'no example was found');

for (const { place, source, output } of examples) {
  test(`the example at ${place} runs`, async () => {
    const cwd = scratchFolder();
    for (const [name, content] of Object.entries({ ...FILES, 'example.js': source })) {
      writeFileSync(join(cwd, name), content);
    }
    const { status, stdout, stderr } = await execute(process.execPath, ['example.js'], { cwd });
    assert.equal(status, 0, stderr);
    if (output !== undefined) assert.equal(stdout, output);
  });
}

test('every link between pages leads to a file, and to a heading if it names one', () => {
  const anchorsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap(({ path, text }) =>
    [...text.replace(/```.*?```/gs, '').matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)]
      .filter(([, target, anchor]) => {
        const file = target ? join(checkout, path, '..', target) : join(checkout, path);
        return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
      })
      .map(([link]) => `${path}: ${link}`),
  );
  assert.deepEqual(broken, []);
});
