// Columns as people really have them, in both entry points.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, fitRecipe, readTable, train } from 'symsgd';
import { Model as Light } from 'symsgd/predict';
import { assertClose, failure, seeded } from '../support/checks.js';

const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const read = (lines, options) => readTable(Buffer.from(lines.join('\n')), options);
const kinds = (data) => data.columns.map(({ kind }) => kind).join(' ');
const doubts = (data) => data.warnings.map(({ code, column }) => `${code} ${column}`);
const regress = async (data) => train(await data, { loss: 'squared' });
const near = (got, wanted, within) =>
  assert.ok(Math.abs(got - wanted) <= within, `${got} is not ${wanted}`);

/** Scores a row in both entry points, which must agree on the score or on the error. */
function scorer(model) {
  const entries = [Model.fromBytes(model.toBytes()), Light.fromBytes(model.toBytes())];
  return (row) => {
    const [full, light] = entries.map((entry) => {
      try {
        return entry.predictOne(row).score;
      } catch (error) {
        return error.code;
      }
    });
    const agree = full === light || Math.abs(full - light) <= 1e-4 * (1 + Math.abs(full));
    assert.ok(agree, `${full} and ${light} for ${Object.values(row).join(' | ')}`);
    return full;
  };
}

test('identifiers are left out, and the user is told', async () => {
  const rows = range(
    40,
    (i) => `H${100 + i},${40 + ((i * 37) % 160)},${3 * (40 + ((i * 37) % 160))}`,
  );
  const data = await read(['code,area,label', ...rows]);
  assert.deepEqual([kinds(data), doubts(data)], ['id numeric label', ['ID_COLUMN code']]);
  near(scorer(await regress(data))({ code: 'H999', area: 150 }), 450, 2);
  assert.equal(
    kinds(await read(['code,area,label', ...rows], { categorical: 'code' })),
    'categorical numeric label',
  );
});

test('a number is an identifier by its name as well as its values', async () => {
  const judged = async (name, value) => {
    const data = await read([`${name},x,label`, ...range(40, (i) => `${value(i)},${i % 3},a`)]);
    return [data.columns[0].kind, ...data.warnings.map(({ code }) => code)].join(' ');
  };
  assert.equal(await judged('Id', (i) => i + 1), 'id ID_COLUMN');
  assert.equal(await judged('customerID', (i) => (i * 7919) % 10_007), 'id ID_COLUMN');
  assert.equal(await judged('row', (i) => i), 'id ID_COLUMN');
  assert.equal(await judged('day', (i) => i + 1), 'numeric');
  assert.equal(await judged('store_id', (i) => i % 5), 'categorical CODE_COLUMN');
  for (const name of ['depth', 'PAID', 'price index'])
    assert.equal(await judged(name, (i) => 50 + 3 * i), 'numeric');
});

const day = (at) => new Date(Date.UTC(2023, 0, 1 + at));
const inLocale = (locale, style) => (date) =>
  date.toLocaleDateString(locale, { timeZone: 'UTC', dateStyle: style });

test('a date gives a trend, however it is spelled', async () => {
  const spellings = [
    (date) => date.toISOString().slice(0, 10),
    (date) => date.toISOString(),
    (date) => date.toUTCString(),
    (date) => date.toISOString().slice(0, 10).replaceAll('-', ''),
    (date) => date / 1000,
    (date) => date / 864e5 + 25_569,
    ...['en-US', 'en-GB', 'de-DE'].map((locale) => inLocale(locale, 'short')),
    ...['en-US', 'en-GB'].flatMap((locale) => [
      inLocale(locale, 'medium'),
      inLocale(locale, 'full'),
    ]),
  ];
  for (const spell of spellings) {
    const data = await read(['date;label', ...range(60, (i) => `${spell(day(i))};${100 + i}`)]);
    assert.deepEqual([kinds(data), doubts(data)], ['date label', []], spell(day(0)));
    const score = scorer(await regress(data));
    for (const date of [spell(day(60)), '2023-03-02', day(60)]) near(score({ date }), 160, 1);
  }
});

test('the season, the weekday and the hour are learned', async () => {
  const random = seeded(1);
  const demand = (at) =>
    10 * Math.cos((at.getTime() / 864e5 / 365.2425) * 2 * Math.PI) +
    5 * (at.getUTCDay() === 6) +
    7 * (at.getUTCHours() === 8);
  const rows = range(3000, () => day(0).getTime() + random() * 800 * 864e5).map((time) => ({
    at: new Date(time),
    label: demand(new Date(time)),
  }));
  const model = await regress(Dataset.fromRecords(rows));
  for (const at of ['2025-07-05T08:30Z', '2025-12-30T15:00Z'])
    near(scorer(model)({ at }), demand(new Date(at)), 0.3);
  const strongest = model.topFeatures(3).map(({ name }) => name);
  assert.deepEqual(strongest.sort(), ['at (hour 8)', 'at (saturday)', 'at (yearly cosine)']);
});

