"""The native peers. Each command prints one JSON value.

A peer is given a ladder of efforts for each of its methods. It is timed at the lowest rung that
reaches the goal, by its fastest method, each time its name comes on standard input. Reading the
data is not timed.
"""

import ctypes.util
import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

# A method that is this slow before it reaches the goal cannot be the fastest peer.
GIVE_UP_SECONDS = 2.0
PASSES = [1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 50, 100]

# Gives the seconds that it took, and how far it is from the goal: 0 or less has reached it.
Attempt = Callable[[Any], tuple[float, float]]
Methods = dict[str, tuple[Attempt, Sequence[Any]]]


def fastest(methods: Methods) -> tuple[str, Any, float]:
    """The method's name, its effort, and how far it is from the goal."""
    results = []
    for name, (attempt, efforts) in methods.items():
        for effort in efforts:
            seconds, short = attempt(effort)
            results.append((max(short, 0), seconds, short, name, effort))
            if short <= 0 or seconds > GIVE_UP_SECONDS:
                break
    _, _, short, name, effort = min(results)
    return name, effort, short


def serve(goal: float, peers: dict[str, Methods]) -> None:
    """Prints each peer's best settings, then times them on request, in turns with the caller."""
    best = {peer: fastest(methods) for peer, methods in peers.items()}
    found = {
        peer: {"method": name.format(effort), "short": short}
        for peer, (name, effort, short) in best.items()
    }
    print(json.dumps({"goal": goal, "peers": found}), flush=True)
    for peer in map(str.strip, sys.stdin):
        name, effort, _ = best[peer]
        print(1000 * peers[peer][name][0](effort)[0], flush=True)


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def load(*paths: str) -> list[Any]:
    from sklearn.datasets import load_svmlight_files

    parts = load_svmlight_files(paths, zero_based=False)
    for x in parts[::2]:
        x.indices, x.indptr = x.indices.astype("int32"), x.indptr.astype("int32")
    return parts


def sgd(rows: int, passes: int, **options: Any) -> Any:
    from sklearn.linear_model import SGDClassifier

    return SGDClassifier(
        loss="log_loss", alpha=1 / rows, max_iter=passes, tol=None, random_state=0, **options
    )


def liblinear(x: Any, y: Any, folder: str) -> Callable[[int, float], tuple[float, Any]]:
    """Calls the library behind liblinear-train, so that its reading is left out."""
    import numpy as np
    import scipy.sparse

    library = ctypes.CDLL(ctypes.util.find_library("linear"))
    library.train.restype = ctypes.c_void_p
    quiet = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda _: None)
    # Each row ends with the bias feature, and then with a node of index -1.
    padded = scipy.sparse.hstack([x, np.ones((x.shape[0], 2))], format="csr")
    nodes = np.zeros(padded.nnz, np.dtype([("index", "i4"), ("value", "f8")], align=True))
    nodes["index"] = np.where(padded.indices > x.shape[1], -1, padded.indices + 1)
    nodes["value"] = padded.data
    starts = padded.indptr[:-1].astype("u8") * nodes.itemsize + nodes.ctypes.data

    def solve(solver: int, tolerance: float) -> tuple[float, Any]:
        problem = (len(y), x.shape[1] + 1, y.ctypes.data, starts.ctypes.data, 1.0)
        problem = np.array(problem, "i4,i4,u8,u8,f8")
        # The fields after C differ between versions; zero is right for all of them.
        parameter = np.array((solver, tolerance, 1.0, [0] * 8), "i8,f8,f8,8i8")
        library.set_print_string_function(quiet)
        pointers = [ctypes.c_void_p(value.ctypes.data) for value in (problem, parameter)]
        seconds, model = timed(lambda: library.train(*pointers))
        path = os.path.join(folder, "liblinear.model")
        library.save_model(path.encode(), ctypes.c_void_p(model))
        with open(path) as file:
            head, weights = file.read().split("\nw\n")
        sign = -1 if "label -1" in head else 1
        return seconds, sign * np.array(weights.split(), float)

    solve.keep_alive = nodes  # type: ignore[attr-defined]
    return solve


