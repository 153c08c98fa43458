// The decoders of one reading, each in a worker of its own where there are workers.
import { throwIfAborted, unlessAborted } from '../../abort.js';
import { SymSgdError, messageOf, type ErrorCode } from '../../errors.js';
import type { PoolWorker, Ranges } from '../../platform/platform.js';
import { copyIn } from '../../runtime/bytes.js';
import {
  answering,
  type DecoderReply,
  type DecoderRequest,
  type Methods,
} from '../../runtime/decoding.js';
import { engine } from '../../runtime/engine.js';
import type { Step } from '../feed.js';
import type { ColumnKey } from '../table-options.js';

/** What is copied to a decoder between two turns of the event loop. */
const PIECE_BYTES = 1 << 22;
const BATCH_BYTES = 1 << 22;
/** How far the decoders run ahead of the engine. */
const BATCHES_AHEAD = 4;

/** @internal */
export function damaged(what: string, reason: string): SymSgdError {
  const message = `the ${what} is damaged, cut short or of a kind that is not supported: ${reason.slice(0, 200)}`;
  return new SymSgdError('PARSE_ERROR', message);
}

/** Answers requests in order. */
interface Channel {
  send(request: DecoderRequest): Promise<DecoderReply>;
  close(): void;
}

function onThisThread(module: WebAssembly.Module): Channel {
  const { platform } = engine().configuration;
  const answer = answering(module);
  let last = Promise.resolve<DecoderReply>({ value: undefined });
  let isClosed = false;
  return {
    send: (request) =>
      (last = last
        .then(() => platform.nextTurn())
        .then(() => (isClosed ? { value: undefined } : answer(request)))),
    close: () => (isClosed = true),
  };
}

function inWorker(decoders: WebAssembly.Module): Channel {
  const { platform, workerUrl } = engine().configuration;
  const waiting: ((reply: DecoderReply) => void)[] = [];
  let end: DecoderReply | undefined;
  const onFailure = (reason: string): void => {
    end ??= { fault: `IO_ERROR\nthe worker that decodes the file failed: ${reason}` };
    for (const resolve of waiting.splice(0)) resolve(end);
  };
  const onMessage = (reply: DecoderReply): void => {
    waiting.shift()?.(reply);
    if (waiting.length === 0) worker.keepAlive(false);
  };
  const worker: PoolWorker = platform.startWorker(
    { decoders },
    { onMessage, onFailure },
    workerUrl,
  );
  return {
    send(request) {
      if (end) return Promise.resolve(end);
      const [bytes] = request.args;
      worker.keepAlive(true);
      worker.post(
        request,
        request.method === 'append' ? [(bytes as Uint8Array<ArrayBuffer>).buffer] : [],
      );
      return new Promise((resolve) => waiting.push(resolve));
    },
    close() {
      onFailure('it was closed');
      worker.terminate();
    },
  };
}

/** A decoder that is reading one file. @internal */
export class Decoder {
  readonly #channel: Channel;
  readonly #what: string;
  readonly #signal: AbortSignal | undefined;

  constructor(channel: Channel, what: string, signal: AbortSignal | undefined) {
    this.#channel = channel;
    this.#what = what;
    this.#signal = signal;
  }

