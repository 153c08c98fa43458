import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { checkout, project } from '../support/environment.js';

const [recorded, shipped] = [
  join(checkout, 'pkg-tests/compatibility/types'),
  join(project, 'node_modules/symsgd/dist/types'),
];

test('the shipped declarations are the recorded ones (`npm run types` records a change)', () => {
  assert.deepEqual(readdirSync(shipped), readdirSync(recorded));
  for (const name of readdirSync(shipped)) {
    const lines = (folder) => readFileSync(join(folder, name), 'utf8').split(/\r?\n/);
    assert.deepEqual(lines(shipped), lines(recorded));
  }
});

test('the values that are declared are the values that are exported', async () => {
  const [, list] = /^export \{ (.+) \};$/m.exec(readFileSync(join(shipped, 'index.d.ts'), 'utf8'));
  const declared = list.split(', ').filter((name) => !name.startsWith('type '));
  const names = declared.map((name) => name.replace(/.* as /, ''));
  assert.deepEqual(names.sort(), Object.keys(await import('symsgd')));
});
