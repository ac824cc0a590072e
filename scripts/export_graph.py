"""Export the default architecture's `Look` without its weights. Run it when that code changes.

Needs: pip install onnx onnxscript
"""

import onnx
import torch

from manet_ros.config import MODALITIES
from manet_ros.model.checkpoint import new_network
from manet_ros.model.look import Look
from manet_ros.model.runtime import graph_files

network = new_network("mobilenetv4", MODALITIES)
head = network.add_head()
look = Look(network, network.stream("rgb"), head).requires_grad_(False).eval()
for side, path in graph_files(network).items():
    crop = torch.zeros(1, side, side, 3, dtype=torch.uint8)
    # Not optimised, since that would fold these weights into the graph.
    inputs = (crop, *map(torch.from_numpy, head.blank_templates(1)))
    model = torch.onnx.export(look, inputs, opset_version=18, optimize=False).model_proto
    model.ir_version = 9  # the newest that ONNX Runtime 1.17 reads

    graph = model.graph
    for weight in graph.initializer:
        if weight.name in look.state_dict():
            onnx.external_data_helper.set_external_data(weight, "checkpoint")
            weight.ClearField("raw_data")
    graph.ClearField("value_info")
    for part in (model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output):
        part.ClearField("metadata_props")  # tracebacks, with this machine's paths
    path.write_bytes(model.SerializeToString())
