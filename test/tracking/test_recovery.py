"""What it takes for a lost target to be believed, given the confidence of each look."""

import numpy as np
import pytest
from helpers import texture

from manet_ros.config import REALTIME
from manet_ros.imaging.rig import plain_frame
from manet_ros.tracking.colours import Colours
from manet_ros.tracking.proposals import Proposal
from manet_ros.tracking.recovery import Recovery
from manet_ros.tracking.search import Search

FRAME, BOX = plain_frame({"rgb": texture(0, (320, 240))}), np.array([100.0, 100, 20, 30])


def lost(unbroken=False, confidence=0.0):
    colours = Colours()
    colours.learn(FRAME, BOX)
    return Recovery(REALTIME, Search(colours, FRAME, BOX), unbroken, confidence)


def look(recovery, confidence, afar=False):
    return recovery.weigh(Proposal(None, BOX, BOX, confidence, {}), afar)


@pytest.mark.parametrize(
    ("confidences", "unbroken", "believed"),
    [
        pytest.param([0.95], False, False, id="one sighting"),
        pytest.param([0.95, 0.95], False, True, id="two strong ones"),
        pytest.param([0.75] * 2, False, False, id="before the scene is known"),
        pytest.param([0] * 40 + [0.75] * 2, False, False, id="too soon to call the scene empty"),
        pytest.param([0] * 50 + [0.75] * 2, False, True, id="a newcomer in an empty scene"),
        pytest.param([0] * 50 + [0.65] * 9, False, False, id="a faint likeness in an empty scene"),
        pytest.param([0.7] + [0] * 50 + [0.75] * 2, False, False, id="like an earlier stranger"),
        pytest.param([0.75] * 400, False, False, id="a look-alike that stays"),
        pytest.param([0.3, 0.6, 0.6], True, True, id="followed all along"),
        pytest.param([0.0, 0.6, 0.6], True, False, id="not after a gap"),
    ],
)
def test_the_proof_asked_for(confidences, unbroken, believed):
    recovery, verdicts = lost(unbroken), []
    for confidence in confidences:
        look(recovery, confidence)
        verdicts.append(recovery.regained)
    assert verdicts[-1] == any(verdicts) == believed


def test_the_best_guess_moves_only_for_a_clearly_better_place():
    recovery = lost()
    look(recovery, 0.4)
    assert not look(recovery, 0.5, afar=True)
    assert look(recovery, 0.7, afar=True)


def test_a_box_that_was_being_followed_is_not_given_up_for_a_weaker_one():
    assert not look(lost(confidence=0.7), 0.5, afar=True)


def test_the_place_of_the_loss_is_looked_at_again_even_at_another_resolution():
    recovery, places = lost(), []
    larger = plain_frame({"rgb": texture(0, (640, 480))})
    recovery.next_place(FRAME, BOX)
    assert look(recovery, 0.5, afar=True)
    for _ in range(10):
        places.append(recovery.next_place(larger, BOX + np.array([150, 0, 0, 0])))
        look(recovery, 0.0, afar=places[-1] is not None)
    assert any(place is not None and np.allclose(place, 2 * BOX) for place in places)
