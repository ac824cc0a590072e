"""The tracker says when it does not see the target, and trusts each camera as far as it sees."""

import numpy as np
import pytest
from helpers import follow, overlaps, texture

from manet_ros import State, Tracker
from manet_ros.config import REALTIME
from manet_ros.data.scene import SceneCamera
from manet_ros.imaging.frame import Frame
from manet_ros.imaging.rig import plain_frame
from manet_ros.model.runtime import CLOSE_SIDE
from manet_ros.tracking import detection
from manet_ros.tracking.motion import Motion
from manet_ros.tracking.search import Search
from manet_ros.tracking.templates import Templates

SIZE = (480, 270)
AWAY = (-500, -500, 25, 60)


def film(path):
    """The generated scene with the walker on this path."""
    truth = np.array(path, float)
    cameras = {name: SceneCamera(name, truth, SIZE, seed=3) for name in ("rgb", "thermal")}
    streams = zip(*(camera.read(range(len(truth))) for camera in cameras.values()), strict=True)
    return [dict(zip(cameras, images, strict=True)) for images in streams], truth


def test_an_absent_target_is_lost_and_found_again_elsewhere(tracker):
    there = [(20 + step, 150, 25, 60) for step in range(20)]
    back = [(445 - step / 2, 40, 25, 60) for step in range(30)]
    frames, truth = film(there + [AWAY] * 60 + back)
    targets = follow(tracker, frames, truth[0])
    states = [target.state for target in targets]
    assert set(states[:20]) == {State.TRACKING}
    assert states[22] is State.UNCERTAIN and set(states[35:80]) == {State.LOST}
    assert max(target.confidence for target in targets[22:80]) < 0.5
    assert states[-1] is State.TRACKING and overlaps(targets, truth)[-1] > 0.5


