"""A recording of one target: its cameras and, if it has any, its truth."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array, Size
from manet_ros.data.cameras import Camera
from manet_ros.imaging.frame import Images, size_of


@dataclass(frozen=True)
class Sequence:
    path: Path
    cameras: dict[str, Camera]
    """By modality. Empty where only the truth is at hand."""
    truths: dict[Path, Array] = field(default_factory=dict)
    """A box per frame from each truth file; the colour camera's comes first."""
    layout: str = "plain"
    outline: Array | None = None
    """A still's object as a polygon of x, y rows, where it has one."""

    def __post_init__(self) -> None:
        counts = {name: len(camera) for name, camera in self.cameras.items()}
        if len(set(counts.values())) > 1:
            listed = " and ".join(f"{count} {name}" for name, count in counts.items())
            raise ValueError(f"{self.path} has unequal frame counts: {listed}")

    def __len__(self) -> int:
        if self.cameras:
            return len(next(iter(self.cameras.values())))
        return min(map(len, self.truths.values()))

    @property
    def name(self) -> str:
        return Path(os.path.abspath(self.path)).name  # noqa: PTH100 - a link keeps its own name

    @property
    def rate(self) -> float:
        return next(iter(self.cameras.values())).rate

    @cached_property
    def size(self) -> Size:
        """Of the first camera, whose pixels the truth is in."""
        return size_of(next(iter(next(self.frames([0])).values())))

    @property
    def files(self) -> list[Path]:
        return [*self.truths, *(file for camera in self.cameras.values() for file in camera.files)]

    @property
    def first_box(self) -> Array:
        if not self.truths:
            raise ValueError(
                f"{self.path} has no truth file to take the first box from; give a box"
            )
        path, truth = next(iter(self.truths)), self.opening_truth()
        if not boxes.has_area(truth[0]):
            raise ValueError(f"{path} has an empty or NaN first box")
        return truth[0]

    def opening_truth(self) -> Array:
        """The first camera's: a box for every frame, for the first alone, or for none."""
        truth = next(iter(self.truths.values()), np.empty((0, 4)))
        # With rows missing, nothing tells which frames the others belong to.
        return self.full_truths()[0] if len(truth) > 1 else truth

    def full_truths(self) -> list[Array]:
        """Each truth with exactly a row per frame, as scoring and training need."""
        if not self.truths:
            raise ValueError(f"{self.path} has no truth file, such as groundtruth_rect.txt")
        for path, truth in self.truths.items():
            if len(truth) - len(self) not in (0, 1):  # benchmarks have a spare row now and then
                raise ValueError(
                    f"{path} has {len(truth)} boxes for {len(self)} frames; "
                    "a frame without a box needs a row of NaN"
                )
        return [truth[: len(self)] for truth in self.truths.values()]

    def frames(self, indices: Iterable[int] | None = None) -> Iterator[Images]:
        """Stream all frames, or those with the given rising indices."""
        if not self.cameras:
            raise ValueError(f"{self.path} has no images or video")
        wanted = range(len(self)) if indices is None else list(indices)
        streams = zip(*(camera.read(wanted) for camera in self.cameras.values()), strict=True)
        named = (zip(self.cameras, images, strict=True) for images in streams)
        return ({name: image for name, image in each if image is not None} for each in named)


def pictures_fingerprint(sequences: Iterable[Sequence]) -> str:
    """Of each file's size and how each camera's first begins: reading all takes too long."""
    digest = hashlib.sha256()
    for sequence in sequences:
        for files in (camera.files for camera in sequence.cameras.values()):
            digest.update(repr([file.stat().st_size for file in files]).encode())
            with files[0].open("rb") as first:
                digest.update(first.read(2**16))
    return digest.hexdigest()
