"""A table of ids with counters, which grows by batches."""

import torch

import gpucore

ROUNDS = 64


def with_gpucore(batches: torch.Tensor) -> torch.Tensor:
    table = gpucore.OrderedMap("int64", "int64", batches.device)
    for ids in batches:
        table.add(ids, 1)
    return torch.stack(table.items())


def with_torch(batches: torch.Tensor) -> torch.Tensor:
    known = counts = batches.new_empty(0)
    for ids in batches:
        known, places = torch.cat([known, ids]).unique(return_inverse=True)
        counts = torch.zeros_like(known).index_add_(0, places, torch.cat([counts, torch.ones_like(ids)]))
    return torch.stack([known, counts])


def make_data(size: int, device: str) -> tuple[torch.Tensor, ...]:
    ids = torch.randint(1 << 62, (size // 2,), device=device)
    return (ids[torch.randint(len(ids), (ROUNDS, size // ROUNDS), device=device)],)


if __name__ == "__main__":
    print(with_gpucore(*make_data(1 << 20, "cuda" if torch.cuda.is_available() else "cpu")))
