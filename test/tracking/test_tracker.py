import numpy as np
import pytest
import torch
from helpers import follow, overlaps, texture

from manet_ros import State, Tracker
from manet_ros.config import PAPER
from manet_ros.data.layouts import open_sequence
from manet_ros.evaluation.protocols import plain_rates
from manet_ros.evaluation.running import track_boxes

NAN = float("nan")


def test_the_walker_is_followed_through_darkness_and_crossover(tracker, frames, truth):
    targets = follow(tracker, frames, truth[0])
    assert overlaps(targets, truth).min() > 0.4 and overlaps(targets, truth).mean() > 0.7
    assert np.mean([target.state is State.TRACKING for target in targets]) > 0.95
    assert all(
        0 <= t.confidence <= 1 and sum(t.weights.values()) == pytest.approx(1) for t in targets
    )
    assert np.mean([target.weights["thermal"] for target in targets[28:50]]) > 0.6  # darkness
    assert np.mean([target.weights["rgb"] for target in targets[78:100]]) > 0.5  # the warm wall


@pytest.mark.parametrize("name", ["Quarreling", "aftertree", "elecbike3"])
def test_real_sequences(tracker, data, name):
    sequence = open_sequence(data / "rgbt" / name)
    assert plain_rates(track_boxes(tracker, sequence), sequence.full_truths())["sr"] > 65


def test_imagenet_weights_track_without_any_training(frames, truth):
    targets = follow(Tracker(weights="imagenet"), frames[:40], truth[0])
    assert overlaps(targets, truth).mean() > 0.6


@pytest.mark.parametrize("ablation", ["no-ma", "no-ia", "no-head", "no-weights"])
def test_an_ablation_is_another_working_tracker(tracker, frames, truth, ablation):
    targets = follow(Tracker(ablation=ablation), frames[:12], truth[0])
    assert targets != follow(tracker, frames[:12], truth[0])
    assert overlaps(targets, truth).mean() > 0.5


def test_the_seed_decides_and_the_callers_seed_is_left_alone(tracker, frames, truth):
    before = torch.get_rng_state()
    with torch.inference_mode():
        fresh = follow(Tracker(), frames[:10], truth[0])
    assert torch.equal(torch.get_rng_state(), before)
    follow(tracker, frames[50:55], truth[50])
    assert follow(tracker, frames[:10], truth[0]) == fresh
    assert follow(Tracker(seed=1), frames[:10], truth[0]) != fresh


@pytest.mark.parametrize("enabled", [True, False])
def test_a_callers_autocast_changes_nothing(tracker, frames, truth, enabled):
    expected = follow(tracker, frames[:10], truth[0])
    with torch.autocast("cpu", enabled=enabled):
        assert follow(tracker, frames[:10], truth[0]) == expected
        assert torch.is_autocast_enabled("cpu") == enabled


def test_a_reused_image_buffer_changes_nothing(tracker, frames, truth):
    buffers = {name: image.copy() for name, image in frames[0].items()}
    targets = [tracker.initialize(truth[0], **buffers)]
    for images in frames[1:10]:
        for name, image in images.items():
            buffers[name][:] = image
        targets.append(tracker.update(**buffers))
    assert targets == follow(tracker, frames[:10], truth[0])


@pytest.mark.parametrize(
    "cameras",
    [
        lambda i: ["rgb"],
        lambda i: ["thermal"],
        lambda i: [["rgb", "thermal"], ["rgb"], ["thermal"]][i % 3],
        lambda i: ["rgb"] if i < 3 else ["rgb", "thermal"] if i < 8 else ["thermal"],
        lambda i: ["rgb"] if i < 8 else ["thermal"],
        lambda i: [["rgb"], ["thermal"]][i % 2],
    ],
    ids=["rgb", "thermal", "in turns", "joins late", "takes over", "never together"],
)
def test_cameras_may_be_left_out(tracker, frames, truth, cameras):
    some = [{name: images[name] for name in cameras(i)} for i, images in enumerate(frames[:15])]
    targets = follow(tracker, some, truth[0])
    assert overlaps(targets, truth).min() > 0.5
    assert all(target.state is State.TRACKING for target in targets)
    assert {name for name, weight in targets[-1].weights.items() if weight} == set(cameras(14))


