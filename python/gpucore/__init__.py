"""Sorting, searching, an ordered map and a priority queue, on the GPU or the CPU.

Arrays are NumPy's, PyTorch's, CuPy's or JAX's, and results are of the caller's kind, on its device.
The order is NumPy's: NaN is the greatest, and -0 equals +0.
"""

from ._library import version as _version
from ._map import OrderedMap
from ._queue import PriorityQueue
from ._search import Searcher, searchsorted
from ._sort import argsort, lexsort, sort, top_k, unique_counts

__version__: str = _version()
__all__ = [
    "OrderedMap",
    "PriorityQueue",
    "Searcher",
    "argsort",
    "lexsort",
    "searchsorted",
    "sort",
    "top_k",
    "unique_counts",
]
