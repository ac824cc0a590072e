"""While the target is LOST: where to look, which place is the best guess, and when to believe it."""

from collections import deque

from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.imaging.frame import Frame
from manet_ros.tracking.proposals import Proposal, chance, log_odds
from manet_ros.tracking.search import Search

LOOKS_AT_A_LEAD = 3
"""The first is off centre and of a guessed size."""
GUESS_ABOVE = 0.15
LOYALTY = 1.0
"""In log odds: by so much, a place must beat the best guess to become it."""
BACK_EVERY = 4
"""Once the best guess has moved, one search in so many goes back to where the target was lost."""
GLIMPSE_ABOVE = 0.2
LOOKS_AFAR = 2
"""In a row, between looks at the best guess; one fewer while something is glimpsed there."""
FIRST_STAY, STAY = 9, 4
"""Looks for which the search waits on a glimpse: where the target was lost, and at a new guess."""
NEWS, SURVEY, REMEMBERED = 12, 15, 150
"""Looks: the last, which may show the target; the fewest and most that tell of strangers."""
MARGIN = 0.9
"""In log odds, over the likeliest stranger."""
LEAST_BAR = 0.55


class Recovery:
    def __init__(self, settings: LoopSettings, search: Search | None, box: Array) -> None:
        self._settings, self._search, self._lost_at = settings, search, box
        self._moved, self._searches = False, 0
        self._seen: deque[float] = deque(maxlen=REMEMBERED)
        self._lead: Array | None = None
        self._looks_at_lead = self._looks_afar = self._sightings = 0
        self._stay = FIRST_STAY
        self.confidence = 0.0
        """Of the last look at the best guess."""

    @property
    def regained(self) -> bool:
        """With a search, any sighting may be of a stranger far from where the target was."""
        return self._sightings >= (self._settings.regain_sightings if self._search else 1)

    def next_place(self, frame: Frame, guess: Array) -> Array | None:
        """None for the best guess."""
        if not self._moved:
            self._lost_at = guess
        if self._lead is not None:
            return self._lead
        glimpsed = self.confidence > GLIMPSE_ABOVE
        due = self._looks_afar >= LOOKS_AFAR - glimpsed or (glimpsed and self._stay > 0)
        if self._search is None or self._sightings or due:
            return None
        self._searches += 1
        if self._moved and self._searches % BACK_EVERY == 0:
            return self._lost_at
        return self._search.next_place(frame, self._lost_at)

    def weigh(self, best: Proposal, afar: bool) -> bool:
        """Take in a look; returns whether it found a better guess afar."""
        confidence = best.confidence
        self._sightings = self._sightings + 1 if confidence > self._bar() else 0
        self._seen.append(confidence)
        to_beat = max(chance(log_odds(self.confidence) + LOYALTY), GUESS_ABOVE)
        better = afar and (confidence > to_beat or self._sightings > 0)
        self._moved |= better
        self._stay = STAY if better else self._stay - 1
        if better or not afar:
            self.confidence, self._looks_afar = confidence, 0
        else:
            self._looks_afar += 1
        promising = self._looks_afar and confidence > self._settings.follow_above
        self._looks_at_lead = (self._looks_at_lead + 1) % LOOKS_AT_A_LEAD if promising else 0
        self._lead = best.box if self._looks_at_lead else None
        return better

    def _bar(self) -> float:
        """Where nothing has looked like the target for a while, a newcomer needs less proof."""
        strangers, strictest = list(self._seen)[:-NEWS], self._settings.regain_above
        if len(strangers) < SURVEY:
            return strictest
        return min(max(chance(log_odds(max(strangers)) + MARGIN), LEAST_BAR), strictest)
