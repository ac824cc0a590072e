import numpy as np
import pytest
import torch

from manet_ros.imaging.rig import plain_frame
from manet_ros.model.loading import load_network
from manet_ros.tracking.templates import Templates
from manet_ros.tracking.views import Encoder


@pytest.fixture(scope="module")
def renew(frames, truth):
    encoder = Encoder(load_network("auto", ""), torch.device("cpu"), "none")

    def renew(templates, index, *cameras, rate=1.0):
        frame = plain_frame({camera: frames[index][camera] for camera in cameras})
        templates.renew(encoder.look(frame, truth[index]), truth[index], rate)
        return templates

    return renew


def of(templates, *cameras):
    """Cameras x the first and the recent one x grid cells x channels."""
    return np.concatenate(templates.of(cameras), axis=3)


def test_only_the_recent_template_of_a_camera_in_view_is_renewed(renew):
    templates = renew(Templates(), 0, "rgb", "thermal")
    expected = of(templates, "rgb", "thermal")
    expected[1, 1] = of(renew(Templates(), 40, "thermal"), "thermal")[0, 0]
    renew(templates, 40, "thermal")
    np.testing.assert_allclose(of(templates, "rgb", "thermal"), expected, atol=0.01)


def test_a_late_camera_borrows_templates_until_it_has_its_own(renew):
    templates = renew(Templates(), 0, "thermal")
    assert "rgb" not in templates
    assert np.array_equal(*of(templates, "rgb", "thermal"))

    first = of(templates, "thermal")[0]
    own = of(renew(Templates(), 40, "rgb"), "rgb")[0]
    renew(templates, 40, "rgb", "thermal", rate=0.0)
    np.testing.assert_allclose(of(templates, "rgb", "thermal"), [own, first], atol=0.01)
