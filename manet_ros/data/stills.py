"""Labelled stills: each object of each image is a sequence of one frame."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from manet_ros import boxes
from manet_ros.data.annotations import read_table
from manet_ros.data.cameras import Camera, ImageFolder, images_in, read_image
from manet_ros.data.layouts import camera_paths
from manet_ros.data.sequence import Sequence
from manet_ros.imaging.frame import size_of

MIN_OBJECT_SIDE = 8


def _camera_folders(folder: Path, modalities: Iterable[str]) -> dict[str, Path]:
    paths = camera_paths(folder, modalities) or {"rgb": folder}
    return {modality: path for modality, path in paths.items() if path.is_dir()}


def is_stills(folder: Path, modalities: Iterable[str]) -> bool:
    """Whether images here have a .txt of their own name beside them."""
    cameras = _camera_folders(folder, modalities).values()
    return any(image.with_suffix(".txt").is_file() for path in cameras for image in images_in(path))


def open_stills(folder: Path, modalities: Iterable[str]) -> list[Sequence]:
    """Images of one name belong together; labels are `class cx cy w h` in fractions (YOLO)."""
    by_name: dict[str, dict[str, Path]] = {}
    for modality, path in _camera_folders(folder, modalities).items():
        for image in images_in(path):
            by_name.setdefault(image.stem, {})[modality] = image
    return [sequence for images in by_name.values() for sequence in _objects(images)]


def _objects(images: dict[str, Path]) -> list[Sequence]:
    label_files = (image.with_suffix(".txt") for image in images.values())
    labels = next(filter(Path.is_file, label_files), None)
    if labels is None or not (table := read_table(labels)[1]).size:
        return []
    if table.shape[1] != 5 or not np.all((table[:, 1:] >= 0) & (table[:, 1:] <= 1.01)):
        raise ValueError(f"{labels} must hold rows of `class cx cy w h` in fractions of the image")
    first = next(iter(images.values()))
    fractions = boxes.from_centre(table[:, 1:3], table[:, 3:])
    objects = boxes.rescale(fractions, (1, 1), size_of(read_image(first)))
    cameras: dict[str, Camera] = {m: ImageFolder(p.parent, [p.name]) for m, p in images.items()}
    large = (box for box in objects if box[2:].min() >= MIN_OBJECT_SIDE)
    return [Sequence(first, cameras, {labels: box[None]}) for box in large]
