// The framing of a saved model, and the sections that it has from version 2 on.
import { describe } from '../values.js';
import type { Contents } from './contents.js';
import { Reader, expect } from './reader.js';
import { MAX_FEATURES } from './rows.js';
import { readVersion1 } from './version1.js';

const MAGIC = 'SYMSGD';
const VERSION = 3;
const HEADER_BYTES = 8;
const CHECKSUM_BYTES = 4;
const KNOWN_SECTIONS = ['HEAD', 'RCPE', 'BIAS', 'DENS', 'SPRS', 'SHRT'];
const MIN_LISTED_BYTES = 5;

function crc32(bytes: Uint8Array): number {
  const table = Int32Array.from({ length: 256 }, (_, entry) => {
    for (let bit = 0; bit < 8; bit++) entry = (entry >>> 1) ^ (entry & 1 ? 0xedb88320 : 0);
    return entry;
  });
  return ~bytes.reduce((sum, byte) => (sum >>> 8) ^ (table[(sum ^ byte) & 255] ?? 0), -1) >>> 0;
}

function parse(section: Reader): unknown {
  try {
    return JSON.parse(section.text(section.remaining));
  } catch {
    expect(false);
  }
}

/** The means of the `smry` section. The rest of it is for `effects`. */
function readMeans(section: Reader): [feature: number, mean: number][] {
  let next = 0;
  return Array.from({ length: section.count(section.remaining) }, () => {
    const feature = next + section.count(MAX_FEATURES);
    const mean = section.float32();
    section.float32();
    next = feature + 1;
    return [feature, mean];
  });
}

function readSections(reader: Reader): Contents {
  const sections = new Map<string, Reader>();
  while (reader.remaining > 0) {
    const tag = reader.text(4);
    const section = reader.part(reader.uint32());
    expect(
      !/^[A-Z]/.test(tag) || KNOWN_SECTIONS.includes(tag),
      `the model needs a section ${describe(tag)} that this release does not know: upgrade symsgd`,
    );
    if (!sections.has(tag)) sections.set(tag, section);
  }
  const needed = (tag: string): Reader => {
    expect(sections.has(tag));
    return sections.get(tag) as Reader;
  };
  const bias = needed('BIAS');
  const sparse = sections.get('SPRS');
  const summary = sections.get('smry');
  return {
    means: summary && readMeans(summary),
    head: parse(needed('HEAD')),
    recipe: parse(needed('RCPE')),
    bias: Array.from({ length: Math.ceil(bias.remaining / 4) }, () => bias.float32()),
    short: sections.get('SHRT'),
    weights: sparse ?? needed('DENS'),
    listed: sparse && Math.floor(sparse.remaining / MIN_LISTED_BYTES),
  };
}

/** @internal */
export function readContents(bytes: Uint8Array): Contents {
  const end = bytes.length - CHECKSUM_BYTES;
  expect(
    String.fromCharCode(...bytes.subarray(0, MAGIC.length)) === MAGIC,
    `this is not a symsgd model: it does not start with "${MAGIC}"`,
  );
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  expect(
    end >= HEADER_BYTES && crc32(bytes.subarray(0, end)) === view.getUint32(end, true),
    'the model is damaged or cut short: its checksum does not match',
  );
  const version = view.getUint16(MAGIC.length, true);
  expect(
    version >= 1 && version <= VERSION,
    `the model has format version ${version} and this release reads versions 1 to ${VERSION}: upgrade symsgd`,
  );
  return (version === 1 ? readVersion1 : readSections)(
    new Reader(bytes.subarray(HEADER_BYTES, end)),
  );
}
