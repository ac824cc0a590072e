from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import follow

from manet_ros import Tracker
from manet_ros.config import MODALITIES, REALTIME
from manet_ros.imaging.rig import plain_frame
from manet_ros.model.checkpoint import save_network
from manet_ros.model.head import LEARNED_KEY, SHARPNESS
from manet_ros.model.loading import load_network
from manet_ros.tracking.templates import Templates, other_anchors
from manet_ros.tracking.views import Encoder


@pytest.fixture(scope="module")
def renew(frames, truth):
    encoder = Encoder(load_network("auto", ""), torch.device("cpu"), "none")

    def renew(templates, index, *cameras, anchors=None):
        frame = plain_frame({camera: frames[index][camera] for camera in cameras})
        views = [encoder.look(frame, anchor) for anchor in anchors or [truth[index]]]
        if all(camera in templates for camera in cameras):
            templates.renew(*views, truth[index])
        else:
            templates.start(views, truth[index])
        return templates

    return renew


def of(templates, *cameras, missed=False):
    """Cameras x the older and the recent one x grid cells x channels."""
    return np.concatenate(templates.of(cameras, missed), axis=3)


def likeness(a, b):
    return (a * b).mean() * LEARNED_KEY / SHARPNESS**2


def test_only_the_recent_template_of_a_camera_in_view_is_renewed(renew):
    templates = renew(Templates(MODALITIES, 1, 0), 0, "rgb", "thermal")
    expected = of(templates, "rgb", "thermal")
    expected[1, 1] = of(renew(Templates(MODALITIES, 1, 0), 40, "thermal"), "thermal")[0, 0]
    renew(templates, 40, "thermal")
    np.testing.assert_allclose(of(templates, "rgb", "thermal"), expected, atol=0.01)


def test_a_late_camera_borrows_templates_until_it_has_its_own(renew):
    templates = renew(Templates(MODALITIES, 0, 0), 0, "thermal")
    assert "rgb" not in templates
    assert np.array_equal(*of(templates, "rgb", "thermal"))

    first = of(templates, "thermal")[0]
    own = of(renew(Templates(MODALITIES, 0, 0), 40, "rgb"), "rgb")[0]
    renew(templates, 40, "rgb")
    np.testing.assert_allclose(of(templates, "rgb", "thermal"), [own, first], atol=0.01)


def test_the_usual_template_ages_halfway_and_the_first_is_back_after_a_miss(renew):
    templates = renew(Templates(MODALITIES, 1, 0.5), 0, "rgb")
    first = of(templates, "rgb", missed=True)[0, 0]
    for _ in range(150):
        renew(templates, 40, "rgb")
    usual, recent = of(templates, "rgb")[0]
    assert likeness(usual, recent) > likeness(first, recent) + 0.05
    assert likeness(usual, recent) == pytest.approx(likeness(usual, first), abs=0.01)
    assert np.array_equal(of(templates, "rgb", missed=True)[0], [first, recent])


def test_a_template_of_several_looks_depends_less_on_where_the_cells_fall(renew, truth):
    def agreement(views):
        settings, taken = replace(REALTIME, template_views=views), []
        for anchor in (truth[0], truth[0] + 0.11 * np.append(truth[0][2:], [0, 0])):
            anchors = [anchor, *other_anchors(anchor, settings)]
            taken.append(of(renew(Templates(MODALITIES, 1, 0), 0, "rgb", anchors=anchors), "rgb"))
        return likeness(*taken)

    assert 1 - agreement(6) < (1 - agreement(1)) / 3


def test_only_the_centred_look_is_sought_after_a_miss(renew, truth):
    anchors = [truth[0], *other_anchors(truth[0], REALTIME)]
    several, one = (
        renew(Templates(MODALITIES, 1, 0.5), 0, "rgb", anchors=a) for a in (anchors, anchors[:1])
    )
    assert np.array_equal(*(of(each, "rgb", missed=True)[0, 0] for each in (several, one)))
    assert not np.allclose(*(of(each, "rgb")[0, 0] for each in (several, one)), atol=0.1)


@pytest.mark.parametrize("older", [{"template_views": 1}, {"template_ageing": 0.0}])
def test_a_checkpoints_own_template_settings_count(tracker, frames, truth, tmp_path, older):
    network = load_network("auto", "")
    network.settings = replace(network.settings, **older)
    save_network(path := tmp_path / "older.safetensors", network, {})
    shown = frames[:6], truth[0]
    assert follow(Tracker(weights=path), *shown) != follow(tracker, *shown)