def vowpal(path: str, features: int, rows: int, folder: str) -> Callable[[str, int], Any]:
    import numpy as np
    from vowpalwabbit import Workspace

    text, cache, model = (os.path.join(folder, f"vw.{kind}") for kind in ("txt", "cache", "model"))
    to_vowpal(path, text)
    common = f"--quiet -d {text} --cache_file {cache} --loss_function logistic --holdout_off"
    saving = f"--predict_only_model --readable_model {model}"
    Workspace(f"{common} --passes 2").finish()

    def solve(flags: str, passes: int) -> tuple[float, Any]:
        # Its L2 is for the sum of the losses under BFGS, and for their mean otherwise.
        l2 = 1 if "bfgs" in flags else 1 / rows
        arguments = f"{common} {flags} --l2 {l2} --passes {passes} {saving}"
        seconds, _ = timed(lambda: Workspace(arguments).finish())
        weights = np.zeros(features + 1)
        with open(model) as file:
            for index, value in re.findall(r"^(\d+):([^:\s]+)", file.read(), re.MULTILINE):
                if int(index) <= features or int(index) == VOWPAL_CONSTANT:
                    weights[-1 if int(index) == VOWPAL_CONSTANT else int(index) - 1] = float(value)
        return seconds, weights

    return solve


# Where its bias lands among the default 2^18 weights.
VOWPAL_CONSTANT = 116060


def to_vowpal(path: str, out: str) -> None:
    with open(path) as lines, open(out, "w") as file:
        file.writelines(line.replace(" ", " | ", 1) for line in lines)


def to_optimum(path: str) -> None:
    """The optimal objective at C = 1, and each peer's time to within 1% of it."""
    import numpy as np
    from sklearn.linear_model import LogisticRegression

    x, y = load(path)

    def objective(w: Any) -> float:
        return float(np.logaddexp(0, -y * (x @ w[:-1] + w[-1])).sum() + w[:-1] @ w[:-1] / 2)

    def weights_of(model: Any) -> Any:
        return np.append(model.coef_[0], model.intercept_)

    optimum = objective(weights_of(LogisticRegression(solver="newton-cg", tol=1e-7).fit(x, y)))

    def attempt(solve: Callable[..., Any], method: Any, effort: Any) -> tuple[float, float]:
        seconds, weights = solve(method, effort)
        return seconds, float(np.nan_to_num(objective(weights) / optimum - 1.01, nan=1e9))

    def scikit(options: dict[str, Any], passes: int) -> tuple[float, Any]:
        seconds, model = timed(lambda: sgd(len(y), passes, **options).fit(x, y))
        return seconds, weights_of(model)

    schedules = {"{} passes": {}, "averaged, {} passes": {"average": True}}
    for rate in (0.01, 0.1):
        constant = {"average": True, "learning_rate": "constant", "eta0": rate}
        schedules[f"averaged at rate {rate}, {{}} passes"] = constant
    tolerances = [30, 10, 5, 3, 2, 1, 0.5, 0.3, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01, 0.003, 0.001]
    with tempfile.TemporaryDirectory() as folder:
        linear, wabbit = liblinear(x, y, folder), vowpal(path, x.shape[1], len(y), folder)
        peers = {
            "SGDClassifier": {
                name: (partial(attempt, scikit, options), PASSES)
                for name, options in schedules.items()
            },
            "LIBLINEAR": {
                f"-s {solver} -e {{}}": (partial(attempt, linear, solver), tolerances)
                for solver in (0, 7)
            },
            "Vowpal Wabbit": {
                f"{flags} --passes {{}}".strip(): (partial(attempt, wabbit, flags), PASSES[1::2])
                for flags in ("", "--sgd -l 10", "--bfgs --termination 0")
            },
        }
        serve(optimum, peers)


def to_accuracy(learn: str, test: str) -> None:
    """The time SGDClassifier takes on every core to within 0.002 of its own best accuracy."""
    x, y, held, answers = load(learn, test)

    def fit(passes: int) -> tuple[float, float]:
        seconds, model = timed(lambda: sgd(len(y), passes, n_jobs=-1).fit(x, y))
        return seconds, model.score(held, answers)

    goal = fit(20)[1] - 0.002

    def attempt(passes: int) -> tuple[float, float]:
        seconds, accuracy = fit(passes)
        return seconds, goal - accuracy

    serve(goal, {"SGDClassifier": {"{} passes": (attempt, PASSES)}})


def scikit_file(path: str, out: str, passes: str) -> None:
    x, y = load(path)
    with open(out, "wb") as file:
        pickle.dump(sgd(len(y), int(passes)).fit(x, y), file)


def vowpal_file(arguments: str) -> None:
    from vowpalwabbit import Workspace

    Workspace(arguments).finish()


def process(*command: str) -> dict[str, float]:
    """The milliseconds and the peak bytes of a whole process."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return {"time": 1000 * (time.perf_counter() - start), "peak": usage.ru_maxrss * unit}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    commands = (to_optimum, to_accuracy, to_vowpal, scikit_file, vowpal_file, process)
    run = {command.__name__: command for command in commands}[sys.argv[1]]
    print(json.dumps(run(*sys.argv[2:])))
