// One table from every kind of source. typed/write.py wrote the Parquet, Arrow and xlsx files.
import assert from 'node:assert/strict';
import { createReadStream, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { Dataset, detectFormat, readTable, streamTable, train } from 'symsgd';
import { Model as Predictor } from 'symsgd/predict';
import { inChromium } from '../support/browser.js';
import { failure, seeded } from '../support/checks.js';
import { requireTool, runScript, scratchFolder, symsgd } from '../support/environment.js';

const path = (name) => fileURLToPath(new URL(`typed/${name}`, import.meta.url));
const bytes = (name) => readFileSync(path(name));
const options = { label: 'late' };
const [header, ...lines] = String(bytes('orders.csv')).trim().split('\n');
const records = lines.map((line) =>
  Object.fromEntries(line.split(',').map((cell, at) => [header.split(',')[at], cell])),
);
const modelOf = async (data) => (await train(await data)).toBytes();
const expected = await modelOf(readTable(path('orders.csv'), options));

function folderOf(parts) {
  const folder = join(scratchFolder(), 'parts');
  mkdirSync(folder);
  parts.forEach((text, at) => writeFileSync(join(folder, `part-${at + 1}.csv`), text));
  writeFileSync(join(folder, '_SUCCESS'), '');
  return folder;
}

const tenths = (write) =>
  Array.from({ length: 10 }, (_, at) => write(lines.slice(12 * at, 12 * at + 12), at));
const reversed = (line) => line.split(',').reverse().join(';');

async function* cursor() {
  for (const record of records)
    yield { ...record, order_id: BigInt(record.order_id), at: new Date(`${record.at}Z`) };
}

const FILES = ['pyarrow-snappy', 'pyarrow-gzip', 'pyarrow-zstd', 'duckdb']
  .map((name) => `${name}.parquet`)
  .concat('lz4.arrow', 'zstd.arrow', 'orders.xlsx');
const plainArrow = () =>
  requireTool('@uwdata/flechette').tableFromIPC(new Uint8Array(bytes('plain.arrow')));
const streamed = () =>
  requireTool('@uwdata/flechette').tableToIPC(plainArrow(), { format: 'stream' });

for (const [name, read] of Object.entries({
  ...Object.fromEntries(FILES.map((file) => [file, () => readTable(path(file), options)])),
  'Parquet from a pipe': () => readTable(createReadStream(path(FILES[0])), options),
  'Parquet in a Blob': () => readTable(new Blob([bytes(FILES[0])]), options),
  'gzipped Parquet': () => readTable(gzipSync(bytes(FILES[0])), options),
  'JSON Lines': () =>
    readTable(Buffer.from(records.map((it) => JSON.stringify(it)).join('\n')), options),
  'a cursor': () => Dataset.fromRecords(cursor(), options),
  "Flechette's table": () => Dataset.fromArrow(plainArrow(), options),
  "Apache Arrow's table": () =>
    Dataset.fromArrow(requireTool('apache-arrow').tableFromIPC(streamed()), options),
  'an IPC stream': () => Dataset.fromArrow(streamed(), options),
  'a folder of ten parts': () =>
    readTable(folderOf(tenths((rows) => [header, ...rows].join('\n'))), options),
  'parts with one header': () =>
    readTable(
      tenths((rows, at) => Buffer.from((at ? rows : [header, ...rows]).join('\n'))),
      options,
    ),
  'parts in other dialects': () =>
    readTable(
      tenths((rows, at) =>
        gzipSync([header, ...rows].map((line) => (at % 2 ? reversed(line) : line)).join('\r\n')),
      ),
      options,
    ),
})) {
  test(`${name} gives the model that the CSV file does`, async () => {
    assert.deepEqual(await modelOf(read()), expected);
  });
}

test('the columns are what their owner means', async () => {
  const { columns } = await readTable(path('duckdb.parquet'), options);
  const kinds = 'id date date categorical numeric numeric categorical text label';
  assert.equal(columns.map(({ kind }) => kind).join(' '), kinds);
});

test('lists and structs become columns, and a list of labels stays whole', async () => {
  for (const file of ['nested.parquet', 'nested.arrow']) {
    const data = await readTable(path(file), { categorical: 'hash' });
    assert.deepEqual(data.labels, [['a', 'b'], [], ['b']]);
    const names = data.columns.map(({ name }) => name);
    assert.deepEqual(names, ['label', 'user.age', 'user.city', 'vector.0', 'vector.1', 'hash']);
    assert.deepEqual(data.x.toArray()[1], [35.5, 1, 1, 0, 0, 2, 3, 1, 0]);
  }
});

test('a stream of Parquet files is cut into chunks', async () => {
  const stream = streamTable(Array(20).fill(path(FILES[2])), { ...options, id: 'order_id' });
  const { info } = await train(stream, { memoryBudget: 1 << 17, passes: 2 });
  assert.equal(info.rows, 2400);
});

test('damaged files are refused as such, or read, and never crash', async () => {
  const random = seeded(4);
  for (const file of [FILES[0], FILES[2], 'lz4.arrow']) {
    const whole = bytes(file);
    for (const length of [12, whole.length >> 1, whole.length - 1]) {
      await assert.rejects(
        readTable(whole.subarray(0, length)),
        failure('PARSE_ERROR', /damaged, cut short/),
      );
    }
    for (let round = 0; round < 40; round++) {
      const copy = Buffer.from(whole);
      copy[8 + Math.floor(random() * (copy.length - 8))] ^= 1 << Math.floor(random() * 8);
      await readTable(copy).catch((error) => assert.equal(error.name, 'SymSgdError', error.stack));
    }
  }
});

test('a fault in one of several files names the file', async () => {
  const read = (...texts) => readTable(folderOf(texts));
  await assert.rejects(
    read('label,a\nx,1\n', 'label,a\nx,1\ny\n'),
    failure('PARSE_ERROR', /"part-2.csv"/, { line: 3 }),
  );
  await assert.rejects(
    read('label,a\nx,1\n', 'label,b\nx,1\n'),
    failure('INVALID_DATA', /"part-2.csv".* a column "b"/),
  );
  const mixed = readTable([path(FILES[0]), path('nested.parquet')]);
  await assert.rejects(mixed, failure('INVALID_DATA', /"nested.parquet".* no column "order_id"/));
  await assert.rejects(read(), failure('IO_ERROR', /has no files/));
  assert.equal((await read('', 'label,a\nx,1\n', '')).rows, 1);
});

test('the library and the command line name what they cannot read', async () => {
  for (const [start, what] of [
    ['PK\x03\x04\x14\0application/vnd.oasis.opendocument.spreadsheet', /an OpenDocument workbook/],
    ['PK\x03\x04\x14\0rows.csv', /a ZIP archive/],
    ['%PDF-1.7\n', /a PDF/],
    ['\x89PNG\r\n', /a PNG image/],
    ['BZh91AY&SY', /bzip2/],
    ['\xfd7zXZ\0\0', /xz/],
    ['% fruit\n@RELATION fruit\n', /ARFF/],
    ['-1 2 | temp:5\n1 1 | temp:31\n', /Vowpal Wabbit/],
    ['<!DOCTYPE html>\n', /a web page/],
  ]) {
    const input = Buffer.from(start, 'latin1');
    await assert.rejects(readTable(input), failure('UNSUPPORTED', what));
    await assert.rejects(detectFormat(input), failure('UNSUPPORTED', what));
    if (/PDF|ARFF/.test(what.source))
      assert.match((await symsgd(['train', '-'], { input })).stderr, what);
  }
  assert.equal(await detectFormat(path(FILES[0])), 'parquet');
  const { stdout } = await symsgd(['inspect', path(FILES[0]), '--json']);
  assert.equal(JSON.parse(stdout).rows, 120);
});

test('a Delta table is refused by name, and so is a folder that is no partition', async () => {
  const folder = folderOf(['label,a\nx,1\n']);
  mkdirSync(join(folder, 'city=Oslo', 'old'), { recursive: true });
  await assert.rejects(readTable(folder), failure('IO_ERROR', /"old", that is not named like/));
  mkdirSync(join(folder, '_delta_log'));
  for (const source of [folder, join(folder, 'city=Oslo')])
    await assert.rejects(readTable(source), failure('UNSUPPORTED', /is a Delta table/));
});

test('a name that a header repeats is numbered, unless it is the label', async () => {
  const { columns } = await readTable(Buffer.from('a,b,a,a_2,a,label\n1,2,3,4,5,x\n'));
  assert.equal(columns.map(({ name }) => name).join(' '), 'a b a_3 a_2 a_4 label');
  await assert.rejects(
    readTable(Buffer.from('label,a,label\nx,1,x\n')),
    failure('INVALID_DATA', /two columns are called "label"/),
  );
});

test('beside nulls, NA is a category of its own, for every way to predict', async () => {
  const regions = ['NA', null, 'EU'];
  const rows = Array.from({ length: 90 }, (_, row) => ({
    region: regions[row % 3],
    label: `c${row % 3}`,
  }));
  const model = await train(await Dataset.fromRecords(rows));
  for (const each of [model, Predictor.fromBytes(model.toBytes())]) {
    const labels = [...regions, 'n/a'].map((region) => each.predictOne({ region }).label);
    assert.deepEqual(labels, ['c0', 'c1', 'c2', 'c1']);
  }
});

test('with no workers the decoders run on the calling thread, within maxMemory', async () => {
  const [rows, code] = await runScript(`import { init, readTable } from 'symsgd/manual';
    import { readFileSync } from 'node:fs';
    await init({ workers: 0, maxMemory: 2 ** 26 });
    const { rows } = await readTable(${JSON.stringify(path(FILES[2]))});
    const large = Buffer.concat([readFileSync(${JSON.stringify(path('plain.arrow'))})], 2 ** 27);
    console.log(JSON.stringify([rows, await readTable(large).catch(({ code }) => code)]));`);
  assert.deepEqual([rows, code], [120, 'OUT_OF_MEMORY']);
});

test('a page reads Parquet, Arrow and a workbook', async () => {
  const script = async (files) => {
    const { readTable } = await import('symsgd');
    const read = (file) => readTable(new Blob([new Uint8Array(file)]), { label: 'late' });
    return Promise.all(files.map(async (file) => (await read(file)).x.toArray()));
  };
  const x = (await readTable(path('orders.csv'), options)).x.toArray();
  const files = [FILES[2], 'lz4.arrow', 'orders.xlsx'].map((file) => [...bytes(file)]);
  assert.deepEqual(await inChromium(script, files), [x, x, x]);
});
