"""What scikit-learn and ONNX answer: a JSON list of [function, arguments] in, their results out."""

import base64
import json
import sys

import numpy as np
import onnx
import onnxruntime
from sklearn import calibration, linear_model, metrics, model_selection


def classification(truth: list, probabilities: list, weights: list | None) -> dict:
    y, p, by = np.array(truth), np.array(probabilities), {"sample_weight": weights}
    guess, is_pair = p.argmax(axis=1), p.shape[1] == 2
    hot, scores = (y, p[:, 1]) if is_pair else (np.eye(p.shape[1])[y], p)
    overall = metrics.precision_recall_fscore_support(
        y, guess, average="binary" if is_pair else "macro", zero_division=0, **by
    )
    each = metrics.precision_recall_fscore_support(y, guess, zero_division=0, **by)
    names = ["precision", "recall", "f1", "support"]
    return {
        "accuracy": metrics.accuracy_score(y, guess, **by),
        "auc": metrics.roc_auc_score(hot, scores, **by),
        "averagePrecision": metrics.average_precision_score(hot, scores, **by),
        "logLoss": metrics.log_loss(y, p, **by),
        "brier": metrics.brier_score_loss(y, scores, **by),
        **dict(zip(names[:3], overall[:3], strict=True)),
        "perClass": [dict(zip(names, row, strict=True)) for row in np.transpose(each)],
        "confusion": metrics.confusion_matrix(y, guess, **by),
    }


def multilabel(truth: list, probabilities: list) -> dict:
    y, guess = np.array(truth), np.array(probabilities) > 0.5
    return {
        "accuracy": metrics.accuracy_score(y, guess),
        "microF1": metrics.f1_score(y, guess, average="micro"),
        "macroF1": metrics.f1_score(y, guess, average="macro"),
        "auc": metrics.roc_auc_score(y, probabilities),
        "averagePrecision": metrics.average_precision_score(y, probabilities),
    }


def regression(loss: str, truth: list, guess: list, weights: list) -> dict:
    by = {"sample_weight": weights}
    figures = {
        "rmse": metrics.root_mean_squared_error(truth, guess, **by),
        "mae": metrics.mean_absolute_error(truth, guess, **by),
        "r2": metrics.r2_score(truth, guess, **by),
    }
    if loss == "poisson":
        figures["poissonDeviance"] = metrics.mean_poisson_deviance(truth, guess, **by)
    if loss == "quantile":
        figures["pinballLoss"] = metrics.mean_pinball_loss(truth, guess, alpha=0.8, **by)
    return figures


def curves(truth: list, p: list, weights: list | None) -> dict:
    """From the highest threshold down, without the end point that no threshold gives."""
    false, true, cuts = metrics.roc_curve(truth, p, sample_weight=weights, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(truth, p, sample_weight=weights)
    found = {
        "roc": [
            {"threshold": cut, "falsePositiveRate": x, "truePositiveRate": y}
            for cut, x, y in zip(cuts[1:], false[1:], true[1:], strict=True)
        ],
        "precisionRecall": [
            {"threshold": cut, "precision": x, "recall": y}
            for cut, x, y in zip(cuts[1:], precision[-2::-1], recall[-2::-1], strict=True)
        ],
    }
    if weights is None:
        actual, predicted = calibration.calibration_curve(truth, p, n_bins=10)
        found["calibration"] = [
            {"actual": x, "predicted": y} for x, y in zip(actual, predicted, strict=True)
        ]
    return found


def folds(kind: str, keys: list, count: int) -> list:
    """The rows to learn from and to test on."""
    if kind == "group":
        return list(model_selection.GroupKFold(count).split(keys, groups=keys))
    order = np.argsort(keys)
    splits = model_selection.TimeSeriesSplit(count).split(order)
    return [[np.sort(order[rows]) for rows in split] for split in splits]


def fitted(x: list, y: list) -> dict:
    model = linear_model.LogisticRegression().fit(x, y)
    return {
        "parts": {"weights": model.coef_, "bias": model.intercept_, "classes": model.classes_},
        "probabilities": model.predict_proba(x),
        "labels": model.predict(x),
    }


def log_link(power: float, l2: float, x: list, y: list, exposure: list) -> dict:
    """A generalised linear model with an offset, which for these losses is one of the rate."""
    weights = np.array(exposure) ** (2 - power)
    exact = {"tol": 1e-10, "solver": "newton-cholesky"}
    # scikit-learn divides the loss by the sum of these weights, and a model with an offset by rows.
    model = linear_model.TweedieRegressor(power=power, alpha=l2 / weights.mean(), **exact)
    guess = model.fit(x, np.divide(y, exposure), sample_weight=weights).predict(x) * exposure
    return {"predictions": guess, "deviance": metrics.mean_tweedie_deviance(y, guess, power=power)}


def run_onnx(file: str, x: list) -> dict:
    graph = base64.b64decode(file)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    values = session.run(None, {"features": np.array(x, dtype=np.float32)})
    return dict(zip((port.name for port in session.get_outputs()), values, strict=True))


answers = [globals()[name](*arguments) for name, arguments in json.load(sys.stdin)]
json.dump(answers, sys.stdout, default=lambda array: array.tolist())
