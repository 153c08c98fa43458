// Messages over two pipes: a count of parts, the length of each, and their bytes. The first is JSON.
import { readSync, writeSync } from 'node:fs';

export interface Message<Head> {
  head: Head;
  parts: Uint8Array[];
}

/** It blocks, since the process has nothing else to do between messages. */
export class Channel {
  readonly #input: number;
  readonly #output: number;
  /** Used again for each message, since new memory costs more than reading into it. */
  #buffer = Buffer.alloc(0);

  constructor(input: number, output: number) {
    this.#input = input;
    this.#output = output;
  }

  /** The parts are valid until the next call. Gives nothing once the other end has closed. */
  receive<Head>(): Message<Head> | undefined {
    const count = this.#read(4)?.readUInt32LE() ?? 0;
    const sizes = this.#read(4 * count);
    const lengths = Array.from({ length: count }, (_, at) => sizes?.readUInt32LE(4 * at) ?? 0);
    const bytes = this.#read(lengths.reduce((sum, length) => sum + length, 0));
    if (count === 0 || !sizes || !bytes) return undefined;
    let end = 0;
    const [head, ...parts] = lengths.map((length) => bytes.subarray(end, (end += length)));
    return { head: JSON.parse(String(head)) as Head, parts };
  }

  send({ head, parts }: Message<object>): void {
    const all = [Buffer.from(JSON.stringify(head)), ...parts];
    const sizes = Buffer.alloc(4 + 4 * all.length);
    [all.length, ...all.map(({ length }) => length)].forEach((size, at) =>
      sizes.writeUInt32LE(size, 4 * at),
    );
    for (const part of [sizes, ...all]) {
      for (let done = 0; done < part.length;) done += writeSync(this.#output, part, done);
    }
  }

  #read(length: number): Buffer | undefined {
    if (this.#buffer.length < length) this.#buffer = Buffer.allocUnsafeSlow(length);
    for (let done = 0, more; done < length; done += more) {
      more = readSync(this.#input, this.#buffer, done, length - done, null);
      if (more === 0) return undefined;
    }
    return this.#buffer.subarray(0, length);
  }
}
