"""answers.py FUNCTION: what a peer makes of the arguments, which come as a JSON list."""

import json
import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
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


print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
