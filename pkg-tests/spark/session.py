"""Does all that module.test.js asks in one application, since starting one takes long."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession
from symsgd_spark import Model, Stage, SymSgdError, fit

spark = SparkSession.builder.getOrCreate()
spark.sparkContext.setLogLevel("OFF")
runs = json.loads(Path("runs.json").read_text())
results, stages = {}, {}


def record(name: str, work: Callable[[], object]) -> None:
    try:
        value = work()
        if isinstance(value, Model):
            value.save(f"{name}.model")
            value = None
        results[name] = {"value": value}
    except SymSgdError as error:
        results[name] = {"code": error.code, "message": str(error)}


def fit_files(name: str, **more: object) -> Model:
    options = {**runs[name], **more}
    for setting, value in (conf := options.pop("conf", {})).items():
        spark.conf.set(setting, value)
    if "initial" in options:
        options["initial"] = Model.load(options["initial"])
    options.setdefault("on_stage", lambda stage: stages.setdefault(name, []).append(stage.name))
    try:
        return fit(options.pop("paths"), **options)
    finally:
        for setting in conf:
            spark.conf.unset(setting)


def kill(word: str, most: int) -> int:
    """Kills processes of this application, which all descend from its JVM."""
    listed = subprocess.check_output(["ps", "-ww", "-eo", "pid=,ppid=,args="], text=True)
    table = [line.split(None, 2) for line in listed.splitlines()]
    ours = {str(os.getppid())}
    for _ in range(6):
        ours |= {pid for pid, parent, _ in table if parent in ours}
    found = [int(pid) for pid, _, command in table if pid in ours and word in command][:most]
    for pid in found:
        os.kill(pid, signal.SIGKILL)
    return len(found)


def with_kills() -> list[int]:
    plans = {3: ("symsgd-spark.cjs", 99), 4: ("CoarseGrainedExecutorBackend", 1)}
    killed, timers = [], []

    def on_stage(stage: Stage) -> None:
        # However slow a kill is, it comes before the stage after next.
        for timer in timers:
            timer.join()
        if plan := plans.pop(stage.number, None):
            # Late enough that the next stage is under way.
            timers.append(threading.Timer(0.02, lambda: killed.append(kill(*plan))))
            timers[-1].start()

    fit_files("sorted", on_stage=on_stage).save("killed.model")
    return killed


def frames() -> dict[str, object]:
    frame = spark.read.parquet(*runs["parquet"]["paths"])
    model = fit(frame.repartition(3, "late"), label="late", ignore="day", min_rows=2, l2=0.1)
    model.save("frame.model")
    scored = model.transform(frame.drop("late"), keep=["order_id", "items"])
    return {"types": scored.dtypes, "rows": [row.asDict() for row in scored.collect()]}


def kept_times() -> list[list[int]]:
    """In London, 01:30 came twice on 27 October 2024."""
    times = spark.range(2).selectExpr("id a", "timestamp_seconds(1729989000 + 3600 * id) t")
    frame = VectorAssembler(inputCols=["a"], outputCol="x").transform(times)
    frame = frame.selectExpr("x", "t", "array(named_struct('t', t)) nested")
    scored = Model.load("vectors.model").transform(frame, keep=["t", "nested"])
    seconds = scored.selectExpr("unix_seconds(t)", "unix_seconds(nested[0].t)")
    return [list(row) for row in seconds.collect()]


def vectors() -> list[float]:
    numbers = spark.range(0, 400, 1, 2).selectExpr("id % 3 a", "0 b", "0 c", "id % 2 * 1.5 d")
    frame = VectorAssembler(inputCols=numbers.columns, outputCol="x").transform(numbers)
    model = fit(frame.selectExpr("x", "2 * a - d + 7 y"), label="y", loss="squared", l2=0)
    model.save("vectors.model")
    return [row.prediction for row in model.transform(frame, keep=[]).head(6)]


for name in runs:
    record(name, lambda name=name: fit_files(name))
record("frames", frames)
record("vectors", vectors)
record("kept times", kept_times)
record("left cached", lambda: spark.sparkContext._jsc.getPersistentRDDs().size())
record("kills", with_kills)
Path("results.json").write_text(json.dumps({"results": results, "stages": stages}))
spark.stop()
