"""The online optimisers, from torch's functions: its classes import its compiler, 70 MB of it."""

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from manet_ros.model.adapters import GRADIENT_CLIP, MOMENTUM, WEIGHT_DECAY


class Descent:
    """Clipped steps of "sgd" or "adamw", for groups of weights that each have a learning rate.

    The weights become views of one vector, since each call of torch takes longer than its sums.
    """

    @torch.no_grad()
    def __init__(self, kind: str, *groups: list[Tensor]) -> None:
        self._kind, self._weights = kind, [weight for group in groups for weight in group]
        self._sizes = [sum(map(torch.numel, group)) for group in groups]
        vector = parameters_to_vector(self._weights)
        vector_to_parameters(vector, self._weights)
        self._groups = [
            (part, torch.zeros_like(part), torch.zeros_like(part), part.new_zeros(()))
            for part in vector.split(self._sizes)
        ]

    @torch.no_grad()
    def step(self, loss: Tensor, *rates: float) -> None:
        whole = parameters_to_vector(torch.autograd.grad(loss, self._weights))
        whole /= (torch.linalg.vector_norm(whole) / GRADIENT_CLIP).clamp(min=1)
        parts = zip(self._groups, whole.split(self._sizes), rates, strict=True)
        for (weights, momentum, variance, count), gradient, rate in parts:
            if self._kind == "sgd":
                sgd(
                    [weights], [gradient], [momentum], lr=rate, weight_decay=WEIGHT_DECAY,
                    momentum=MOMENTUM, dampening=0, nesterov=False, maximize=False,
                )  # fmt: skip
            else:
                adamw(
                    [weights], [gradient], [momentum], [variance], [], [count], fused=True,
                    lr=rate, weight_decay=WEIGHT_DECAY, beta1=0.9, beta2=0.999, eps=1e-8,
                    amsgrad=False, maximize=False,
                )  # fmt: skip
