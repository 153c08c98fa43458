import type { Bytes } from '../generated/wasm.js';
import { call, engine } from './engine.js';

function viewOf(bytes: Bytes): Uint8Array {
  const address = bytes.address();
  const length = bytes.length();
  return new Uint8Array(engine().buffer(address + length), address, length);
}

/** Copies arrays, end to end, into wasm memory. Pass the result by value to Rust, which frees it. */
export function copyIn(...parts: readonly ArrayBufferView[]): Bytes {
  return call((wasm) => {
    const bytes = new wasm.Bytes(parts.reduce((sum, part) => sum + part.byteLength, 0));
    const target = viewOf(bytes);
    let offset = 0;
    for (const part of parts) {
      target.set(new Uint8Array(part.buffer, part.byteOffset, part.byteLength), offset);
      offset += part.byteLength;
    }
    return bytes;
  });
}

/** Copies bytes out of wasm memory into a plain array, and frees them. */
export function takeOut(bytes: Bytes): Uint8Array<ArrayBuffer> {
  return call(() => {
    try {
      return viewOf(bytes).slice();
    } finally {
      bytes.free();
    }
  });
}