  async ask<Method extends keyof Methods>(
    method: Method,
    ...args: Parameters<Methods[Method]>
  ): Promise<ReturnType<Methods[Method]>> {
    const reply = await unlessAborted(this.#channel.send({ method, args }), this.#signal);
    if ('value' in reply) return reply.value as ReturnType<Methods[Method]>;
    const [code = '', ...lines] = reply.fault.split('\n');
    const message = lines.join(' ');
    throw code === 'PARSE_ERROR'
      ? damaged(this.#what, message)
      : new SymSgdError(code as ErrorCode, message);
  }

  /** Makes a range of the file the decoder's next input. */
  async load(
    file: Ranges,
    start = 0,
    end = file.byteLength,
    onShare?: (share: number) => void,
  ): Promise<void> {
    if (start < 0 || end > file.byteLength) throw damaged(this.#what, 'it points past its own end');
    let sent = this.ask('reserve', end - start);
    for (let at = start; at < end; at += PIECE_BYTES) {
      const next = Math.min(end, at + PIECE_BYTES);
      const reading = file.slice(at, next).catch((cause: unknown) => {
        const message = `the ${this.#what} could not be read: ${messageOf(cause)}`;
        throw new SymSgdError('IO_ERROR', message, { cause });
      });
      const [piece] = await Promise.all([reading, sent]);
      onShare?.(next / end);
      sent = this.ask('append', new Uint8Array(piece));
    }
    await sent;
  }
}

/** What several decoders give next, batch after batch, until they have no more. @internal */
export async function* batchesFrom(lanes: readonly Decoder[]): AsyncGenerator<Uint8Array[]> {
  const ahead: Promise<(Uint8Array | undefined)[]>[] = [];
  for (;;) {
    while (ahead.length < BATCHES_AHEAD) {
      const asked = Promise.all(lanes.map((lane) => lane.ask('batch')));
      asked.catch(() => undefined);
      ahead.push(asked);
    }
    const parts = await ahead.shift();
    if (!parts?.every((part) => part !== undefined)) return;
    yield parts;
  }
}

/** Each decoder's batch is a count of rows, and then its columns of those rows. @internal */
export async function* stepsFrom(
  lanes: readonly Decoder[],
): AsyncGenerator<Step & { rows: number }> {
  for await (const parts of batchesFrom(lanes)) {
    const [first = new Uint8Array(4)] = parts;
    const rows = new DataView(first.buffer).getUint32(0, true);
    const columns = parts.map((part) => part.subarray(4));
    const length = columns.reduce((sum, part) => sum + part.length, 0);
    yield { rows, length, start: (reader) => reader.feedColumns(copyIn(...columns), rows) };
  }
}

interface Settings {
  /** The column whose lists are labels, and not several columns. */
  label?: ColumnKey | undefined;
  sheet?: ColumnKey | undefined;
  batchBytes?: number | undefined;
}

async function compiled(): Promise<WebAssembly.Module> {
  const { configuration } = engine();
  try {
    return (configuration.decoders ??= await configuration.platform.loadDecoders());
  } catch (cause) {
    const message = `decoders.wasm, which reads Parquet, Arrow and workbooks, could not be loaded: ${messageOf(cause)}`;
    throw new SymSgdError('IO_ERROR', message, { cause });
  }
}

/** Nothing is loaded or started until a file needs it. The files of a table share the workers. @internal */
export class Decoders {
  readonly #settings: string;
  readonly #signal: AbortSignal | undefined;
  readonly #channels: Channel[] = [];
  #isClosed = false;

  constructor(
    { label = 'label', sheet, batchBytes = BATCH_BYTES }: Settings,
    signal?: AbortSignal,
  ) {
    this.#settings = JSON.stringify({ label, sheet, batchBytes });
    this.#signal = signal;
  }

  /** Up to `most` decoders, for another file. `what` is what a message calls it. */
  async start(what: string, most = 1): Promise<[Decoder, ...Decoder[]]> {
    const owner = engine();
    const [module, pool] = await unlessAborted(
      Promise.all([compiled(), owner.pool()]),
      this.#signal,
    );
    throwIfAborted(this.#signal);
    if (this.#isClosed) throw new SymSgdError('ABORTED', 'the reading was given up');
    const { maxMemory = 2 ** 32 } = owner.configuration;
    const lanes = Array.from({ length: Math.min(most, owner.poolSize) }, (_, at) => {
      const channel = (this.#channels[at] ??= (pool ? inWorker : onThisThread)(module));
      // If this fails, so does the next request.
      void channel.send({ method: 'start', args: [this.#settings, maxMemory] });
      return new Decoder(channel, what, this.#signal);
    });
    return lanes as [Decoder, ...Decoder[]];
  }

  close(): void {
    this.#isClosed = true;
    for (const channel of this.#channels.splice(0)) channel.close();
  }
}
