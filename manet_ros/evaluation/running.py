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
from manet_ros.data.annotations import write_boxes
from manet_ros.data.sequence import Sequence, pictures_fingerprint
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


def check_start(sequence: Sequence, rig: Rig) -> list[str]:
    """Raise now what tracking and scoring would raise on reaching it; returns the rig's remarks."""
    sequence.full_truths()
    images = next(sequence.frames())
    frame, box = rig.frame(images), sequence.first_box
    try:
        boxes.first_box(box, frame.size)
    except ValueError as error:
        raise ValueError(f"{next(iter(sequence.truths))}: {error}") from None
    return rig.remarks(images)


def inputs_of(sequences: list[Sequence]) -> dict[str, str]:
    """By name, all that each one gives the tracker."""
    return {s.name: f"{s.first_box.tolist()} {pictures_fingerprint([s])}" for s in sequences}


def claim(
    folder: Path,
    options: TrackerOptions,
    tracker: "Tracker",
    inputs: dict[str, str],
    limit: int | None,
) -> None:
    """Mark a results folder as this run's, so that resuming never mixes in another's boxes."""
    run, path = {"tracker": tracker.fingerprint(), "frames": limit}, folder / RUN_FILE
    kept = json.loads(path.read_text()) if path.exists() else {}
    if kept.get("run") != run and (kept or any(folder.glob("*.txt"))):
        raise ValueError(f"{folder} holds the results of another run; name another folder")
    earlier = kept.get("inputs", {})
    for name, given in inputs.items():
        if earlier.get(name, given) != given and (result := folder / f"{name}.txt").exists():
            raise ValueError(
                f"{result} began on another first box or other pictures; delete it to track anew"
            )
    about = {"run": run, "options": asdict(options), "inputs": earlier | inputs}
    if about != kept:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(about, indent=2))


def run_missing(
    tracker: "Tracker", sequences: list[Sequence], folder: Path, limit: int | None
) -> None:
    """Write a result file for each sequence that has none yet."""
    for sequence in tqdm(sequences, folder.name, leave=False, unit="sequence", disable=None):
        path = folder / f"{sequence.name}.txt"
        if not path.exists():
            with replacing(path) as scratch:
                write_boxes(scratch, track_boxes(tracker, sequence, limit))
