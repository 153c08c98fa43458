// Random access to a source's bytes, as Parquet needs.
import type { Ranges } from '../../platform/platform.js';
import { engine } from '../../runtime/engine.js';
import type { Source } from '../../source.js';
import { asBytes, isObject, tagOf } from '../../values.js';

/** All of a source whose first batch has been read. @internal */
export async function bytesOf(
  head: Uint8Array,
  rest: AsyncIterable<Uint8Array>,
): Promise<Uint8Array> {
  const chunks = [head.slice()];
  for await (const chunk of rest) chunks.push(chunk.slice());
  const bytes = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return bytes;
}

function inMemory(bytes: Uint8Array): Ranges {
  return {
    byteLength: bytes.length,
    slice: (start, end) => Promise.resolve(new Uint8Array(bytes.subarray(start, end)).buffer),
    close: () => Promise.resolve(),
  };
}

async function inPlace(source: Source): Promise<Ranges | undefined> {
  if (typeof source === 'string' || tagOf(source) === 'URL')
    return engine().configuration.platform.files?.ranges(source as string | URL);
  if (isObject(source) && 'stream' in source && 'size' in source) {
    return {
      byteLength: source.size,
      slice: (start, end) => source.slice(start, end).arrayBuffer(),
      close: () => Promise.resolve(),
    };
  }
  const bytes = asBytes(source);
  return bytes && inMemory(bytes);
}

/**
 * Random access to a source. A download, a pipe or a gzipped file is read into memory first.
 * @internal
 */
export async function rangesOf(
  source: Source,
  head: Uint8Array,
  rest: AsyncIterable<Uint8Array>,
): Promise<Ranges> {
  const ranges = await inPlace(source);
  if (ranges && new Uint8Array(await ranges.slice(0, 1))[0] === head[0]) return ranges;
  await ranges?.close();
  return inMemory(await bytesOf(head, rest));
}
