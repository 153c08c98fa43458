"""tables.py TASK LABEL TRAIN TEST: LightGBM on one thread, on a gzipped CSV file.

TASK is classes or number. Prints JSON: the CPU seconds of a fit with its defaults, and the test
loss of a fit at a rate of 0.05 that stops early on a fifth of the rows.
"""

import json
import sys
import time
import warnings

import lightgbm
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split


def main(task: str, label: str, learn_path: str, test_path: str) -> dict[str, float]:
    parts = [pd.read_csv(path) for path in (learn_path, test_path)]
    x = pd.concat(parts, ignore_index=True)
    has_classes = task == "classes"
    y = x.pop(label)
    y = pd.factorize(y, sort=True)[0] if has_classes else y.to_numpy(float)
    words = x.select_dtypes(exclude=["number", "bool"]).columns
    x = x.astype(dict.fromkeys(words, "category"))
    # LightGBM refuses some characters in names.
    x.columns = [f"c{at}" for at in range(x.shape[1])]
    rows = len(parts[0])
    learner = lightgbm.LGBMClassifier if has_classes else lightgbm.LGBMRegressor

    def seconds() -> float:
        start = time.process_time()
        learner(n_jobs=1, verbose=-1).fit(x[:rows], y[:rows])
        return time.process_time() - start

    strata = y[:rows] if has_classes else None
    split = train_test_split(x[:rows], y[:rows], test_size=0.2, random_state=0, stratify=strata)
    model = learner(n_jobs=1, verbose=-1, n_estimators=3000, learning_rate=0.05)
    stop = lightgbm.early_stopping(50, verbose=False)
    model.fit(split[0], split[2], eval_set=[(split[1], split[3])], callbacks=[stop])
    if has_classes:
        loss = log_loss(y[rows:], model.predict_proba(x[rows:]), labels=model.classes_)
    else:
        loss = root_mean_squared_error(y[rows:], model.predict(x[rows:]))
    return {"loss": loss, "cpu": min(seconds(), seconds())}


warnings.simplefilter("ignore")
print(json.dumps(main(*sys.argv[1:])))
