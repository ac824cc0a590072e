import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manet_ros import boxes
from manet_ros.imaging.frame import GREY
from manet_ros.training.framing import Framing, surrounded

OBJECT = np.array([40.0, 30, 40, 60])
PLAIN = Framing(np.zeros(4))


def painted(box):
    crop = np.zeros((129, 129, 3), np.uint8)
    x, y, width, height = box.astype(int)
    crop[y : y + height, x : x + width] = 255
    return crop


def white_box(crop):
    rows, columns = np.nonzero(crop[..., 0] == 255)
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


@given(st.integers(0, 1000))
def test_a_cut_off_box_holds_what_is_left_of_its_object(seed):
    framing, crop = PLAIN.cut_off(np.random.default_rng(seed)), painted(OBJECT)
    framing.end_picture(crop, OBJECT)
    assert white_box(crop) == pytest.approx(framing.box(OBJECT), abs=1)
    assert 0.35 <= boxes.overlap(framing.box(OBJECT), OBJECT) <= 0.9
    assert (crop == GREY).any()


@given(st.integers(0, 1000))
def test_a_mirrored_crop_is_cut_off_at_the_other_side(seed):
    framing = PLAIN.cut_off(np.random.default_rng(seed))
    box, mirrored = framing.box(OBJECT), framing.mirrored().box(OBJECT)
    assert boxes.centre(box)[0] + boxes.centre(mirrored)[0] == pytest.approx(120)
    assert box[1:] == pytest.approx(mirrored[1:])


def test_a_backdrop_replaces_only_what_lies_beyond_the_picture():
    crop, backdrop = painted(OBJECT), np.full((129, 129, 3), 7, np.uint8)
    whole = surrounded(np.random.default_rng(0), crop, OBJECT, backdrop)
    assert white_box(whole) == pytest.approx(OBJECT, abs=3)
    assert np.unique(whole).tolist() == [7, 255]
