"""Tracking, in NumPy, reads from a map what training reads in torch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from manet_ros.model.checkpoint import new_network
from manet_ros.model.grids import sample_grids
from manet_ros.model.head import SHARPNESS, take_templates
from manet_ros.model.region import BIN_CENTRES, pooled

SIDE, CHANNELS = 11, 16
KEYS = np.random.default_rng(0).standard_normal((2, SIDE**2, CHANNELS), np.float32)
NETWORK = new_network("mobilenetv4", ("rgb",))
corners, sides = st.floats(-0.5, 1.2), st.floats(0.05, 1)
some_boxes = st.lists(st.tuples(corners, corners, sides, sides), min_size=1, max_size=3).map(
    lambda rows: np.array([rows], np.float32)
)


def test_a_grid_lies_on_its_box():
    cells = np.stack(np.meshgrid(*[np.linspace(0, 1, SIDE)] * 2), axis=2).reshape(1, -1, 2)
    (grid,) = sample_grids([cells], np.array([[[0.12, 0.5, 0.3, 0.44]]]), np.array([0, 1]))
    expected = [[(0.12, 0.5), (0.42, 0.5)], [(0.12, 0.94), (0.42, 0.94)]]
    assert grid[0, 0] == pytest.approx(np.array(expected))


@given(some_boxes)
def test_pooling_is_bilinear_even_beyond_the_map_and_in_the_order_of_stored_weights(boxes):
    maps = torch.from_numpy(KEYS).view(2, SIDE, SIDE, CHANNELS).permute(0, 3, 1, 2)
    bins = np.array([(x, y) for x in BIN_CENTRES for y in BIN_CENTRES])
    points = torch.from_numpy(2 * (boxes[..., None, :2] + bins * boxes[..., None, 2:]) - 1)
    sampled = F.grid_sample(maps, points.float().expand(2, -1, -1, -1), align_corners=True)
    expected = sampled.transpose(1, 2).flatten(2).numpy()
    trained = NETWORK.pool(maps, torch.from_numpy(boxes).expand(2, -1, -1))
    assert trained.numpy() == pytest.approx(np.concatenate(expected), abs=1e-4)


@given(some_boxes)
def test_tracking_pools_as_training_does(boxes):
    steps = 32 * (SIDE - 1) / 10  # puts every bin where OpenCV need not round it
    boxes = np.round(boxes[0] * steps) / steps
    cells = KEYS[0].reshape(SIDE, SIDE, CHANNELS)
    maps = torch.from_numpy(cells).permute(2, 0, 1)[None]
    trained = NETWORK.pool(maps, torch.from_numpy(boxes)[None]).numpy()
    assert pooled(cells, boxes).reshape(len(boxes), -1) == pytest.approx(trained, abs=1e-4)


@given(some_boxes)
def test_between_those_places_pooling_is_off_by_a_64th_of_a_cell_at_most(boxes):
    ramps = np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2))
    cells = np.sin(ramps * np.pi / (SIDE - 1))  # zero at the rim, like what lies beyond it
    cells = np.tile(cells.prod(axis=2, keepdims=True), CHANNELS)
    maps = torch.from_numpy(cells).permute(2, 0, 1)[None]
    trained = NETWORK.pool(maps, torch.from_numpy(boxes)).numpy()
    steepest = np.sqrt(2) * np.pi / (SIDE - 1)
    tracked = pooled(cells, boxes[0]).reshape(len(trained), -1)
    assert tracked == pytest.approx(trained, abs=steepest / 64)


def test_more_boxes_are_pooled_than_opencv_takes_at_once():
    cells, boxes = KEYS[0, :, :2].reshape(SIDE, SIDE, 2), np.tile(np.float32(0.3), (40000, 4))
    assert np.array_equal(pooled(cells, boxes), pooled(cells, boxes[:1]).repeat(40000, axis=0))


@given(some_boxes)
def test_templates_of_arrays_are_those_of_tensors(boxes):
    (tracked,) = take_templates([KEYS], boxes)
    (trained,) = take_templates([torch.from_numpy(KEYS)], torch.from_numpy(boxes))
    assert tracked.dtype == np.float32
    np.testing.assert_allclose(tracked, trained.numpy(), atol=1e-4 * SHARPNESS)
