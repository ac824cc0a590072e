"""One tracker's scores on a data set, over one or more runs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from manet_ros.data.sequence import Sequence
from manet_ros.evaluation.protocols import Curves, Protocol
from manet_ros.evaluation.results import Results


class Scores:
    def __init__(self, protocol: Protocol, sequences: list[Sequence], runs: list[Results]) -> None:
        self.protocol = protocol
        self.names = [sequence.name for sequence in sequences]
        self._runs: list[dict[str, Curves]] = [{} for _ in runs]
        for sequence in sequences:
            truths = sequence.full_truths()
            for results, curves in zip(runs, self._runs, strict=True):
                curves[sequence.name] = protocol.curves(results[sequence.name], truths)

    def curves(self, names: Iterable[str]) -> Curves:
        return self.protocol.combine(run[name] for name in names for run in self._runs)

    def rates(self, names: list[str]) -> dict[str, float]:
        """Means over the runs; with several, also each rate's sample standard deviation."""
        rates = self.protocol.rates(self.curves(names))
        if len(self._runs) > 1:
            combined = (self.protocol.combine(run[name] for name in names) for run in self._runs)
            each = [self.protocol.rates(curves) for curves in combined]
            rates |= {f"{k}_std": float(np.std([r[k] for r in each], ddof=1)) for k in rates}
        return rates

    def report(self, attributes: dict[str, list[str]]) -> dict[str, Any]:
        return {
            **self.rates(self.names),
            "protocol": self.protocol.name,
            "runs": len(self._runs),
            "sequences": {name: self.rates([name]) for name in self.names},
            "attributes": {name: self.rates(members) for name, members in attributes.items()},
        }
