"""Calibrate a trained model's confidence on the held-out sequences, and store it in 16 bits.

Usage: python benchmarks/finish_model.py TRAINED OUT
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import trials
from scipy.optimize import minimize

from manet_ros import Tracker
from manet_ros.model.checkpoint import read_tensors, save_network
from manet_ros.model.loading import load_network

FRAMES = 150


def observe(tracker, frames, truths):
    """The evidence for each frame's best box, and whether that box was right."""
    proposals = []
    trials.run(tracker, frames, truths, lambda: proposals.append(tracker._track.proposal))
    hits = trials.Run([proposals[0], *proposals], truths).overlaps[1:] >= 0.5
    return np.array([proposal.evidence for proposal in proposals]), hits


def fit(evidence, hits):
    def cost(weights):
        return np.logaddexp(0, (1 - 2 * hits) * (evidence @ weights)).sum() + weights @ weights

    return tuple(minimize(cost, np.zeros(evidence.shape[1])).x.round(2).tolist())


if __name__ == "__main__":
    trained, out = sys.argv[1:]
    tracker, seen = Tracker(weights=trained), []
    for sequence in trials.sequences("held out"):
        seen.append(observe(tracker, *trials.plain(sequence, limit=FRAMES)))
        seen.append(observe(tracker, *trials.with_absence(sequence)))
    network = load_network("auto", trained)
    weights = fit(*map(np.concatenate, zip(*seen, strict=True)))
    network.settings = replace(network.settings, evidence_weights=weights)
    save_network(Path(out), network.half(), read_tensors(Path(trained))[1]["training"])
    print("evidence_weights", weights)
