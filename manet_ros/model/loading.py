"""From a preset and a user's `weights` to a network."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manet_ros.config import MODALITIES
from manet_ros.model import imports
from manet_ros.model.checkpoint import read_tensors, restore_network
from manet_ros.model.network import Network

DEFAULT_WEIGHTS = Path(__file__).with_name("realtime.safetensors")
HUB_MODELS = {
    "imagenet": (
        "timm/resnet18.tv_in1k",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "mobilenet": (
        "timm/mobilenetv4_conv_small.e2400_r224_in1k",
        "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
    ),
}
"""As `weights`, starts with nothing of ours trained: each one's name on the hub, and SHA-256."""
HUB_FILE = "model.safetensors"
PAPER_HELP = (
    "the paper preset needs weights: imagenet-vgg-m.mat from "
    "https://www.vlfeat.org/matconvnet/pretrained/, the authors' .pth linked from "
    "https://github.com/Alexadlu/MANet, or a checkpoint from `manet train --preset paper`"
)


def hub_weights(name: str) -> Path:
    """One of HUB_MODELS. Once it is cached, the network is not touched."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    model, checksum = HUB_MODELS[name]
    advice = (
        f"Download {HUB_FILE} from https://huggingface.co/{model} and pass its folder as weights"
    )
    cached = try_to_load_from_cache(model, HUB_FILE)
    try:
        path = Path(cached if isinstance(cached, str) else hf_hub_download(model, HUB_FILE))
    except Exception as error:  # the hub's errors share no base class across its releases
        raise ValueError(f"could not fetch the weights of {model}. {advice}") from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
        raise ValueError(f"{path} fails its checksum: delete it to fetch it again. {advice}")
    return path


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """A foreign file can fail in any way; each becomes one message that names it."""
    try:
        yield
    except Exception as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} cannot be read as {kind}: {cause}") from error


def _read(path: Path, modalities: tuple[str, ...]) -> Network:
    if path.suffix.lower() == ".mat":
        with _reading(path, "MatConvNet's VGG-M"):
            return imports.from_matconvnet(path, modalities)
    if path.suffix.lower() in (".pth", ".pt"):
        with _reading(path, "the MANet authors' checkpoint"):
            return imports.from_authors(path)
    tensors, header = read_tensors(path)
    if header is None:
        with _reading(path, "a manet_ros checkpoint or an ImageNet ResNet-18 or MobileNetV4"):
            if "conv_stem.weight" in tensors:
                return imports.from_mobilenet(tensors, modalities)
            return imports.from_resnet18(tensors, modalities)
    with _reading(path, "a manet_ros checkpoint"):
        if header["training"].get("random_start"):
            logging.getLogger(__name__).warning("%s began from random weights, not ImageNet", path)
        return restore_network(tensors, header)


def weights_file(weights: str) -> Path:
    if weights in HUB_MODELS:
        return hub_weights(weights)
    path = Path(weights or DEFAULT_WEIGHTS).expanduser()
    return path / HUB_FILE if path.is_dir() else path


def load_network(preset: str, weights: str, modalities: tuple[str, ...] | None = None) -> Network:
    if preset == "paper" and not weights:
        raise ValueError(PAPER_HELP)
    path = weights_file(weights)
    if not path.is_file():
        advice = PAPER_HELP if preset == "paper" else "leave weights empty for the default model"
        raise ValueError(f"there is no weights file {path}; {advice}")
    network = _read(path, MODALITIES if modalities is None else modalities)
    if preset not in ("auto", network.preset):
        raise ValueError(f"{path} holds weights for the {network.preset} preset, not {preset}")
    if modalities not in (None, network.modalities):
        raise ValueError(f"{path} has the modalities {network.modalities}, not {modalities}")
    return network