test('where day and month are ambiguous, a message says so', async () => {
  const lines = ['date,label', ...range(12, (i) => `01/${i + 1}/2023,${i}`)];
  const guessed = await read(lines);
  assert.deepEqual(doubts(guessed), ['AMBIGUOUS_DATE date']);
  const told = await read(lines, { dayFirst: false });
  const step = ({ x }) => x.get([1, 0]) - x.get([0, 0]);
  assertClose([doubts(told).length, step(guessed), step(told)], [0, 31, 1], 1e-4);
  const model = await regress(read(['date,label', '2023-01-01,1', '2023-02-01,2']));
  assert.throws(
    () => model.predictOne({ date: '03/02/2023' }),
    failure('INVALID_DATA', /dayFirst/),
  );
  assert.equal(scorer(model)({ date: '03/02/2023' }), 'INVALID_DATA');
});

test('numbers far from zero keep their digits', async () => {
  const data = await read(['t,label', ...range(600, (i) => `${1_700_000_000 + i},${i}`)]);
  near(scorer(await regress(data))({ t: 1_700_000_301 }), 301, 1);
});

test('money and per cent are numbers, in labels too', async () => {
  const data = await read([
    'income,rate,label',
    '"$1,200",4.5%,€ 5',
    '($30),3 %,€ 7.5',
    '$0,-1%,-€2',
  ]);
  assert.deepEqual(data.labels, [5, 7.5, -2]);
  assert.deepEqual(data.x.toArray(), [
    [1200, 4.5],
    [-30, 3],
    [0, -1],
  ]);
  const german = await read(['preis;label', '1.200,50 €;a', '3 €;b']);
  assert.deepEqual([german.x.toArray(), german.decimal], [[[1200.5], [3]], ',']);
  await assert.rejects(
    train(await read(['cost,label', '$5,a', '£5,b'])),
    failure('INVALID_DATA', /another unit/),
  );
});

test('a word among numbers is a missing number, with a warning', async () => {
  const data = await read([
    'power,label',
    ...range(40, (i) => `${i % 4 ? 50 + 3 * i : 'unknown'},${i}`),
  ]);
  assert.deepEqual(
    [kinds(data), doubts(data), data.columns[0].missing],
    ['numeric label', ['FILLERS power'], 10],
  );
  const score = scorer(await regress(data));
  assert.equal(score({ power: 'Unknown' }), score({ power: null }));
  assert.equal(score({ power: 'lots' }), 'INVALID_DATA');
  assert.equal(
    kinds(await read(['seats,label', ...range(30, (i) => `${[2, 4, 'more'][i % 3]},a`)])),
    'categorical label',
  );
});

test('a column gives the rows their weights', async () => {
  const data = await read(['x,n,label', '1,2,a', '2,0.5,b'], { weight: 'n' });
  assert.deepEqual(
    [kinds(data), [...data.weights], data.features],
    ['numeric weight label', [2, 0.5], 1],
  );
  await assert.rejects(
    read(['x,n,label', '1,-2,a'], { weight: 'n' }),
    failure('INVALID_DATA', /"-2" in column "n"/, { line: 2 }),
  );
});

test('a category is known in another case, and as another spelling of its number', async () => {
  const zones = ['1', '2', 'Rural', 'us', 'US'];
  const rows = range(50, (i) => `${zones[i % 5]},${i % 5}`);
  const score = scorer(await regress(read(['zone,label', ...rows], { categorical: 'zone' })));
  assert.equal(score({ zone: '2.0' }), score({ zone: 2 }));
  assert.equal(score({ zone: 'RURAL' }), score({ zone: 'Rural' }));
  assert.equal(score({ zone: 'Us' }), score({ zone: 'never seen' }));
  assert.notEqual(score({ zone: 'us' }), score({ zone: 'US' }));
});

test('labels that a spreadsheet has put in capitals are the same classes', async () => {
  const file = (yes, no) => read(['x,label', ...range(8, (i) => `${i},${i > 3 ? yes : no}`)]);
  const model = await train(await file('True', 'False'));
  assert.equal((await model.evaluate(await file('TRUE', 'FALSE'))).accuracy, 1);
});

