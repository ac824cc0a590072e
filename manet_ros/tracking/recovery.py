"""While the target is LOST: where to look, the best guess so far, and when to believe it."""

from collections import deque

import numpy as np

from manet_ros import boxes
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
NEWS, FEWEST, REMEMBERED = 30, 15, 150
"""Looks: the last, which may show the target; the fewest and most that tell of strangers."""
MARGIN = 0.3
"""In log odds, over the likeliest stranger."""
UNBROKEN_BAR, NEWCOMER_BAR = 0.55, 0.7
"""A newcomer's is higher, since every passer-by gets a try at it while the target is away."""
WHOLE = (1, 1)
"""The place of the loss is kept in fractions of the image, whose resolution may change."""


class Recovery:
    def __init__(
        self, settings: LoopSettings, search: Search | None, unbroken: bool, confidence: float
    ) -> None:
        """`unbroken`: the box has been followed, if unsurely, since it was last TRACKING."""
        self._settings, self._search, self._unbroken = settings, search, unbroken
        self._seen: deque[float] = deque(maxlen=REMEMBERED)
        self._confidence = confidence  # of the last look at the best guess
        self.lead: Array | None = None
        """A promising box afar, to look at again."""
        self._lost_at, self._moved = np.zeros(4), False
        self._searches = self._looks_afar = self._looks_at_lead = self._sightings = 0
        self._stay = FIRST_STAY

    @property
    def regained(self) -> bool:
        """With a search, any sighting may be of a stranger far from where the target was."""
        return self._sightings >= (self._settings.regain_sightings if self._search else 1)

    def next_place(self, frame: Frame, guess: Array) -> Array | None:
        """None for the best guess."""
        if not self._moved:
            self._lost_at = boxes.rescale(guess, frame.size, WHOLE)
        if self.lead is not None:
            return self.lead
        glimpsed = self._confidence > GLIMPSE_ABOVE
        due = self._looks_afar >= LOOKS_AFAR - glimpsed or (glimpsed and self._stay > 0)
        if self._search is None or self._sightings or due:
            return None
        self._searches += 1
        lost_at = boxes.rescale(self._lost_at, WHOLE, frame.size)
        if self._moved and self._searches % BACK_EVERY == 0:
            return lost_at
        return self._search.next_place(frame, boxes.from_centre(boxes.centre(guess), lost_at[2:]))

    def weigh(self, best: Proposal, afar: bool) -> bool:
        """Take in a look; returns whether it found a better guess afar."""
        confidence, worth_following = best.confidence, best.confidence > self._settings.follow_above
        self._unbroken &= afar or worth_following
        self._sightings = self._sightings + 1 if confidence > self._bar(afar) else 0
        self._seen.append(confidence)

        to_beat = max(chance(log_odds(self._confidence) + LOYALTY), GUESS_ABOVE)
        better = afar and (self._sightings > 0 or (confidence > to_beat and not self._unbroken))
        self._stay -= 1
        if better:
            self._moved, self._unbroken, self._stay = True, False, STAY
        if better or not afar:
            self._confidence, self._looks_afar = confidence, 0
        else:
            self._looks_afar += 1

        promising = self._looks_afar and worth_following
        self._looks_at_lead = (self._looks_at_lead + 1) % LOOKS_AT_A_LEAD if promising else 0
        self.lead = best.box if self._looks_at_lead else None
        return better

    def _bar(self, afar: bool) -> float:
        """Where nothing has looked like the target for a while, a newcomer needs less proof."""
        strangers, strictest = list(self._seen)[:-NEWS], self._settings.regain_above
        if self._unbroken and not afar:
            bar = UNBROKEN_BAR
        elif len(strangers) < FEWEST:
            bar = strictest
        else:
            bar = max(chance(log_odds(max(strangers)) + MARGIN), NEWCOMER_BAR)
        return min(bar, strictest)
