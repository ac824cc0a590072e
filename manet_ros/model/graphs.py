"""A function of fixed shapes as a CUDA graph: one launch in place of hundreds."""

from collections.abc import Callable

import torch
from torch import Tensor

from manet_ros.boxes import Array

WARM_UP_CALLS = 2
"""cuDNN and cuBLAS choose and allocate in their first calls, which a capture cannot hold."""


class Graphed:
    """Takes and gives arrays, which travel through pinned memory."""

    def __init__(
        self, function: Callable[..., list[Tensor]], examples: list[Array], device: torch.device
    ) -> None:
        self._device = device
        self._inputs = [torch.from_numpy(example).to(device) for example in examples]
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(device):
            side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                for _ in range(WARM_UP_CALLS):
                    function(*self._inputs)
            # The caller's other threads may go on using the GPU meanwhile.
            with torch.cuda.graph(self._graph, stream=side, capture_error_mode="thread_local"):
                self._outputs = function(*self._inputs)

    def __call__(self, *inputs: Array) -> list[Array]:
        with torch.cuda.device(self._device):
            for fixed, given in zip(self._inputs, inputs, strict=True):
                fixed.copy_(torch.from_numpy(given).pin_memory(), non_blocking=True)
            self._graph.replay()
            *first, last = self._outputs
            outputs = [output.to("cpu", non_blocking=True) for output in first]
            outputs.append(last.cpu())  # the one wait, by which the others have arrived too
        return [output.numpy() for output in outputs]
