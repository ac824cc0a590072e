"""The accuracy and honesty figures of docs/results.md, on the sequences in MANET_DATA."""

import argparse
from functools import partial
from itertools import product

import numpy as np
import trials
from matplotlib.figure import Figure
from tabulate import tabulate
from trials import ABSENT, AFTER, BEFORE, plain, run, sequences, with_absence

from manet_ros import Tracker
from manet_ros.bench import contenders

SCORED = ("rgbt", "single-camera")
CAMERAS = ("rgb", "thermal")


def scores(trackers, name, prepare=plain):
    """Runs by seed and sequence, and their mean SR."""
    runs = [[run(tracker, *prepare(s)) for s in sequences(name)] for tracker in trackers]
    return runs, np.mean([[each.sr for each in row] for row in runs])


def each_run(trackers, names, prepare=plain):
    return [each for name in names for row in scores(trackers, name, prepare)[0] for each in row]


def success(trackers, args):
    every = []
    for name in args.sets:
        runs, mean = scores(trackers, name)
        table = np.array([[each.sr for each in row] for row in runs])
        yield name, f"{mean:.1f} ± {table.mean(axis=1).std(ddof=len(table) > 1):.1f}"
        yield from zip(trials.SETS[name].split(), table.mean(axis=0).round(1), strict=True)
        every += [each for row in runs for each in row]
    overlaps = np.concatenate([each.overlaps for each in every])
    tracking = np.concatenate([each.tracking for each in every])
    yield "frames reported as TRACKING, %", 100 * tracking.mean()
    yield "of those, with overlap ≥ 0.3, %", 100 * (overlaps[tracking] >= 0.3).mean()


def reliability(trackers, args):
    figure = Figure(figsize=(4.6, 4.6), layout="constrained")
    axes = figure.add_subplot(xlabel="Confidence", ylabel="Share of boxes with overlap ≥ 0.5")
    axes.plot([0, 1], [0, 1], "--", color="grey", label="perfect")
    scored = each_run(trackers, SCORED)
    harder = each_run(trackers, ["held out"]) + each_run(trackers, trials.SETS, with_absence)
    for name, runs in {"scoring sets": scored, "all sets and absences": scored + harder}.items():
        confidences = np.array([target.confidence for each in runs for target in each.targets])
        hits = np.concatenate([each.overlaps >= 0.5 for each in runs])
        tenths = np.ceil(confidences * 10).clip(min=1)
        bins = [tenths == tenth for tenth in np.unique(tenths)]
        claimed, found = np.transpose([(confidences[b].mean(), hits[b].mean()) for b in bins])
        axes.plot(claimed, found, "o-", label=f"{name}, {len(hits):,} frames")
        yield f"{name}, calibration error, %", 100 * abs(claimed - found) @ np.mean(bins, axis=1)
    figure.legend(loc="outside lower center")
    figure.savefig(args.plot, dpi=100)


def later(trackers, args):
    rivals = {"manet_ros": trackers, "CSRT": [trials.Baseline(contenders.csrt)]}
    if args.nanotrack:
        rivals["NanoTrack"] = [trials.Baseline(partial(contenders.nanotrack, *args.nanotrack))]
    for name, start, rival in product(args.sets, (0.25, 0.5), rivals):
        score = scores(rivals[rival], name, partial(plain, start=start))[1]
        yield f"{name} from {start:.0%}, {rival}", score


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
    runs = each_run(trackers, args.sets, partial(with_absence, absent=args.absent))
    away = np.array([each.tracking[BEFORE:-AFTER] for each in runs])
    back = [(each.tracking & (each.overlaps > 0.3))[-AFTER:].any() for each in runs]
    yield "trials", len(runs)
    yield "not TRACKING within 5 frames", (~away[:, :5]).any(axis=1).sum()
    yield "absent frames not TRACKING, %", 100 * (~away).mean()
    yield "TRACKING a stranger after 20 absent frames", away[:, 20:].any(axis=1).sum()
    yield "found again within 30 frames", sum(back)


def ablations(trackers, args):
    for ablation in trackers[0].ablations[1:]:
        ablated = [
            Tracker(weights=args.weights, seed=s, ablation=ablation) for s in range(args.seeds)
        ]
        yield ablation, scores(ablated, "rgbt")[1]


if __name__ == "__main__":
    every = (success, reliability, later, cameras, absence, ablations)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--weights")
    parser.add_argument("--absent", type=int, default=ABSENT, help="Frames, in `absence`")
    parser.add_argument(
        "--sets", nargs="+", choices=trials.SETS, default=SCORED, help="Of success, later, absence"
    )
    parser.add_argument("--nanotrack", nargs=2, help="Its backbone and head, to join `later`")
    parser.add_argument("--plot", default="reliability.png", help="File for `reliability`")
    args = parser.parse_args()
    trackers = [Tracker(weights=args.weights, seed=seed) for seed in range(args.seeds)]
    for name in args.parts:
        print(
            tabulate(parts[name](trackers, args), [name, ""], "github", floatfmt=".1f"), flush=True
        )
