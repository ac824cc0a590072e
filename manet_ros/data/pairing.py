"""Pairing two cameras' messages, whatever their rates and clocks. The node and bags share this.

Each colour image leads, and takes the thermal image nearest to it in time. Times are in seconds.
"""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median
from typing import Any, Protocol

from manet_ros.config import StreamSettings

SECOND = 10**9
KEPT = 32
JUMP = 0.5
"""A stamp further back than this begins a new timeline, as when a bag loops."""
LONGEST_DELAY = 0.135
"""Stamps that trail by less are taken as right but late; by more, as from another clock."""
SILENCE = 0.25
JITTER = 0.05
USUAL_PERIOD = 1 / 30
LONGEST_HOLD = 0.5


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec * SECOND + stamp.nanosec)


@dataclass(frozen=True)
class Shot:
    message: Any
    time: float
    """Its stamp, or without one its arrival."""
    arrival: float


@dataclass(frozen=True)
class Pair:
    messages: dict[str, Any]
    """By camera, RGB first. Either may be missing."""
    arrival: float
    shift: float = 0.0
    """What to add to the first message's stamp to put it on the RGB camera's clock."""


class History(Protocol):
    """The last KEPT shots of a camera."""

    def add(self, shot: Shot) -> None: ...

    def around(self, time: float) -> Iterable[Shot]:
        """The nearest before and after the time, where there are any."""


class PlainHistory:
    def __init__(self) -> None:
        self._shots: deque[Shot] = deque(maxlen=KEPT)

    def add(self, shot: Shot) -> None:
        self._shots.append(shot)

    def around(self, time: float) -> Iterable[Shot]:
        after = bisect_left(self._shots, time, key=lambda shot: shot.time)
        return list(self._shots)[max(after - 1, 0) : after + 1]


class Standstill:
    """Notices stamps that stand still, or count only whole seconds."""

    def __init__(self) -> None:
        self._stamp, self._since, self._repeats = math.nan, 0.0, 0
        self._stands = self._last_stood = False

    def at(self, stamp: float, arrival: float) -> bool:
        self._repeats += 1
        if stamp != self._stamp:
            self._stamp, self._since, self._repeats = stamp, arrival, 0
            self._last_stood = self._stands
        self._stands = self._repeats > 2 and arrival - self._since > LONGEST_HOLD
        return self._stands or self._last_stood


class Stream:
    """What is known of one camera's timing."""

    def __init__(self) -> None:
        self.newest: Shot | None = None
        self.arrivals: deque[float] = deque(maxlen=KEPT)
        self.intervals: deque[float] = deque(maxlen=5)
        self.standstill = Standstill()
        self.overtaken = 0  # by frames of the other camera, since its last
        self.unstamped = self.went_back = False

    @property
    def period(self) -> float:
        return median(self.intervals) if self.intervals else USUAL_PERIOD

    @property
    def patience(self) -> float:
        return min(max(3 * self.period, SILENCE), 3.0)

    def rate(self, now: float) -> float:
        recent = list(self.arrivals)[bisect_right(self.arrivals, now - 2) :]
        return (len(recent) - 1) / max(recent[-1] - recent[0], 1e-6) if len(recent) > 1 else 0.0


