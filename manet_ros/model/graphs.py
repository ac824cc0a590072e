"""A function of fixed shapes as a CUDA graph: one launch in place of hundreds."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from manet_ros.boxes import Array

WARM_UP_CALLS = 2
"""cuDNN and cuBLAS choose and allocate in their first calls, which a capture cannot hold."""


class Graphed:
    """Takes and gives arrays. Their copies to and from pinned memory are part of the graph."""

    def __init__(
        self, function: Callable[..., list[Tensor]], examples: list[Array], device: torch.device
    ) -> None:
        self._graph = torch.cuda.CUDAGraph()
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._stream.wait_stream(torch.cuda.current_stream(device))

        with torch.cuda.stream(self._stream):
            inputs = [torch.from_numpy(example).pin_memory() for example in examples]

            def compute() -> list[Tensor]:
                return function(*(each.to(device, non_blocking=True) for each in inputs))

            for _ in range(WARM_UP_CALLS):
                results = compute()
            outputs = [torch.empty(each.shape, pin_memory=True) for each in results]
            # The caller's other threads may go on using the GPU meanwhile.
            with torch.cuda.graph(
                self._graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                for output, result in zip(outputs, compute(), strict=True):
                    output.copy_(result, non_blocking=True)
        self._function = function  # the graph reads its weights
        self._inputs = [each.numpy() for each in inputs]
        self._outputs = [each.numpy() for each in outputs]

    def __call__(self, *inputs: Array) -> list[Array]:
        for pinned, given in zip(self._inputs, inputs, strict=True):
            np.copyto(pinned, given)
        with self._stream:
            self._graph.replay()
        self._stream.synchronize()
        return [pinned.copy() for pinned in self._outputs]
