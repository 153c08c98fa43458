"""Polars reading the click log. Each line that it is sent is a file, and it answers in ms."""

import sys
import time
from pathlib import Path

import polars as pl

csv = Path(sys.argv[1])
frame = pl.read_csv(csv)
frame.write_parquet(csv.with_suffix(".parquet"))
frame.write_ipc(csv.with_suffix(".arrow"), compression="lz4")
del frame
print("{}", flush=True)
for line in sys.stdin:
    path = line.strip()
    start = time.perf_counter()
    frame = pl.read_csv(path) if path.endswith(".csv") else pl.read_parquet(path)
    print(f"{1000 * (time.perf_counter() - start):.1f}", flush=True)
    del frame