@pytest.mark.parametrize(
    "recode",
    [
        lambda image: image.astype(np.uint16) + 7900,
        lambda image: image.astype(np.int16) - 3000,
        lambda image: np.where(np.eye(*image.shape), NAN, image / 10 + 273),
        lambda image: np.ma.masked_less(image / 10, np.median(image) / 10),
        lambda image: np.dstack([image] * 3),
        lambda image: image[..., None],
        lambda image: 255 - image,
        lambda image: image[::2, ::2],
    ],
    ids=[
        "16-bit",
        "signed",
        "kelvin with NaN",
        "masked",
        "3 channels",
        "1 channel",
        "black-hot",
        "half size",
    ],
)
def test_thermal_in_any_form_carries_the_track_into_darkness(tracker, frames, truth, recode):
    recoded = [images | {"thermal": recode(images["thermal"])} for images in frames[15:40]]
    assert overlaps(follow(tracker, recoded, truth[15]), truth[15:]).min() > 0.5


def test_a_change_of_resolution_keeps_the_track(tracker, frames, truth):
    follow(tracker, frames[:3], truth[0])
    larger = {name: image.repeat(2, 0).repeat(2, 1) for name, image in frames[3].items()}
    assert overlaps([tracker.update(**larger)], 2 * truth[3:])[0] > 0.6


@pytest.mark.parametrize("size", [(4, 4), (8, 8), (6, 30), (4, 40), (150, 110)])
def test_targets_of_any_size(tracker, size):
    truth = np.array([(20 + step, 25, *size) for step in range(12)])
    frames = [{"thermal": texture(0, (240, 160))[..., 0] // 4} for _ in truth]
    for images, (x, y, w, h) in zip(frames, truth, strict=True):
        images["thermal"][y : y + h, x : x + w] = 230
    assert overlaps(follow(tracker, frames, truth[0]), truth).mean() > 0.5


def test_bad_input_is_one_error_and_leaves_the_track_as_it_was(tracker, frames, truth):
    expected = follow(tracker, frames[:6], truth[0])
    follow(tracker, frames[:5], truth[0])
    for box, message in [
        ((5, 5, 0, 9), "empty"),
        ((5, 5, -9, 9), "empty"),
        ((NAN, 5, 9, 9), "NaN"),
        ((900, 5, 9, 9), "outside the 320x180 image"),
        ((1, 2, 3), "four numbers"),
        (None, "four numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            tracker.initialize(box, **frames[5])
    for images, message in [
        ({}, "no image"),
        ({"rgb": "frame.png"}, "NumPy array"),
        ({"rgb": np.zeros((3, 90, 90))}, "HxWx3"),
        ({"rgb": np.zeros((0, 0, 3))}, "each side"),
        ({"rgb": np.zeros((9, 9000, 3))}, "each side"),
        ({"sonar": frames[5]["rgb"]}, "no modality 'sonar'"),
        (frames[5] | {"thermal": np.full((90, 90), NAN)}, "only NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            tracker.update(**images)
    assert tracker.update(**frames[5]) == expected[5]


def test_update_needs_a_target_and_options_are_checked(frames):
    with pytest.raises(ValueError, match="call initialize"):
        Tracker().update(**frames[0])
    for options in ({"preset": "fast"}, {"seed": -1}, {"device": "gpu"}, {"ablation": "all"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            Tracker(**options)


def test_the_paper_preset_has_the_papers_numbers():
    assert (PAPER.candidates, PAPER.best) == (256, 1)
    assert (PAPER.first_positives, PAPER.first_negatives, PAPER.first_iterations) == (500, 5000, 30)
    overlaps = (PAPER.positive_overlap, PAPER.first_negative_overlap, PAPER.negative_overlap)
    assert overlaps == (0.7, 0.5, 0.3)
    assert (PAPER.first_rate, PAPER.update_rate, PAPER.fc6_rate_factor) == (1e-4, 2e-4, 10)


def test_a_receiver_that_fails_does_not_cost_the_track(tracker, frames, truth):
    tracker.initialize(truth[0], **frames[0])
    with pytest.raises(ConnectionError), tracker.updating(frames[1]):
        raise ConnectionError
    targets = [tracker.update(**images) for images in frames[2:10]]
    assert overlaps(targets, truth[2:]).min() > 0.6


@pytest.mark.parametrize("size", [(12, 120), (8, 160), (200, 8)])
def test_a_pole_keeps_its_shape(tracker, size):
    scenery, pole = texture(0, (480, 360), grain=20), texture(1, size, grain=50)
    truth = np.array([(100 + 2 * step, 100 + step, *size) for step in range(20)])
    frames = [{"rgb": scenery.copy()} for _ in truth]
    for images, (x, y, width, height) in zip(frames, truth, strict=True):
        images["rgb"][y : y + height, x : x + width] = pole
    assert overlaps(follow(tracker, frames, truth[0]), truth)[10:].mean() > 0.7
