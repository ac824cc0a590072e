"""Every way of running the realtime pass gives what the plain modules give."""

import numpy as np
import pytest
import torch

from manet_ros.model.checkpoint import new_network
from manet_ros.model.look import Look
from manet_ros.model.runtime import CLOSE_SIDE, Runtime, graph_files
from manet_ros.model.streams import InTurn, SideBySide

CAMERAS = ("rgb", "thermal", "depth")


@pytest.fixture(scope="module")
def network():
    """With weights that the exported graph has never seen, and other ones for each camera."""
    network = new_network("mobilenetv4", CAMERAS).requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    network.randomise(generator)
    for kernel in network.adapters.parameters():
        kernel.normal_(0, 0.02, generator=generator)
    maps = network.generality(torch.randn(2, 3, 129, 129, generator=generator))
    network.start_instance([maps], generator)
    network.add_head().requires_grad_(False).start(maps, generator)
    return network


def inputs(network, count, side=129):
    rng = np.random.default_rng(1)
    crops = rng.integers(256, size=(count, side, side, 3), dtype=np.uint8)
    blanks = network.head.blank_templates(count)
    return [crops, *(rng.standard_normal(blank.shape, np.float32) for blank in blanks)]


def look(network, join, cameras):
    return Look(network, join([network.stream(name) for name in cameras]), network.head).of_arrays


@pytest.mark.parametrize("threads", [1, 2, 8])
@pytest.mark.parametrize("cameras", [CAMERAS, ("thermal",)])
@pytest.mark.parametrize("side", [129, CLOSE_SIDE])
def test_the_exported_graph_is_the_code(network, cameras, threads, side):
    """If this fails after a change to the network, run scripts/export_graph.py."""
    looks = {name: Look(network, network.stream(name), network.head) for name in CAMERAS}
    runtime = Runtime(graph_files(network), looks)
    runtime.threads = threads
    given = inputs(network, len(cameras), side)
    expected = look(network, InTurn, cameras)(*given)
    torch.testing.assert_close(runtime(cameras, *given), expected, rtol=1e-3, atol=1e-3)


def test_cameras_side_by_side_do_not_mix(network):
    given = inputs(network, len(CAMERAS))
    together, apart = (look(network, join, CAMERAS)(*given) for join in (SideBySide, InTurn))
    torch.testing.assert_close(together, apart, rtol=1e-3, atol=1e-3)
