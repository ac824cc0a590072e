import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manet_ros import boxes

places, sides = st.floats(-2000, 2000), st.floats(0.5, 2000)
any_box = st.tuples(places, places, sides, sides).map(np.array)
whole_box = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2).map(np.array)


@given(whole_box, whole_box)
def test_overlap_agrees_with_counting_pixels(a, b):
    masks = np.zeros((2, 40, 40), bool)
    for mask, (x, y, w, h) in zip(masks, (a, b), strict=True):
        mask[y : y + h, x : x + w] = True
    assert boxes.overlap(a, b) == pytest.approx(masks.all(0).sum() / masks.any(0).sum())


@given(any_box, any_box)
def test_overlap_is_symmetric_and_bounded(a, b):
    assert 0 <= boxes.overlap(a, b) == boxes.overlap(b, a) <= 1
    assert boxes.overlap(a, a) == pytest.approx(1)


@given(any_box)
def test_forms_round_trip(box):
    assert boxes.from_corners(boxes.to_corners(box)) == pytest.approx(box, abs=1e-6)
    assert boxes.from_centre(boxes.centre(box), box[2:]) == pytest.approx(box, abs=1e-6)
    assert boxes.relative_to(box, box) == pytest.approx([0, 0, 1, 1])


@given(any_box)
def test_a_kept_box_touches_the_image(box):
    kept = boxes.keep_in_image(box, (640, 480))
    assert boxes.area(boxes.intersection(kept, np.array([0, 0, 640, 480]))) > 0
    assert (kept[2:] <= (640, 480)).all()


def test_a_first_box_is_cut_to_the_image():
    assert boxes.first_box((-5, 470, 20, 20), (640, 480)).tolist() == [0, 470, 15, 10]
