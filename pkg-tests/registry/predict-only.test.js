import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Dataset, readTable, train } from 'symsgd';
import { Model } from 'symsgd/predict';
import { inChromium } from '../support/browser.js';
import { assertClose, failure, seeded } from '../support/checks.js';
import { project, realData, runScript } from '../support/environment.js';
import { toDense } from '../support/synthetic.js';
import { generated } from '../support/training.js';

function outcome(model, row) {
  try {
    return model.predictOne(row);
  } catch (error) {
    if (error.name !== 'SymSgdError') throw error;
    return { code: error.code };
  }
}

/** The same predictions to rounding, and the same codes for the rows that are refused. */
function assertAgrees(full, rows) {
  const light = Model.fromBytes(full.toBytes());
  assert.deepEqual(light.classes, full.classes);
  for (const row of rows) {
    const [actual, expected, what] = [outcome(light, row), outcome(full, row), JSON.stringify(row)];
    assert.equal(actual.code, expected.code, what);
    if (expected.code) continue;
    assert.deepEqual(Object.keys(actual), Object.keys(expected));
    assertClose(actual.score, expected.score, 1e-5 * (1 + Math.abs(expected.score)), what);
    assertClose(actual.probabilities ?? [], expected.probabilities ?? [], 1e-5, what);
    assert.equal(actual.label, full.classes.length > 0 ? expected.label : actual.score, what);
  }
}

test('it is one file under 25 kB gzipped, and needs no WebAssembly', async (t) => {
  const source = readFileSync(join(project, 'node_modules/symsgd/dist/predict.js'), 'utf8');
  t.diagnostic(`${gzipSync(source).length} bytes gzipped`);
  assert.ok(gzipSync(source).length < 25_000);
  assert.doesNotMatch(source, /\bimport\b|\bWorker\b|\bWebAssembly\b/);
  const full = await train(Dataset.from([[0], [1]], ['no', 'yes']));
  const script = `delete globalThis.WebAssembly;
    const { Model } = await import('symsgd/predict');
    console.log(Model.fromBytes(Uint8Array.of(${full.toBytes()})).predictOne([1]).score);`;
  assert.equal(await runScript(script), full.predictOne([1]).score);
});

test('it agrees on rows of numbers', async () => {
  const sparse = (indices, values = indices.map(() => 1)) => ({ indices, values });
  const odd = [
    [1],
    [NaN],
    ['1'],
    'text',
    null,
    {},
    sparse([]),
    sparse([900, 2]),
    sparse([1, 1]),
    sparse([-1]),
    sparse([0.5]),
    sparse([1], []),
  ];
  for (const [loss, classes] of [
    ['logistic', 2],
    ['logistic', 4],
    ['hinge', 2],
    ['hinge', 3],
    ['squared', 0],
  ]) {
    const rows = generated({ rows: 200, features: 40, classes });
    const dense = toDense(rows);
    const labels = classes === 2 ? rows.labels.map(Boolean) : rows.labels;
    for (const model of [
      await train(rows.data, { loss }),
      await train(Dataset.from(dense, labels), { loss }),
    ]) {
      for (const each of [model, model.prune({ fraction: 0.3 })]) {
        assertAgrees(each, [...rows.x.slice(0, 20), ...dense.slice(0, 20), ...odd]);
      }
    }
  }
});

test('it agrees on texts in any script', async () => {
  const random = seeded(3);
  const pieces = [
    ...'ab Z9 ,_\n我爱你かなไทย👍❶ΟΣİß。\u0085\ufeff',
    'ＣＡＦE\u0301',
    'हिन्दी।',
    '\ud800',
    ' cat ',
    ' na ',
  ];
  const text = () =>
    Array.from({ length: 14 * random() }, () => pieces[Math.floor(pieces.length * random())]).join(
      '',
    );
  const texts = Array.from({ length: 400 }, text);
  const labels = texts.slice(0, 200).map(() => `class ${Math.floor(3 * random())}`);
  for (const options of [
    {},
    { wordNgrams: 3, idf: false },
    { hashBits: 6, charNgrams: [1, 3] },
    { wordNgrams: 0, charNgrams: [2, 4] },
  ]) {
    const model = await train(await Dataset.fromTexts(texts.slice(0, 200), labels, options), {
      passes: 2,
      l2: 1e-3,
    });
    assertAgrees(model, [
      ...texts,
      ['cat'],
      { text: 'cat' },
      { label: 'a', body: 'cat' },
      ['a', 'b'],
      5,
    ]);
  }
});

