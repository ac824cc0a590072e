import json
import multiprocessing
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import follow, overlaps, texture, write_image, write_sequence
from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from manet_ros import Tracker
from manet_ros.cli.main import main
from manet_ros.config import PAPER, TrainSettings
from manet_ros.data.scene import generate_scene
from manet_ros.model.checkpoint import HEADER_KEY, read_tensors, save_network, write_tensors
from manet_ros.model.loading import load_network
from manet_ros.training.clips import FRAMES, ClipMaker
from manet_ros.training.domains import Domains
from manet_ros.training.start import scheduled, starting_network

CAMERAS = ("rgb", "thermal", "depth")
SMALL = "--batch-frames 2 --batch-clips 3 --workers 0".split()  # noqa: SIM905
BRIEF = [*SMALL, *"--ga-epochs 1 --ma-epochs 1 --head-batches 4".split()]  # noqa: SIM905


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    """Two sequences with three cameras, one with a single camera, and outlined stills."""
    root = tmp_path_factory.mktemp("material")
    for seed, layout in enumerate(["rgbt234", "rgbt234", "otb"], start=1):
        scene = generate_scene(10, (320, 180), seed, CAMERAS)
        write_sequence(root / "films" / str(seed), scene.frames(), scene.full_truths()[0], layout)
        write_image(root / "stills" / f"{seed}.jpg", texture(seed, (240, 200)))
        (root / "stills" / f"{seed}.txt").write_text("0 .3 .3 .6 .35 .45 .7\n1 .8 .8 .1 .1\n")
    return [root / "films", root / "stills"]


def weights(path):
    return read_tensors(path)[0]


def stage_of(state):
    with safe_open(state, "numpy") as file:
        return json.loads(file.metadata()[HEADER_KEY])["stage"]


def changed(before, after):
    """The parts of the network that differ."""
    return {
        n.split(".")[0] for n in after if n not in before or not torch.equal(before[n], after[n])
    }


def test_three_modalities_train_in_stages_and_track(manet, material, sequence, tmp_path):
    out = tmp_path / "run"
    options = ["--modalities", *CAMERAS, "--validation", sequence, "--head-conv-rate", 0]
    printed = manet("train", "--data", *material, "--out", out, *BRIEF, *options)
    assert printed.count("SR ") == 4
    start, ga, ma, model = (
        weights(out / f"{n}.safetensors") for n in ("start", "ga", "ma", "model")
    )
    assert "generality" in changed(start, ga)
    assert not any(kernel.any() for name, kernel in ga.items() if name.startswith("adapters"))
    assert changed(ga, ma) == {"adapters", "instance", "projection"}
    assert all(ma[f"adapters.{camera}.kernels.0"].any() for camera in range(3))
    assert changed(ma, model) == {"head"} and not any("fc6" in name for name in model)
    logged = EventAccumulator(str(out / "logs")).Reload().Tags()["scalars"]
    assert {"ga/loss", "ma/loss", "head/loss", "validation/model/sr"} <= set(logged)

    scene = generate_scene(120, (320, 180), 9, CAMERAS)
    frames, truth = list(scene.frames(range(12))), scene.full_truths()[0]
    for cameras in (CAMERAS, ["depth"]):
        some = [{name: images[name] for name in cameras} for images in frames]
        targets = follow(Tracker(weights=out / "model.safetensors"), some, truth[0])
        assert overlaps(targets, truth).mean() > 0.5 and targets[-1].weights["depth"] > 0


def test_the_paper_preset_learns_from_a_random_start_and_tracks(
    manet, material, sequence, tmp_path
):
    options = ["--preset", "paper", "--random-start", "--ga-epochs", 5, "--ma-epochs", 1]
    options += ["--frame-positives", 2, "--frame-negatives", 6]
    manet("train", "--data", material[0], "--out", tmp_path, *SMALL, *options)
    losses = [e.value for e in EventAccumulator(str(tmp_path / "logs")).Reload().Scalars("ga/loss")]
    assert sum(losses[-3:]) < sum(losses[:3])

    network = load_network("paper", str(tmp_path / "model.safetensors"))
    assert network.settings == PAPER and network.head is None
    few = {"first_positives": 64, "first_negatives": 192, "regression_samples": 64, "negatives": 20}
    network.settings = replace(PAPER, candidates=48, negative_pool=128, positives=10, **few)
    save_network(quick := tmp_path / "quick.safetensors", network, {})
    printed = manet("evaluate", sequence, "--weights", quick, "--frames", 3)
    assert printed.splitlines()[-1].split()[1] == "100.00"


