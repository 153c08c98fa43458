"""Writes tables with the real pandas, Polars and DuckDB, for typed.test.js."""

import json
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import feather, parquet

TYPES = {
    "float64": (pa.float64(), float),
    "float32": (pa.float32(), float),
    "int": (pa.int64(), int),
    "decimal": (pa.decimal128(12, 2), lambda cell: Decimal(f"{cell:.2f}")),
    "bool": (pa.bool_(), bool),
    "string": (pa.string(), str),
    "category": (pa.dictionary(pa.int32(), pa.string()), str),
    "date": (pa.date32(), date.fromisoformat),
    "time": (pa.timestamp("us"), datetime.fromisoformat),
}


def table_of(columns: list[dict]) -> pa.Table:
    arrays = {}
    for column in columns:
        kind, parse = TYPES[column["type"]]
        cells = [None if cell is None else parse(cell) for cell in column["cells"]]
        arrays[column["name"]] = pa.array(cells, kind)
    return pa.table(arrays)


def for_excel(frame: pl.DataFrame) -> pl.DataFrame:
    """A workbook has only float64, and its writers would widen a float32 digit for digit."""
    return frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))


def every_format(table: pa.Table, folder: Path) -> None:
    folder.mkdir()
    frame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    frame.to_csv(folder / "pandas.csv", index=False)
    for codec in ("snappy", "gzip", "zstd", "brotli", "lz4"):
        frame.to_parquet(folder / f"pandas-{codec}.parquet", compression=codec, row_group_size=150)
    frame.to_parquet(
        folder / "pandas-2.parquet",
        data_page_version="2.0",
        use_dictionary=False,
        write_page_checksum=True,
        use_deprecated_int96_timestamps=True,
    )
    frame.to_feather(folder / "pandas.feather", chunksize=100)
    frame.to_feather(folder / "pandas-plain.feather", chunksize=100, compression="uncompressed")

    polars = pl.DataFrame(table)
    polars.write_csv(folder / "polars.csv")
    polars.write_ndjson(folder / "polars.jsonl")
    polars.write_parquet(folder / "polars.parquet")
    for codec in ("uncompressed", "lz4", "zstd"):
        polars.write_ipc(folder / f"polars-{codec}.arrow", compression=codec)
    polars.write_ipc_stream(folder / "polars.arrows")
    for_excel(polars).write_excel(folder / "polars.xlsx")
    widened = for_excel(polars).with_columns(pl.col(pl.Decimal).cast(pl.Float64))
    widened.to_pandas().to_excel(folder / "pandas.xlsx", index=False, engine="openpyxl")

    rows = duckdb.from_arrow(table)
    for name, options in {
        "duckdb.csv": "FORMAT csv",
        "duckdb.jsonl": "FORMAT json",
        "duckdb.parquet": "FORMAT parquet",
        "duckdb-2.parquet": "FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd",
    }.items():
        rows.query("rows", f"COPY rows TO '{folder / name}' ({options})")


