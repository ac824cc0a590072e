"""Make a trained checkpoint the shipped model, with the preset's loop settings.

Usage: python scripts/ship_model.py CHECKPOINT [EARLIER]
With the checkpoint that its training began from, the mean of the two is shipped.
"""

import sys
from pathlib import Path

from manet_ros.config import REALTIME
from manet_ros.model.checkpoint import read_tensors, restore_network, save_network
from manet_ros.model.loading import DEFAULT_WEIGHTS

tensors, header = read_tensors(Path(sys.argv[1]))
if len(sys.argv) > 2:
    earlier, _ = read_tensors(Path(sys.argv[2]))
    tensors = {name: (own + earlier[name]) / 2 for name, own in tensors.items()}
network = restore_network(tensors, header)
network.settings = REALTIME
save_network(DEFAULT_WEIGHTS, network, header["training"])
