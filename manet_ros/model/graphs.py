"""A function of fixed shapes as a CUDA graph: one launch in place of hundreds."""

from collections.abc import Callable

import torch
from torch import Tensor

from manet_ros.boxes import Array

WARM_UP_CALLS = 2
"""cuDNN and cuBLAS choose and allocate in their first calls, which a capture cannot hold."""


class Graphed:
    """Takes and gives arrays. The graph itself fetches and delivers them, in pinned memory."""

    def __init__(
        self, function: Callable[..., list[Tensor]], examples: list[Array], device: torch.device
    ) -> None:
        inputs = [torch.from_numpy(example).pin_memory() for example in examples]

        def compute() -> list[Tensor]:
            return function(*(each.to(device, non_blocking=True) for each in inputs))

        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        self._stream.wait_stream(torch.cuda.current_stream(device))
        with torch.cuda.device(device), torch.cuda.stream(self._stream):
            for _ in range(WARM_UP_CALLS):
                outputs = [each.cpu().pin_memory() for each in compute()]
            # The caller's other threads may go on using the GPU meanwhile.
            with torch.cuda.graph(
                self._graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                for output, computed in zip(outputs, compute(), strict=True):
                    output.copy_(computed, non_blocking=True)
        self._function = function  # the graph reads its weights
        self._inputs = [each.numpy() for each in inputs]
        self._outputs = [each.numpy() for each in outputs]

    def __call__(self, *inputs: Array) -> list[Array]:
        for fixed, given in zip(self._inputs, inputs, strict=True):
            fixed[...] = given
        with torch.cuda.stream(self._stream):
            self._graph.replay()
        self._stream.synchronize()
        return [output.copy() for output in self._outputs]
