// Typed arrays over a tensor's memory, and plain copies of it.
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { engine } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import type { DType, TensorData } from './types.js';

/** As Rust numbers them. */
export const Part = { values: 0, counts: 1, indices: 2 } as const;
export type Part = (typeof Part)[keyof typeof Part];

type View = TensorData | Uint32Array;

interface ViewConstructor {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): View;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

export const ARRAY_TYPES: Record<DType, ViewConstructor> = {
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  uint8: Uint8Array,
};

/** A view that is good only until the next call into wasm. */
export function glance(raw: Wasm.Tensor, part: Part = Part.values): View {
  const Type: ViewConstructor =
    part === Part.values ? ARRAY_TYPES[raw.dtype() as DType] : Uint32Array;
  const address = raw.address(part);
  const bytes = raw.byteLength(part);
  return new Type(engine().buffer(address + bytes), address, bytes / Type.BYTES_PER_ELEMENT);
}

/** A copy over a plain `ArrayBuffer`. */
export function copyOut(raw: Wasm.Tensor, part?: Part): View {
  try {
    return glance(raw, part).slice();
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new SymSgdError('OUT_OF_MEMORY', 'there is no room for a copy of the array', { cause });
  }
}

const leases = new WeakMap<View, Handle<Wasm.Lease>>();

/** A subarray does not keep its parent alive, so it gets the lease too. */
function subarray(this: View, begin?: number, end?: number): View {
  const part = Uint8Array.prototype.subarray.call(this, begin, end);
  const lease = leases.get(this);
  return lease ? hold(part, lease) : part;
}

function hold(view: View, lease: Handle<Wasm.Lease>): View {
  leases.set(view, lease);
  return Object.defineProperty(view, 'subarray', { value: subarray, configurable: true });
}

/** The views that one tensor has handed out. Each keeps its array alive until it is collected. */
export class Views {
  readonly #latest: (View | undefined)[] = [];

  of(raw: Wasm.Tensor, part: Part): View {
    const latest = this.#latest[part];
    // Its lease keeps the address from being used again, so the same address is the same array.
    if (latest?.byteOffset === raw.address(part) && latest.byteLength === raw.byteLength(part)) {
      return latest;
    }
    const lease = new Handle(raw.lend(part), 'view');
    return (this.#latest[part] = hold(glance(raw, part), lease));
  }
}
