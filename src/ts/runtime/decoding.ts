// An instance of decoders.wasm, in a worker or on the calling thread.
import { createBindings } from '../generated/decoders/bindings.js';
import type { Decoder } from '../generated/decoders/wasm.js';

/** @internal */
export type Methods = Omit<Decoder, 'free' | symbol>;

/** `start` makes a new instance, for another file. @internal */
export type DecoderRequest =
  | { method: 'start'; args: [settings: string, maxMemory: number] }
  | { method: keyof Methods; args: unknown[] };

/** A fault is an error code and a message, on two lines. @internal */
export type DecoderReply = { value: unknown } | { fault: string };

/** After a fault an instance is never entered again, since it may have trapped. @internal */
export function answering(module: WebAssembly.Module): (request: DecoderRequest) => DecoderReply {
  let decoder: Record<string, (...args: unknown[]) => unknown> = {};
  let fault: string | undefined;
  return ({ method, args }) => {
    try {
      if (method !== 'start') return fault ? { fault } : { value: decoder[method]?.(...args) };
      const wasm = createBindings({});
      wasm.initSync({ module });
      decoder = new wasm.Decoder(...args) as never;
      fault = undefined;
      return { value: undefined };
    } catch (error) {
      const trapped = `PARSE_ERROR\nit needs more memory than there is (${String(error)})`;
      return { fault: (fault = typeof error === 'string' ? error : trapped) };
    }
  };
}