test('it agrees on records, by name and by position', async () => {
  const cities = ['São Paulo', 'Oslo', '', 'TRUE', '7'];
  const lines = Array.from({ length: 60 }, (_, row) => [
    row % 3,
    row % 7 ? row / 4 : '',
    cities[row % 5],
    `note ${row % 4} of many`,
  ]);
  const records = [
    ...lines,
    ...lines.map((line) => line.slice(1)),
    { 'home.age': 3, city: 'Sa\u0303o\u00a0 Paulo ', Note: 'note 1' },
    { home: { age: ' 3.5e0 ' }, CITY: true, extra: 1 },
    { 'home.age': null, city: 'N/A', note: undefined },
    { 'home.age': NaN, city: 7 },
    { city: 'unseen' },
    {},
    { other: 1 },
    { 'home.age': 'old' },
    { 'home.age': '0x10' },
    { 'home.age': Infinity },
    { CITY: 'a', City: 'b' },
    { city: new Map() },
    [1, 2],
    'text',
  ];
  for (const header of ['label,home.age,city,note\n', '']) {
    const bytes = new TextEncoder().encode(header + lines.join('\n'));
    const data = await readTable(bytes, {
      header: !!header,
      label: 0,
      categorical: [2],
      text: [3],
    });
    assertAgrees(await train(data, { passes: 2, l2: 1e-3 }), records);
  }
});

test('it agrees on half a surrogate pair, in a name, a category or a text', async () => {
  const halves = ['a\ud83d', '\udc00b', 'c\ud83d\ude00'];
  const records = [...halves, ...halves].map((half, row) => ({
    label: row % 3,
    'kind\ud800': half,
    note: `x${half}y`,
  }));
  const data = await Dataset.fromRecords(records, { label: 'label', text: 'note' });
  const others = [{ 'kind\udfff': 'a\udbff' }, { 'kind\ufffd': 'a\ufffd' }];
  assertAgrees(await train(data, { l2: 1e-3 }), [...records, ...others]);
});

test("it agrees on every character, whatever the host's Unicode takes for a letter", async () => {
  // A character that joins two words takes one from the count of each.
  const full = await train(
    await Dataset.fromTexts(['a', 'b', 'c', 'a', 'b', 'c'], [1, 1, 0, 1, 1, 0]),
  );
  const block = (start) =>
    Array.from({ length: 64 }, (_, at) => `a${String.fromCodePoint(64 * start + at)}a`);
  const texts = Array.from({ length: 0x20000 / 64 }, (_, start) => `${block(start).join(' ')} c`);
  assertAgrees(full, [...texts, 'a\u{e0100}a c', 'a\u{10ffff}a c']);
  const source = readFileSync(join(project, 'node_modules/symsgd/dist/predict.js'), 'utf8');
  assert.doesNotMatch(source, /p\{Alphabetic/);
});

test('it agrees on real messages', realData.needs, async () => {
  const model = await train(await readTable(realData.path('sms.train.tsv.gz')));
  assertAgrees(
    model,
    gunzipSync(readFileSync(realData.path('sms.test.tsv.gz')))
      .toString()
      .split('\n'),
  );
});

test('any truncation or flipped bit is refused', async () => {
  const bytes = (
    await train(await Dataset.fromTexts(['a b', 'c'], [0, 1]), { passes: 1 })
  ).toBytes();
  const refused = failure('INVALID_MODEL', /model/);
  for (let at = 0; at < bytes.length; at++) {
    assert.throws(() => Model.fromBytes(bytes.subarray(0, at)), refused);
    assert.throws(() => Model.fromBytes(bytes.with(at, bytes[at] ^ (1 << (at % 8)))), refused);
  }
  assert.throws(() => Model.fromBytes('a path'), refused);
});

test('a page modifies, merges and predicts on its main thread', async () => {
  const result = await inChromium(async () => {
    const { Dataset, clip, mergeModels, train } = await import('symsgd');
    const { Model } = await import('symsgd/predict');
    const data = await Dataset.fromTexts(['good fun', 'bad dull'], ['yes', 'no']);
    const modifiers = { 'outputs.*.weights': clip(-0.01, 0.01) };
    const model = mergeModels([
      await train(data, { modifiers }),
      await train(data, { modifiers, seed: 2 }),
    ]);
    const running = model.scores(data);
    model.registry.resolveSet('outputs.*.bias', 2);
    await running;
    return [model, Model.fromBytes(model.toBytes())].map((each) => each.predictOne('good').score);
  });
  // One word is half of the shortest training text.
  assertClose(result, Array(2).fill(2 + 0.01 * Math.SQRT1_2), 1e-6);
});
