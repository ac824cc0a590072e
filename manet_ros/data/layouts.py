"""Finding cameras and truth in the folders of GTOT, RGBT234, LasHeR, OTB and users' own."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from manet_ros.config import MODALITIES
from manet_ros.data.annotations import read_boxes
from manet_ros.data.cameras import VIDEO_SUFFIXES, Camera, entries, images_in, open_camera
from manet_ros.data.sequence import Sequence

CAMERA_NAMES = {
    "rgb": ("v", "visible", "rgb", "color", "img", "video"),
    "thermal": ("i", "infrared", "thermal", "ir"),
}
TRUTH_NAMES = (
    ("gtot", ("groundtruth_v", "groundtruth_i")),
    ("rgbt234", ("visible", "infrared")),
    ("lasher", ("init",)),
    ("plain", ("groundtruth_rect",)),
    ("plain", ("groundtruth",)),
)


def camera_paths(folder: Path, modalities: Iterable[str]) -> dict[str, Path]:
    """Each modality's subfolder or video; one of no known name is looked for under its own."""
    found = {
        (path.name if path.is_dir() else path.stem).lower(): path
        for path in sorted(entries(folder), key=Path.is_dir)  # a folder wins over its video
        if path.is_dir() or path.suffix.lower() in VIDEO_SUFFIXES
    }
    paths = {}
    for modality in modalities:
        if names := [name for name in CAMERA_NAMES.get(modality, (modality,)) if name in found]:
            paths[modality] = found[names[0]]
    return paths


def find_truths(folder: Path) -> tuple[str, list[Path]]:
    """The layout that they suggest, and the files."""
    found = {p.stem.lower(): p for p in entries(folder) if p.suffix.lower() in (".txt", ".csv")}
    for layout, names in TRUTH_NAMES:
        if paths := [found[name] for name in names if name in found]:
            return layout, paths
    return "plain", []


def _open_each(paths: dict[str, Path]) -> dict[str, Camera]:
    """Frames are paired by their order, so say where their names disagree with it."""
    cameras = {modality: open_camera(path) for modality, path in paths.items()}
    numbered = ({file.stem: n for n, file in enumerate(c.files)} for c in cameras.values())
    for one, other in pairwise(numbered):
        shifts = {name: other[name] - number for name, number in one.items() if name in other}
        # One shift throughout is only another way of counting.
        if odd := [name for before, name in pairwise(shifts) if shifts[name] != shifts[before]]:
            logging.getLogger(__name__).warning(
                "%s: a camera lacks a frame before %s, so the pairs are out of step",
                next(iter(paths.values())).parent,
                odd[0],
            )
    return cameras


def open_cameras(paths: dict[str, Path]) -> Sequence:
    """A sequence without truth, from a video or a folder of images per modality."""
    return Sequence(next(iter(paths.values())), _open_each(paths))


def open_sequence(path: Path, modalities: Iterable[str] = MODALITIES) -> Sequence:
    """A sequence folder, a folder of images or a video. A lone unnamed camera counts as rgb."""
    if not path.is_dir():
        return open_cameras({"rgb": path})
    paths = camera_paths(path, modalities) or ({"rgb": path} if images_in(path) else {})
    layout, truth_paths = find_truths(path)
    if not paths and not truth_paths:
        raise ValueError(
            f"{path} is not a sequence: it has no v/ and i/, visible/ and infrared/, img/, "
            "video.mp4 or images"
        )
    cameras = _open_each(paths)
    truths = {file: read_boxes(file, two_corners=layout == "gtot") for file in truth_paths}
    return Sequence(path, cameras, truths, layout)


def with_single_truth(sequence: Sequence) -> Sequence:
    """The sequence with init.txt as its only truth, where it has one beside each camera's."""
    path = sequence.path / "init.txt"
    return replace(sequence, truths={path: read_boxes(path)}) if path.is_file() else sequence


def _is_sequence(folder: Path) -> bool:
    cameras = camera_paths(folder, MODALITIES).values()
    has_frames = any(path.is_file() or images_in(path) for path in cameras)
    return has_frames or bool(find_truths(folder)[1])


def open_dataset(path: Path, modalities: Iterable[str] = MODALITIES) -> list[Sequence]:
    """The sequences in a folder and its subfolders, or the one that it is."""
    if not path.is_dir():
        raise ValueError(f"{path} is not a folder")

    def search(folder: Path, depth: int) -> list[Path]:
        if _is_sequence(folder):
            return [folder]
        inner = [child for child in entries(folder) if child.is_dir()] if depth else []
        return [found for child in inner for found in search(child, depth - 1)]

    if folders := search(path, depth=2):
        return [open_sequence(folder, modalities) for folder in folders]
    raise ValueError(f"{path} holds no sequence folders")
