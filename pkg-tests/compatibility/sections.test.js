// What a later release may add to a saved model, as this one meets it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';
import { Dataset, Model, train } from 'symsgd';
import { Model as Predictor } from 'symsgd/predict';

const records = Array.from({ length: 30 }, (_, size) => ({ size, label: size > 14 }));
const model = await train(await Dataset.fromRecords(records));
const bytes = Buffer.from(model.toBytes());

function sectionsOf(file) {
  const sections = [];
  for (let at = 8; at < file.length - 4; at += 8 + file.readUInt32LE(at + 4)) {
    const contents = file.subarray(at + 8, at + 8 + file.readUInt32LE(at + 4));
    sections.push([file.toString('latin1', at, at + 4), contents]);
  }
  return sections;
}

function fileOf(sections, version = 3) {
  const uint32 = (number) => Buffer.from(Uint32Array.of(number).buffer);
  const parts = sections.flatMap(([tag, contents]) => [tag, uint32(contents.length), contents]);
  const file = Buffer.concat(['SYMSGD', [version, 0], ...parts].map((part) => Buffer.from(part)));
  return Buffer.concat([file, uint32(crc32(file))]);
}

const withField = (target) =>
  sectionsOf(bytes).map(([tag, contents]) => [
    tag,
    tag === target ? JSON.stringify({ ...JSON.parse(contents), later: 1 }) : contents,
  ]);

test('the file is its documented sections', () => {
  const tags = sectionsOf(bytes).map(([tag]) => tag);
  assert.deepEqual(tags, ['HEAD', 'RCPE', 'BIAS', 'DENS', 'smry', 'trng', 'prof']);
  assert.deepEqual(fileOf(sectionsOf(bytes)), bytes);
});

for (const [name, Reader] of Object.entries({ symsgd: Model, 'symsgd/predict': Predictor })) {
  test(`${name} skips what is not needed`, () => {
    const read = Reader.fromBytes(fileOf([['note', 'anything'], ...withField('trng').reverse()]));
    assert.equal(read.predictOne({ size: 20 }).score, model.predictOne({ size: 20 }).score);
  });

  test(`${name} asks for an upgrade where something needed is new`, () => {
    const files = [
      fileOf([...sectionsOf(bytes), ['NEXT', 'anything']]),
      fileOf(withField('HEAD')),
      fileOf(sectionsOf(bytes), 4),
    ];
    for (const file of files) {
      assert.throws(() => Reader.fromBytes(file), { code: 'INVALID_MODEL', message: /upgrade/ });
    }
  });

  test(`${name} refuses a model without a needed section`, () => {
    for (const missing of ['HEAD', 'RCPE', 'BIAS', 'DENS']) {
      const file = fileOf(sectionsOf(bytes).filter(([tag]) => tag !== missing));
      assert.throws(() => Reader.fromBytes(file), { code: 'INVALID_MODEL' });
    }
  });
}
