"""Validation by real tracking, and the TensorBoard logs."""

import copy
import tempfile
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from manet_ros.config import TrainSettings
from manet_ros.data.layouts import open_dataset
from manet_ros.data.sequence import Sequence
from manet_ros.evaluation.protocols import PLAIN
from manet_ros.evaluation.running import check_start, track_boxes
from manet_ros.imaging.rig import Rig
from manet_ros.model.checkpoint import save_network
from manet_ros.model.network import Network
from manet_ros.tracking.tracker import Tracker
from manet_ros.training.domains import Domains


def open_validation(settings: TrainSettings, domains: Domains) -> list[Sequence]:
    folders = (Path(path).expanduser() for path in settings.validation)
    sequences = [s for folder in folders for s in open_dataset(folder, settings.modalities)]
    trained_on = {sequence.path.resolve() for sequence in domains.sequences}
    for sequence in sequences:
        if sequence.path.resolve() in trained_on:
            raise ValueError(f"{sequence.path} is in both the training and the validation data")
        check_start(sequence, Rig(settings.modalities))
    return sequences


class Reporter:
    def __init__(self, folder: Path, settings: TrainSettings, validation: list[Sequence]) -> None:
        self._settings, self._validation = settings, validation
        self._writer = SummaryWriter(folder / "logs")

    def close(self) -> None:
        self._writer.close()

    def log(self, group: str, step: int, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self._writer.add_scalar(f"{group}/{name}", value, step)

    def validate_model(self, path: Path) -> None:
        self._track(path, str(path), group=f"validation/{path.stem}", step=0)

    def validate_network(self, network: Network, stage: str, step: int) -> None:
        if not self._validation:
            return
        snapshot = copy.copy(network)
        snapshot.instance_trained |= stage in ("ga", "ma")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "snapshot.safetensors")
            save_network(path, snapshot, {})
            self._track(path, f"{stage.upper()} stage, step {step}", stage, step)

    def _track(self, weights: Path, label: str, group: str, step: int) -> None:
        settings = self._settings
        if self._validation:
            tracker = Tracker(device=settings.device, weights=weights, seed=settings.seed)
            each = [
                PLAIN.curves(track_boxes(tracker, s, settings.validation_frames), s.full_truths())
                for s in self._validation
            ]
            rates = PLAIN.rates(PLAIN.combine(each))
            self.log(group, step, rates)
            label += f": PR {rates['pr']:.1f}, SR {rates['sr']:.1f}"
        tqdm.write(label)
