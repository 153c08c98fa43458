"""answers.py FUNCTION: what a peer makes of the arguments, which come as a JSON list."""

import json
import re
import sys
import tempfile
from pathlib import Path

import fasttext
import numpy as np
import vowpalwabbit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_union

Part = dict[str, list]


def refused(learn: Part, known: Part, strange: Part) -> list[float]:
    """The share of strange texts under the cut-off that keeps 90% of the known ones."""
    terms = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    ).fit(learn["texts"])
    x, held, other = (terms.transform(part["texts"]) for part in (learn, known, strange))
    models = [LogisticRegression(C=c, max_iter=200).fit(x, learn["labels"]) for c in (10, 30, 100)]
    model = min(models, key=lambda it: log_loss(known["labels"], it.predict_proba(held)))
    return [
        float(np.mean(sure(other).max(axis=1) < np.quantile(sure(held).max(axis=1), 0.1)))
        for sure in (model.predict_proba, model.decision_function)
    ]


def tuned(learn: Part, test: Part) -> list[float]:
    """Test accuracy with C chosen by cross-validation, and with the best C."""
    grid = [1, 3, 10, 30, 100, 300, 1000]
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": grid}, refit=False)
    chosen = search.fit(np.array(learn["x"]), learn["labels"]).best_index_
    models = [LogisticRegression(C=c, max_iter=1000).fit(learn["x"], learn["labels"]) for c in grid]
    scores = [model.score(test["x"], test["labels"]) for model in models]
    return [scores[chosen], max(scores)]


def quantised(learn: Part, test: Part, budget: int) -> dict[str, float]:
    """fastText's most accurate quantised model within the budget, of a few sizes."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        rows, held, saved = (str(Path(folder, name)) for name in ("rows", "held", "model"))
        for path, part in ((rows, learn), (held, test)):
            words = (" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text in part["texts"])
            lines = [f"__label__{a} {b}\n" for a, b in zip(part["labels"], words, strict=True)]
            np.random.default_rng(0).shuffle(lines)
            Path(path).write_text("".join(lines), encoding="utf-8")
        settings = {"lr": 1.0, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50}
        for cutoff in (budget // 60, budget // 45):
            model = fasttext.train_supervised(rows, thread=1, verbose=0, **settings)
            model.quantize(rows, cutoff=cutoff, retrain=True, qnorm=True, thread=1, verbose=0)
            model.save_model(saved)
            found.append({"bytes": Path(saved).stat().st_size, "accuracy": model.test(held)[1]})
    return max((it for it in found if it["bytes"] <= budget), key=lambda it: it["accuracy"])


def progressive(rows: list[dict], flags: str) -> list[float]:
    """Vowpal Wabbit's log-loss on each row, before it learns that row."""
    learner = vowpalwabbit.Workspace(f"--quiet --loss_function logistic -b 22 {flags}")
    losses = []
    for row in rows:
        sign = 1 if row.pop("label") else -1
        features = "| " + " ".join(row.values())
        losses.append(float(np.logaddexp(0, -sign * learner.predict(features))))
        learner.learn(f"{sign} {features}")
    return losses


print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
