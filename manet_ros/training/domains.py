"""The training data as domains, each with an FC6 of its own, and the order they are visited in."""

import hashlib
import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import MODALITIES
from manet_ros.data.layouts import open_dataset
from manet_ros.data.sequence import Sequence
from manet_ros.data.stills import is_stills, open_stills
from manet_ros.imaging.frame import size_of

_log = logging.getLogger(__name__)


def usable_frames(sequence: Sequence) -> Array:
    truth = sequence.full_truths()[0]
    return np.flatnonzero(boxes.has_area(truth) & (truth[:, 2:] >= boxes.MIN_SIDE).all(axis=1))


def _point_out_inner_stills(path: Path, modalities: tuple[str, ...]) -> None:
    for inner in sorted([*path.glob("*/"), *path.glob("*/images/"), *path.glob("images/*/")]):
        if inner.is_dir() and is_stills(inner, modalities):
            _log.warning("%s holds stills; to use them, name it too", inner)


def _point_out_odd_cameras(domains: "Domains", modalities: tuple[str, ...]) -> None:
    present = {name for each in (*domains.sequences, *domains.stills) for name in each.cameras}
    for name in set(modalities) - present - set(MODALITIES):
        _log.warning("none of the data has a %s camera", name)
    for sequence in (each for each in domains.sequences if len(each.cameras) > 1):
        if set(map(size_of, next(sequence.frames()).values())) != {sequence.size}:
            _log.warning("%s: cameras of different sizes are taken to have one view", sequence.path)
            return


@dataclass(frozen=True)
class Domains:
    sequence_groups: list[list[Sequence]]
    still_groups: list[list[Sequence]]
    """A group for each folder that the user named."""
    stills_per_epoch: int

    @classmethod
    def open(cls, paths: tuple[str, ...], modalities: tuple[str, ...], stills: int) -> "Domains":
        sequence_groups, still_groups = [], []
        for path in (Path(path).expanduser() for path in paths):
            if path.is_dir() and is_stills(path, modalities):
                still_groups.append(open_stills(path, modalities))
            else:
                _point_out_inner_stills(path, modalities)
                sequence_groups.append(open_dataset(path, modalities))
        domains = cls(sequence_groups, list(filter(None, still_groups)), stills)
        if not len(domains):
            raise ValueError("there is nothing to train on: name sequences or stills with --data")
        for sequence in domains.sequences:
            if not sequence.cameras.keys() & set(modalities):
                raise ValueError(f"{sequence.path} has no {' or '.join(modalities)} images")
            if not usable_frames(sequence).size:
                raise ValueError(f"{next(iter(sequence.truths))} labels the target in no frame")
        _point_out_odd_cameras(domains, modalities)
        return domains

    @cached_property
    def sequences(self) -> list[Sequence]:
        return list(chain(*self.sequence_groups))

    @cached_property
    def stills(self) -> list[Sequence]:
        return list(chain(*self.still_groups))

    @cached_property
    def rivals(self) -> dict[Path, list[Sequence]]:
        """By a sequence's path: all that are labelled in its pictures, itself among them."""
        by_picture: dict[Path, list[Sequence]] = {}
        by_path: dict[Path, list[Sequence]] = {}
        for sequence in self.sequences:
            by_path[sequence.path] = by_picture.setdefault(sequence.files[-1].resolve(), [])
            by_path[sequence.path].append(sequence)
        for still in self.stills:
            by_path.setdefault(still.path, []).append(still)
        return by_path

    @property
    def classifiers(self) -> int:
        return self.classifier(len(self) - 1) + 1

    def classifier(self, index: int) -> int:
        """A domain's FC6. The stills share one, as each is seen too seldom to teach its own."""
        return min(index, len(self.sequences))

    def __len__(self) -> int:
        return len(self.sequences) + len(self.stills)

    def __getitem__(self, index: int) -> Sequence:
        first_still = len(self.sequences)
        return self.sequences[index] if index < first_still else self.stills[index - first_still]

    @property
    def epoch_length(self) -> int:
        return len(self.sequences) + min(len(self.stills), self.stills_per_epoch)

    def visit(self, number: int, seed: int) -> int:
        """The domain of the numbered visit. An epoch has every sequence once, and some stills."""
        epoch, place = divmod(number, self.epoch_length)
        rng = np.random.default_rng([seed, epoch])
        count = len(self.sequences)
        stills = count + rng.choice(len(self.stills), self.epoch_length - count, replace=False)
        return int(rng.permutation(np.concatenate([np.arange(count), stills]))[place])

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for sequence in (*self.sequences, *self.stills):
            digest.update(repr((sequence.name, list(sequence.cameras))).encode())
            digest.update(sequence.full_truths()[0].tobytes())
        return digest.hexdigest()
