import { copyIn, takeOut } from './bytes.js';
import { call } from './engine.js';
import { Handle } from './handle.js';
import { runJob } from './job.js';

/** Not the host's: a browser refuses a second gzip member, and Node drops one that follows padding. */
export async function* gunzip(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const decoder = new Handle(
    call((wasm) => wasm.Gunzip.start()),
    'decoder',
  );
  try {
    for await (const chunk of chunks) {
      decoder.use((raw) => raw.feed(copyIn(chunk)));
      for (;;) {
        const plain = takeOut(await runJob(() => decoder.raw.piece()));
        if (plain.length === 0) break;
        yield plain;
      }
    }
    decoder.use((raw) => raw.end());
  } finally {
    decoder.dispose();
  }
}