@pytest.mark.parametrize(
    ("start", "stage", "batches", "learned"),
    [("imagenet", "head", 40, {"head"}), ("mobilenet", "joint", 80, {"head", "generality"})],
)
def test_a_head_learns_from_nothing(
    manet, material, tmp_path, monkeypatch, start, stage, batches, learned
):
    monkeypatch.setattr("manet_ros.training.stage.WARM_UP_STEPS", 10)
    options = ["--ga-epochs", 0, "--ma-epochs", 0, "--head-batches", 0, "--head-conv-rate", 0]
    options += [f"--{stage}-batches", batches, f"--{stage}-rate", 0.004, "--weights", start]
    manet("train", "--data", *material, "--out", tmp_path, *SMALL, *options)
    logged = EventAccumulator(str(tmp_path / "logs")).Reload().Scalars(f"{stage}/loss")
    assert sum(e.value for e in logged[-10:]) < 0.8 * sum(e.value for e in logged[:10])
    assert changed(*(weights(tmp_path / f"{n}.safetensors") for n in ("start", "model"))) == learned


def test_by_default_the_shipped_model_is_only_adapted(manet, material, tmp_path):
    manet("train", "--data", *material, "--out", tmp_path, *SMALL, "--head-batches", 2)
    start, model = (weights(tmp_path / f"{name}.safetensors") for name in ("start", "model"))
    assert changed(start, model) == {"adapters", "head"}
    recipe = read_tensors(tmp_path / "model.safetensors")[1]["training"]
    assert (recipe["ma_epochs"], recipe["head_batches"], recipe["head_rate"]) == (0, 2, 1e-4)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (0, 0, 400, 1e-4)),
        ({"ga_epochs": 0, "head_rate": 0}, (0, 0, 400, 0)),
        ({"ga_epochs": 5}, (5, 100, 2000, 1e-3)),
        ({"random_start": True}, (100, 100, 2000, 1e-3)),
        ({"random_start": True, "ma_epochs": 0}, (100, 0, 2000, 1e-3)),
    ],
)
def test_the_schedule_goes_by_the_start(given, expected):
    settings = TrainSettings(**given)
    s = scheduled(settings, starting_network(settings))
    assert (s.ga_epochs, s.ma_epochs, s.head_batches, s.head_rate) == expected


def test_a_run_killed_in_each_stage_resumes_to_the_same_result(manet, material, tmp_path):
    command = ["train", "--data", *material, *BRIEF, "--ga-epochs", 2, "--head-batches", 8]
    command += ["--joint-batches", 6]
    manet(*command, "--out", tmp_path / "whole")
    state, command = tmp_path / "cut" / "resume.state", [*command, "--out", tmp_path / "cut"]

    processes = multiprocessing.get_context("forkserver")  # so that torch is imported only once
    processes.set_forkserver_preload(["manet_ros.training.trainer", "torch._dynamo"])
    for stage in ("joint", "ga", "ma", "head"):
        trainer = processes.Process(target=main, args=[[*map(str, command), "--save-every", "1"]])
        trainer.start()
        while not (state.exists() and stage_of(state) == stage):
            assert trainer.is_alive()
            time.sleep(0.05)
        trainer.kill()
        trainer.join()
        assert trainer.exitcode == -signal.SIGKILL
    manet(*command, "--workers", 2)
    assert not changed(*(weights(tmp_path / run / "model.safetensors") for run in ("whole", "cut")))

    finished = (tmp_path / "cut" / "model.safetensors").read_bytes()
    assert "differs in seed" in manet(*command, "--seed", 5, fails=True)
    assert "differs in weights" in manet(*command, "--weights", "mobilenet", fails=True)
    manet(*command)
    assert (tmp_path / "cut" / "model.safetensors").read_bytes() == finished


def test_a_run_of_an_earlier_release_resumes(manet, material, tmp_path):
    command = ["train", "--data", *material, "--out", tmp_path, *BRIEF]
    manet(*command, "--weights", "imagenet")
    finished = weights(tmp_path / "model.safetensors")
    (tmp_path / "model.safetensors").unlink()
    for path in [*tmp_path.glob("*.safetensors"), tmp_path / "resume.state"]:
        tensors, header = read_tensors(path)
        older = {k: v for k, v in header["training"].items() if not k.startswith(("joint", "pic"))}
        write_tensors(path, tensors, header | {"training": older | {"weights": "another digest"}})
    manet(*command, "--weights", tmp_path / "start.safetensors")
    assert not changed(finished, weights(tmp_path / "model.safetensors"))


