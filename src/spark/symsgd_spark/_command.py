"""The driver of `symsgd train --spark` and `symsgd predict --spark`."""

from __future__ import annotations

import json
import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession

from . import _records, _source
from ._blocks import chunks_of
from ._cluster import Remote, task_cores
from ._errors import SymSgdError
from ._fit import CHUNK_SHARE, MEMORY_BUDGET, train
from ._model import Model
from ._node import Block, Json, Setup
from ._progress import Progress, Stage


def _tell(**event: object) -> None:
    print(f"\nsymsgd-spark {json.dumps(event)}", flush=True)


def _tell_stage(stage: Stage) -> None:
    _tell(stage=asdict(stage))


def _end_with(command: int) -> None:
    """Ends this process, and so the application, once the command or the JVM has been killed."""
    jvm = os.getppid()
    with suppress(ProcessLookupError):
        while os.getppid() == jvm:
            os.kill(command, 0)
            time.sleep(0.5)
    os._exit(1)


def _predict(spark: SparkSession, request: Json, model: Model) -> None:
    context, out, flags = spark.sparkContext, request["out"], request["flags"]
    takes_table = bool(model._description["columns"])

    def write(frame: DataFrame, options: Json) -> tuple[Column, str, Json]:
        return (*_records.for_scoring(frame, takes_table), options)

    progress = Progress(context, _tell_stage)
    head = {"options": request["options"], "cores": task_cores(context)}
    setup = Setup(head, {"model": bytes(model)})
    source = _source.of_files(
        spark, request["paths"], request.get("format"), setup, write, progress
    )
    remote = Remote(context, source.setup)

    def score(blocks: Iterable[Block]) -> Iterator[bytes]:
        has_begun = False
        for chunk in chunks_of(blocks, MEMORY_BUDGET // CHUNK_SHARE):
            with remote.node() as node:
                header, lines = node.ask_about("score", chunk, flags=flags)[1]
            if lines:
                # Spark ends each item with a line feed.
                yield (lines if has_begun else header + lines)[:-1]
                has_begun = True

    is_new_here = not os.path.lexists(local := re.sub("^file:/+", "/", out))
    with progress.stage("score") as stage, source.explaining():
        parts = source.blocks().mapPartitions(score)
        stage.detail = f"{parts.getNumPartitions()} partitions"
        try:
            parts.saveAsTextFile(out)
        except Exception as error:
            if "FileAlreadyExistsException" in str(error):
                message = f"{out} exists already, and Spark writes a new folder"
                raise SymSgdError("IO_ERROR", message) from None
            if is_new_here:
                # Spark leaves it empty, and in the way of another try.
                with suppress(OSError):
                    os.rmdir(local)
            raise


def main(request_file: str) -> int:
    request: Json = json.loads(Path(request_file).read_text("utf-8"))
    threading.Thread(target=_end_with, args=[request["parent"]], daemon=True).start()
    os.environ["SYMSGD_DRIVER_NODE"] = request["node"]
    models = {role: Path(path).read_bytes() for role, path in request["models"].items()}
    spark = SparkSession.builder.getOrCreate()
    try:
        if request["command"] == "predict":
            _predict(spark, request, Model(models["model"]))
        else:
            data = request["paths"], request.get("format")
            model = train(
                spark, *data, request["options"], models, request["checkpoint"], _tell_stage
            )
            model.save(request["out"])
        _tell(done={})
        return 0
    except SymSgdError as error:
        _tell(error={"code": error.code, "message": str(error)})
        return 1
    finally:
        spark.stop()
