"""An as-of join: each trade gets the price of the latest quote at or before its time."""

import torch

import gpucore


def with_gpucore(quote_times: torch.Tensor, prices: torch.Tensor, trade_times: torch.Tensor) -> torch.Tensor:
    order = gpucore.argsort(quote_times)
    return prices[order[gpucore.searchsorted(quote_times[order], trade_times, side="right") - 1]]


def with_torch(quote_times: torch.Tensor, prices: torch.Tensor, trade_times: torch.Tensor) -> torch.Tensor:
    times, order = quote_times.sort(stable=True)
    return prices[order[torch.searchsorted(times, trade_times, side="right") - 1]]


def make_data(size: int, device: str) -> tuple[torch.Tensor, ...]:
    quote_times, trade_times = torch.randint(1 << 46, (2, size), device=device)
    quote_times[0] = 0
    return quote_times, torch.rand(size, device=device), trade_times


if __name__ == "__main__":
    print(with_gpucore(*make_data(1 << 20, "cuda" if torch.cuda.is_available() else "cpu")))
