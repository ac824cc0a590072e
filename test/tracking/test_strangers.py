"""What was seen together with the target is not taken for it while it is away."""

import numpy as np
import pytest
from helpers import follow, overlaps, texture

from manet_ros import State, Tracker
from manet_ros.imaging.rig import plain_frame
from manet_ros.tracking import gallery
from manet_ros.tracking.opinions import Opinions
from manet_ros.tracking.views import Encoder

SIZE, SIDE = (480, 270), 36
SEEN, AWAY, BACK = 12, 50, 25


def scene(seed):
    """A look-alike stands far off throughout, while the target leaves and returns elsewhere."""
    target = texture(seed, (SIDE, SIDE), 9)
    alike = target.copy()
    alike[:12] = texture(seed + 100, (SIDE, 12), 9)
    places = [(60 + step, 60) for step in range(SEEN)] + [None] * AWAY + [(230, 40)] * BACK
    frames = []
    for place in places:
        image = texture(0, SIZE, 40) // 2
        image[190 : 190 + SIDE, 380 : 380 + SIDE] = alike
        if place:
            image[place[1] : place[1] + SIDE, place[0] : place[0] + SIDE] = target
        frames.append(image)
    return frames, np.array([(*(place or (-99, -99)), SIDE, SIDE) for place in places], float)


def as_rgb(frames):
    return ({"rgb": image} for image in frames)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_look_alike_far_off_is_not_taken_but_the_target_is(tracker, seed):
    frames, truth = scene(seed)
    targets = follow(tracker, as_rgb(frames), truth[0])
    assert State.TRACKING not in {target.state for target in targets[SEEN : SEEN + AWAY]}
    assert targets[-1].state is State.TRACKING and overlaps(targets, truth)[-1] > 0.5


def test_the_caller_may_read_every_image_into_one_array(tracker):
    frames, truth = scene(1)

    def reused():
        buffer = np.empty_like(frames[0])
        for image in frames:
            buffer[:] = image
            yield buffer

    assert follow(tracker, as_rgb(reused()), truth[0]) == follow(tracker, as_rgb(frames), truth[0])


def test_a_frame_has_one_look_even_while_strangers_are_met(tracker, monkeypatch):
    frames, truth = scene(1)
    tracker.initialize(truth[0], frames[0])
    looks, look = [], Encoder.look
    monkeypatch.setattr(Encoder, "look", lambda *a, **named: looks.append(1) or look(*a, **named))
    for image in frames[1:]:
        tracker.update(image)
    assert len(looks) == len(frames) - 1


def test_a_camera_that_stops_during_a_loss_has_no_weight(tracker):
    frames, truth = scene(1)
    tracker.initialize(truth[0], frames[0], frames[0])
    for step, image in enumerate(frames[1 : SEEN + 20]):
        lone = ("rgb", "thermal")[step % 2]
        given = {lone: image} if step > SEEN else {"rgb": image, "thermal": image}
        weights = tracker.update(**given).weights
        assert sum(weights[camera] for camera in given) == pytest.approx(1)


@pytest.mark.parametrize("camera", ["rgb", "thermal"])
def test_no_stranger_comes_from_a_blind_camera(tracker, monkeypatch, camera):
    (frames, truth), asked, rivals = scene(1), [], Opinions.rivals
    monkeypatch.setattr(Opinions, "rivals", lambda *a: asked.append(a[-1].tolist()) or rivals(*a))
    pairs = [
        {"rgb": image, "thermal": image, camera: texture(step, SIZE, 1)}
        for step, image in enumerate(frames[: SEEN + 10])
    ]
    follow(tracker, pairs[:SEEN], truth[0])
    while_seen = len(asked)
    for images in pairs[SEEN:]:
        tracker.update(**images)
    assert len(asked) > while_seen > 0
    del asked[0]  # at the start, nothing is known of either
    assert asked == [[camera != "rgb", camera != "thermal"]] * len(asked)


def test_a_portrait_is_of_what_the_box_holds_wherever_that_is():
    frames, truth = scene(1)
    encoder, elsewhere = Tracker(device="cpu")._encoder, np.array([0, 60, 0, 0])
    first, later = (encoder.look(plain_frame({"rgb": frames[i]}), truth[i] + 9) for i in (0, -1))
    album = gallery.Album()
    album.add(*gallery.portraits(first, truth[:1]))
    same, other = gallery.portraits(later, np.array([truth[-1], truth[-1] + elsewhere]))
    assert album.likeness(same)[0] > 0.85 and album.likeness(other)[0] < 0.6
    assert gallery.portraits(later, truth[:0]) == []


def test_a_full_album_keeps_its_first_portrait_and_its_variety():
    album, distinct = gallery.Album(), np.eye(2 * gallery.KEPT)
    for row in [*distinct[: gallery.KEPT], *[distinct[5]] * 100, distinct[-1]]:
        album.add({"rgb": row})
    known = [album.likeness({"rgb": row}) == [1] for row in distinct]
    assert known[0] and known[-1] and sum(known) == gallery.KEPT
    assert album.likeness({"thermal": distinct[0]}) == [gallery.UNRELATED]


@pytest.mark.parametrize(
    ("target", "stranger", "in_place", "least", "most"),
    [
        pytest.param(0.85, 0.6, False, 2, np.inf, id="plainly the target"),
        pytest.param(0.55, 0.65, True, 0, 0, id="like nothing known"),
        pytest.param(0.78, 0.8, True, -2, -0.5, id="doubtful, where the target should be"),
        pytest.param(0.78, 0.8, False, -np.inf, -3, id="doubtful, and elsewhere"),
    ],
)
def test_what_a_likeness_is_worth(target, stranger, in_place, least, most):
    assert least <= gallery.Likeness(target, stranger).revise(0, in_place) <= most
