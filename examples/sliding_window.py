"""A sliding window of events that come out of order: after each batch, how many are in it."""

import torch

import gpucore

ROUNDS = 256


def with_gpucore(batches: torch.Tensor, oldest: torch.Tensor) -> torch.Tensor:
    window = gpucore.OrderedMap("int64", "int64", batches.device)
    sizes = []
    for times, limit in zip(batches, oldest, strict=True):
        window.insert(times, times)
        window.erase_range(torch.zeros_like(limit), limit - 1)
        sizes.append(len(window))
    return torch.tensor(sizes)


def with_torch(batches: torch.Tensor, oldest: torch.Tensor) -> torch.Tensor:
    window = batches.new_empty(0)
    sizes = []
    for times, limit in zip(batches, oldest, strict=True):
        window = torch.cat([window, times]).unique()
        window = window[torch.searchsorted(window, limit) :]
        sizes.append(len(window))
    return torch.tensor(sizes)


def make_data(size: int, device: str) -> tuple[torch.Tensor, ...]:
    """The window spans half of all events, each of which may be a few batches late."""
    times = 1000 * torch.arange(size, device=device) + torch.randint(4000 * size // ROUNDS, (size,), device=device)
    return times.reshape(ROUNDS, -1), 1000 * size // ROUNDS * torch.arange(-ROUNDS // 2, ROUNDS // 2, device=device)


if __name__ == "__main__":
    print(with_gpucore(*make_data(1 << 20, "cuda" if torch.cuda.is_available() else "cpu")))
