"""The samples that the instance adapter learns from."""

import torch
from torch import Tensor


class SampleMemory:
    """A ring of the newest rows of features, on their device."""

    def __init__(self, capacity: int, first: Tensor) -> None:
        self._rows = first.new_empty(capacity, first.shape[1])
        self._added = 0
        self.add(first)

    def add(self, rows: Tensor) -> None:
        rows = rows[: len(self._rows)]
        start = self._added % len(self._rows)
        fitting = min(len(rows), len(self._rows) - start)
        self._rows[start : start + fitting] = rows[:fitting]
        if fitting < len(rows):
            self._rows[: len(rows) - fitting] = rows[fitting:]
        self._added += len(rows)

    def draw(self, count: int, generator: torch.Generator, newest: int | None = None) -> Tensor:
        """Up to `count` different rows, from all or from the `newest` so many."""
        span = min(self._added, len(self._rows), newest or self._added)
        ages = torch.randperm(span, generator=generator, device=self._rows.device)[:count]
        return self._rows.index_select(0, (self._added - 1 - ages) % len(self._rows))
