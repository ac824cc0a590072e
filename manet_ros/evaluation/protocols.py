"""Precision and success rates, to the letter of each benchmark's toolkit."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.data.sequence import Sequence

NORMALISED_DISTANCES = np.linspace(0, 0.5, 51)


@dataclass(frozen=True)
class Curves:
    """The share of frames that pass each threshold."""

    precision: Array
    success: Array
    normalised_precision: Array
    frames: int


@dataclass(frozen=True)
class Protocol:
    name: str
    pixels: int = 20
    """The centre error at which PR is read."""
    overlap_steps: int = 21
    pooled: bool = False
    """GTOT: frames weigh alike, not sequences; errors must lie below; SR is a trapezoid."""
    one_truth: bool = False
    """init.txt is the only truth, and stands in for the first result."""
    lasher_rules: bool = False
    skip_unlabelled: bool = False

    @property
    def distances(self) -> Array:
        return np.linspace(0, 25 if self.pooled else 50, 51)

    @property
    def overlaps(self) -> Array:
        return np.linspace(0, 1, self.overlap_steps)

    def curves(self, result: Array, truths: list[Array]) -> Curves:
        """Score a result, which may cover only the first frames."""
        truth = np.stack(truths[:1] if self.one_truth else truths)[:, : len(result)]
        result = result.copy()
        if self.one_truth:
            result[0] = truth[0, 0]
        if self.lasher_rules:  # an empty result repeats the one before
            usable = np.where(boxes.has_area(result), np.arange(len(result)), 0)
            result = result[np.maximum.accumulate(usable)]

        offsets = boxes.centre(result) - boxes.centre(truth)
        # fmin and fmax pass over a camera whose truth is NaN.
        distance = np.fmin.reduce(np.linalg.norm(offsets, axis=-1))
        normalised = np.fmin.reduce(np.linalg.norm(offsets / (truth[..., 2:] + 1e-8), axis=-1))
        overlap = np.fmax.reduce(boxes.overlap(result, truth))
        if self.lasher_rules:  # the toolkit's -1 passes every distance and fails every overlap
            unlabelled = ~(truth[0] > 0).all(axis=-1)
            distance[unlabelled] = normalised[unlabelled] = overlap[unlabelled] = -1
        if self.skip_unlabelled:
            labelled = boxes.has_area(truth).any(axis=0)
            distance, normalised, overlap = (x[labelled] for x in (distance, normalised, overlap))

        within = np.less if self.pooled else np.less_equal
        return Curves(
            within(distance[:, None], self.distances).mean(axis=0),
            (overlap[:, None] > self.overlaps).mean(axis=0),
            (normalised[:, None] <= NORMALISED_DISTANCES).mean(axis=0),
            len(overlap),
        )

    def combine(self, parts: Iterable[Curves]) -> Curves:
        rows = [(c.precision, c.success, c.normalised_precision, c.frames) for c in parts]
        *curves, frames = zip(*rows, strict=True)
        weights = frames if self.pooled else None
        precision, success, normalised = (np.average(c, 0, weights) for c in curves)
        return Curves(precision, success, normalised, sum(frames))

    def rates(self, curves: Curves) -> dict[str, float]:
        """PR and SR in percent, and for LasHeR the normalised precision."""
        success = curves.success
        rates = {
            "pr": np.interp(self.pixels, self.distances, curves.precision),
            "sr": ((success[1:] + success[:-1]) / 2 if self.pooled else success).mean(),
        }
        if self.lasher_rules:
            rates["npr"] = np.interp(0.2, NORMALISED_DISTANCES, curves.normalised_precision)
        return {name: 100 * float(rate) for name, rate in rates.items()}


PLAIN = Protocol("plain", skip_unlabelled=True)
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("gtot", pixels=5, overlap_steps=51, pooled=True),
        Protocol("rgbt234"),
        Protocol("rgbt210", one_truth=True),
        Protocol("lasher", one_truth=True, lasher_rules=True),
        PLAIN,
    )
}
_SIZES = {"rgbt210": (210,), "lasher": (245, 979, 1224)}


def recognise(dataset: Path, sequences: list[Sequence]) -> Protocol:
    """The protocol of the sequences' layout; PLAIN for a mixture."""
    layouts = {sequence.layout for sequence in sequences}
    if layouts <= {"rgbt234", "lasher"}:
        # RGBT210 is laid out like LasHeR, and some copies of LasHeR like RGBT234.
        where = "/".join(dataset.resolve().parts[-2:]).lower()
        for name, sizes in _SIZES.items():
            if name in where or len(sequences) in sizes:
                return PROTOCOLS[name]
    return PROTOCOLS[layouts.pop()] if len(layouts) == 1 else PLAIN


def plain_rates(result: Array, truths: list[Array]) -> dict[str, float]:
    return PLAIN.rates(PLAIN.curves(result, truths))
