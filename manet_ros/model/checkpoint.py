"""Our own checkpoints: safetensors files that carry their settings."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from manet_ros.config import LoopSettings, build
from manet_ros.files import replacing
from manet_ros.model.mobilenet import MobileNetwork
from manet_ros.model.network import Network
from manet_ros.model.resnet import ResNetwork
from manet_ros.model.vggm import BranchedCropNetwork, CropNetwork

FORMAT_VERSION = 1
HEADER_KEY = "manet_ros"
MAX_MODALITIES = 16
ARCHITECTURES = {
    n.architecture: n for n in (MobileNetwork, ResNetwork, CropNetwork, BranchedCropNetwork)
}

Tensors = dict[str, Tensor]


def new_network(architecture: str, modalities: tuple[str, ...]) -> Network:
    """A network whose weights are still to be set."""
    named = all(re.fullmatch("[a-z][a-z0-9_]*", name) for name in modalities)
    if not (named and 0 < len(set(modalities)) == len(modalities) <= MAX_MODALITIES):
        raise ValueError(
            f"modalities must be 1 to {MAX_MODALITIES} different lower-case names, not {modalities}"
        )
    with torch.random.fork_rng(devices=[]):
        return ARCHITECTURES[architecture](modalities).eval()


def write_tensors(path: Path, tensors: Tensors, header: dict[str, Any]) -> None:
    metadata = {HEADER_KEY: json.dumps({"version": FORMAT_VERSION, **header})}
    with replacing(path) as scratch:
        scratch.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, metadata))


def read_tensors(path: Path) -> tuple[Tensors, dict[str, Any] | None]:
    """A safetensors file's tensors, and our header if it has one."""
    try:
        # This only refuses a foreign file before it is read whole. To get torch's tensors it would
        # open the path again, and mix two files if a trainer had replaced the first meanwhile.
        with safe_open(path, "numpy"):
            data = path.read_bytes()
        tensors, length = load(data), int.from_bytes(data[:8], "little")
        text = (json.loads(data[8 : 8 + length]).get("__metadata__") or {}).get(HEADER_KEY)
        header = dict(json.loads(text)) if text else None
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path} is truncated or not a safetensors file ({error})") from None
    if header is not None and header.get("version") != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {header.get('version')}, and this release reads "
            f"{FORMAT_VERSION}: upgrade manet_ros"
        )
    return tensors, header


def set_weights(module: torch.nn.Module, tensors: Tensors) -> None:
    """Load exactly the module's tensors, or raise a ValueError naming the first misfit."""
    expected = module.state_dict()
    if odd := sorted(expected.keys() ^ tensors.keys()):
        raise ValueError(f"{odd[0]} is {'missing' if odd[0] in expected else 'unexpected'}")
    for name, tensor in tensors.items():
        if tensor.shape != expected[name].shape:
            raise ValueError(f"{name} is {list(tensor.shape)}, not {list(expected[name].shape)}")
        if not tensor.isfinite().all():
            raise ValueError(f"{name} holds NaN or infinite values")
    module.load_state_dict(tensors)


def save_network(path: Path, network: Network, training: dict[str, Any]) -> None:
    """Write all but FC6, which belongs to one sequence. `training` records how it was made."""
    tensors = {k: v for k, v in network.state_dict().items() if not k.startswith("instance.fc6")}
    header = {
        "architecture": network.architecture,
        "modalities": network.modalities,
        "instance_trained": network.instance_trained,
        "settings": asdict(network.settings),
        "training": training,
    }
    write_tensors(path, tensors, header)


def restore_network(tensors: Tensors, header: dict[str, Any]) -> Network:
    network = new_network(header["architecture"], tuple(header["modalities"]))
    network.settings = build(LoopSettings, header["settings"])
    network.instance_trained = bool(header["instance_trained"])
    if any(name.startswith("head.") for name in tensors):
        network.add_head()
    set_weights(network, tensors)
    return network
