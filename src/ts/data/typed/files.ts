// The bytes that a decoder needs of a Parquet file, an Arrow file or a workbook.
import type { Ranges } from '../../platform/platform.js';
import type { Batch } from '../feed.js';
import { batchesFrom, damaged, stepsFrom, type Decoders } from './decoders.js';

/** @internal */
export interface Events {
  /** The columns, before any rows. */
  onNames: (names: string[]) => void;
  /** How much of the file has been read, from 0 to 1. */
  onShare: (share: number) => void;
}

interface Outline {
  names: string[];
  /** A lane's bytes in each row group. */
  ranges: { start: number; end: number }[];
  rows: number;
}

/** Less is decoded sooner than another worker starts. */
const LANE_BYTES = 1 << 22;
/** More would only wait for the engine. */
const MAX_LANES = 4;
const PARQUET = { name: 'Parquet file', mark: 0x31524150, tailBytes: 8 };

async function* parquet(file: Ranges, decoders: Decoders, events: Events): AsyncGenerator<Batch> {
  const end = file.byteLength - PARQUET.tailBytes;
  const tail = end > 0 && new DataView(await file.slice(end, file.byteLength));
  if (!tail || tail.getUint32(4, true) !== PARQUET.mark)
    throw damaged(PARQUET.name, 'its end is missing');
  const lanes = await decoders.start(
    PARQUET.name,
    Math.min(Math.ceil(end / LANE_BYTES), MAX_LANES),
  );
  const outlines = await Promise.all(
    lanes.map(async (lane, at) => {
      await lane.load(file, end - tail.getUint32(0, true), end);
      return JSON.parse(await lane.ask('openParquet', at, lanes.length)) as Outline;
    }),
  );
  const [{ names, ranges, rows }] = outlines as [Outline];
  events.onNames(names);
  let done = 0;
  for (const group of ranges.keys()) {
    const begun = lanes.map(async (lane, at) => {
      const range = outlines[at]?.ranges[group];
      await lane.load(file, range?.start, range?.end);
      await lane.ask('beginGroup', group);
    });
    await Promise.all(begun);
    for await (const step of stepsFrom(lanes)) {
      yield step;
      events.onShare((done += step.rows) / rows);
    }
  }
}

async function* arrow(file: Ranges, decoders: Decoders, events: Events): AsyncGenerator<Batch> {
  const [decoder] = await decoders.start('Arrow file');
  await decoder.load(file, 0, file.byteLength, events.onShare);
  events.onNames(JSON.parse(await decoder.ask('openArrow')) as string[]);
  yield* stepsFrom([decoder]);
}

async function* xlsx(file: Ranges, decoders: Decoders, events: Events): AsyncGenerator<Batch> {
  const [decoder] = await decoders.start('workbook');
  await decoder.load(file, 0, file.byteLength, events.onShare);
  await decoder.ask('beginWorkbook');
  for await (const lines of batchesFrom([decoder])) yield* lines;
}

/** @internal */
export const TYPED_FILES = { parquet, arrow, xlsx };

/** @internal */
export const isTyped = (format: string | undefined): format is keyof typeof TYPED_FILES =>
  format !== undefined && format in TYPED_FILES;
