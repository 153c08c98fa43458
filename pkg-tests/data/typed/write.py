"""Writes this folder's files from orders.csv, with pyarrow, DuckDB and pandas."""

from pathlib import Path

import duckdb
import pyarrow as pa
from pyarrow import csv, feather, parquet

here = Path(__file__).parent
source = here / "orders.csv"
options = csv.ConvertOptions(
    column_types={"price": pa.decimal128(9, 2)}, strings_can_be_null=True
)
table = csv.read_csv(source, convert_options=options)

for codec in ("snappy", "gzip", "zstd"):
    path = here / f"pyarrow-{codec}.parquet"
    parquet.write_table(table, path, compression=codec, row_group_size=80)
duckdb.read_csv(str(source), dtype={"late": "VARCHAR"}).write_parquet(str(here / "duckdb.parquet"))

city = table.schema.get_field_index("city")
coded = table.set_column(city, "city", table["city"].dictionary_encode())
for codec in ("lz4", "zstd"):
    feather.write_feather(coded, here / f"{codec}.arrow", compression=codec, chunksize=80)
feather.write_feather(coded, here / "plain.arrow", compression="uncompressed", chunksize=80)
table.to_pandas().astype({"price": float}).to_excel(here / "orders.xlsx", index=False)

nested = pa.table(
    {
        "label": [["a", "b"], [], ["b"]],
        "user": [{"age": 30, "city": "Oslo"}, None, {"age": 41, "city": "Lima"}],
        "vector": [[0.5, 1.0], [2.0, 3.0], [4.0, 5.0]],
        "hash": [2**62 + 1, 2**62 + 2, 2**62 + 1],
    }
)
parquet.write_table(nested, here / "nested.parquet")
feather.write_feather(nested, here / "nested.arrow", compression="uncompressed")
