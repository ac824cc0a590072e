"""A `Look` on ONNX Runtime: on a CPU, torch spends longer starting small layers than on their sums.

The exported graphs hold no weights, so they serve every checkpoint of their architecture.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from manet_ros.boxes import Array
from manet_ros.model.look import Look
from manet_ros.model.network import Network

CLOSE_SIDE = 81
"""Of the crop for a close look, which has two fifths of the usual pixels."""


def graph_files(network: Network) -> dict[int, Path]:
    """By the side of the crop. They come from scripts/export_graph.py."""
    sides = (network.crop_side, CLOSE_SIDE)
    return {side: Path(__file__).with_name(f"{network.architecture}-{side}.onnx") for side in sides}


class Session:
    """One camera's look, on one thread."""

    def __init__(self, graph: Path, look: Look) -> None:
        weights = {k: v.contiguous().numpy() for k, v in look.state_dict().items()}
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in weights.values()]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(
            graph.read_bytes(), options, ["CPUExecutionProvider"]
        )
        self._names = [each.name for each in self._session.get_inputs()]

    def __call__(self, inputs: list[Array]) -> list[Array]:
        return list(self._session.run(None, dict(zip(self._names, inputs, strict=True))))


class Runtime:
    """A thread for each camera, which scales better than sharing out layers this small."""

    def __init__(self, graphs: Mapping[int, Path], looks: Mapping[str, Look]) -> None:
        self._sessions = {
            side: {camera: Session(graph, look) for camera, look in looks.items()}
            for side, graph in graphs.items()
        }
        self._helpers = ThreadPoolExecutor(len(looks), "manet-camera")
        self.threads = 1

    def __call__(self, cameras: tuple[str, ...], *inputs: Array) -> list[Array]:
        sessions = self._sessions[inputs[0].shape[1]]
        jobs = [
            partial(sessions[camera], [array[index, None] for array in inputs])
            for index, camera in enumerate(cameras)
        ]
        started = [self._helpers.submit(job) for job in jobs[: min(self.threads, len(jobs)) - 1]]
        own = [job() for job in jobs[len(started) :]]
        outputs = zip(*(each.result() for each in started), *own, strict=True)
        return [np.concatenate(output) for output in outputs]
