"""The distractors and occluders that are pasted beside a clip's target."""

from dataclasses import dataclass, replace

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.training.cutouts import Pose, edges, paste


@dataclass(frozen=True)
class Extra:
    pose: Pose
    place: Array
    """Centre and size, in the target's sizes."""
    in_front: bool

    def moved(self, rng: np.random.Generator, amount: float) -> "Extra":
        step = np.append(rng.normal(0, 0.22 * amount, 2), [0, 0])
        return replace(self, pose=self.pose.moved(rng, 0.6), place=self.place + step)


def draw_extras(
    rng: np.random.Generator, cutouts: list[Pose], twin: Pose | None, colours: Array
) -> list[Extra]:
    """`twin` is the target if it is pasted too, and `colours` are pixels of it if not."""
    extras = []
    for _ in range(rng.poisson(2.0 if twin else 0.9) if cutouts else 0):
        alike = twin is not None and rng.random() < 0.5
        pose = twin if twin and alike else cutouts[rng.integers(len(cutouts))]
        if not twin:
            pose = pose.camouflaged(colours, rng.random())
        pose = pose.restyled(rng, rng.uniform(0.4, 2)).moved(rng, 1.5)
        # Most touch the target, so that the head learns not to box a group.
        angle, distance = rng.uniform(0, 2 * np.pi), 0.5 + 1.2 * rng.random() ** 2
        size = np.exp(rng.normal(0, 0.12 if alike else 0.35, 2))
        place = np.array([distance * np.cos(angle), distance * np.sin(angle), *size])
        extras.append(Extra(pose, place, in_front=rng.random() < (0.5 if twin else 1)))
    return extras


def compose(
    crop: Array, box: Array, target: Array | None, opacity: float, blur: float, extras: list[Extra]
) -> float:
    """Paste the target between the extras; returns the share of its box that they hide."""

    def place(extra: Extra) -> Array:
        where = boxes.moved(box, extra.place[:2] * box[2:], extra.place[2:] * box[2:])
        return paste(crop, extra.pose.render(), where, blur=blur)

    for extra in extras:
        if not extra.in_front:
            place(extra)
    if target is not None:
        paste(crop, target, box, opacity, blur)
    covers = [place(extra) for extra in extras if extra.in_front]
    left, top, right, bottom = edges(box, crop)
    if not covers or right <= left or bottom <= top:
        return 0.0
    hidden: Array = np.max([cover[top:bottom, left:right] for cover in covers], axis=0)
    return float(hidden.mean())
