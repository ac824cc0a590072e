"""The accuracy and honesty figures of docs/results.md, on the sequences in MANET_DATA."""

import argparse
from itertools import product

import numpy as np
import trials
from matplotlib.figure import Figure
from tabulate import tabulate
from trials import ABSENT, BEFORE, plain, run, sequences

from manet_ros import Tracker

SCORED = ("rgbt", "single-camera")
CAMERAS = ("rgb", "thermal")


def scores(trackers, name, prepare=plain):
    """Runs by seed and sequence, and their mean SR."""
    runs = [[run(tracker, *prepare(s)) for s in sequences(name)] for tracker in trackers]
    return runs, np.mean([[each.sr for each in row] for row in runs])


def plot_reliability(confidences, hits, path):
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    axes, bins = figure.add_subplot(), np.minimum(confidences * 10, 9).astype(int)
    axes.plot([0, 1], [0, 1], "--", color="grey", label="perfect")
    points = [
        (confidences[bins == b].mean(), hits[bins == b].mean(), sum(bins == b))
        for b in np.unique(bins)
    ]
    axes.plot(*np.transpose(points)[:2], "o-", label="measured (frames)")
    for x, y, count in points:
        axes.annotate(count, (x, y), (0, 6), textcoords="offset points", fontsize=7, ha="center")
    axes.set(xlabel="Confidence", ylabel="Share of boxes with overlap ≥ 0.5", ylim=(-0.03, 1.08))
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def success(trackers, args):
    every = []
    for name in SCORED:
        runs, mean = scores(trackers, name)
        table = np.array([[each.sr for each in row] for row in runs])
        yield name, f"{mean:.1f} ± {table.mean(axis=1).std(ddof=len(table) > 1):.1f}"
        yield from zip(trials.SETS[name].split(), table.mean(axis=0).round(1), strict=True)
        every += [each for row in runs for each in row]
    overlaps = np.concatenate([each.overlaps for each in every])
    tracking = np.concatenate([each.tracking for each in every])
    yield "frames reported as TRACKING, %", 100 * tracking.mean()
    yield "of those, with overlap ≥ 0.3, %", 100 * (overlaps[tracking] >= 0.3).mean()
    if args.plot:
        confidences = np.array([target.confidence for each in every for target in each.targets])
        plot_reliability(confidences, overlaps >= 0.5, args.plot)


def later(trackers, args):
    for name, start in product(SCORED, (0.25, 0.5)):
        yield (
            f"{name} from {start:.0%}",
            scores(trackers, name, lambda s, at=start: plain(s, at))[1],
        )


def cameras(trackers, args):
    for camera, other in (CAMERAS, CAMERAS[::-1]):
        for fault, start in product(("left out", "black", "noise", "frozen"), (0, 0.5)):

            def prepare(sequence, camera=camera, other=other, fault=fault, start=start):
                (frames, truths), since = plain(sequence), int(start * len(sequence))
                if fault == "left out":
                    return (
                        {other: f[other]} if i >= since else f for i, f in enumerate(frames)
                    ), truths
                return trials.failing(frames, camera, fault, since), truths

            yield f"{camera} {fault} from {start:.0%}", scores(trackers, "rgbt", prepare)[1]


def absence(trackers, args):
    runs = [run(t, *trials.with_absence(s)) for t in trackers for n in SCORED for s in sequences(n)]
    away = np.array([each.tracking[BEFORE : BEFORE + ABSENT] for each in runs])
    back = [(each.tracking & (each.overlaps > 0.3))[BEFORE + ABSENT :].any() for each in runs]
    yield "trials", len(runs)
    yield "not TRACKING within 5 frames", (~away[:, :5]).any(axis=1).sum()
    yield "absent frames not TRACKING, %", 100 * (~away).mean()
    yield "found again within 30 frames", sum(back)


def ablations(trackers, args):
    for ablation in trackers[0].ablations[1:]:
        ablated = [
            Tracker(weights=args.weights, seed=s, ablation=ablation) for s in range(args.seeds)
        ]
        yield ablation, scores(ablated, "rgbt")[1]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (success, later, cameras, absence, ablations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--weights")
    parser.add_argument("--plot", help="File for the reliability plot of `success`")
    args = parser.parse_args()
    trackers = [Tracker(weights=args.weights, seed=seed) for seed in range(args.seeds)]
    for name in args.parts:
        print(
            tabulate(parts[name](trackers, args), [name, ""], "github", floatfmt=".1f"), flush=True
        )
