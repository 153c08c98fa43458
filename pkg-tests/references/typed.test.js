// Files that the real pandas, Polars and DuckDB write. writers.py has them do it.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, readTable, streamTable, train } from 'symsgd';
import { failure, seeded } from '../support/checks.js';
import { execute, project, requireTool, scratchFolder, symsgd } from '../support/environment.js';

const TABLES = 8;
const iso = (seconds) => new Date(1000 * seconds).toISOString();
const WORDS = 'the parcel was late early "broken" fine, again never café 好'.split(' ');

/** Each is a type, and how to draw a value. */
const COLUMNS = {
  ratio: ['float64', (random) => Number((random() * 200 - 100).toFixed(9))],
  score: ['float32', (random) => Number((random() * 10).toFixed(3))],
  visits: ['int', (random) => Math.floor(random() ** 2 * 40)],
  price: ['decimal', (random) => Math.floor(random() * 1e5 - 2e4) / 100],
  member: ['bool', (random) => random() < 0.3],
  region: ['string', (random, pick) => pick(['EU', 'NA', 'São Paulo', 'a, b'])],
  branch: ['string', (random, pick) => pick(['007', '010', '120'])],
  plan: ['category', (random, pick) => pick(['free', 'paid', 'team'])],
  note: ['string', (random, pick) => Array.from({ length: 6 }, () => pick(WORDS)).join(' ')],
  begins: ['date', (random) => iso(1.6e9 + random() * 1e8).slice(0, 10)],
  ends: [
    'date',
    (random) => (random() < 0.2 ? '9999-12-31' : iso(1.6e9 + random() * 1e8).slice(0, 10)),
  ],
  seen: ['time', (random) => iso(1.7e9 + random() * 1e7).slice(0, 19)],
};

function randomTable(seed) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const length = 200 + Math.floor(random() * 300);
  const chosen = Object.entries(COLUMNS).filter(() => seed === 1 || random() < 0.6);
  const columns = chosen.map(([name, [type, draw]]) => {
    const gaps = seed === 1 ? 0.1 : pick([0, 0.1, 0.4]);
    return {
      name,
      type,
      cells: Array.from({ length }, () => (random() < gaps ? null : draw(random, pick))),
    };
  });
  const leans = (row) => String(columns[0].cells[row]) > String(columns[0].cells[0]);
  const labels = Array.from({ length }, (_, row) =>
    random() < (leans(row) ? 0.8 : 0.3) ? 'stays' : 'leaves',
  );
  return columns.toSpliced(Math.floor(random() * columns.length), 0, {
    name: 'label',
    type: 'string',
    cells: labels,
  });
}

const tables = Array.from({ length: TABLES }, (_, at) => randomTable(at + 1));
const folder = scratchFolder();
writeFileSync(join(folder, 'job.json'), JSON.stringify(tables));
const written = await execute(process.env.SYMSGD_PYTHON, [
  join(project, 'references/writers.py'),
  join(folder, 'job.json'),
]);
assert.equal(written.status, 0, written.stderr);

const path = (name) => join(folder, 'declared', name);
const modelOf = async (data) => (await train(await data)).toJSON();
const cellsOf = (data) =>
  Object.fromEntries(data.columns.map(({ name }) => [name, data.cells(name)]));
const kindsOf = (data) => data.columns.map(({ kind }) => kind).join(' ');
const inMemory = (file) => ({
  'Apache Arrow': requireTool('apache-arrow').tableFromIPC(readFileSync(file)),
  Flechette: requireTool('@uwdata/flechette').tableFromIPC(new Uint8Array(readFileSync(file))),
});

for (const [at, columns] of tables.entries()) {
  test(`table ${at} gives one model as records and in every file`, async () => {
    const records = columns[0].cells.map((_, row) =>
      Object.fromEntries(columns.map(({ name, cells }) => [name, cells[row]])),
    );
    const expected = await modelOf(Dataset.fromRecords(records));
    const files = readdirSync(join(folder, String(at)));
    assert.equal(files.length, 22);
    for (const file of files)
      assert.deepEqual(
        { file, model: await modelOf(readTable(join(folder, String(at), file))) },
        { file, model: expected },
      );
    for (const [library, table] of Object.entries(
      inMemory(join(folder, String(at), 'pandas-plain.feather')),
    ))
      assert.deepEqual(
        { library, model: await modelOf(Dataset.fromArrow(table)) },
        { library, model: expected },
      );
  });
}

test('every value keeps its unit, its digits and its zone', async () => {
  const expected = {
    ns: ['3600.5', '172800', ''],
    ms: ['3600.5', '172800', ''],
    float32: ['2.2', '0.0000001', '30000000000'],
    int64: ['9223372036854775807', '-9007199254740993', '7'],
    decimal64: ['-1.5', '0.05', ''],
    decimal128: ['100000000000000000000', '100000000000000000001', '100000000000000000002'],
    decimal256: ['-1234567890123456789012345678901234567890.25', '0.1', '0'],
    uuid: [0, 1, 2].map((row) => `01234567-89ab-cdef-0000-00000000000${row}`),
    binary: ['text', 'ff00', ''],
    clock: ['1970-01-01T00:00:01', '1970-01-01T14:30:00', ''],
    zoned: ['2024-10-27T01:30:00+01:00', '2024-10-27T01:30:00+00:00', '1970-01-01T01:00:00+01:00'],
    'map.a': ['1', '3', ''],
    'map.b': ['', '2', ''],
  };
  for (const file of ['exact.parquet', 'exact.arrow'])
    assert.deepEqual(cellsOf(await readTable(path(file))), expected, file);
  const tables = inMemory(path('exact.arrow'));
  for (const table of Object.values(tables))
    assert.deepEqual(cellsOf(await Dataset.fromArrow(table)), expected);
  const tail = await Dataset.fromArrow(tables['Apache Arrow'].slice(1));
  for (const [name, cells] of Object.entries(expected))
    assert.deepEqual(tail.cells(name), cells.slice(1), name);
  assert.deepEqual(cellsOf(await readTable(path('duckdb.parquet'))), {
    uuid: [expected.uuid[0]],
    wait: [String(32 * 86400 + 3)],
  });
  assert.deepEqual(cellsOf(await readTable(path('int96.parquet'))), { ends: ['9999-12-31'] });
});

