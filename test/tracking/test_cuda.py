import warnings

import numpy as np
import pytest
import torch
from helpers import follow, overlaps

from manet_ros import Tracker
from manet_ros.imaging.rig import plain_frame
from manet_ros.model.checkpoint import new_network
from manet_ros.model.loading import load_network
from manet_ros.tracking.views import Encoder

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"),
]


def random_network(architecture):
    network = new_network(architecture, ("rgb", "thermal"))
    network.randomise(torch.Generator().manual_seed(0))
    network.start_instance([torch.eye(448)[:, :, None, None]], torch.Generator())
    return network


@pytest.mark.parametrize("architecture", ["shipped", "resnet18", "vgg-m"])
@torch.no_grad()
def test_features_agree_with_the_cpu(frames, truth, architecture):
    def features(device):
        shipped = architecture == "shipped"
        network = load_network("auto", "") if shipped else random_network(architecture)
        encoder = Encoder(network, torch.device(device), "none")
        views = [encoder.look(plain_frame(frames[i]), truth[i]) for i in (0, 60)]
        return torch.cat([view.features(truth[[0, 60]]).cpu() for view in views])

    cpu, cuda = features("cpu"), features("cuda")
    assert (cuda - cpu).norm() < 0.05 * cpu.norm()


def test_boxes_agree_with_the_cpu_while_cameras_come_and_go(frames, truth):
    lone = [{"rgb": f["rgb"]} for f in frames[10:15]] + [
        {"thermal": f["thermal"]} for f in frames[15:20]
    ]
    shown = [*frames[:10], *lone, *frames[20:60]]
    cpu, cuda = (follow(Tracker(device=d), shown, truth[0]) for d in ("cpu", "cuda"))
    assert overlaps(cuda, np.array([target.box for target in cpu])).mean() > 0.9


@pytest.mark.parametrize("kind", ["cpu", "cuda"])
def test_a_callers_autocast_changes_nothing(frames, truth, kind):
    tracker = Tracker(device="cuda")
    expected = follow(tracker, frames[:10], truth[0])
    with torch.autocast(kind):
        assert follow(tracker, frames[:10], truth[0]) == expected


def test_a_frame_waits_for_the_gpu_once(frames, truth):
    tracker = Tracker(device="cuda")
    tracker.initialize(truth[0], **frames[0])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            for images in frames[1:51]:
                tracker.update(**images)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert sum("called a synchronizing" in str(each.message) for each in caught) == 50
