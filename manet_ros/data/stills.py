"""Labelled stills: each object of each image is a sequence of one frame."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.data.annotations import read_rows
from manet_ros.data.cameras import Camera, ImageFolder, images_in, read_image
from manet_ros.data.layouts import camera_paths, find_truths
from manet_ros.data.sequence import Sequence
from manet_ros.imaging.frame import size_of

MIN_OBJECT_SIDE = 8
MIN_OUTLINED_SIDE = 48
"""A smaller object is too coarse to cut out."""
FEWEST_POSES = 5
"""One polygon may look like a pose by chance."""


def _camera_folders(folder: Path, modalities: Iterable[str]) -> dict[str, Path]:
    """Images that lie flat in the folder are the first camera's."""
    paths = camera_paths(folder, modalities) or {next(iter(modalities)): folder}
    return {modality: path for modality, path in paths.items() if path.is_dir()}


def _label_file(image: Path) -> Path | None:
    """Beside the image, or as YOLO's tools keep it: in labels/ where the image is in images/."""
    beside = image.absolute().with_suffix(".txt")
    apart = Path("/labels/".join(beside.as_posix().rsplit("/images/", 1)))
    return next(filter(Path.is_file, (beside, apart)), None)


def is_stills(folder: Path, modalities: Iterable[str]) -> bool:
    """Whether images here have label files, and are no sequence."""
    if find_truths(folder)[1]:
        return False
    cameras = _camera_folders(folder, modalities).values()
    return any(_label_file(image) for path in cameras for image in images_in(path))


def open_stills(folder: Path, modalities: Iterable[str]) -> list[Sequence]:
    """Images of one name belong together; labels are YOLO's boxes or polygons."""
    by_name: dict[str, dict[str, Path]] = {}
    folders = _camera_folders(folder, modalities)
    for modality, path in folders.items():
        for image in images_in(path):
            by_name.setdefault(image.stem, {})[modality] = image
    stills = [sequence for images in by_name.values() for sequence in _objects(images)]
    outlines = [still.outline for still in stills if still.outline is not None]
    if len(outlines) >= FEWEST_POSES and 2 * sum(map(_like_a_pose, outlines)) > len(outlines):
        raise ValueError(
            f"the labels of {folder} look like poses; keep only the first five numbers of each row"
        )
    for modality in folders.keys() - {name for still in stills for name in still.cameras}:
        logging.getLogger(__name__).warning(
            "%s is not used: no image in it has the name of a label file with an object",
            folders[modality],
        )
    return stills


def _like_a_pose(points: Array) -> bool:
    """Whether the first two, as a centre and a size, make the box of the rest."""
    centre, size, rest = points[0], points[1], points[2:]
    rest = rest[rest.any(axis=1)]  # an unseen joint is at 0, 0
    if not len(rest) or (abs(rest - centre) > 0.6 * size).any():
        return False
    # A small polygon lies in such a box too, with its second corner, but does not fill it.
    return bool((np.ptp(rest, axis=0) > size / 2).all() or (abs(size - centre) > size).any())


def _objects(images: dict[str, Path]) -> list[Sequence]:
    labels = next(filter(None, map(_label_file, images.values())), None)
    if labels is None:
        return []
    first = next(iter(images.values()))
    size = size_of(read_image(first))
    cameras: dict[str, Camera] = {m: ImageFolder(p.parent, [p.name]) for m, p in images.items()}
    objects = []
    for row in read_rows(labels, ragged=True)[1]:
        if (
            len(row) < 5
            or len(row) % 2 == 0
            or not all(-0.01 <= value <= 1.01 for value in row[1:])
        ):
            raise ValueError(
                f"{labels} must hold rows of `class cx cy w h` or `class x1 y1 x2 y2 ...`, "
                "in fractions of the image"
            )
        points = np.reshape(row[1:], (-1, 2)) * size
        outline = points if len(points) > 2 else None
        box = boxes.from_centre(*points) if outline is None else boxes.from_corners(points.ravel())
        if box[2:].min() >= MIN_OBJECT_SIDE:
            outline = outline if box[2:].max() >= MIN_OUTLINED_SIDE else None
            objects.append(Sequence(first, cameras, {labels: box[None]}, outline=outline))
    return objects
