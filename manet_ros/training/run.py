"""A run's folder: its finished models, and the state that it resumes from."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from manet_ros.config import TrainSettings
from manet_ros.files import SCRATCH_PREFIX
from manet_ros.model.checkpoint import (
    Tensors,
    read_tensors,
    restore_network,
    save_network,
    write_tensors,
)
from manet_ros.model.network import Network
from manet_ros.training.start import IN_FULL

MODELS = ("start", "joint", "ga", "ma", "model")
STATE_FILE = "resume.state"
FREE_SETTINGS = {"out", "device", "workers", "save_every", "data", "weights"} | {
    "validation", "validate_every", "validation_frames",
}  # fmt: skip
"""These do not decide the result, or are paths, whose contents are compared instead."""


@dataclass(frozen=True)
class Progress:
    stage: str
    step: int
    weights: Tensors
    moments: Tensors
    scaler: dict[str, float]


class Run:
    def __init__(self, settings: TrainSettings, **identity: Any) -> None:
        """`identity` is all else that decides the result: the data, the start, the processes."""
        self.folder = Path(settings.out).expanduser()
        kept = {k: v for k, v in asdict(settings).items() if k not in FREE_SETTINGS | {"preset"}}
        self._recipe = kept | {"modalities": list(settings.modalities)} | identity

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock", timeout=2).acquire()
        except Timeout:
            raise ValueError(f"another trainer is working in {self.folder}") from None
        with lock:
            for left_by_a_kill in self.folder.glob(f"{SCRATCH_PREFIX}*"):
                shutil.rmtree(left_by_a_kill)
            yield

    def model(self, stage: str) -> Path:
        return self.folder / f"{stage}.safetensors"

    def save_model(self, stage: str, network: Network) -> None:
        save_network(self.model(stage), network, self._recipe)

    def save_progress(self, progress: Progress) -> None:
        tensors = progress.weights | progress.moments
        header = {"stage": progress.stage, "step": progress.step, "scaler": progress.scaler}
        write_tensors(self.folder / STATE_FILE, tensors, header | {"training": self._recipe})

    def progress(self) -> Progress | None:
        """Where this run got to. A folder that holds another run's files is refused."""
        for name in MODELS:
            self._read(self.model(name))
        if not (saved := self._read(self.folder / STATE_FILE)):
            return None
        tensors, header = saved
        weights = {k: v for k, v in tensors.items() if "/" not in k}
        moments = {k: v for k, v in tensors.items() if "/" in k}
        return Progress(header["stage"], header["step"], weights, moments, header["scaler"])

    def _read(self, path: Path) -> tuple[Tensors, dict[str, Any]] | None:
        if not path.exists():
            return None
        tensors, header = read_tensors(path)
        # A setting that is newer than the file had its default.
        recipe = asdict(TrainSettings()) | IN_FULL | (header or {}).get("training", {})
        recipe.setdefault("pictures", self._recipe["pictures"])  # earlier releases noted none
        if self.model("start").exists():  # fingerprints differ between releases
            recipe["weights"] = self._start_fingerprint
        changed = [name for name, value in self._recipe.items() if recipe.get(name) != value]
        if changed or header is None:
            raise ValueError(
                f"{path} is from a run that differs in {', '.join(changed)}; "
                "restore that to resume, or name another folder with --out"
            )
        return tensors, header

    @cached_property
    def _start_fingerprint(self) -> str | None:
        tensors, header = read_tensors(self.model("start"))
        return restore_network(tensors, header).fingerprint() if header else None
