import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import ROOT
from safetensors.torch import load_file, save_file
from scipy.io import savemat
from torch.nn import functional as F

from manet_ros.model.checkpoint import new_network, read_tensors, save_network, write_tensors
from manet_ros.model.loading import DEFAULT_WEIGHTS, hub_weights, load_network

VGG_SHAPES = [(96, 3, 7, 7), (256, 96, 5, 5), (512, 256, 3, 3)]
SWAPPING = """
import itertools, os
for name in itertools.cycle(["64", "0"]):
    os.link(name, "next")
    os.replace("next", "model")
"""


def test_a_checkpoint_round_trips_without_fc6(tmp_path):
    network = new_network("resnet18", ("rgb", "thermal", "depth"))
    network.add_head()
    expected = network.state_dict()
    network.instance.new_domains(3, torch.Generator())
    save_network(path := tmp_path / "m.safetensors", network, {})
    loaded = load_network("auto", str(path))
    assert (loaded.modalities, loaded.settings) == (network.modalities, network.settings)
    torch.testing.assert_close(loaded.state_dict(), expected, rtol=0, atol=0)


def test_a_file_that_is_replaced_meanwhile_is_read_whole(tmp_path):
    for number in (0, 64):  # the header's length decides where the tensor lies
        tensors = {"ramp": torch.arange(100) + number}
        write_tensors(tmp_path / str(number), tensors, {"pad": "x" * number})
    path, reads = shutil.copy(tmp_path / "0", tmp_path / "model"), {0: 0, 64: 0}
    with subprocess.Popen([sys.executable, "-c", SWAPPING], cwd=tmp_path) as writer:
        try:
            while min(reads.values()) < 500:
                tensors, header = read_tensors(path)
                number = len(header["pad"])
                assert tensors["ramp"].equal(torch.arange(100) + number)
                assert writer.poll() is None
                reads[number] += 1
        finally:
            writer.kill()


@pytest.mark.parametrize("architecture", ["resnet18", "vgg-m"])
def test_format_1_opens_whole(tmp_path, architecture):
    """The fixture holds the header and tensor shapes of a stored file; it must never change."""
    stored = json.loads((ROOT / "test/model/format-1.json").read_text())[architecture]
    tensors = {name: torch.rand(shape) for name, shape in stored["shapes"].items()}
    save_file(tensors, path := tmp_path / "old", {"manet_ros": json.dumps(stored["header"])})
    network = load_network("auto", str(path))
    torch.testing.assert_close(dict(network.state_dict()), tensors, rtol=0, atol=0)
    settings = json.loads(json.dumps(vars(network.settings)))
    assert stored["header"]["settings"].items() <= settings.items()


def test_the_shipped_weights_are_small_and_trained():
    network = load_network("auto", "")
    assert DEFAULT_WEIGHTS.stat().st_size <= 12e6
    assert network.head and network.instance_trained
    assert all(adapter.kernels[0].any() for adapter in network.adapters)


def test_mobilenet_starts_from_the_hubs_weights():
    given, ours = load_file(hub_weights("mobilenet")), load_network("auto", "mobilenet").generality
    taken = [v for k, v in ours.state_dict().items() if not k.startswith("neck")]
    early = [v for k, v in given.items() if re.match(r"conv_stem|bn1|blocks\.[012]\.", k)]
    assert sorted(v.sum().item() for v in taken) == sorted(v.sum().item() for v in early)
    assert torch.equal(ours.stem[3].bn.running_var, given["blocks.1.0.bn1.running_var"])


def test_batchnorm_is_folded_into_imagenet_weights_from_a_folder(tmp_path):
    shutil.copy(hub_weights("imagenet"), tmp_path / "model.safetensors")
    given, x = load_file(tmp_path / "model.safetensors"), torch.randn(1, 3, 33, 33)
    norm = [given[f"bn1.{part}"] for part in ("running_mean", "running_var", "weight", "bias")]
    expected = F.batch_norm(F.conv2d(x, given["conv1.weight"], None, 2, 3), *norm)
    folded = load_network("realtime", str(tmp_path)).generality.conv1(x)
    assert torch.allclose(folded, expected, atol=1e-4)


