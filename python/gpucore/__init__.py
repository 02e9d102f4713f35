"""Sorts, searches, quantiles, groups, joins, an ordered map and a priority queue, on the GPU or the CPU.

A column is an array of NumPy, PyTorch, CuPy or JAX, a list, or a column of pandas, Polars or Arrow. Results are of the
caller's kind, on its device; `device=` says where data on the host is worked on. The order is NumPy's: NaN is the
greatest, and -0 equals +0. Nulls come last in either direction, unless `nulls="first"`.
"""

import importlib
from types import ModuleType

from ._devices import loading_on
from ._group import Groups, group_by
from ._join import isin, join, join_asof, join_overlaps, merge
from ._map import Op, OrderedMap
from ._model import Cdf, split_at
from ._native import VERSION as __version__
from ._quantile import median, nanmedian, nanquantile, quantile, rolling_quantile
from ._queue import PriorityQueue
from ._search import Searcher, searchsorted
from ._select import kth, rankdata, top_k
from ._sort import argsort, lexsort, sort, sort_pairs
from ._strings import Strings
from ._unique import unique, unique_all, unique_counts, unique_inverse, unique_values

__all__ = [
    "Groups",
    "group_by",
    "isin",
    "join",
    "join_asof",
    "join_overlaps",
    "merge",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "Cdf",
    "Op",
    "OrderedMap",
    "PriorityQueue",
    "Searcher",
    "Strings",
    "__version__",
    "argsort",
    "kth",
    "lexsort",
    "loading_on",
    "median",
    "nanmedian",
    "nanquantile",
    "quantile",
    "rankdata",
    "rolling_quantile",
    "searchsorted",
    "sort",
    "sort_pairs",
    "split_at",
    "top_k",
]


def __getattr__(name: str) -> ModuleType:
    """gpucore.torch imports PyTorch, and so waits for its first use."""
    if name != "torch":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.torch")
