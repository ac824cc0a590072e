"""Finding cameras and truth in the folders of GTOT, RGBT234, LasHeR, OTB and users' own."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from manet_ros.config import MODALITIES, rgb_first
from manet_ros.data.annotations import read_boxes
from manet_ros.data.cameras import VIDEO_SUFFIXES, Camera, entries, images_in, open_camera
from manet_ros.data.sequence import Sequence

_log = logging.getLogger(__name__)
CAMERA_NAMES = {
    "rgb": ("v", "visible", "rgb", "color", "img", "video", "colour"),
    "thermal": ("i", "infrared", "thermal", "ir", "lwir", "tir"),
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
    for modality in rgb_first(modalities):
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
            _log.warning(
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
    if paths and (missing := set(modalities) - paths.keys()):
        for other in filter(_has_frames, set(entries(path)) - set(paths.values())):
            _log.warning("%s is not used; if it is a camera, name it %s", other, min(missing))
    cameras = _open_each(paths)
    truths = {file: read_boxes(file, two_corners=layout == "gtot") for file in truth_paths}
    return Sequence(path, cameras, truths, layout)


def with_single_truth(sequence: Sequence) -> Sequence:
    """The sequence with init.txt as its only truth, where it has one beside each camera's."""
    path = sequence.path / "init.txt"
    return replace(sequence, truths={path: read_boxes(path)}) if path.is_file() else sequence


def _has_frames(path: Path) -> bool:
    return bool(images_in(path)) if path.is_dir() else path.suffix.lower() in VIDEO_SUFFIXES


def _is_sequence(folder: Path) -> bool:
    cameras = camera_paths(folder, MODALITIES).values()
    return any(map(_has_frames, cameras)) or bool(find_truths(folder)[1])


def open_dataset(path: Path, modalities: Iterable[str] = MODALITIES) -> list[Sequence]:
    """The sequences in a folder and its subfolders, or the one that it is."""
    if not path.is_dir():
        raise ValueError(f"{path} is not a folder")

    def search(folder: Path, depth: int) -> list[Path]:
        if _is_sequence(folder):
            return [folder]
        inner = [child for child in entries(folder) if child.is_dir()]
        found = [each for child in inner if depth for each in search(child, depth - 1)]
        if not found and depth < 2 and (_has_frames(folder) or any(map(_is_sequence, inner))):
            passed_over.append(folder)
        return found

    passed_over: list[Path] = []
    if folders := search(path, depth=2):
        for folder in passed_over:
            _log.warning(
                "%s is left out: it has no truth of a known name, or lies too deep", folder
            )
        return [open_sequence(folder, modalities) for folder in folders]
    raise ValueError(f"{path} holds no sequence folders")