def test_other_pictures_under_the_same_labels_are_other_data(manet, sequence, tmp_path):
    command = ["train", "--data", sequence, "--out", tmp_path / "run", *SMALL, "--head-batches", 1]
    manet(*command)
    write_image(sequence / "infrared/5.png", texture(0, (320, 180)))
    assert "differs in pictures" in manet(*command, fails=True)


def test_two_processes_share_the_work(material, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--master-addr", "127.0.0.1", "--master-port", "29617"]
    train = ["-m", "manet_ros", "train", "--data", *material, "--out", tmp_path, "--device", "cpu"]
    subprocess.run([*torchrun, *loopback, *train, *BRIEF], check=True, timeout=300)
    model, header = read_tensors(tmp_path / "model.safetensors")
    assert header["training"]["processes"] == 2
    assert read_tensors(tmp_path / "resume.state")[1]["step"] == 2  # of four batches
    assert {"generality", "adapters", "head"} <= changed(
        weights(tmp_path / "start.safetensors"), model
    )


def test_clips_never_take_a_template_from_an_absent_target(material):
    settings = TrainSettings(batch_clips=30)
    domains = Domains.open(tuple(map(str, material)), settings.modalities, 1)
    clips = ClipMaker(domains, load_network("auto", ""), settings)(0)
    assert clips.present[clips.templates].all() and not clips.present.all()
    assert (clips.templates // FRAMES == torch.arange(30 * FRAMES)[:, None] // FRAMES).all()
    centres = (clips.boxes[:, :2] + clips.boxes[:, 2:] / 2)[clips.present]
    assert ((centres > 0) & (centres < 1)).all()


def test_recordings_alone_make_clips_and_odd_cameras_are_remarked_on(sequence, caplog):
    write_image(sequence / "infrared/1.png", texture(0, (160, 90)))
    domains = Domains.open((str(sequence),), ("rgb", "thermal", "depht"), 1)
    unknown, sizes = caplog.messages
    assert "has a depht camera" in unknown and "taken to have one view" in sizes
    clips = ClipMaker(domains, load_network("auto", ""), TrainSettings(batch_clips=12))(0)
    assert len(clips.boxes) == 12 * FRAMES and clips.boxes.isfinite().all()


def test_some_crops_are_aimed_at_another_object_of_the_same_picture(tmp_path):
    picture = np.full((200, 600, 3), 255, np.uint8)
    picture[90:110, 50:70] = picture[90:110, 530:550] = 0
    write_image(tmp_path / "twins.png", picture)
    (tmp_path / "twins.txt").write_text("0 .1 .5 .033 .1\n0 .9 .5 .033 .1\n")
    settings = TrainSettings(batch_clips=90)
    domains = Domains.open((str(tmp_path),), settings.modalities, 1)
    clips = ClipMaker(domains, load_network("auto", ""), settings)(0)
    offsets = (clips.boxes[:, :2] / clips.boxes[:, 2:3]).abs()  # in widths; the twin is 24 away
    at_twin = (offsets[:, 0] > 17) & (offsets[:, 1] < 3.5)
    assert at_twin.sum() > 15 and not clips.present[at_twin].any()


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda s: [p.unlink() for p in s.glob("*.txt")], [], "walk has no truth"),
        (lambda s: (s / "visible.txt").write_text("1,2,30,40"), [], "1 boxes for 8 frames"),
        (None, ["--ga-epochs", -2], "ga_epochs"),
        (None, ["--preset", "paper"], "needs weights"),
        (None, ["--modalities", "RGB"], "lower-case"),
    ],
)
def test_bad_input_is_refused_before_training(manet, sequence, tmp_path, spoil, options, message):
    if spoil:
        spoil(sequence)
    assert message in manet(
        "train", "--data", sequence, "--out", tmp_path / "run", *options, fails=True
    )
    assert not (tmp_path / "run").exists()


def test_an_old_torch_is_refused_before_training(manet, sequence, tmp_path, monkeypatch):
    monkeypatch.delattr(torch.optim, "Muon")
    assert "torch 2.9" in manet("train", "--data", sequence, "--out", tmp_path / "run", fails=True)
    assert not (tmp_path / "run").exists()


def test_validation_data_is_never_trained_on(manet, sequence):
    assert "in both" in manet("train", "--data", sequence, "--validation", sequence, fails=True)


def test_a_misspelt_setting_is_named(manet, tmp_path):
    (config := tmp_path / "train.yaml").write_text("ga_epoch: 3\n")
    assert "no setting 'ga_epoch'" in manet("train", "--config", config, fails=True)
    config.write_text("weights:\nvalidation:\ndata: nowhere\n")
    assert "nowhere is not a folder" in manet("train", "--config", config, fails=True)