test('in a large table, rare and unseen categories share a feature', async () => {
  const lines = ['shop,label', ...range(2000, (i) => (i % 4 ? `s${i % 4},0` : `once${i},10`))];
  const model = await regress(read(lines));
  assert.deepEqual(model.recipe.featureNames, ['shop=s1', 'shop=s2', 'shop=s3', 'shop (other)']);
  near(scorer(model)({ shop: 'new' }), 10, 0.2);
  assert.equal((await read(lines, { minRows: 1 })).features, 503);
});

test('words seen once and words never seen give a row the same length', async () => {
  const recipe = await fitRecipe(await Dataset.fromTexts(range(30, (i) => `mr name${i}`)));
  const x = await recipe.transform(['mr name3', 'mr stranger']);
  assertClose(x.get([1, 0]), x.get([0, 0]), 1e-7);
});

test('files of other tools are read', async () => {
  const contents = async (...lines) => {
    const data = await read(lines);
    return [data.labels, data.x.toArray()];
  };
  const plain = await contents('x,label', '3,a', '9,b');
  assert.deepEqual(await contents('sep=^', 'x^label', '3^a', '9^b'), plain);
  assert.deepEqual(await contents('"x"\t"label"', '"1"\t3\t"a"', '"2"\t9\t"b"'), plain);
  assert.deepEqual(await contents('"x" "label"', '"one" 3 "a"', '"two" 9 "b"'), plain);
  assert.deepEqual(await contents('  1.5   2', ' 12.5  -3'), [
    [1.5, 12.5],
    [[2], [-3]],
  ]);
  assert.deepEqual(await contents('{"x":NaN,"label":"NaN?"}', '{"x":2,"label":"b"}'), [
    ['NaN?', 'b'],
    [
      [2, 1],
      [2, 0],
    ],
  ]);
  const texts = await contents('label,text', 'pos,warm and kind', 'neg,cold and rude');
  assert.deepEqual(
    await contents('__label__pos warm and kind', 'cold and rude __label__neg'),
    texts,
  );
  await assert.rejects(
    read(['label,text', 'a,"27\\" screen, good"']),
    failure('PARSE_ERROR', /backslash/, { line: 2 }),
  );
});

test('a row may have several labels', async () => {
  const sets = [['a', 'b'], [], ['b']];
  assert.deepEqual(
    (
      await Dataset.fromRecords(
        sets.map((tags, x) => ({ tags, x })),
        { label: 'tags' },
      )
    ).labels,
    sets,
  );
  assert.deepEqual(
    (await read(['label,x', 'b | a,1', ',2', 'b,3'], { labelSeparator: '|' })).labels,
    sets,
  );
  assert.deepEqual((await read(['__label__b __label__a one', 'two __label__b'])).labels, [
    sets[0],
    sets[2],
  ]);
  assert.deepEqual((await read(['{"label":[10,2],"x":1}', '{"label":3,"x":2}'])).labels, [
    [2, 10],
    [3],
  ]);
});

test('records with keys of their own take room in step with their number', async () => {
  const data = await read(
    range(16_000, (i) => JSON.stringify({ label: i % 2, [`k${i}`]: [i, `v`, 'a b c'][i % 3] })),
  );
  assert.ok(data.nonZeroCount <= 3 * 16_000, `${data.nonZeroCount} entries`);
  assert.equal((await train(data, { passes: 1 })).info.rows, 16_000);
});

test('a model of one unnamed column takes the text of a record, and not its id', async () => {
  const score = scorer(await train(await read(['spam\twin a free prize', 'ham\tsee you at noon'])));
  assert.equal(score({ text: 'free prize', id: 7 }), score('free prize'));
  assert.equal(score({ body: 'free prize', id: 7 }), 'INVALID_DATA');
});

test('a vector of another length is refused', async () => {
  const rows = range(20, (i) => ({
    label: i % 2,
    vector: Float32Array.from(range(6, (j) => Math.sin(i * j + 1))),
  }));
  const score = scorer(await train(await Dataset.fromRecords(rows)));
  for (const length of [4, 7])
    assert.equal(score({ vector: Array(length).fill(1) }), 'SHAPE_MISMATCH');
  assert.equal(typeof score({ vector: [1, 2, 3, 4, 5, null] }), 'number');
});

test("a database driver's decimals, dates and big integers are one value each", async () => {
  class Value {
    constructor(text) {
      Object.assign(this, { width: 9, scale: 2, value: 1n, toString: () => text });
    }
  }
  const wrapped = (i) => ({
    price: new Value(`${i}.50`),
    day: new Value(`2024-01-1${i}`),
    n: BigInt(i % 3),
    label: new Value(`${i}.25`),
  });
  const data = await Dataset.fromRecords(range(9, wrapped));
  assert.deepEqual([kinds(data), data.labels[1]], ['numeric date numeric label', 1.25]);
  const score = scorer(await regress(data));
  assert.equal(score(wrapped(4)), score({ price: 4.5, day: '2024-01-14', n: 1 }));
});

