// An in-memory table of Apache Arrow or of Flechette, as the buffers of its record batches.
import { isObject } from '../../values.js';

/** A table of Apache Arrow (as DuckDB gives) or of Flechette. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChildAt(index: number): Iterable<unknown> | null;
}

// Both libraries use the format's type ids. Where they name a member differently, Apache's is first.

interface Field {
  name: string;
  type: Type;
  metadata?: Map<string, string> | null;
}

interface Type {
  typeId: number;
  isSigned?: boolean;
  signed?: boolean;
  byteWidth?: number;
  listSize?: number;
  stride?: number;
  bitWidth?: number;
  precision?: number;
  scale?: number;
  unit?: number;
  timezone?: string | null;
  indices?: Type;
  dictionary?: Type;
  children?: Field[] | null;
}

/** One record batch's part of a column. */
interface Chunk {
  length: number;
  nullCount: number;
  offset?: number;
  nullBitmap?: Uint8Array;
  validity?: Uint8Array;
  valueOffsets?: ArrayBufferView;
  offsets?: ArrayBufferView;
  valueSizes?: ArrayBufferView;
  sizes?: ArrayBufferView;
  values?: ArrayBufferView;
  variadicBuffers?: Uint8Array[];
  data?: Uint8Array[];
  children?: Chunk[];
  dictionary?: Column;
}

interface Column {
  data: Chunk[];
}

const ID = { null: 1, dictionary: -1, binaryView: 23, textView: 24 };

/** A record batch as `Decoder.beginBuffers` takes it. @internal */
export class Buffers {
  readonly pieces: Uint8Array[] = [];
  readonly shape: string;
  #length = 0;

  constructor(schema: { fields: Field[] } & Pick<Field, 'metadata'>, chunks: Chunk[]) {
    const columns = schema.fields.map((field, at) => this.#shapeOf(field, chunks[at]));
    this.shape = JSON.stringify({ metadata: Object.fromEntries(schema.metadata ?? []), columns });
  }

  /** Adds a buffer at a multiple of 16 bytes, and returns where it is. */
  #add({ buffer, byteOffset, byteLength }: ArrayBufferView): { start: number; end: number } {
    const start = this.#length;
    const padding = new Uint8Array(-byteLength & 15);
    this.pieces.push(new Uint8Array(buffer, byteOffset, byteLength), padding);
    this.#length += byteLength + padding.length;
    return { start, end: start + byteLength };
  }

  #shapeOf(
    { name, type: declared, metadata }: Field,
    chunk: Chunk = { length: 0, nullCount: 0 },
  ): object {
    const type = declared.indices ?? declared;
    const { typeId, bitWidth, precision, scale, unit, timezone } = type;
    const stride = type.byteWidth ?? type.listSize ?? type.stride;
    const validity = chunk.nullBitmap ?? chunk.validity;
    const isView = typeId === ID.binaryView || typeId === ID.textView;
    const buffers = [
      chunk.valueOffsets ?? chunk.offsets,
      chunk.valueSizes ?? chunk.sizes,
      type.children?.length ? undefined : chunk.values,
      ...(isView ? (chunk.variadicBuffers ?? chunk.data ?? []) : []),
    ];
    const values = declared.typeId === ID.dictionary && declared.dictionary;
    return {
      name,
      metadata: Object.fromEntries(metadata ?? []),
      type: {
        typeId,
        bitWidth,
        precision,
        scale,
        unit,
        timezone,
        stride,
        signed: type.isSigned ?? type.signed,
      },
      length: chunk.length,
      bitOffset: chunk.offset ?? 0,
      validity: chunk.nullCount !== 0 && validity?.length ? this.#add(validity) : undefined,
      buffers:
        typeId === ID.null ? [] : buffers.flatMap((buffer) => (buffer ? [this.#add(buffer)] : [])),
      children: (type.children ?? []).map((child, at) =>
        this.#shapeOf(child, chunk.children?.[at]),
      ),
      dictionary: values
        ? chunk.dictionary?.data.map((part) => this.#shapeOf({ name, type: values }, part))
        : undefined,
    };
  }
}

/** @internal */
export function isArrowTable(table: unknown): table is ArrowTable {
  return isObject(table) && 'schema' in table && 'numRows' in table && 'getChildAt' in table;
}

/** @internal */
export function* buffersOf(table: ArrowTable): Generator<Buffers> {
  const schema = table.schema as { fields: Field[] };
  const columns = schema.fields.map((_, at) => (table.getChildAt(at) as Column | null)?.data ?? []);
  for (const [at, { length }] of (columns[0] ?? []).entries()) {
    if (length > 0)
      yield new Buffers(
        schema,
        columns.flatMap((chunks) => chunks[at] ?? []),
      );
  }
}
