"""One trainer process among those that torchrun started, or the only one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import distributed

from manet_ros.model.devices import choose_device

T = TypeVar("T")
PATIENCE = timedelta(hours=12)  # the others wait while the first process validates


@dataclass(frozen=True)
class Process:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes, validates and reports."""
        return self.rank == 0

    def share(self, value: T) -> T:
        """The leader's value in every process, so that machines need no common disk."""
        values = [value]
        if self.count > 1:
            distributed.broadcast_object_list(values)
        return values[0]


@contextmanager
def join_processes(device_name: str) -> Iterator[Process]:
    device = choose_device(device_name)
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Process(device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield Process(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
