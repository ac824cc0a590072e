"""A frame's time by stage, from timers put around the tracker's methods in a process of its own.

cProfile would slow them down, and loses calls on Python 3.12.
"""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from manet_ros.imaging.rig import Rig
from manet_ros.tracking.detection import HeadProposer
from manet_ros.tracking.motion import Motion
from manet_ros.tracking.proposals import GaussianProposer
from manet_ros.tracking.search import Search
from manet_ros.tracking.survey import Survey
from manet_ros.tracking.track import Track
from manet_ros.tracking.tracker import Tracker
from manet_ros.tracking.views import Encoder

STAGES: dict[str, list[tuple[type, str]]] = {
    "input": [(Rig, "frame")],
    "motion": [(Motion, "predict"), (Motion, "watch")],
    "search": [(Search, "next_place"), (Survey, "look")],
    "network": [(Encoder, "look")],
    "proposal": [(HeadProposer, "propose"), (GaussianProposer, "propose")],
    "learning": [(Track, "_learn")],
    "other": [(Tracker, "update")],
}


class StageTimers:
    """They stay for the life of the process. A stage's time leaves out the stages that it calls."""

    def __init__(self) -> None:
        self._nanoseconds: Counter[str] = Counter()
        self._running: list[str] = []
        self._frames = 0
        for stage, methods in STAGES.items():
            for owner, name in methods:
                setattr(owner, name, self._timed(stage, getattr(owner, name)))

    def means(self) -> dict[str, float]:
        """Milliseconds in each call of `Tracker.update`."""
        return {stage: self._nanoseconds[stage] / 1e6 / self._frames for stage in STAGES}

    def _timed(self, stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            if not self._running and stage != "other":  # initialising
                return method(*arguments, **options)
            self._running.append(stage)
            began = time.perf_counter_ns()
            answer = method(*arguments, **options)
            taken = time.perf_counter_ns() - began
            self._nanoseconds[self._running.pop()] += taken
            if self._running:
                self._nanoseconds[self._running[-1]] -= taken
            else:
                self._frames += 1
            return answer

        return timed
