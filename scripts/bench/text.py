"""text.py LABEL TRAIN TEST: trains fastText on one thread, on a gzipped CSV file.

Prints the test log-loss, the seconds of training and the saved model's bytes as JSON.
"""

import csv
import gzip
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import fasttext
import numpy as np

Columns = dict[str, list[str]]


def read(path: str) -> Columns:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    return {name: [row[at].strip() for row in rows] for at, name in enumerate(names)}


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


def texts(label: str, learn_path: str, test: Columns, folder: Path) -> dict[str, float]:
    learn = read(learn_path)
    rows = zip(learn[label], learn["text"], strict=True)
    lines = [f"__label__{name} {words(text)}\n" for name, text in rows]
    np.random.default_rng(0).shuffle(lines)
    (folder / "rows").write_text("".join(lines), encoding="utf-8")
    # Its tutorial's settings. Its defaults, five slow passes, are far worse on small sets.
    settings = {"lr": 1.0, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50}
    start = time.perf_counter()
    model = fasttext.train_supervised(str(folder / "rows"), thread=1, verbose=0, **settings)
    seconds = time.perf_counter() - start
    model.save_model(str(folder / "model"))

    def chance(name: str, text: str) -> float:
        # With NumPy 2, its predict() gives each class the first one's probability.
        found = model.f.predict(words(text) + "\n", -1, 0.0, "strict")
        return {it: p for p, it in found}[f"__label__{name}"]

    right = list(map(chance, test[label], test["text"]))
    size = (folder / "model").stat().st_size
    return {"loss": float(-np.mean(np.log(right))), "seconds": seconds, "bytes": size}


def main(label: str, learn_path: str, test_path: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        return texts(label, learn_path, read(test_path), Path(folder))


print(json.dumps(main(*sys.argv[1:])))
