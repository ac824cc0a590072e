"""What the tracker answers for a frame."""

from dataclasses import dataclass
from enum import Enum

Box = tuple[float, float, float, float]


class State(Enum):
    TRACKING = "tracking"
    UNCERTAIN = "uncertain"
    LOST = "lost"


@dataclass(frozen=True)
class Target:
    box: Box
    """x, y, width and height in pixels. Unless TRACKING, a guess from the target's motion."""
    confidence: float
    """The chance that the box overlaps the target by half or more; above 0.5 while TRACKING."""
    state: State
    weights: dict[str, float]
    """Each modality's share in this answer; 0 for one that was left out."""