test("pandas' index is no feature, unless an option says so", async () => {
  const weights = async (file) => (await train(await readTable(path(file)))).weights.toArray();
  for (const file of ['multi.parquet', 'multi.arrow', 'named.parquet'])
    assert.deepEqual(await weights(file), await weights('plain.parquet'), file);
  const { warnings } = await readTable(path('named.parquet'));
  assert.deepEqual(
    warnings.map(({ code, column }) => [code, column]),
    [['ID_COLUMN', 'side']],
  );
  assert.equal(
    kindsOf(await readTable(path('named.parquet'), { categorical: 'side' })),
    'numeric label categorical id',
  );
  assert.equal((await readTable([path('plain.parquet'), path('multi.parquet')])).rows, 240);
});

test('declared categories of digits are categories', async () => {
  for (const file of ['categories', 'categories-polars'].flatMap((name) => [
    `${name}.parquet`,
    `${name}.arrow`,
  ])) {
    const data = await readTable(path(file));
    assert.deepEqual([kindsOf(data), data.warnings], ['categorical categorical', []], file);
  }
  assert.equal(
    kindsOf(await readTable(path('categories.parquet'), { numeric: 'whole' })),
    'numeric categorical',
  );
});

test('a page that fails its checksum is refused', async () => {
  const bytes = readFileSync(path('checked.parquet'));
  assert.equal((await readTable(bytes)).rows, 1000);
  bytes[4000] ^= 1;
  await assert.rejects(readTable(bytes), failure('PARSE_ERROR', /checksum/));
});

test("a partitioned folder has its folders' values as columns", async () => {
  const rowsOf = ({ size, year, city }) =>
    size.map((cell, row) => `${Number(cell)} ${year[row]} ${city[row]}`).sort();
  const expected = rowsOf(cellsOf(await readTable(path('cities.csv'))));
  for (const writer of ['pandas', 'polars', 'parquet', 'csv']) {
    const data = await readTable(path(`hive-${writer}`));
    assert.deepEqual(
      [kindsOf(data), rowsOf(cellsOf(data))],
      ['numeric numeric categorical', expected],
      writer,
    );
  }
  const stream = streamTable(Array(20).fill(path('hive-pandas')), { label: 'year' });
  const { info, classes } = await train(stream, { memoryBudget: 1 << 16, passes: 1 });
  assert.deepEqual([info.rows, classes], [2400, [2023, 2024]]);
});

test("a workbook's first visible sheet is read below its title", async () => {
  const data = await readTable(path('orders.xlsx'));
  assert.deepEqual([data.rows, kindsOf(data)], [40, 'date categorical numeric numeric text label']);
  const firstRows = Object.values(cellsOf(data)).map((cells) => cells.slice(0, 2));
  assert.deepEqual(firstRows, [
    ['2024-01-01', '2024-01-02'],
    ['007', '008'],
    ['1.125', '#N/A'],
    ['108000', '108000'],
    ['a "b", c', 'a "b", c'],
    ['early', 'late'],
  ]);
});

test('sheet chooses another, by name or position', async () => {
  for (const sheet of ['2024', 1])
    assert.deepEqual((await readTable(path('orders.xlsx'), { sheet })).labels, ['a']);
  await assert.rejects(
    readTable(path('orders.xlsx'), { label: 'size' }),
    failure('INVALID_OPTION', /no column "size".*on another sheet, pass sheet/),
  );
  const { stdout } = await symsgd(['inspect', path('orders.xlsx'), '--sheet', '2024', '--json']);
  assert.equal(JSON.parse(stdout).rows, 1);
  await assert.rejects(
    readTable(path('orders.xlsx'), { sheet: 'Sales' }),
    failure('INVALID_OPTION', /no sheet "Sales"; there are "Orders", "2024"/),
  );
  await assert.rejects(
    readTable(path('cities.csv'), { sheet: 0 }),
    failure('INVALID_OPTION', /applies to a workbook/),
  );
});

test("numbers that were typed as text may have a decimal comma, beside the sheet's own", async () => {
  const { x } = await readTable(path('orders.xlsx'), { sheet: 1 });
  assert.deepEqual(x.toArray(), [[Math.fround(1.234), 2.5]]);
});

test('a workbook that is damaged, or expands too far, is refused', async () => {
  await assert.rejects(
    readTable(path('padded.xlsx')),
    failure('LIMIT_EXCEEDED', /100 times its size/),
  );
  const whole = readFileSync(path('orders.xlsx'));
  await assert.rejects(
    readTable(whole.subarray(0, -40)),
    failure('PARSE_ERROR', /workbook is damaged/),
  );
  const expected = cellsOf(await readTable(whole));
  const random = seeded(5);
  for (let round = 0; round < 30; round++) {
    const copy = Buffer.from(whole);
    copy[4 + Math.floor(random() * (copy.length - 4))] ^= 1 << Math.floor(random() * 8);
    await readTable(copy).then(
      (data) => assert.deepEqual(cellsOf(data), expected),
      (error) => assert.match(error.code, /^(PARSE_ERROR|UNSUPPORTED)$/, error.stack),
    );
  }
});
