"""Run and score a folder of sequences, or score result files"""

import argparse
import json
import logging
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabulate import tabulate

import manet_ros
from manet_ros.cli.options import add_settings, count, settings_from
from manet_ros.config import MODALITIES, TrackerOptions
from manet_ros.data.layouts import open_dataset, with_single_truth
from manet_ros.data.sequence import Sequence
from manet_ros.evaluation import results, running
from manet_ros.evaluation.attributes import find_attributes, read_attributes
from manet_ros.evaluation.protocols import PROTOCOLS, recognise
from manet_ros.evaluation.scores import Scores
from manet_ros.startup import new_tracker

OUR_NAME = "manet"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help="Folder of sequences, or one sequence")
    add("--results", type=Path, nargs="+", action="extend", metavar="DIR", help="Score these")
    add("--out", type=Path, metavar="DIR", help="Run, keep the results here, and resume from them")
    add("--seeds", type=count, default=1, help="Runs, with seeds counting up from --seed")
    add("--ablations", action="store_true", help="Also run every ablation that the weights allow")
    add("--frames", type=count, help="Use only the first so many frames of each sequence")
    add("--protocol", choices=PROTOCOLS, help="Scoring conventions (default: by the layout)")
    add("--attributes", type=Path, metavar="DIR", help="The toolkit's attribute files")
    add("--plots", type=Path, metavar="DIR", help="Write precision and success plots here")
    add("--toolkit", type=Path, metavar="DIR", help="Write the results for the MATLAB toolkits")
    add("--json", action="store_true", help="Print JSON instead of tables")
    add_settings(parser, TrackerOptions)


def _open_sequences(dataset: Path, modalities: tuple[str, ...] = MODALITIES) -> list[Sequence]:
    sequences = open_dataset(dataset, modalities)
    name, uses = Counter(sequence.name.lower() for sequence in sequences).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{dataset} has {uses} sequences named {name}; rename or separate them")
    return sequences


def _run_trackers(args: argparse.Namespace, out: Path) -> dict[str, list[Path]]:
    """Track every sequence under every setting asked for; the result folders by name."""
    base = settings_from(args, TrackerOptions)
    folders: dict[str, list[Path]] = {}
    plan = {}
    tracker = new_tracker(base)
    for ablation in tracker.ablations if args.ablations else [base.ablation]:
        name = OUR_NAME if ablation == "none" else f"{OUR_NAME}-{ablation}"
        for seed in range(base.seed, base.seed + args.seeds):
            folder = out / name / f"{results.SEED_PREFIX}{seed}"
            plan[folder] = replace(base, ablation=ablation, seed=seed)
            folders.setdefault(name, []).append(folder)

    # Everything that can be refused is refused before the first long run.
    sequences = _open_sequences(args.dataset, tracker.modalities)
    for remark in {each for s in sequences for each in running.check_start(s, tracker.rig)}:
        logging.warning(remark)
    inputs = running.inputs_of(sequences)
    for folder, options in reversed(plan.items()):
        running.claim(folder, options, manet_ros.Tracker.from_options(options), inputs, args.frames)
    for folder, options in plan.items():
        running.run_missing(manet_ros.Tracker.from_options(options), sequences, folder, args.frames)
    return folders


def _print_tables(reports: dict[str, dict[str, Any]]) -> None:
    def cell(rates: dict[str, Any]) -> str:
        return " / ".join(
            f"{rates[key]:.2f}" + (f" ±{rates[f'{key}_std']:.2f}" if f"{key}_std" in rates else "")
            for key in keys
        )

    first = next(iter(reports.values()))
    keys = [key for key in ("pr", "sr", "npr") if key in first]
    print(f"{' / '.join(keys).upper()} in percent, by the {first['protocol']} protocol")
    for group in filter(first.get, ("attributes", "sequences")):
        rows = [[name, *(cell(r[group][name]) for r in reports.values())] for name in first[group]]
        rows.append(["all", *map(cell, reports.values())])
        print("\n" + tabulate(rows, [group, *reports], disable_numparse=True))


def run(args: argparse.Namespace) -> None:
    sequences = _open_sequences(args.dataset)
    protocol = PROTOCOLS[args.protocol] if args.protocol else recognise(args.dataset, sequences)
    if protocol.one_truth:
        sequences = [with_single_truth(sequence) for sequence in sequences]
    for sequence in sequences:
        sequence.full_truths()
    folder = args.attributes or find_attributes(args.dataset)
    attributes = read_attributes(folder, [s.name for s in sequences]) if folder else {}

    def read(folders: list[Path]) -> list[results.Results]:
        return [results.read_results(folder, sequences, args.frames) for folder in folders]

    given = [folder for path in args.results or [] for folder in results.tracker_folders(path)]
    names = [path.resolve().name for path in given]
    if len(set(names)) < len(names) or (args.out and OUR_NAME in names):
        names = [str(path.absolute()) for path in given]
    runs = {n: read(results.run_folders(path)) for n, path in zip(names, given, strict=True)}
    if args.toolkit and args.toolkit.resolve() in {path.resolve() for path in given}:
        raise ValueError(f"{args.toolkit} holds results to score; name another folder to write")
    if args.out or not given:
        with tempfile.TemporaryDirectory() as scratch:
            ours = _run_trackers(args, args.out or Path(scratch))
            runs = {name: read(folders) for name, folders in ours.items()} | runs
    elif (
        args.ablations or args.seeds > 1 or settings_from(args, TrackerOptions) != TrackerOptions()
    ):
        logging.warning("the tracker's options are not used: beside --results, it runs with --out")

    trackers = {name: Scores(protocol, sequences, tracked) for name, tracked in runs.items()}
    reports = {name: scores.report(attributes) for name, scores in trackers.items()}
    if args.json:
        print(json.dumps(next(iter(reports.values())) | {"trackers": reports}, indent=2))
    else:
        _print_tables(reports)
    if args.toolkit:
        for name, tracked in runs.items():
            results.export_for_toolkit(args.toolkit, name.strip("./").replace("/", "_"), tracked[0])
    if args.plots:
        from manet_ros.evaluation.plots import save_plots

        save_plots(args.plots, trackers, attributes)
