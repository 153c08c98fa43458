"""Trains and scores symsgd models on Apache Spark. `docs/spark.md` is the manual."""

import sys

if sys.version_info < (3, 10):
    raise ImportError(f"symsgd_spark needs Python 3.10 or later, and this is {sys.version}")

from ._errors import SymSgdError
from ._fit import fit
from ._model import Model
from ._progress import Stage

__all__ = ["Model", "Stage", "SymSgdError", "fit"]
