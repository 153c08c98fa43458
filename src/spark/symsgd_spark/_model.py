"""A trained model, and scoring a DataFrame with it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from . import _records
from ._cluster import Remote, task_cores
from ._errors import Fault, SymSgdError
from ._node import Block, Json, Setup, on_driver

# The text of the rows that are scored at a time.
BATCH_BYTES = 1 << 22


def _batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    batch: list[Sequence[Any]] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row[0])
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _holds_instants(kind: T.DataType) -> bool:
    return '"timestamp"' in kind.json()


def _with_zones(value: Any, kind: T.DataType) -> Any:
    """Spark gives a timestamp in local time, and would take the hour that repeats in autumn for
    the first of the two. With its zone it stays the same instant."""
    if value is None:
        return None
    if isinstance(kind, T.TimestampType):
        # No zone can be found for a time on the calendar's first or last day.
        return value.astimezone() if 1 < value.year < 9999 else value
    if isinstance(kind, T.StructType):
        return tuple(map(_with_zones, value, (field.dataType for field in kind.fields)))
    if isinstance(kind, T.ArrayType):
        return [_with_zones(item, kind.elementType) for item in value]
    if isinstance(kind, T.MapType):
        return {
            _with_zones(key, kind.keyType): _with_zones(item, kind.valueType)
            for key, item in value.items()
        }
    return value


class Model:
    """An ordinary symsgd model. `bytes(model)` is what `Model.fromBytes` reads in JavaScript."""

    def __init__(self, saved: bytes) -> None:
        self._saved = saved

    def __bytes__(self) -> bytes:
        return self._saved

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        return cls(Path(path).read_bytes())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file on the driver, which is whole at all times: the old one or the new."""
        draft = Path(f"{os.fspath(path)}.{os.getpid()}.tmp")
        try:
            draft.write_bytes(self._saved)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @property
    def info(self) -> dict[str, Any]:
        """As `model.info` in JavaScript."""
        return dict(self._description["info"])

    @property
    def classes(self) -> list[Any]:
        return list(self._description["classes"])

    @cached_property
    def _description(self) -> Json:
        setup = Setup({"options": {}, "cores": 1}, {"model": self._saved})
        return on_driver(lambda: setup, lambda node: node.ask("describe"))[0]

    def _fields(self) -> list[T.StructField]:
        first = self.classes[0] if self.classes else 0.0
        kinds: dict[type, T.DataType] = {str: T.StringType(), bool: T.BooleanType()}
        label = kinds.get(type(first), T.DoubleType())
        fields = [
            T.StructField(
                "prediction", T.ArrayType(label) if self.info.get("multilabel") else label
            ),
            T.StructField("score", T.DoubleType()),
        ]
        if self.info["loss"] == "logistic":
            fields.append(T.StructField("probabilities", T.ArrayType(T.DoubleType())))
        return fields

    def transform(self, data: DataFrame, keep: str | Sequence[str] | None = None) -> DataFrame:
        """The columns `keep`, or all, with `prediction`, `score` and any `probabilities`."""
        kept = data.columns if keep is None else [keep] if isinstance(keep, str) else list(keep)
        added = self._fields()
        for name in {field.name for field in added}.intersection(kept):
            raise SymSgdError(
                "INVALID_OPTION", f"the column {name!r} would be there twice: rename it"
            )
        line, kind = _records.for_scoring(data, bool(self._description["columns"]))
        rows = data.select(line.cast("binary"), *map(_records.column, kept))
        context = data.sparkSession.sparkContext
        head = {"options": {}, "cores": task_cores(context), "dialect": {"format": kind}}
        remote = Remote(context, Setup(head, {"model": self._saved}))

        kinds = rows.schema
        has_instants = _holds_instants(kinds)

        def score(partition: int, own: Iterable[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
            done = 0
            for batch in _batches(_with_zones(row, kinds) if has_instants else row for row in own):
                text = b"\n".join([*(row[0] for row in batch), b""])
                block = Block(f"partition {partition}", 0, done, len(batch), text)
                with remote.node() as node:
                    results = json.loads(node.ask_about("score", [block])[1][0], parse_int=float)
                    if len(results) != len(batch):
                        raise Fault("INVALID_DATA", "some rows have no cells", [block.file])
                yield from ((*row[1:], *cells) for row, cells in zip(batch, results, strict=True))
                done += len(batch)

        schema = T.StructType([*rows.schema.fields[1:], *added])
        scored = rows.rdd.mapPartitionsWithIndex(score)
        return data.sparkSession.createDataFrame(scored, schema, verifySchema=False)
