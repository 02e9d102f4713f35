"""Prints a Markdown table of gpucore beside PyTorch on a GPU, called from Python, with allocation included."""

import runpy
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

import gpucore


def measure(call: Callable[[], Any], repeats: int) -> tuple[float, tuple[torch.Tensor, ...]]:
    """The median in milliseconds, after a warm-up, and the results."""
    times = []
    for _ in range(repeats + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        result = call()
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:]), result if isinstance(result, tuple) else (result,)


def row(label: str, ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int = 5) -> None:
    (our_time, results), (their_time, wanted) = measure(ours, repeats), measure(theirs, repeats)
    if not all(map(torch.equal, results, wanted)):
        raise SystemExit(f"{label}: the results differ")
    print(f"| {label} | {our_time:.3g} | {their_time:.3g} | {their_time / our_time:.2f} |", flush=True)


def two_argsorts(minor: torch.Tensor, major: torch.Tensor) -> torch.Tensor:
    order = minor.argsort(stable=True)
    return order[major[order].argsort(stable=True)]


def main() -> None:
    torch.manual_seed(1)
    whole = torch.randint(-(1 << 62), 1 << 62, (1 << 26,), device="cuda")
    real = torch.randn(1 << 26, device="cuda")
    rows, few, ordered = real[: 1 << 24].reshape(-1, 1024), whole[:1000], whole.sort().values
    minor, major = whole[: 1 << 24], whole[1 << 24 : 1 << 25] >> 43
    repeated = whole >> 39
    print("| work | gpucore, ms | PyTorch, ms | ratio |\n|---|--:|--:|--:|")
    for label, x, descending in [
        ("2^26 int64", whole, False),
        ("2^26 int64, descending", whole, True),
        ("2^26 float32", real, False),
        ("16384 rows of 1024 float32", rows, False),
    ]:
        theirs = partial(x.argsort, stable=True, descending=descending)
        row(f"stable argsort, {label}", partial(gpucore.argsort, x, descending=descending), theirs)
    row(
        "lexsort, two int64 columns of 2^24",
        lambda: gpucore.lexsort([minor, major]),
        lambda: two_argsorts(minor, major),
    )
    row("top 100 of 2^26 float32", lambda: gpucore.top_k(real, 100)[0], lambda: real.topk(100).values)
    row(
        "unique_counts, 2^26 int64",
        lambda: gpucore.unique_counts(repeated),
        lambda: repeated.unique(return_counts=True),
    )
    row(
        "searchsorted, 2^24 in 2^26 int64",
        lambda: gpucore.searchsorted(ordered, minor),
        lambda: torch.searchsorted(ordered, minor),
    )
    row("sort of 1,000 int64", lambda: gpucore.sort(few), lambda: few.sort().values, 200)
    for path in sorted(Path(__file__).parents[1].glob("examples/*.py")):
        example = runpy.run_path(str(path))
        data = example["make_data"](1 << 24, "cuda")
        row(
            f"`{path.name}`, 2^24 items",
            partial(example["with_gpucore"], *data),
            partial(example["with_torch"], *data),
            1,
        )


if __name__ == "__main__":
    main()