def declared(folder: Path) -> None:
    """What only a typed file can say."""
    folder.mkdir()
    wait = [timedelta(hours=1, milliseconds=500), timedelta(days=2), None]
    uuids = [UUID(int=0x0123456789ABCDEF << 64 | row) for row in range(3)]
    big = "1234567890123456789012345678901234567890"
    exact = pa.table(
        {
            "ns": pa.array(wait, pa.duration("ns")),
            "ms": pa.array(wait, pa.duration("ms")),
            "float32": pa.array([2.2, 1e-7, 3e10], pa.float32()),
            "int64": [2**63 - 1, -(2**53) - 1, 7],
            "decimal64": pa.array([Decimal("-1.50"), Decimal("0.05"), None], pa.decimal64(9, 2)),
            "decimal128": pa.array([Decimal(10**20 + row) for row in range(3)], pa.decimal128(38)),
            "decimal256": pa.array(
                [Decimal(f"-{big}.25"), Decimal("0.10"), Decimal(0)], pa.decimal256(50, 2)
            ),
            "uuid": pa.array([uuid.bytes for uuid in uuids], pa.uuid()),
            "binary": [b"text", b"\xff\x00", None],
            "clock": [time(0, 0, 1), time(14, 30), None],
            "zoned": pa.array([1729989000, 1729992600, 0], pa.timestamp("s", "Europe/London")),
            "map": pa.array([{"a": 1}, {"b": 2, "a": 3}, None], pa.map_(pa.string(), pa.int8())),
        }
    )
    parquet.write_table(exact, folder / "exact.parquet")
    feather.write_feather(exact, folder / "exact.arrow", compression="uncompressed")
    duckdb.sql(
        f"SELECT '{uuids[0]}'::UUID AS uuid, INTERVAL '1 month 2 days 3 seconds' AS wait"
    ).write_parquet(str(folder / "duckdb.parquet"))
    ends = pa.table({"ends": [datetime(9999, 12, 31)]})
    parquet.write_table(ends, folder / "int96.parquet", use_deprecated_int96_timestamps=True)

    sizes = [row * 37 % 101 / 10 for row in range(120)]
    halves = [pd.DataFrame({"size": sizes[y::2], "label": y}) for y in (0, 1)]
    pd.concat(halves, ignore_index=True).to_parquet(folder / "plain.parquet")
    pd.concat(halves, keys=["no", "yes"]).to_parquet(folder / "multi.parquet")
    pd.concat(halves, keys=["no", "yes"]).to_feather(folder / "multi.arrow")
    pd.concat(halves, keys=["no", "yes"], names=["side", None]).to_parquet(folder / "named.parquet")
    stores = [101 + row % 12 * 7 for row in range(120)]
    coded = pd.DataFrame({"whole": stores, "digits": map(str, stores)}).astype("category")
    coded.to_parquet(folder / "categories.parquet")
    coded.to_feather(folder / "categories.arrow")
    polars = pl.DataFrame({"digits": map(str, stores)}).select(
        whole=pl.col("digits").cast(pl.Categorical),
        digits=pl.col("digits").cast(pl.Enum(sorted({str(store) for store in stores}))),
    )
    polars.write_parquet(folder / "categories-polars.parquet")
    polars.write_ipc(folder / "categories-polars.arrow")
    checked = pa.table({"size": [float(row) for row in range(1000)]})
    plain = {"compression": "none", "use_dictionary": False}
    parquet.write_table(checked, folder / "checked.parquet", write_page_checksum=True, **plain)

    cities = pd.DataFrame(
        {
            "size": sizes,
            "year": [2023 + row % 2 for row in range(120)],
            "city": [["São Paulo", "a/b=c", None][row % 3] for row in range(120)],
        }
    )
    keys = ["year", "city"]
    cities.to_csv(folder / "cities.csv", index=False)
    cities.to_parquet(folder / "hive-pandas", partition_cols=keys)
    pl.from_pandas(cities).write_parquet(folder / "hive-polars", partition_by=keys)
    for kind in ("parquet", "csv"):
        options = f"FORMAT {kind}, PARTITION_BY (year, city)"
        duckdb.from_df(cities).query("rows", f"COPY rows TO '{folder}/hive-{kind}' ({options})")

    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    book.active.append(["not", "these"])
    orders = book.create_sheet("Orders")
    orders["B1"] = "Orders, first half"
    orders.append([])
    orders.append([None, "ordered", "branch", "amount", "took", "note", "label"])
    for row in range(40):
        amount = "#N/A" if row == 1 else 1.125 * (row + 1)
        cells = [datetime(2024, 1, 1 + row % 28), f"00{row % 3 + 7}", amount, timedelta(hours=30)]
        orders.append([None, *cells, 'a "b",\nc', "late" if row % 2 else "early"])
    book.create_sheet("2024").append(["label", "size", "typed"])
    book["2024"].append(["a", 1.234, "2,5"])
    book.active = orders
    book.save(folder / "orders.xlsx")
    padded = openpyxl.Workbook()
    for row in range(1, 10_000):
        padded.active.cell(row, 1 if row > 1 else 16_384, 1)
    padded.save(folder / "padded.xlsx")


job = Path(sys.argv[1])
for number, columns in enumerate(json.loads(job.read_text("utf-8"))):
    every_format(table_of(columns), job.parent / str(number))
declared(job.parent / "declared")
