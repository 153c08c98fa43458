"""Files or a DataFrame as blocks of lines, and a fault in those as its file and line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from urllib.parse import unquote

from pyspark import RDD
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from ._blocks import blocks_of
from ._cluster import ship
from ._errors import Fault, SymSgdError
from ._node import Block, Json, Setup, on_driver
from ._progress import Progress

# Enough for a table's header and delimiter to show.
HEAD_LINES = 400

# Gives each row's line, the lines' format, and the options that are left for their reader.
Writer = Callable[[DataFrame, Json], tuple[Column, str, Json]]


@dataclass(frozen=True)
class Source:
    # A line, its file, and the first byte of its split.
    lines: DataFrame
    # With the dialect of the lines.
    setup: Setup
    # What a line is to the user.
    unit: str

    def blocks(self) -> RDD[Block]:
        context = self.lines.sparkSession.sparkContext
        ship(context)
        place = F.concat_ws("\n", "file", "split", F.lit("")).cast("binary")
        rows = self.lines.select(F.concat(place, "line"))
        may_quote = self.setup.head["dialect"]["format"] == "delimited"
        # `rdd` is slow, as it makes an object of each row. The faster ways are private, deprecated
        # (`toJSON`) or need pyarrow on every executor.
        return rows.rdd.mapPartitions(lambda own: blocks_of(map(itemgetter(0), own), may_quote))

    def explain(self, fault: Fault) -> SymSgdError:
        if not fault.place:
            return SymSgdError(fault.code, fault.message)
        file, *within = fault.place
        place, message = re.sub("^file:/+", "/", unquote(file)), fault.message
        if within:
            split, line = within
            if split > 0:
                line += self.lines.where((F.col("file") == file) & (F.col("split") < split)).count()
            place += f": {self.unit} {line + (self.unit == 'line')}"
        if "quote" in message and self.unit == "line":
            message += (
                ". Spark cuts files at line ends, so if fields hold line breaks, set both "
                "spark.sql.files.maxPartitionBytes and openCostInBytes above a file's size"
            )
        return SymSgdError(fault.code, f"{place}: {message}")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns a task's failure back into the error that caused it."""
        try:
            yield
        except Exception as error:
            fault = error if isinstance(error, Fault) else Fault.sealed_in(error)
            if fault is None:
                raise
            raise self.explain(fault) from None


def _with_files(frame: DataFrame, line: Column) -> DataFrame:
    split = F.expr("input_file_block_start()").alias("split")
    return frame.select(line.cast("binary").alias("line"), F.input_file_name().alias("file"), split)


def of_frame(frame: DataFrame, setup: Setup, write: Writer) -> Source:
    line, kind, options = write(frame, setup.head["options"])
    name = F.concat(F.lit("partition "), F.spark_partition_id().cast("string")).alias("file")
    lines = frame.select(line.cast("binary").alias("line"), name, F.lit(0).alias("split"))
    return Source(lines, setup.plus(options=options, dialect={"format": kind}), "row")


def _of_parquet(spark: SparkSession, paths: Sequence[str], setup: Setup, write: Writer) -> Source:
    frame = spark.read.option("mergeSchema", True).parquet(*paths)
    line, kind, options = write(frame, setup.head["options"])
    setup = setup.plus(options=options, dialect={"format": kind})
    return Source(_with_files(frame, line), setup, "row")


def _head_of(lines: DataFrame) -> Block:
    rows = lines.where(F.col("split") == 0).head(HEAD_LINES)
    if not rows:
        raise SymSgdError("INVALID_DATA", "the files have no rows")
    file = rows[0]["file"]
    own = [bytes(row[0]) for row in rows if row["file"] == file]
    whole, quotes = len(own), 0
    for count, line in enumerate(own if len(own) == HEAD_LINES else [], 1):
        quotes += line.count(b'"')
        if quotes % 2 == 0 and 2 * count > HEAD_LINES:
            whole = count
    return Block(file, 0, 0, whole, b"\n".join([*own[:whole], b""]))


def of_files(
    spark: SparkSession,
    paths: Sequence[str],
    named_format: str | None,
    setup: Setup,
    write: Writer,
    progress: Progress,
) -> Source:
    try:
        text = spark.read.text(list(paths))
    except AnalysisException as error:
        raise SymSgdError("IO_ERROR", str(error).partition("\n")[0]) from None
    files = text.inputFiles()

    def all_end_in(pattern: str) -> bool:
        return bool(files) and all(re.search(pattern, file, re.IGNORECASE) for file in files)

    if named_format != "libsvm" and all_end_in(r"\.parquet$"):
        return _of_parquet(spark, paths, setup, write)
    lines = _with_files(text, F.col("value"))
    dialect: Json = {"format": "libsvm"}
    is_libsvm = all_end_in(r"\.(svm|libsvm|svmlight)(\.\w+)?$")
    if not (named_format == "libsvm" or (named_format is None and is_libsvm)):
        with progress.stage("look") as stage, Source(lines, setup, "line").explaining():
            head = _head_of(lines)
            dialect = on_driver(
                lambda: setup, lambda node: node.ask_about("dialect", [head], format=named_format)
            )[0]
            stage.detail = f"{len(files)} files" if len(files) != 1 else "1 file"
            if encoding := dialect.get("options", {}).get("encoding"):
                stage.detail += f", read as {encoding}"
    if dialect["format"] == "parquet":
        return _of_parquet(spark, paths, setup, write)
    return Source(lines, setup.plus(dialect=dialect), "line")
