// The features of texts and records, against the rules in docs/data.md written out in JavaScript.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, fitRecipe, readTable } from 'symsgd';
import { assertClose, failure, seeded } from '../support/checks.js';

const UNSPACED =
  /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\u{20000}-\u{3ffff}]/u;
const SINGLE = `${UNSPACED.source}|[\u2600-\u27bf\u{1f300}-\u{1faff}]`;
const LETTER = String.raw`[\u0300-\u036f\p{Alphabetic}\p{N}\u0900-\u0963\u0966-\u0dff]`;
const SIGNS = /[!#$%&()*+/:;<=>?@[\\\]^`{|}~]+/u;
const TOKEN = new RegExp(`${SINGLE}|(?:(?!${SINGLE})${LETTER})+|${SIGNS.source}`, 'gu');
const ADDRESS = /[a-z0-9._%+-]+@(?=[a-z0-9])/g;

function termsOf(text, { wordNgrams = 1, charNgrams: [shortest, longest] = [] }) {
  const lower = text.normalize('NFKC').toLowerCase();
  const matches = [...lower.replace(ADDRESS, ' ').matchAll(TOKEN)];
  const tokens = matches.map(([token]) =>
    SIGNS.test(token) ? token.slice(0, 3).replaceAll('#', '♯') : token,
  );
  const terms = lower.match(ADDRESS) ?? [];
  for (const token of wordNgrams ? tokens : [])
    if (/^[0-9]{5,}$/.test(token)) terms.push('(long number)');
  const runs = (items, length) =>
    items.slice(length - 1).map((_, start) => items.slice(start, start + length));
  for (let n = 1; n <= wordNgrams; n++) terms.push(...runs(tokens, n).map((run) => run.join(' ')));
  for (const [a, b] of wordNgrams ? runs(matches, 2) : []) {
    const touch = a.index + a[0].length === b.index;
    if (touch && UNSPACED.test(a[0]) && UNSPACED.test(b[0])) terms.push(a[0] + b[0]);
  }
  for (let n = shortest; n <= longest && tokens.length > 0; n++) {
    terms.push(...runs([...` ${tokens.join(' ')} `], n).map((run) => `#${run.join('')}`));
  }
  return terms;
}

function hashOf(term) {
  const fnv = Buffer.from(term).reduce((h, byte) => Math.imul(h ^ byte, 0x01000193), 0x811c9dc5);
  return Math.imul(fnv, 0x9e3779b1);
}

/** `order` has the terms as the recipe lists them, which for hidden ones is by their hash. */
function featuresOf(texts, options, order) {
  const { hashBits, idf = true, minRows = 1 } = options;
  const aliasOf = (term) => hashOf(term) >>> (32 - 22);
  const listed = new Set(order);
  const byAlias = new Map(order.map((term) => [aliasOf(term), term]));
  // Hidden terms that have the same alias are one feature.
  const asListed = (term) =>
    hashBits || listed.has(term) ? term : (byAlias.get(aliasOf(term)) ?? term);
  const rows = texts.map((text) => termsOf(text, options).map(asListed));
  const rowsWith = new Map();
  for (const term of rows.flatMap((terms) => [...new Set(terms)])) {
    rowsWith.set(term, (rowsWith.get(term) ?? 0) + 1);
  }
  const kept = [...rowsWith.keys()]
    .filter((term) => rowsWith.get(term) >= minRows)
    .sort((a, b) => order.indexOf(a) - order.indexOf(b));
  const place = new Map(
    kept.map((term, at) => [term, hashBits ? hashOf(term) >>> (32 - hashBits) : at]),
  );
  const d = new Array(hashBits ? 2 ** hashBits : kept.length).fill(0);
  for (const [term, at] of place) d[at] = Math.min(rows.length, d[at] + rowsWith.get(term));
  const idfOf = (count) => (idf ? 1 + Math.log((1 + rows.length) / (1 + count)) : 1);
  const mass = { true: 0, false: 0 };
  for (const term of kept)
    mass[term.startsWith('#')] += rowsWith.get(term) * idfOf(rowsWith.get(term)) ** 2;
  const characterWeight = Math.min(1, Math.sqrt(mass.false / mass.true) || 1);
  const unscaled = rows.map((terms) => {
    const row = d.map(() => 0);
    for (const term of new Set(terms.filter((term) => place.has(term)))) {
      const at = place.get(term);
      const frequency = 1 + Math.log(terms.filter((other) => other === term).length);
      row[at] += frequency * idfOf(d[at]) * (term.startsWith('#') ? characterWeight : 1);
    }
    return row;
  });
  const lengths = unscaled.map((row) => Math.hypot(...row));
  const sorted = lengths.filter(Boolean).sort((a, b) => a - b);
  const least = sorted[Math.floor(0.05 * sorted.length)];
  return unscaled.map((row, at) => row.map((value) => value / Math.max(lengths[at], least)));
}

const PIECES = [
  ...'aabB  1_-.\n\t"\\ÉßİΣΟжЖ中文の。ไม่हिन्।한👍❤²ﬁＡ\u0301\u00a0\u0085\ufeff\0',
  ...['\ud83d ', 'the ', 'free ', '#', '+:', 'a@b', '12345', '\u{20bb7}'],
];

for (const options of [
  {},
  { wordNgrams: 3, minRows: 2 },
  { wordNgrams: 0, charNgrams: [1, 3], idf: false },
  { wordNgrams: 2, charNgrams: [4, 4], hashBits: 6 },
]) {
  test(`text features follow the documented rules with ${JSON.stringify(options)}`, async () => {
    const random = seeded(5);
    const piece = () => PIECES[Math.floor(random() * PIECES.length)];
    const texts = Array.from({ length: 80 }, (_, row) =>
      Array.from({ length: row % 40 }, piece).join(''),
    );
    const data = await Dataset.fromTexts(texts, undefined, options);
    const { featureNames } = await fitRecipe(data);
    assertClose(data.x.toArray(), featuresOf(texts, options, featureNames), 1e-6);
  });
}

test('records give numbers, flags for missing ones, and categories', async () => {
  const data = await Dataset.fromRecords([
    { label: true, size: 2, place: { city: 'Oslo' } },
    { place: { city: 'Lima' }, size: NaN, label: false },
    { label: true, size: 7n },
  ]);
  assert.deepEqual(data.labels, [true, false, true]);
  assert.deepEqual(data.columns, [
    { name: 'label', position: 0, kind: 'label', missing: 0 },
    { name: 'size', position: 1, kind: 'numeric', missing: 1 },
    { name: 'place.city', position: 2, kind: 'categorical', missing: 1 },
  ]);
  assert.deepEqual(data.x.toArray(), [
    [2, 0, 0, 0, 1],
    [4.5, 1, 0, 1, 0],
    [7, 0, 1, 0, 0],
  ]);
});

test('an infinity among the training numbers is a missing value', async () => {
  for (const data of [
    await Dataset.fromRecords([{ a: 1 }, { a: 2 }, { a: Infinity }]),
    await readTable(Buffer.from('a\n1\n2\n-inf\n')),
  ]) {
    assert.deepEqual(data.x.toArray(), [
      [1, 0],
      [2, 0],
      [1.5, 1],
    ]);
    assert.equal(data.warnings[0].code, 'FILLERS');
  }
});

test('among many rare categories, a row has the features that it has alone', async () => {
  const spellings = [(n) => `k${n}`, (n) => `K${n}`, (n) => `${n}.50`, (n) => `${n}.5`];
  const rows = Array.from({ length: 40_000 }, (_, row) => ({
    key: spellings[Math.floor(row / 7) % 4](row % 3 ? row : row % 900),
  }));
  const recipe = await fitRecipe(await Dataset.fromRecords(rows, { categorical: 'key' }));
  const ranks = (x) => Array.from(x.indices);
  const inParts = [];
  for (let start = 0; start < rows.length; start += 2000)
    inParts.push(...ranks(await recipe.transform(rows.slice(start, start + 2000))));
  assert.ok(new Set(inParts).size > 500);
  assert.deepEqual(ranks(await recipe.transform(rows)), inParts);
});

test('labels keep their type, and rows their weights', async () => {
  assert.deepEqual((await Dataset.fromRecords([{ label: '1', a: 1 }])).labels, ['1']);
  assert.deepEqual((await Dataset.fromRecords([[4, 1]], { label: 1 })).labels, [1]);
  const data = await Dataset.fromTexts(['a', ''], [2, 3], { weights: [1, 0.5] });
  assert.deepEqual([data.rows, data.labels, [...data.weights]], [2, [2, 3], [1, 0.5]]);
});

test('bad texts, records and options are refused', async () => {
  const cyclic = {};
  cyclic.self = cyclic;
  const cases = [
    [() => Dataset.fromTexts('abc'), 'INVALID_DATA', /must be an array/],
    [() => Dataset.fromTexts(['a', null]), 'INVALID_DATA', /row 1 must be a string/],
    [() => Dataset.fromTexts(['a'], [1, 2]), 'SHAPE_MISMATCH', /2 labels for 1 rows/],
    [() => Dataset.fromTexts(['a'], [1], { ngrams: 2 }), 'INVALID_OPTION', /no option "ngrams"/],
    [() => Dataset.fromTexts(['a'], [1], { hashBits: 25 }), 'INVALID_OPTION', /1 to 24/],
    [() => Dataset.fromTexts(['a'], [1], { charNgrams: [3, 2] }), 'INVALID_OPTION', /\[3, 2\]/],
    [() => Dataset.fromRecords([{ a: new Map() }]), 'INVALID_DATA', /"a" is a Map/],
    [() => Dataset.fromRecords([cyclic]), 'INVALID_DATA', /row 0 is not plain data/],
    [() => Dataset.fromRecords([[1, 2], [3]]), 'SHAPE_MISMATCH', /row 1: the record has 1 values/],
    [
      async () =>
        (await fitRecipe(await Dataset.fromRecords([{ a: 1 }, { a: 2 }]))).transform([
          { a: 1 },
          { a: 2 },
          { a: Infinity },
        ]),
      'INVALID_DATA',
      /row 2: .*"Infinity"/,
    ],
  ];
  for (const [attempt, code, message] of cases)
    await assert.rejects(attempt, failure(code, message));
});
