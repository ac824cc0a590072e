import pytest
import torch

from manet_ros.model.devices import prefers_int8
from manet_ros.model.int8 import Int8Convolution, quantise
from manet_ros.model.loading import load_network

pytestmark = pytest.mark.skipif(
    not prefers_int8(torch.device("cpu")), reason="this processor does not track in int8"
)


@torch.no_grad()
def test_the_features_stay_close_to_those_in_floats(frames):
    network = load_network("auto", "")
    crop = network.prepare(torch.from_numpy(frames[0]["rgb"][None, 40:169, :129].copy()))
    stream = network.stream("rgb")
    exact = stream(crop)
    quantise(stream, torch.zeros_like(crop))
    assert 0 < (stream(crop) - exact).norm() / exact.norm() < 0.1


@pytest.mark.parametrize("value", [0.0, 3.0])
@torch.no_grad()
def test_the_largest_products_do_not_overflow(value):
    conv, x = torch.nn.Conv2d(64, 16, 3, padding=1), torch.full((1, 64, 9, 9), value)
    conv.weight.fill_(0.5)
    torch.testing.assert_close(Int8Convolution(conv, x.shape)(x), conv(x), rtol=1e-3, atol=1e-4)
