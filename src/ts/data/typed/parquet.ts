// Parquet, a row group at a time.
import { parquetMetadataAsync, parquetRead, parquetSchema, type SchemaElement } from 'hyparquet';
import type { Ranges } from '../../platform/platform.js';
import { damaged, type TypedRows, type Values } from './cells.js';

const UNITS_A_MILLISECOND = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

/** hyparquet leaves a time of day as a count of its units. */
function withTimes(
  values: Values,
  { logical_type: type, converted_type: old }: SchemaElement,
): Values {
  const oldUnit = old === 'TIME_MILLIS' ? 'MILLIS' : old === 'TIME_MICROS' ? 'MICROS' : undefined;
  const unit = type?.type === 'TIME' ? type.unit : oldUnit;
  if (!unit) return values;
  return Array.from(values, (time) => new Date(Number(time ?? NaN) / UNITS_A_MILLISECOND[unit]));
}

/** @internal */
export async function* readParquet(file: Ranges): AsyncGenerator<TypedRows> {
  try {
    const metadata = await parquetMetadataAsync(file);
    const fields = parquetSchema(metadata).children.map(({ element }) => element);
    const isBuiltIn = metadata.row_groups.every(({ columns }) =>
      columns.every(({ meta_data: chunk }) =>
        ['UNCOMPRESSED', 'SNAPPY'].includes(chunk?.codec ?? ''),
      ),
    );
    const compressors = isBuiltIn ? undefined : (await import('hyparquet-compressors')).compressors;
    const total = metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0);
    if (total !== Number(metadata.num_rows)) throw new Error('its row groups do not add up');
    let rowEnd = 0;
    for (const group of metadata.row_groups) {
      const rowStart = rowEnd;
      const count = Number(group.num_rows);
      if (count === 0) continue;
      rowEnd += count;
      const pages = new Map(fields.map(({ name }) => [name, [] as Values[]]));
      await parquetRead({
        file,
        metadata,
        compressors,
        rowStart,
        rowEnd,
        onChunk: ({ columnName, columnData }) => pages.get(columnName)?.push(columnData),
      });
      const columns = fields.map((field): [string, Values] => {
        const own = pages.get(field.name) ?? [];
        const [only] = own;
        const values =
          only && own.length === 1
            ? only
            : ([] as unknown[]).concat(
                ...own.map((page) =>
                  Array.isArray(page) ? (page as unknown[]) : Array.from(page),
                ),
              );
        if (values.length !== count)
          throw new Error(
            `the column ${JSON.stringify(field.name)} has ${values.length} values for ${count} rows`,
          );
        return [field.name, withTimes(values, field)];
      });
      pages.clear();
      yield { columns, count, share: rowEnd / total };
    }
  } catch (cause) {
    throw damaged('Parquet', cause);
  }
}