def test_a_twin_that_was_beside_the_target_does_not_take_its_place(tracker):
    truth = np.array([(200 + step, 120, 36, 36) for step in range(24)])
    frames = [{"rgb": texture(0, SIZE, 40) // 2} for _ in truth]
    for step, (images, (x, y, w, h)) in enumerate(zip(frames, truth, strict=True)):
        shown = {x: not 12 <= step < 20, x - 44: step >= 10}
        for left in filter(shown.get, shown):
            images["rgb"][y : y + h, left : left + w] = texture(5, (w, h), 9)
    targets = follow(tracker, frames, truth[0])
    assert {target.state for target in targets[12:20]} == {State.UNCERTAIN}
    assert targets[-1].state is State.TRACKING and overlaps(targets, truth).min() > 0.5


def test_a_hidden_target_is_predicted(tracker):
    path = [(10 + 2 * step, 150, 25, 60) for step in range(30)]
    frames, _ = film(path[:20] + [AWAY] * 5 + path[25:])
    targets = follow(tracker, frames, path[0])
    assert targets[24].state is State.UNCERTAIN and targets[-1].state is State.TRACKING
    assert overlaps(targets, np.array(path))[20:].min() > 0.5


@pytest.mark.parametrize("other", [{}, {"thermal": texture(0, SIZE)}], ids=["alone", "left alone"])
def test_a_camera_that_has_always_been_black_is_never_tracking(tracker, other):
    black = {"rgb": np.zeros((*SIZE[::-1], 3), np.uint8)}
    targets = follow(tracker, [black | other] * 2 + [black] * 20, (200, 100, 25, 60))
    assert State.TRACKING not in {target.state for target in targets[2:]}


def test_a_camera_that_was_black_at_the_start_learns_the_target_once_it_sees(tracker, monkeypatch):
    started, start = [], Templates.start
    monkeypatch.setattr(
        Templates, "start", lambda *given: started.append(given[1][0].frame) or start(*given)
    )
    frames, truth = film([(20 + step, 150, 25, 60) for step in range(30)])
    for images in frames[:5] + frames[18:24]:
        images["rgb"] *= 0
    assert overlaps(follow(tracker, frames, truth[0]), truth).min() > 0.5
    _, again = started  # and not after the second darkness
    assert again.images.keys() == {"rgb"} and again.images["rgb"].any()


def test_a_camera_that_takes_over_does_not_begin_on_background(tracker):
    frames, truth = film([(20 + step, 150, 25, 60) for step in range(8)] + [AWAY] * 15)
    shown = [{"rgb": f["rgb"]} for f in frames[:8]] + [
        {"thermal": f["thermal"]} for f in frames[8:]
    ]
    assert State.TRACKING not in {target.state for target in follow(tracker, shown, truth[0])[8:]}


def test_a_jerk_of_the_camera_is_followed(tracker):
    frames, truth = film([(80, 150, 12, 28)] * 8)
    frames[4:] = [{n: np.roll(image, -55, 1) for n, image in f.items()} for f in frames[4:]]
    truth[4:, 0] -= 55  # beyond the search region
    assert overlaps(follow(tracker, frames, truth[0]), truth).min() > 0.5


@pytest.mark.parametrize(("cameras", "least"), [(("rgb", "thermal"), 12), (("rgb",), 0)])
def test_close_looks_save_time_but_do_not_lose_a_target_that_leaps(monkeypatch, cameras, least):
    sides, crop = [], Frame.crop
    monkeypatch.setattr(Frame, "crop", lambda *given: sides.append(given[-1][0]) or crop(*given))
    frames, truth = film([(60 + step - 45 * (step > 18), 150, 25, 60) for step in range(22)])
    shown = [{name: images[name] for name in cameras} for images in frames]
    targets = follow(Tracker(device="cpu"), shown, truth[0])
    close = sides.count(CLOSE_SIDE) / len(cameras)
    assert close >= least and bool(close) == bool(least)
    assert {target.state for target in targets} == {State.TRACKING}
    assert overlaps(targets, truth).min() > 0.5


def test_each_place_of_a_search_gets_a_close_look_but_the_best_guess_does_not(monkeypatch):
    frames, truth = film([(20, 150, 25, 60)] * 3 + [AWAY] * 70)
    tracker, sides, crop = Tracker(device="cpu"), [], Frame.crop
    follow(tracker, frames[:60], truth[0])  # until the survey is over
    monkeypatch.setattr(Frame, "crop", lambda *given: sides.append(given[-1][0]) or crop(*given))
    monkeypatch.setattr(Search, "next_place", lambda *_: sides.append("search") or truth[0])
    for images in frames[60:]:
        assert tracker.update(**images).state is State.LOST
    assert sides.count(CLOSE_SIDE) == 2 * sides.count("search") > 0


@pytest.mark.parametrize("start", [0, 8])
@pytest.mark.parametrize("fault", ["black", "noise", "frozen"])
@pytest.mark.parametrize("camera", ["rgb", "thermal"])
def test_a_failed_camera_is_not_listened_to(tracker, camera, fault, start):
    frames, truth = film([(15 + 2 * step, 150, 25, 60) for step in range(24)])
    last, rng = frames[start][camera], np.random.default_rng(0)
    for images in frames[start:]:
        noise = rng.integers(0, 256, last.shape, np.uint8)
        images[camera] = {"black": 0 * last, "noise": noise, "frozen": last}[fault]
    targets = follow(tracker, frames, truth[0])
    assert overlaps(targets, truth).min() > 0.5
    assert targets[-1].state is State.TRACKING and targets[-1].weights[camera] < 0.2


@pytest.mark.parametrize("camera", ["rgb", "thermal"])
def test_noise_gains_no_weight_while_the_camera_that_sees_is_unsure(tracker, camera):
    path = [(15 + 2 * step, 150, 25, 60) for step in range(24)]
    (frames, truth), rng = film(path[:12] + [AWAY] * 6 + path[18:]), np.random.default_rng(0)
    for images in frames:
        images[camera] = rng.integers(0, 256, images[camera].shape, np.uint8)
    targets = follow(tracker, frames, truth[0])
    assert max(target.weights[camera] for target in targets[1:]) < 0.1


@pytest.mark.parametrize(("blind", "close"), [(False, True), (True, False)])
def test_a_close_look_needs_more_calm_beside_a_blind_camera(monkeypatch, blind, close):
    frames, truth = film([(60, 150, 25, 60)] * 8)
    for seed, images in enumerate(frames if blind else []):
        images["rgb"] = texture(seed, SIZE, 1)
    sides, crop = [], Frame.crop
    monkeypatch.setattr(Frame, "crop", lambda *given: sides.append(given[-1][0]) or crop(*given))
    monkeypatch.setattr(detection, "chance", lambda _: 0.88)
    targets = follow(Tracker(device="cpu"), frames, truth[0])
    assert {target.state for target in targets} == {State.TRACKING}
    assert (CLOSE_SIDE in sides) == close


def test_a_camera_that_was_blind_takes_over_once_it_alone_sees(tracker):
    frames, truth = film([(15 + step, 150, 25, 60) for step in range(50)])
    rng = np.random.default_rng(0)
    for images, camera in zip(frames[5:], ["rgb"] * 30 + ["thermal"] * 15, strict=True):
        images[camera] = rng.integers(0, 256, images[camera].shape, np.uint8)
    targets = follow(tracker, frames, truth[0])
    assert overlaps(targets, truth).min() > 0.5
    assert targets[-1].state is State.TRACKING and targets[-1].weights["rgb"] > 0.9


def test_a_lepton_beside_a_60_hz_camera_carries_the_track_at_night(tracker):
    frames, truth = film([(20 + step / 3, 150, 25, 60) for step in range(70)])
    shown = [
        {"rgb": texture(step, SIZE, 1) // 32, "thermal": frames[step - step % 7]["thermal"]}
        for step in range(70)
    ]
    late = follow(tracker, shown, truth[0])[30:]
    assert all(t.state is State.TRACKING and t.weights["thermal"] > 0 for t in late)


def test_a_scene_that_stands_still_is_not_a_frozen_camera(tracker):
    frames, truth = film([(40, 150, 25, 60)])
    targets = follow(tracker, frames * 15, truth[0])
    assert targets[-1].state is State.TRACKING and overlaps(targets, truth).min() > 0.7


@pytest.mark.parametrize("grain", [4, 8, 16])
def test_a_patch_of_random_texture_is_not_taken_for_a_blind_camera(tracker, grain):
    truth = np.array([(100 + 3 * step, 100 + step, 48, 40) for step in range(20)])
    frames = [{"rgb": texture(0, SIZE, grain), "thermal": texture(1, SIZE, grain)} for _ in truth]
    for images, (x, y, w, h) in zip(frames, truth, strict=True):
        for seed, image in enumerate(images.values(), start=2):
            image[y : y + h, x : x + w] = texture(seed, (w, h), grain)
    targets = follow(tracker, frames, truth[0])
    assert targets[-1].state is State.TRACKING and overlaps(targets, truth).min() > 0.5


def test_a_steady_growth_is_predicted_while_the_target_is_seen():
    frame, box = plain_frame({"rgb": texture(0, SIZE)}), np.array([200.0, 120, 20, 30])
    motion = Motion(REALTIME, frame, box)
    for _ in range(15):
        motion.predict(frame)
        box = box * (1, 1, 1.05, 1.05)
        motion.correct(box, jumped=False)
    for _ in range(20):
        motion.predict(frame)
    assert 1.03 < motion.box[2] / box[2] < 1.1


def test_a_target_that_keeps_its_place_in_the_image_or_in_the_scene_has_not_jumped():
    scene, box = texture(0, SIZE), np.array([200.0, 120, 20, 30])
    motion = Motion(REALTIME, plain_frame({"rgb": scene}), box)
    motion.predict(plain_frame({"rgb": np.roll(scene, 25, axis=1)}))
    expected = [motion.expects(box + np.array([shift, 0, 0, 0])) for shift in (-25, 0, 25, 50)]
    assert expected == [False, True, True, False]


def test_a_camera_that_follows_the_target_does_not_mislead_the_prediction():
    def frame(step):
        """The scenery rushes by unevenly, while the target stays where it is in the image."""
        return plain_frame({"rgb": np.roll(texture(0, SIZE), 14 * step + 9 * (step % 2), axis=1)})

    box = np.array([200.0, 120, 20, 30])
    motion = Motion(REALTIME, frame(0), box)
    for step in range(1, 16):
        motion.predict(frame(step))
        if step < 10:
            motion.correct(box, jumped=False)
        motion.watch(frame(step), "rgb")
    assert motion.box == pytest.approx(box, abs=1)
