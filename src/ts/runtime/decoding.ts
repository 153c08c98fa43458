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

const zones = new Map<string, Intl.DateTimeFormat>();

/** A zone is a name such as Europe/Oslo, or an offset. One that the host does not know is UTC. */
function minutesAhead(zone: string, seconds: number): number {
  let offset = zone;
  try {
    const format =
      zones.get(zone) ??
      new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
    zones.set(zone, format);
    offset = format.format(1000 * seconds);
  } catch {
    // Node 20 takes no offset for a zone.
  }
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)/.exec(offset) ?? [];
  return (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes));
}

/** After a fault an instance is never entered again, since it may have trapped. @internal */
export function answering(module: WebAssembly.Module): (request: DecoderRequest) => DecoderReply {
  let decoder: Record<string, (...args: unknown[]) => unknown> = {};
  let fault: string | undefined;
  return ({ method, args }) => {
    try {
      if (method !== 'start') return fault ? { fault } : { value: decoder[method]?.(...args) };
      const wasm = createBindings({ minutesAhead });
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
