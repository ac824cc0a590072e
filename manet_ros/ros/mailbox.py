"""What the worker does next: the newest frame, or a catch-up from a past one."""

import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from manet_ros.boxes import Array

T = TypeVar("T")
CATCH_UP = 0.25
"""Frames by which the lag must shrink at each step; a slower tracker skips frames instead."""


@dataclass(frozen=True)
class Job(Generic[T]):
    frame: T
    track_id: int
    """0 while no target is chosen."""
    first_box: Array | None = None


class Mailbox(Generic[T]):
    def __init__(self, history: int) -> None:
        self._changed = threading.Condition()
        self._frames: deque[T] = deque(maxlen=history)
        self._waiting = 0  # frames newer than the last one taken
        self._allowed_lag = 0.0
        self._start: Job[T] | None = None
        self._tracks_begun = 0
        self.track_id = 0
        self.skipped = 0
        self._closed = False

    def put(self, frame: T) -> None:
        with self._changed:
            self._frames.append(frame)
            self._waiting = min(self._waiting + 1, len(self._frames))
            self._changed.notify()

    def find(self, wanted: Callable[[T], bool]) -> T | None:
        """The newest such frame in the history."""
        with self._changed:
            return next(filter(wanted, reversed(self._frames)), None)

    def begin(self, frame: T, box: Array) -> int:
        """Start a new track on a frame of the history, and return its id."""
        with self._changed:
            self._tracks_begun += 1
            self.track_id = self._tracks_begun
            self._start = Job(frame, self.track_id, box)
            self._waiting = next(age for age, f in enumerate(reversed(self._frames)) if f is frame)
            self._allowed_lag = math.inf
            self._changed.notify()
            return self.track_id

    def end(self, track_id: int | None = None) -> None:
        """End the current track, or only the one with this id."""
        with self._changed:
            if track_id in (None, self.track_id):
                self.track_id, self._start, self._allowed_lag = 0, None, 0.0

    def if_current(self, job: Job[T], action: Callable[[], None]) -> None:
        """Act unless the job's track has been ended or replaced meanwhile."""
        with self._changed:
            if job.track_id == self.track_id:
                action()

    def take(self) -> Job[T] | None:
        """Wait for the next job; None once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._start or self._waiting)
            if self._closed:
                return None
            if self._start:
                job, self._start = self._start, None
                return job
            lag = min(self._allowed_lag, self._waiting - 1)
            self.skipped += self._waiting - 1 - math.ceil(lag)
            self._waiting = math.ceil(lag)
            self._allowed_lag = max(lag - CATCH_UP, 0)
            return Job(self._frames[-1 - self._waiting], self.track_id)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
