import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { readTable } from 'symsgd';
import { inChromium } from '../support/browser.js';
import { failure, seeded } from '../support/checks.js';

const read = (text, options) => readTable(Buffer.from(text), options);
const contents = (data) => ({ labels: data.labels, x: data.x.toArray() });
const kinds = (data) => data.columns.map(({ kind }) => kind).join(' ');

const CLEAN = 'kind,price,city,note\nthé,1.5,Köln,"5 €, or less"\ncafé,?,Bern,call me at noon\n';

test('the inference is reported, and can be overridden', async () => {
  assert.equal(kinds(await read(CLEAN, { label: 'Kind' })), 'label numeric categorical text');
  const options = { label: 0, categorical: ['price'], text: 2, ignore: 'note' };
  assert.equal(kinds(await read(CLEAN, options)), 'label categorical text ignored');
});

test('any encoding, line end and decimal mark gives the same rows', async () => {
  const expected = contents(await read(CLEAN, { label: 'kind' }));
  assert.deepEqual(expected.labels, ['thé', 'café']);
  for (const bytes of [
    gzipSync(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`),
    Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
    Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
    Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'),
    CLEAN.normalize('NFD'),
    `Prices;;;\r;;;\r${CLEAN.replaceAll(',', ';').replace('€;', '€,').replace('1.5', '1,5').replace('?', 'NA')}`,
  ]) {
    assert.deepEqual(contents(await read(bytes, { label: 'kind' })), expected);
  }
});

test('legacy encodings are guessed, or named by any label', async () => {
  const labels = async (text, options) => (await read(Buffer.from(text, 'latin1'), options)).labels;
  assert.deepEqual(await labels('label,a\n£500,1\näöüéè,2\n'), ['£500', 'äöüéè']);
  assert.deepEqual(await labels('label,a\nhay\xfdr,1\n', { encoding: 'windows-1254' }), ['hayır']);
  assert.deepEqual(await labels('label,a\n\x82\xcd\x82\xa2,1\n', { encoding: 'sjis' }), ['はい']);
});

const PRAISE = 'とても良い映画でした';
const SHIFT_JIS = Buffer.from('82c682c482e097c782a2896689e682c582b582bd2c310a', 'hex'); // `${PRAISE},1\n`

test('a legacy encoding is read across batches, and a fault in it gives its line', async () => {
  const [ascii, rows] = [`label,a\n${'no,2\n'.repeat(300_000)}`, 400_000];
  const file = Buffer.concat([
    Buffer.from(ascii),
    Buffer.alloc(rows * SHIFT_JIS.length, SHIFT_JIS),
  ]);
  for (const options of [{}, { encoding: 'shift_jis' }]) {
    const { labels, warnings } = await readTable(file, options);
    assert.equal(labels.filter((label) => label === PRAISE).length, rows);
    assert.equal(
      warnings.some(({ code }) => code === 'ENCODING_GUESSED'),
      !options.encoding,
    );
  }
  await assert.rejects(
    readTable(Buffer.concat([file, Buffer.of(0x82, 0x0a), SHIFT_JIS]), { encoding: 'sjis' }),
    failure('PARSE_ERROR', /not SHIFT_JIS/, { line: 700_002 }),
  );
});

test('a page reads a legacy encoding with nothing more to fetch', async () => {
  const script = async (row) => {
    const { readTable } = await import('symsgd');
    const fetched = () =>
      performance.getEntriesByType('resource').filter((entry) => entry.decodedBodySize > 150_000);
    const before = fetched().length;
    await readTable(new Blob(['label,a\nはい,1\n']));
    const forUnicode = fetched().length - before;
    const file = new Blob(['label,a\n', Uint8Array.from(row)]);
    const { labels } = await readTable(file, { encoding: 'sjis' });
    return [forUnicode, fetched().length - before, labels];
  };
  for (const options of [{}, { headers: {} }])
    assert.deepEqual(await inChromium(script, [...SHIFT_JIS], options), [0, 0, [PRAISE]]);
});

test('a byte-order mark, CRLF and Chinese may be cut at every byte', async () => {
  const bytes = Buffer.from('\ufefflabel,text\r\n中文,"a,\r\n""b"""\r\nx,中文\r\n');
  async function* singly() {
    for (const byte of bytes) yield Uint8Array.of(byte);
  }
  const data = await readTable(singly());
  assert.deepEqual(data.labels, ['中文', 'x']);
  assert.deepEqual(contents(data), contents(await readTable(bytes)));
});

test('random fields come back as they were written', async () => {
  const random = seeded(3);
  const field = () =>
    `<${Array.from({ length: 6 }, () => 'a,;\t"\n é#'[Math.floor(random() * 9)]).join('')}>`;
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  for (const delimiter of ',;\t|') {
    const labels = Array.from({ length: 300 }, field);
    const rows = labels.map((label) => [field(), label, field()].map(quoted).join(delimiter));
    const text = [['a', 'label', 'b'].join(delimiter), ...rows].join('\n');
    const data = await read(text, {
      categorical: 'label',
      quotes: delimiter === '\t' || undefined,
    });
    assert.deepEqual(data.labels, labels);
  }
});

test('each ambiguity names the option that settles it', async () => {
  const cases = [
    ['label;a\nx;1,234\n', /decimal/, { decimal: ',' }, [[Math.fround(1.234)]]],
    ['x,1,2\n3,4,5\n', /header/, { header: true, label: 0 }, [[4, 5]]],
    ['label,a\n"x" y,1\n', /quotes/, { quotes: false }, [[1]]],
    ['Title\n0,1\n1,2\n', /skipLines/, { skipLines: 1 }, [[1], [2]]],
    [Buffer.from('label,a\nÃ©é,1\n', 'latin1'), /encoding/, { encoding: 'latin1' }, [[1]]],
  ];
  for (const [text, mend, options, x] of cases) {
    await assert.rejects(read(text), failure('PARSE_ERROR', mend));
    assert.deepEqual((await read(text, options)).x.toArray(), x);
  }
});

test('a file that is cut short gives its line', async () => {
  await assert.rejects(read(CLEAN.slice(0, 40)), failure('PARSE_ERROR', /cut short/, { line: 2 }));
  await assert.rejects(read('{"a":1}\n\n{"a":'), failure('PARSE_ERROR', /cut short/, { line: 3 }));
  const endless = `label,text\na,"${'word\n'.repeat(7 << 20)}`;
  await assert.rejects(read(endless), failure('LIMIT_EXCEEDED', /never closed/, { line: 2 }));
});

test('bad options are refused', async () => {
  for (const [options, message] of [
    [{ labels: 'kind' }, /no option "labels"/],
    [{ label: 'sort' }, /no column "sort" .* "kind", "price"/],
    [{ label: 4 }, /no column 4/],
    [{ text: [-1] }, /name or position/],
    [{ text: 'city', ignore: 2 }, /both text and ignored/],
    [{ delimiter: '::' }, /one ASCII character/],
    [{ encoding: 'klingon' }, /utf-8/],
  ]) {
    await assert.rejects(read(CLEAN, options), failure('INVALID_OPTION', message));
  }
  const unlabelled = await read(CLEAN);
  assert.throws(() => unlabelled.labels, failure('INVALID_DATA', /pass label/));
});

test('a page reads a table as Node does, with and without workers', async () => {
  const text = `${CLEAN}${'中,2,Ko\u0308ln,ＦＲＥＥ 中文 ΟΔΟΣ\n'.repeat(3)}`;
  const script = async (text) => {
    const { readTable } = await import('symsgd');
    const data = await readTable(new Blob([text]), { label: 'kind' });
    return { labels: data.labels, x: data.x.toArray() };
  };
  const expected = contents(await read(text, { label: 'kind' }));
  assert.deepEqual(await inChromium(script, text), expected);
  assert.deepEqual(await inChromium(script, text, { headers: {} }), expected);
});

test("a column's cells come back as they were written", async () => {
  const data = await read('id,label,price\n007,a,"$1,50"\n008,b,\n009,a, 2.50 \n');
  assert.deepEqual(data.cells('id'), ['007', '008', '009']);
  assert.deepEqual(data.cells(2, { start: 1, end: 9 }), ['', '2.50']);
  assert.throws(() => data.cells('size'), /size/);
});
