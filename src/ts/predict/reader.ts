// The primitive types of a saved model, as `docs/model-format.md` gives them.
import { SymSgdError } from '../errors.js';

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** @internal */
export function expect(
  holds: boolean,
  message = "the model's contents do not follow its format",
): asserts holds {
  if (!holds) throw new SymSgdError('INVALID_MODEL', message);
}

/** @internal */
export class Reader {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  get remaining(): number {
    return this.#bytes.length - this.#at;
  }

  /** A varint, of at most `most`. */
  count(most = 2 ** 32 - 1): number {
    for (let count = 0, unit = 1; ; unit *= 128) {
      const byte = this.byte();
      count += (byte & 127) * unit;
      expect(count <= most);
      if (byte < 128) return count;
    }
  }

  byte(): number {
    return this.#view.getUint8(this.#skip(1));
  }

  flag(): boolean {
    return this.count(1) === 1;
  }

  float32(): number {
    const number = this.#view.getFloat32(this.#skip(4), true);
    expect(Number.isFinite(number));
    return number;
  }

  float64(): number {
    return this.#view.getFloat64(this.#skip(8), true);
  }

  uint32(): number {
    return this.#view.getUint32(this.#skip(4), true);
  }

  /** A reader of the next bytes. */
  part(length: number): Reader {
    return new Reader(this.#bytes.subarray(this.#skip(length), this.#at));
  }

  text(length = this.count()): string {
    // A copy, since a decoder may refuse shared memory.
    return decoder.decode(new Uint8Array(this.#bytes.subarray(this.#skip(length), this.#at)));
  }

  optional<T>(read: () => T): T | undefined {
    return this.flag() ? read() : undefined;
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.count(this.remaining) }, read);
  }

  #skip(length: number): number {
    expect(length <= this.remaining);
    return (this.#at += length) - length;
  }
}
