"""A whole run of training, from the driver's side."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, SparkSession

from . import _records, _source, _stages
from ._cluster import Remote, task_cores
from ._errors import Fault, SymSgdError
from ._model import Model
from ._node import Block, Json, Node, Setup, on_driver
from ._progress import Progress, Stage
from ._stages import Packed

MEMORY_BUDGET = 1 << 28
MIN_MEMORY_BUDGET = 1 << 20
MAX_MEMORY_BUDGET = 1 << 31
# The parts of the budget that the text of a chunk and of the sample may take. Rows and their
# features take two to four times their text.
CHUNK_SHARE, SAMPLE_SHARE = 8, 4
# Checkpoints are skipped so that they take no more than one part in this many of the time.
CHECKPOINT_SHARE = 10


class Run:
    """`cleanup` gets all that is cached or broadcast."""

    def __init__(self, source: _source.Source, progress: Progress, cleanup: ExitStack) -> None:
        self._source, self._progress, self._cleanup = source, progress, cleanup
        self._context = source.lines.sparkSession.sparkContext
        self._budget = source.setup.head["options"].get("memoryBudget", MEMORY_BUDGET)
        self._setup = source.setup
        self._rows: dict[int, int] = {}

    def _remote(self) -> Remote:
        remote = Remote(self._context, self._setup)
        self._cleanup.callback(remote.destroy)
        return remote

    def _cache(self, rdd: RDD[Any]) -> None:
        # The JVM holds these as byte arrays, which serialising would only copy and compress.
        rdd.persist(StorageLevel.MEMORY_AND_DISK_DESER)
        self._cleanup.callback(rdd.unpersist)

    def _pilot(self, blocks: RDD[Block]) -> None:
        with self._progress.stage("read") as stage:
            self._cache(blocks)
            sizes = _stages.count_blocks(blocks)
            total = sum(size for _, size in sizes)
            stage.detail = f"{total / 1e6:.1f} MB of text"
        if total == 0:
            raise SymSgdError("INVALID_DATA", "there are no rows to train on")
        with self._progress.stage("sample") as stage:
            every = -(-total // (int(self._budget) // SAMPLE_SHARE))
            counts = [count for count, _ in sizes]
            pilot = _stages.run_pilot(blocks, counts, every, self._remote())
            self._setup = self._setup.plus({"pilot": pilot})
            stage.detail = "all the rows" if every == 1 else f"one part in {every} of the rows"

    def survey(self) -> RDD[Packed]:
        """Settles the recipe, and gives the cached features."""
        blocks = self._source.blocks()
        if on_driver(lambda: self._setup, lambda node: node.ask("plan"))[0]["needsPilot"]:
            self._pilot(blocks)
        with self._progress.stage("survey") as stage:
            remote = self._remote()
            packed = _stages.pack(blocks, int(self._budget) // CHUNK_SHARE, remote)
            self._cache(packed)
            parts = _stages.sum_over(packed, b"", {}, remote)
            blocks.unpersist()

            def total(node: Node) -> bytes:
                self._rows = _stages.merge(node, b"", parts)
                return node.ask("write")[1][0]

            self._setup = self._setup.plus({"summary": on_driver(lambda: self._setup, total)})
            stage.detail = f"{sum(self._rows.values())} rows in {len(self._rows)} partitions"
        return packed

    def solve(self, packed: RDD[Packed], checkpoint: str | os.PathLike[str] | None) -> bytes:
        """If the driver's own Node dies, another goes on from the last checkpoint."""
        remote = self._remote()

        def passes(node: Node) -> bytes:
            next_saving = 0.0
            while True:
                request = node.ask("request")[1][0]
                with self._progress.stage("sweep" if request else "symsgd") as stage:
                    parts = _stages.sum_over(packed, request, self._rows, remote)
                    _stages.merge(node, request, parts)
                    report = node.ask("end")[0]
                    if request:
                        stage.objective, gap = report["objective"], report["gap"]
                        stage.detail = f"objective {stage.objective:.6g}"
                        stage.detail += "" if gap is None else f"  gap {gap:.1e}"
                    if report["isFinished"]:
                        return node.ask("save")[1][0]
                    if (start := time.monotonic()) >= next_saving:
                        self._keep(node.ask("save")[1][0], checkpoint)
                        next_saving = start + CHECKPOINT_SHARE * (time.monotonic() - start)

        return on_driver(lambda: self._setup, passes)

    def _keep(self, saved: bytes, path: str | os.PathLike[str] | None) -> None:
        parts = {"resume": saved, "summary": self._setup.parts["summary"]}
        self._setup = Setup(self._setup.head, parts)
        if path is not None:
            Model(saved).save(path)


def train(
    spark: SparkSession,
    data: DataFrame | Sequence[str],
    named_format: str | None,
    options: Json,
    models: dict[str, bytes],
    checkpoint: str | os.PathLike[str] | None,
    on_stage: Callable[[Stage], object] | None,
) -> Model:
    """`options` have the names that they have in JavaScript."""
    budget = options.get("memoryBudget", MEMORY_BUDGET)
    if not (
        isinstance(budget, (int, float)) and MIN_MEMORY_BUDGET <= budget <= MAX_MEMORY_BUDGET
    ):
        limits = f"from {MIN_MEMORY_BUDGET} to {MAX_MEMORY_BUDGET}"
        raise SymSgdError("INVALID_OPTION", f"memoryBudget must be {limits} bytes on Spark")
    setup = Setup({"options": options, "cores": task_cores(spark.sparkContext)}, models)
    progress = Progress(spark.sparkContext, on_stage)
    if isinstance(data, DataFrame):
        source = _source.of_frame(data, setup, _records.for_training)
    else:
        source = _source.of_files(spark, data, named_format, setup, _records.for_training, progress)
    with ExitStack() as cleanup, source.explaining():
        run = Run(source, progress, cleanup)
        packed = run.survey()
        try:
            return Model(run.solve(packed, checkpoint))
        except Fault as fault:
            fault.message = fault.message.replace("the same rows", "the same rows and partitions")
            raise


def fit(
    data: DataFrame | str | Sequence[str],
    *,
    initial: Model | None = None,
    resume: Model | None = None,
    recipe: Model | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    on_stage: Callable[[Stage], object] | None = None,
    **options: Any,
) -> Model:
    """Trains on a DataFrame, or on the files at some paths.

    `options` are those of the package's `train` and `readTable`, in snake case. The file
    `checkpoint` is kept up with the run, and can be loaded and given to `resume`.
    """
    if isinstance(data, DataFrame):
        spark = data.sparkSession
    else:
        spark, data = SparkSession.active(), [data] if isinstance(data, str) else data
    named = {
        re.sub("_(.)", lambda found: found[1].upper(), name): value
        for name, value in options.items()
        if value is not None
    }
    given = {"initial": initial, "resume": resume, "recipe": recipe}
    models = {role: bytes(model) for role, model in given.items() if model is not None}
    return train(spark, data, named.pop("format", None), named, models, checkpoint, on_stage)
