"""What the Python benchmarks share."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any

Work = Callable[[], Any]


def milliseconds(work: Work, wait: Work = lambda: None) -> float:
    """The median wall time of awaited calls after a warm-up: three to 59 of them, or fewer if they take seconds."""
    times: list[float] = []
    while (len(times) < 4 and sum(times) < 2) or (len(times) < 60 and sum(times) < 0.05):
        wait()
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:] or times)


def print_row(label: str, figures: Iterable[float | None]) -> None:
    """Of a Markdown table, with three significant digits."""
    cells = ("-" if one is None else f"{one:,.0f}" if one >= 99.95 else f"{one:#.3g}" for one in figures)
    print("|", " | ".join([label, *cells]), "|", flush=True)


def print_columns(first: str, *names: str) -> None:
    print("|", " | ".join([first, *names]), "|\n|---|" + "--:|" * len(names))
