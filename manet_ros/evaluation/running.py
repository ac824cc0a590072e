"""Running the tracker over sequences."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import TrackerOptions
from manet_ros.data.annotations import read_boxes, write_boxes
from manet_ros.data.sequence import Sequence
from manet_ros.files import replacing
from manet_ros.imaging.rig import Rig
from manet_ros.target import Target

if TYPE_CHECKING:  # scoring result files needs no torch
    from manet_ros.tracking.tracker import Tracker

RUN_FILE = "run.json"


def follow(
    tracker: "Tracker", sequence: Sequence, box: Array, limit: int | None = None
) -> Iterator[Target]:
    """Each frame's target, behind a progress bar."""
    total = min(len(sequence), limit or len(sequence))
    frames = islice(sequence.frames(), total)
    bar = tqdm(frames, sequence.name, total, leave=False, unit="frame", disable=None)
    for index, images in enumerate(bar):
        try:
            yield tracker.update(**images) if index else tracker.initialize(box, **images)
        except ValueError as error:
            raise ValueError(f"{sequence.path}, frame {index + 1}: {error}") from None


def track_boxes(tracker: "Tracker", sequence: Sequence, limit: int | None = None) -> Array:
    return np.array([t.box for t in follow(tracker, sequence, sequence.first_box, limit)])


def check_start(sequence: Sequence, modalities: tuple[str, ...]) -> None:
    """Raise now what tracking and scoring would raise on reaching this sequence."""
    sequence.full_truths()
    frame, box = Rig(modalities).frame(next(sequence.frames())), sequence.first_box
    try:
        boxes.first_box(box, frame.size)
    except ValueError as error:
        raise ValueError(f"{next(iter(sequence.truths))}: {error}") from None


def claim(folder: Path, options: TrackerOptions, tracker: "Tracker", limit: int | None) -> None:
    """Mark a results folder as this run's, so that resuming never mixes two trackers' boxes."""
    run = {"tracker": tracker.fingerprint(), "frames": limit}
    path = folder / RUN_FILE
    if path.exists() and json.loads(path.read_text())["run"] == run:
        return
    if path.exists() or any(folder.glob("*.txt")):
        raise ValueError(f"{folder} holds the results of another run; name another folder")
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"run": run, "options": asdict(options)}, indent=2))


def check_kept(folders: list[Path], sequences: list[Sequence], rig: Rig) -> None:
    """Refuse to resume from a result that began on another box than today's truth does."""
    for sequence in sequences:
        kept = [path for folder in folders if (path := folder / f"{sequence.name}.txt").exists()]
        if not kept:
            continue
        first = boxes.first_box(sequence.first_box, rig.frame(next(sequence.frames())).size)
        for path in kept:
            if not np.allclose(read_boxes(path)[0], first, atol=0.01):
                raise ValueError(f"{path} began on another first box; delete it to track anew")


def run_missing(
    tracker: "Tracker", sequences: list[Sequence], folder: Path, limit: int | None
) -> None:
    """Write a result file for each sequence that has none yet."""
    for sequence in tqdm(sequences, folder.name, leave=False, unit="sequence", disable=None):
        path = folder / f"{sequence.name}.txt"
        if not path.exists():
            with replacing(path) as scratch:
                write_boxes(scratch, track_boxes(tracker, sequence, limit))
