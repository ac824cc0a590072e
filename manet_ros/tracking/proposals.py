"""Where the target may be now."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array, Size
from manet_ros.config import LoopSettings
from manet_ros.tracking.sampling import Sampler
from manet_ros.tracking.views import View

FINE_SPREAD = 0.15
Scorer = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Proposal:
    """The best candidates of a frame."""

    boxes: Array
    features: Tensor
    score: float

    @property
    def box(self) -> Array:
        return self.boxes.mean(axis=0)


class GaussianProposer:
    """Candidates around the last box (Eq. 4), then more around the best of them."""

    def __init__(self, settings: LoopSettings, sampler: Sampler) -> None:
        self._settings = settings
        self._sampler = sampler

    def propose(self, view: View, score: Scorer, box: Array, size: Size, missed: bool) -> Proposal:
        settings = self._settings
        spread = settings.spread_after_miss if missed else settings.spread

        def best(around: Array, count: int, spread: float) -> Proposal:
            candidates = self._sampler.candidates(around, count, spread, settings.scale_step)
            candidates = boxes.keep_in_image(candidates, size)
            features = view.features(candidates)
            scores = score(features).cpu().numpy()
            order = (-scores).argsort()[: settings.best].tolist()
            return Proposal(candidates[order], features[order], float(scores[order].mean()))

        proposal = best(box, settings.candidates, spread)
        if settings.fine_candidates:
            moved = boxes.from_centre(boxes.centre(proposal.boxes[0]), box[2:])
            proposal = best(moved, settings.fine_candidates, FINE_SPREAD)
        return proposal
