// Random access to a source's bytes.
import type { Ranges } from '../../platform/platform.js';
import { engine } from '../../runtime/engine.js';
import type { Source } from '../../source.js';
import { asBytes, isObject, tagOf } from '../../values.js';

/** Chunks end to end. They are not joined, since one large copy would stall the event loop. @internal */
export function inMemory(chunks: readonly Uint8Array[]): Ranges {
  return {
    byteLength: chunks.reduce((sum, { length }) => sum + length, 0),
    slice(start, end) {
      const bytes = new Uint8Array(end - start);
      let at = -start;
      for (const chunk of chunks) {
        if (at + chunk.length > 0 && at < bytes.length)
          bytes.set(chunk.subarray(Math.max(-at, 0), bytes.length - at), Math.max(at, 0));
        at += chunk.length;
      }
      return Promise.resolve(bytes.buffer);
    },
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
  return bytes && inMemory([bytes]);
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
  // Not `slice`, which of a Buffer is a view.
  const chunks = [new Uint8Array(head)];
  for await (const chunk of rest) chunks.push(new Uint8Array(chunk));
  return inMemory(chunks);
}
