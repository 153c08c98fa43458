// A saved model's weights. A sparse model stays sparse, since an edge runtime has little memory.

import type { Contents } from './contents.js';
import { expect, type Reader } from './reader.js';

/** Gives the weight at each place. @internal */
export type Weights = (place: number) => number;

/** Reads pairs of a gap and a value into `values`, which has room for them all. */
function readListed(
  reader: Reader,
  all: number,
  values: Float32Array | Uint8Array,
  read: () => number,
) {
  const places = new Uint32Array(values.length);
  let found = 0;
  for (let next = 0; found < values.length && reader.remaining > 0; found++, next++) {
    places[found] = next += reader.count(all - 1 - next);
    values[found] = read();
  }
  return (place: number): number | undefined => {
    let low = 0;
    let high = found;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((places[middle] as number) < place) low = middle + 1;
      else high = middle;
    }
    return low < found && places[low] === place ? values[low] : undefined;
  };
}

/** Each byte is a sign, and the top bits of a float32 less those of the least weight. */
function readShort(reader: Reader, all: number): Weights {
  const least = reader.count(0x7f8 - 128);
  const bits = Uint32Array.from(
    { length: 256 },
    (_, code) => ((code >> 7) << 31) | ((least + (code & 127)) << 20),
  );
  const weights = new Float32Array(bits.buffer);
  const codeAt = readListed(reader, all, new Uint8Array(reader.remaining >> 1), () =>
    reader.byte(),
  );
  return (place) => weights[codeAt(place) ?? 256] ?? 0;
}

/** @internal */
export function readWeights({ weights: reader, listed, short }: Contents, all: number): Weights {
  expect(4 * (listed ?? all) <= reader.remaining);
  if (listed === undefined) {
    const dense = Float32Array.from({ length: all }, () => reader.float32());
    return (place) => dense[place] ?? 0;
  }
  const longAt = readListed(reader, all, new Float32Array(listed), () => reader.float32());
  const shortAt = short && readShort(short, all);
  return (place) => (longAt(place) ?? 0) + (shortAt?.(place) ?? 0);
}