def test_matconvnet_kernels_keep_their_orientation(tmp_path):
    layers = np.empty((1, 12), object)
    kernels = [torch.randn(shape) for shape in VGG_SHAPES]
    for index in range(12):
        layers[0, index] = {"name": "other", "type": "relu"}
    for index, kernel in enumerate(kernels):
        weights = np.empty((1, 2), object)
        weights[0, 0] = kernel.permute(2, 3, 1, 0).numpy()
        weights[0, 1] = np.full((len(kernel), 1), index, np.float32)
        layers[0, 4 * index] = {"name": f"conv{index + 1}", "type": "conv", "weights": weights}
    savemat(path := tmp_path / "imagenet-vgg-m.mat", {"layers": layers})
    for index, layer in enumerate(load_network("paper", str(path)).generality):
        assert torch.equal(layer[0].weight, kernels[index]) and (layer[0].bias == index).all()


def test_the_authors_checkpoint_computes_their_unfoldable_sum(tmp_path):
    def layer(name, *shape):
        return {f"{name}.weight": torch.randn(shape) / 30, f"{name}.bias": torch.randn(shape[0])}

    saved = {"shared_layers": layer("fc4.1", 512, 9216) | layer("fc5.1", 512, 512)}
    for number, (shape, side) in enumerate(zip(VGG_SHAPES, (3, 1, 1), strict=True), start=1):
        saved["shared_layers"] |= layer(f"conv{number}.0", *shape)
        for prefix in ("RGB", "T"):
            name = f"{prefix[0]}conv{number}"
            branch = layer(f"{name}.0", *shape[:2], side, side) | layer(f"{name}.2", shape[0])
            branch |= {f"{name}.2.running_{s}": torch.rand(shape[0]) + 1 for s in ("mean", "var")}
            saved[f"{prefix}_para{number}_{side}x{side}"] = branch
    torch.save(saved, path := tmp_path / "MANet.pth", _use_new_zipfile_serialization=False)

    expected = x = 50 * torch.randn(2, 3, 107, 107)
    for number, side in enumerate((3, 1, 1), start=1):
        shared = [saved["shared_layers"][f"conv{number}.0.{p}"] for p in ("weight", "bias")]
        weight, bias, scale, shift, mean, variance = saved[f"T_para{number}_{side}x{side}"].values()
        ga = F.conv2d(expected, *shared, stride=1 if number == 3 else 2).relu()
        ma = F.batch_norm(F.conv2d(expected, weight, bias, 2).relu(), mean, variance, scale, shift)
        if number < 3:
            ga = F.max_pool2d(F.local_response_norm(ga, 5, 5e-4, 0.75, 2), 3, 2)
            ma = F.max_pool2d(ma, 5, 2)
        expected = ga + ma
    network = load_network("paper", str(path))
    assert torch.allclose(network.stream("thermal")(x), expected, rtol=1e-4, atol=1e-3)
    assert torch.equal(network.instance.fc4.weight, saved["shared_layers"]["fc4.1.weight"])


def test_a_pickle_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(Trap(), path := tmp_path / "trap.pth")
    with pytest.raises(ValueError, match=r"trap\.pth"):
        load_network("paper", str(path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["w.safetensors", "w.pth", "w.mat"])
@pytest.mark.parametrize("content", ["empty", "html", "truncated"])
def test_a_damaged_file_is_named(tmp_path, name, content):
    data = {"empty": b"", "html": b"<html>Not found</html>" * 20}
    (tmp_path / name).write_bytes(data.get(content, DEFAULT_WEIGHTS.read_bytes()[:100_000]))
    with pytest.raises(ValueError, match=name):
        load_network("auto", str(tmp_path / name))


def test_foreign_newer_and_broken_checkpoints_say_why(tmp_path):
    tensors, header = read_tensors(DEFAULT_WEIGHTS)
    path = tmp_path / "w.safetensors"
    save_file({"encoder": torch.zeros(3)}, path)
    with pytest.raises(ValueError, match="cannot be read as a manet_ros checkpoint"):
        load_network("auto", str(path))
    write_tensors(path, tensors, header | {"version": 99})
    with pytest.raises(ValueError, match=r"format version 99.*upgrade"):
        load_network("auto", str(path))
    write_tensors(path, tensors | {"projection.bias": tensors["projection.bias"] * np.nan}, header)
    with pytest.raises(ValueError, match=r"projection\.bias holds NaN"):
        load_network("auto", str(path))


@pytest.mark.parametrize(
    ("preset", "weights", "message"),
    [
        ("paper", "", "vlfeat.org"),
        ("realtime", "nowhere", "no weights file nowhere"),
        ("paper", str(DEFAULT_WEIGHTS), "weights for the realtime preset"),
    ],
)
def test_nothing_runs_without_fitting_weights(preset, weights, message):
    with pytest.raises(ValueError, match=message):
        load_network(preset, weights)