test('curves and crosses can be asked for', async () => {
  const random = seeded(2);
  const truth = ({ age, hour, kind }) =>
    Math.abs(age - 50) / 10 + (hour === 8 && kind === 'work' ? 5 : 0);
  const rows = range(4000, () => ({
    age: 100 * random(),
    hour: Math.floor(24 * random()),
    kind: random() < 0.5 ? 'work' : 'rest',
  }));
  const labelled = rows.map((row) => ({ ...row, label: truth(row) }));
  const data = await Dataset.fromRecords(labelled, { curved: ['age'], cross: [['hour', 'kind']] });
  const plain = await train(data, { autoFeatures: false });
  assert.deepEqual(plain.recipe.design, { curves: ['age'], crosses: ['hour × kind'], ngrams: [] });
  for (const model of [plain, await train(data)]) {
    assert.ok(model.recipe.featureNames.includes('hour near 8 × kind=work'));
    const score = scorer(model);
    for (const row of rows.slice(0, 200)) near(score(row), truth(row), 0.4);
  }
  for (const [options, message] of [
    [{ curved: 'kind' }, /"kind" is categorical/],
    [{ cross: ['hour', 'kind'] }, /pairs/],
    [{ cross: [['hour', 'label']] }, /"label" cannot be crossed/],
  ]) {
    await assert.rejects(
      async () => (await Dataset.fromRecords(labelled, options)).x,
      failure('INVALID_OPTION', message),
    );
  }
});

test('both entry points read generated numbers, dates and categories alike', async () => {
  const random = seeded(6);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const rows = range(400, (i) => ({
    n: i % 9 ? i % 31 : null,
    at: i % 11 ? `${1 + (i % 28)}/${1 + (i % 12)}/${2020 + (i % 3)} ${i % 24}:00` : '',
    c: pick(['1.5', '2', 'Aa', 'É', 'x', 'X']),
    label: random(),
  }));
  const options = {
    curved: 'n',
    categorical: 'c',
    cross: [
      ['at', 'at'],
      ['n', 'c'],
      ['c', 'at'],
    ],
  };
  const score = scorer(
    await train(await Dataset.fromRecords(rows, options), { loss: 'squared', l2: 1e-3 }),
  );
  const seeds = {
    n: ['12', '-$1,200.5', '(€ 3)', '4.5 %', '−7', '1 000', 'R$ 2e1', '+3 kr', '.5'],
    at: [
      '2024-02-29',
      '3/4/21 2:05 PM',
      '13.01.2022',
      'Tue, 5th Sept 2023 at 01:02:03.5 +05:30',
      '2021-07',
      'Jan 2020',
      '20240131',
      '1700000000',
      '23:59Z',
    ],
    c: ['1.50', '2.0', 'AA', 'e\u0301', 'x', '02', ''],
  };
  let scored = 0;
  for (let round = 0; round < 6000; round++) {
    const column = pick(Object.keys(seeds));
    const cell = [...pick(seeds[column])];
    for (let edit = round % 3; edit > 0; edit--)
      cell.splice(
        Math.floor(random() * (cell.length + 1)),
        pick([0, 1]),
        ...pick(['', ...'0139 ,.-/:+$%(Tze']),
      );
    scored += typeof score({ ...pick(rows), [column]: cell.join('') }) === 'number';
  }
  assert.ok(scored > 3000 && scored < 5500, `${scored} were scored`);
});

test("a regression's label that is no number gives its line and column", async () => {
  for (const word of ['8.9x', 'TBD']) {
    const data = read(['x,price', '1,$5', '2,$7', `3,${word}`], { label: 'price' });
    await assert.rejects(regress(data), failure('INVALID_DATA', /in column "price"/, { line: 4 }));
  }
});

test('a model keeps the warnings of its rows, and warns of many unseen categories', async () => {
  const rows = (zone) => [
    'id,zone,label',
    ...range(30, (i) => `${i},${i < 15 ? zone : 'z'}${i % 3},${i % 3 > 0}`),
  ];
  const model = await train(await read(rows('z')));
  assert.deepEqual(doubts(model.info), ['ID_COLUMN id']);
  const warned = async (zone) =>
    doubts(await model.evaluate(await read(rows(zone)))).includes('UNSEEN_CATEGORIES zone');
  assert.deepEqual([await warned('Z'), await warned('zone ')], [false, true]);
});

test('a file with no rows is said to have none', async () => {
  for (const lines of [[], ['x,label']])
    await assert.rejects(regress(read(lines)), failure('INVALID_DATA', /no rows/));
});