class Pairer:
    def __init__(
        self,
        cameras: Iterable[str],
        settings: StreamSettings,
        deliver: Callable[[Pair], None],
        new_history: Callable[[], History] = PlainHistory,
    ) -> None:
        self.streams = {camera: Stream() for camera in cameras}
        self.jumps = self.dropped = 0
        self._lead, *others = self.streams
        self._partner = others[0] if others else None
        self._settings, self._deliver, self._new_history = settings, deliver, new_history
        self._began: float | None = None
        self._waiting: deque[Shot] = deque()
        self._unused: Shot | None = None  # the partner's newest, unless it has been delivered
        self._restart()

    @property
    def gap(self) -> float:
        """How far the thermal stamps run ahead of the RGB stamps of the same arrival."""
        return median(self._gaps) if self._gaps else 0.0

    @property
    def offset(self) -> float:
        """What is taken off the thermal stamps to pair them."""
        if self._settings.pairing == "stamps":
            return -self._settings.thermal_offset
        unstamped = any(stream.unstamped for stream in self.streams.values())
        other_clock = abs(self.gap + self._settings.thermal_offset) > LONGEST_DELAY
        by_arrival = self._gaps and (unstamped or other_clock)
        return self.gap if by_arrival else -self._settings.thermal_offset

    def add(self, camera: str, message: Any, stamp: float, arrival: float) -> None:
        stream = self.streams[camera]
        self._began = arrival if self._began is None else self._began
        stream.arrivals.append(arrival)
        stuck = self._settings.pairing != "stamps" and stream.standstill.at(stamp, arrival)
        stream.unstamped = stamp <= 0 or stuck or self._settings.pairing == "arrival"
        shot = Shot(message, arrival if stream.unstamped else stamp, arrival)
        if stream.newest and shot.time < stream.newest.time:
            if stream.newest.time - shot.time < JUMP and not stream.went_back:
                stream.went_back = True  # one frame out of order; a second would be a jump
                self.dropped += 1
                return
            self.jumps += 1
            self.release(math.inf)
            self._restart()
        if stream.newest and shot.time > stream.newest.time:
            stream.intervals.append(shot.time - stream.newest.time)
        for other in self.streams.values():
            other.overtaken += 1
        stream.newest, stream.went_back, stream.overtaken = shot, False, 0

        self._measure_gap()
        if camera == self._lead:
            self._waiting.append(shot)
        else:
            self._history.add(shot)
            self._unused = shot
        self.release(arrival)

    def release(self, now: float) -> None:
        """Deliver what need not wait any longer. Call it between messages too."""
        while self._waiting and not self._expects_partner(self._waiting[0], now):
            self._deliver_next()
        alone = self._unused
        if alone and self._partner and self._silent(self._lead, alone.arrival, now):
            self._unused = None
            shift = 0 if self.streams[self._partner].unstamped else -self.offset
            self._deliver(Pair({self._partner: alone.message}, alone.arrival, shift))

    def hurry(self, wanted: Callable[[Any], bool]) -> None:
        """Deliver such a message now, if it is still waiting for its partner."""
        while any(wanted(shot.message) for shot in self._waiting):
            self._deliver_next()

    def _deliver_next(self) -> None:
        shot = self._waiting.popleft()
        self._deliver(Pair({self._lead: shot.message, **self._nearest(shot)}, shot.arrival))

    def _restart(self) -> None:
        self._history = self._new_history()
        self._gaps: deque[float] = deque(maxlen=9)
        self._unused = None
        for stream in self.streams.values():
            stream.newest = None

    def _measure_gap(self) -> None:
        lead, *partner = (stream.newest for stream in self.streams.values())
        if lead and partner and partner[0]:
            apart = partner[0].arrival - lead.arrival
            if abs(apart) < 0.6 * min(stream.period for stream in self.streams.values()) or (
                not self._gaps and abs(apart) < SILENCE
            ):
                self._gaps.append(partner[0].time - lead.time - apart)

    def _silent(self, camera: str, asked: float, now: float) -> bool:
        """Whether a camera has stopped, for a frame of the other that arrived at `asked`."""
        stream = self.streams[camera]
        last = stream.arrivals[-1] if stream.arrivals else self._began
        assert last is not None
        # Both may have paused together, so the other camera must be well ahead as well.
        ahead = stream.overtaken > 1 or now - asked > JITTER
        return (
            ahead and now - last > stream.patience and (stream.overtaken > 1 or not stream.arrivals)
        )

    def _expects_partner(self, shot: Shot, now: float) -> bool:
        if self._partner is None:
            return False
        stream = self.streams[self._partner]
        if not stream.arrivals:
            return not self._silent(self._partner, shot.arrival, now)
        delay = min(max(self.offset - self.gap, 0), LONGEST_HOLD)
        if now > shot.arrival + delay + JITTER or self._silent(self._partner, shot.arrival, now):
            return False
        if stream.newest is None or not self._gaps:
            return True
        # Wait only for an image that is about due; a slow camera's last one serves meanwhile.
        behind = shot.time + self.offset - stream.newest.time
        near = min(self.streams[self._lead].period, stream.period) / 2
        return behind > near and behind >= stream.period - near

    def _nearest(self, shot: Shot) -> dict[str, Any]:
        time = shot.time + self.offset
        if self._partner is None or (nearest := self.streams[self._partner].newest) is None:
            return {}
        if nearest.time > time:  # searching the history takes a fifth of a millisecond
            nearest = min(self._history.around(time), key=lambda s: abs(s.time - time))
        self._unused = None
        stream = self.streams[self._partner]
        hold = min(stream.period + JITTER, LONGEST_HOLD) if stream.intervals else SILENCE
        return {self._partner: nearest.message} if abs(nearest.time - time) <= hold else {}
