import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from helpers import texture
from hypothesis import given
from hypothesis import strategies as st

from manet_ros import boxes
from manet_ros.config import PAPER, REALTIME
from manet_ros.imaging.rig import plain_frame
from manet_ros.model.adapters import GRADIENT_CLIP, MOMENTUM, WEIGHT_DECAY
from manet_ros.model.loading import load_network
from manet_ros.tracking.colours import Colours
from manet_ros.tracking.descent import Descent
from manet_ros.tracking.learner import Learner
from manet_ros.tracking.memory import SampleMemory
from manet_ros.tracking.regression import BoxRegressor
from manet_ros.tracking.sampling import Sampler
from manet_ros.tracking.search import Search


@given(st.floats(2, 900), st.floats(2, 900), st.sampled_from([PAPER, REALTIME]))
def test_every_shape_of_target_gets_its_samples(width, height, settings):
    box, sampler = np.array([3, 4, width, height]), Sampler(np.random.default_rng(0), settings)
    near, away = sampler.positives(box, 40), sampler.negatives(box, 90, 0.3)
    assert (len(near), len(away), len(sampler.near_misses(box, 30))) == (40, 90, 30)
    assert boxes.overlap(near, box).min() > 0.7 and boxes.overlap(away, box).max() < 0.3


def test_the_memory_keeps_the_newest_rows():
    rows = torch.arange(9.0)[:, None]
    memory = SampleMemory(5, rows[:3])
    memory.add(rows[3:6])
    memory.add(rows[6:])
    assert sorted(memory.draw(9, torch.Generator()).ravel().tolist()) == [4, 5, 6, 7, 8]
    assert sorted(memory.draw(9, torch.Generator(), newest=2).ravel().tolist()) == [7, 8]


@pytest.mark.parametrize("count", [24, 7])
@torch.no_grad()
def test_arrays_are_scored_as_tensors_are_while_the_ia_learns(count):
    network, generator = load_network("auto", ""), torch.Generator().manual_seed(0)
    positives, negatives, rows = torch.randn(3, 64, 2 * network.feature_size, generator=generator)
    learner, scores = Learner(network, positives, negatives, generator), []
    for _ in range(2):
        scores.append(learner.score_array(rows[:count].numpy()))
        assert scores[-1] == pytest.approx(learner.score(rows[:count]).numpy(), abs=1e-4)
        learner.update(long_term=True)
    assert scores[0] != pytest.approx(scores[1], abs=1e-2)


def test_the_regression_undoes_what_the_features_show():
    truth, sampler = np.array([50.0, 60, 30, 40]), Sampler(np.random.default_rng(0), PAPER)
    fit, fresh = sampler.near_misses(truth, 200), sampler.near_misses(truth, 20)
    regressor = BoxRegressor(torch.tensor(fit).float(), fit, truth, ridge=0.1)
    refined = regressor.refine(torch.tensor(fresh).float(), fresh)
    assert refined == pytest.approx(np.tile(truth, (20, 1)), abs=1.5)


def test_a_stranger_of_other_colours_is_told_from_the_target():
    def wearing(colour):
        image = texture(0, (200, 200)) // 4 + np.uint8([40, 120, 40])
        image[80:105, 90:110] = colour
        return plain_frame({"rgb": image})

    colours, box = Colours(), np.array([90.0, 80, 20, 40])
    colours.learn(wearing((20, 40, 200)), box)
    assert colours.strangeness(wearing((25, 45, 205)), box + 2) == 0
    assert colours.strangeness(wearing((230, 230, 230)), box) > 0.5


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_the_search_soon_reaches_a_target_of_another_size_and_pose(scale):
    def scene(*box):
        image = texture(0, (640, 360)) // 4 + np.uint8([40, 120, 40])
        x, y, width, height = map(int, box)
        image[y : y + height, x : x + width] = texture(x, (width, height)) // 8 + np.uint8(200)
        return plain_frame({"rgb": image})

    box, returned = np.array([90.0, 80, 20, 40]), np.array([480, 200, 20 * scale, 40 * scale])
    colours = Colours()
    colours.learn(scene(*box), box)
    search = Search(colours, scene(*box), box)
    for _ in range(40):  # every place has been tried while it was away
        search.next_place(scene(0, 0, 1, 1), box)
    places = np.array([search.next_place(scene(*returned), box) for _ in range(6)])
    assert (np.abs(boxes.centre(places) - boxes.centre(returned)) < places[:, 2:]).all(axis=1).any()


@pytest.mark.parametrize("kind", ["sgd", "adamw"])
def test_descent_steps_as_torchs_own_optimisers_do(kind):
    ours, theirs = ([torch.linspace(-1, 2, n).requires_grad_() for n in (6, 3)] for _ in range(2))
    descent = Descent(kind, ours[:1], ours[1:])
    groups = [{"params": theirs[:1], "lr": 0.1}, {"params": theirs[1:], "lr": 0.2}]
    optimizer = {
        "sgd": partial(torch.optim.SGD, momentum=MOMENTUM),
        "adamw": torch.optim.AdamW,
    }[kind](groups, weight_decay=WEIGHT_DECAY)
    for scale in (1, 100, 1, 100, 1):  # the large gradients are clipped
        descent.step(scale * torch.cat(ours).cos().sum(), 0.1, 0.2)
        (scale * torch.cat(theirs).cos().sum()).backward()
        torch.nn.utils.clip_grad_norm_(theirs, GRADIENT_CLIP)
        optimizer.step()
        optimizer.zero_grad()
    assert torch.allclose(torch.cat(ours), torch.cat(theirs))


def test_tracking_does_not_load_torchs_compiler():
    code = "import sys, manet_ros; manet_ros.Tracker(device='cpu').warm_up(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch.optim" in modules and "torch._dynamo" not in modules
