import json
import re
import sys
import time
from dataclasses import replace
from itertools import chain, count

import cv2
import numpy as np
import pytest
import torch
from helpers import ROOT

from manet_ros.bench import contenders
from manet_ros.bench.report import report
from manet_ros.bench.stages import STAGES, StageTimers
from manet_ros.bench.trainer import trainer_figures
from manet_ros.config import PAPER, TrainSettings
from manet_ros.data.scene import generate_scene
from manet_ros.model import checkpoint
from manet_ros.model.loading import DEFAULT_WEIGHTS


@pytest.fixture(autouse=True)
def own_threads():
    before = torch.get_num_threads(), cv2.getNumThreads()
    yield
    torch.set_num_threads(before[0])
    cv2.setNumThreads(before[1])


def test_each_contender_is_timed_and_the_hardware_named(manet, sequence):
    figures = json.loads(manet("bench", sequence, "--json", "--device", "cpu", "--threads", 1))
    assert list(figures) == ["realtime (cpu)", *["CSRT"] * contenders.HAS_CSRT]
    for row in figures.values():
        assert row["p99_ms"] >= row["median_ms"] > 0
        assert {"fps", "init_s", "peak_mb", "precision"} <= row.keys() and row["threads"] == 1
        assert row["machine"]["cpu"] and row["machine"]["gpu"] is None

    stages = figures["realtime (cpu)"]["stages_ms"]
    assert list(stages) == list(STAGES)
    assert all(stages[name] for name in STAGES.keys() - {"search"}), "a stage is never reached"
    assert all(word in report(figures) for word in ["cpu: ", *figures, *stages])


def test_no_time_is_counted_in_two_stages(monkeypatch, tracker, frames, truth):
    for owner, name in chain(*STAGES.values()):  # so that the timers are taken off afterwards
        monkeypatch.setattr(owner, name, getattr(owner, name))
    timers, ticks = StageTimers(), count(step=10**6)
    tracker.initialize(truth[0], **frames[0])
    monkeypatch.setattr(time, "perf_counter_ns", ticks.__next__)
    tracker.update(**frames[1])
    assert sum(timers.means().values()) == next(ticks) / 10**6 - 1


def test_the_paper_preset_is_timed_on_random_weights(manet, monkeypatch):
    def save_with_few_samples(path, network, training, save=checkpoint.save_network):
        first = {"first_positives": 64, "first_negatives": 128, "regression_samples": 64}
        later = {"candidates": 4, "positives": 1, "negatives": 1, "update_iterations": 1}
        network.settings = replace(PAPER, first_iterations=1, **first, **later)
        save(path, network, training)

    monkeypatch.setattr(checkpoint, "save_network", save_with_few_samples)
    monkeypatch.setattr(contenders, "HAS_CSRT", False)
    options = "--paper-weights random --frames 2 --size 160x120 --threads 1 --device cpu --json"
    figures = json.loads(manet("bench", *options.split()))
    assert list(figures) == ["realtime (cpu)", "paper (cpu)"]
    assert figures["paper (cpu)"]["stages_ms"]["proposal"]


@pytest.mark.parametrize(("size", "target"), [((320, 240), 6), ((1920, 1080), 600)])
def test_the_scenes_target_has_the_height_asked_for(size, target):
    scene = generate_scene(3, size, target=target)
    truth = scene.full_truths()[0]
    assert scene.size == size and np.all(truth[:, 3] == target)


def test_the_trainer_is_timed_in_each_stage(capsys):
    settings = TrainSettings(batch_frames=1, batch_clips=2, workers=0)
    figures = trainer_figures(settings, generate_scene(10, (320, 180)), steps=2)
    assert list(figures) == ["ga", "ma", "head"] and not capsys.readouterr().out
    assert figures["ga"]["samples_per_s"] == pytest.approx(16 * figures["ga"]["steps_per_s"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([ROOT, "--size", "640x480"], "leave out the dataset"),
        (["--size", "320x240", "--target", 600], "to 240 px, not 600"),
        (["--frames", 1], "at least two frames"),
        (["--nanotrack", ROOT / "LICENSE", ROOT / "missing.onnx"], "NanoTrack|ONNX"),
        (["--paper-weights", DEFAULT_WEIGHTS], "weights for the realtime preset"),
        (["--node"], "needs ROS 2"),
    ],
)
def test_bad_input_gets_one_error(manet, monkeypatch, options, message):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert re.search(message, manet("bench", *options, fails=True))


@pytest.mark.parametrize("size", ["640", "640x0", "99999x480"])
def test_a_size_must_be_a_sensible_width_and_height(manet, capsys, size):
    with pytest.raises(SystemExit):
        manet("bench", "--size", size)
    assert "like 640x480" in capsys.readouterr().err
