import assert from 'node:assert/strict';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pipeline } from '@huggingface/transformers';
import { Dataset, train } from 'symsgd';
import { Model as Small } from 'symsgd/predict';
import { failure } from '../support/checks.js';
import { checkout, execute, scratchFolder } from '../support/environment.js';
import { csv } from '../support/tables.js';

const EXAMPLES = Object.entries({
  billing: ['I was charged twice', 'Send me the invoice', 'I want a refund', 'The price is wrong'],
  access: ['I forgot my password', 'My account is locked', 'I cannot log in', 'Reset my code'],
  shipping: [
    'The parcel is late',
    'Track my delivery',
    'The box came broken',
    'Change the address',
  ],
}).flatMap(([label, texts]) => texts.map((text) => ({ label, text })));
const QUESTION = 'When will that package arrive?';

test("transformers.js's tensors are taken as rows", async () => {
  const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', {
    dtype: 'fp32',
  });
  const embed = (texts) => extract(texts, { pooling: 'mean', normalize: true });
  const x = await embed(EXAMPLES.map(({ text }) => text));
  const labels = EXAMPLES.map(({ label }) => label);
  const model = await train(Dataset.from(x, labels));
  assert.deepEqual(await model.predict(x), labels);
  for (const each of [model, Small.fromBytes(model.toBytes())])
    assert.equal(each.predictOne(await embed(QUESTION)).label, 'shipping');
  await assert.rejects(model.predict(await extract(QUESTION)), failure('SHAPE_MISMATCH', /pool/));
});

test('the example answers a question that shares no word with its rows', async () => {
  const cwd = scratchFolder();
  copyFileSync(join(checkout, 'examples/embeddings.js'), join(cwd, 'embeddings.js'));
  writeFileSync(join(cwd, 'examples.csv'), csv(EXAMPLES));
  const { stdout, stderr } = await execute(
    process.execPath,
    ['embeddings.js', 'examples.csv', QUESTION],
    { cwd },
  );
  assert.match(stdout, /^shipping\n[^]*'meaning'/, stderr);
});
