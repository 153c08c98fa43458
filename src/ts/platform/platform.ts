export const MAX_DEFAULT_WORKERS = 16;

/** What a worker needs to become one of the pool's threads. */
export interface WorkerStart {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  address: number;
  /** The address of a block for the thread's locals. */
  locals: number;
}

/** What a worker needs to decode Parquet, Arrow and workbooks. */
export interface DecoderStart {
  decoders: WebAssembly.Module;
}

/** A number is the id of a job that has finished. */
export type WorkerMessage = 'ready' | 'stopped' | number | { failed: string };

export interface WorkerEvents {
  onMessage: (message: never) => void;
  onFailure: (reason: string) => void;
}

export interface PoolWorker {
  post(message: unknown, transfer: ArrayBuffer[]): void;
  /** Whether this worker stops the process from exiting. */
  keepAlive(needed: boolean): void;
  terminate(): void;
}

/** A stream of bytes, and its length where that is known. */
export interface Bytes {
  /** Its `return` closes the source, at any time. */
  chunks: AsyncIterator<Uint8Array>;
  length?: number;
  /** About how long it is once decompressed, where that can be told without reading it. */
  plainLength?: number;
}

/** Bytes that can be read in any order. */
export interface Ranges {
  byteLength: number;
  slice(start: number, end: number): Promise<ArrayBuffer>;
  close(): Promise<void>;
}

/** A file in a folder. */
export interface Listed {
  path: string;
  /** Its path within the folder. */
  name: string;
  /** The columns and values that folders such as `city=Oslo` give its rows. */
  partition: [column: string, value: string][];
}

/** Each gives nothing where the location is not of its kind. */
export interface Files {
  /** The files in a folder, in order. */
  list(location: string | URL): Promise<Listed[] | undefined>;
  ranges(location: string | URL): Promise<Ranges | undefined>;
}

/** All that differs between Node and a browser. */
export interface Platform {
  cores: number;
  /** Why workers cannot share memory here, if they cannot. */
  whyNoWorkers: string | undefined;
  startWorker(
    start: WorkerStart | DecoderStart,
    events: WorkerEvents,
    url: string | URL | undefined,
  ): PoolWorker;
  /** Resolves after the event loop has had a turn. */
  nextTurn(): Promise<void>;
  /** Opens a path or a `file:` URL. Missing where there are no files. */
  openFile?: (path: string | URL) => Promise<Bytes>;
  files?: Files;
  loadDecoders: () => Promise<WebAssembly.Module>;
  loadWasm(location: string | URL | undefined): Promise<WebAssembly.Module>;
}
