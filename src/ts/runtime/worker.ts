import { createBindings } from '../generated/bindings.js';
import type { DecoderStart, WorkerMessage, WorkerStart } from '../platform/platform.js';
import { answering, type DecoderRequest } from './decoding.js';
import { withLocalsIn } from './locals.js';

/** The life of a pool thread. It does not return to its event loop until the pool is closed. */
function serve(start: WorkerStart, post: (message: WorkerMessage) => void): void {
  let panic: string | undefined;
  try {
    const wasm = createBindings({
      jobFinished: post,
      panicked: (message: string) => (panic = message),
    });
    const exports = wasm.initSync({ module: start.module, memory: start.memory });
    post('ready');
    withLocalsIn(start.locals, start.memory, exports, () => wasm.runWorker(start.address));
    // Gives this thread's stack back to the heap.
    exports.__wbindgen_thread_destroy();
    post('stopped');
  } catch (error) {
    post({ failed: panic ?? String(error) });
  }
}

/** A worker's listener. Its first message makes it a pool thread or a decoder. */
export function listener(
  post: (message: unknown, transfer?: ArrayBuffer[]) => void,
): (message: WorkerStart | DecoderStart | DecoderRequest) => void {
  let answer: ReturnType<typeof answering> | undefined;
  return (message) => {
    if ('address' in message) {
      serve(message, (said) => post(said));
    } else if ('decoders' in message) {
      answer = answering(message.decoders);
    } else if (answer) {
      const reply = answer(message);
      const bytes = 'value' in reply && reply.value instanceof Uint8Array && reply.value;
      post(reply, bytes ? [bytes.buffer as ArrayBuffer] : []);
    }
  };
}
