import json
import shutil

import cv2
import numpy as np
import pytest
from helpers import write_image

from manet_ros.data.annotations import write_boxes


def test_a_run_with_seeds_is_kept_resumed_plotted_and_exported(manet, sequence, tmp_path):
    shutil.copytree(sequence, sequence.with_name("$other"))
    out, plots, toolkit = (tmp_path / name for name in ("out", "plots", "toolkit"))
    (tmp_path / "attributes").mkdir()
    (tmp_path / "attributes" / "LI.txt").write_text("walk\n")
    command = ["evaluate", sequence.parent, "--out", out, "--seeds", 2, "--json"]
    report = json.loads(manet(*command))
    assert report["pr"] == 100 and report["sr"] > 60 and "sr_std" in report
    assert report["attributes"]["LI"] == report["sequences"]["walk"]

    kept, lost = (out / "manet" / "seed-1" / name for name in ("walk.txt", "$other.txt"))
    written = kept.stat().st_mtime_ns
    lost.unlink()
    assert json.loads(manet(*command, "--plots", plots, "--toolkit", toolkit)) == report
    assert kept.stat().st_mtime_ns == written
    assert all(
        cv2.imread(f"{plots}/{n}.png").std() > 5 for n in ("precision", "success", "attributes")
    )
    assert np.loadtxt(toolkit / "manet_walk.txt").shape == (8, 8)

    rescored = json.loads(manet("evaluate", sequence.parent, "--results", out / "manet", "--json"))
    assert rescored["sr"] == report["sr"]
    both = json.loads(manet("evaluate", sequence.parent, "--results", out, toolkit, "--json"))
    assert list(both["trackers"]) == ["manet", "toolkit"] and both["sr"] == report["sr"]
    assert "another run" in manet(*command, "--weights", "imagenet", fails=True)


def test_one_command_runs_every_ablation(manet, sequence):
    header = manet("evaluate", sequence, "--ablations", "--frames", 3).splitlines()[2].split()
    assert header[1:] == [
        "manet",
        *(f"manet-no-{x}" for x in ("ma", "ia", "ga", "head", "weights")),
    ]


@pytest.mark.parametrize("rows", [7, 9])
def test_a_result_of_the_wrong_length(manet, sequence, truth, tmp_path, rows):
    write_boxes(tmp_path / "walk.txt", truth[:rows])
    error = manet("evaluate", sequence, "--results", tmp_path, fails=True)
    assert f"walk.txt has {rows} boxes for 8 frames" in error


def test_a_missing_result(manet, sequence, tmp_path):
    assert "no result file for walk" in manet(
        "evaluate", sequence, "--results", tmp_path, fails=True
    )


def test_a_sequence_without_truth_stops_the_run_before_it_starts(manet, sequence, tmp_path):
    shutil.copytree(sequence, sequence.with_name("zebra"), ignore=shutil.ignore_patterns("*.txt"))
    error = manet("evaluate", sequence.parent, "--out", tmp_path / "out", fails=True)
    assert "zebra has no truth" in error and not (tmp_path / "out").exists()


def test_a_result_from_another_first_box_is_not_resumed(manet, sequence, truth, tmp_path):
    write_boxes(sequence / "visible.txt", truth[:8] - [truth[0, 0] + 2, 0, 0, 0])  # cut by the edge
    command = ["evaluate", sequence, "--out", tmp_path / "runs", "--frames", 2]
    assert manet(*command) == manet(*command)
    write_boxes(sequence / "visible.txt", truth[:8])
    assert "walk.txt began on another first box" in manet(*command, fails=True)


def test_a_result_from_other_cameras_is_not_resumed(manet, sequence, tmp_path):
    command = ["evaluate", sequence, "--out", tmp_path / "runs", "--frames", 2]
    thermal = (sequence / "infrared").rename(tmp_path / "aside")
    manet(*command)
    thermal.rename(sequence / "infrared")
    assert "or other pictures" in manet(*command, fails=True)
    (tmp_path / "runs/manet/seed-0/walk.txt").unlink()
    assert manet(*command) == manet("evaluate", sequence, "--frames", 2)


def test_what_a_run_assumes_or_ignores_is_remarked_on(manet, sequence, tmp_path, caplog):
    write_image(sequence / "infrared/1.png", np.zeros((90, 160), np.uint8))
    manet("evaluate", sequence, "--out", tmp_path / "runs", "--frames", 2)
    manet("evaluate", sequence, "--results", tmp_path / "runs", "--frames", 2, "--seeds", 3)
    sizes, options = caplog.messages
    assert "differ in size" in sizes and "options are not used" in options


def test_an_export_cannot_replace_the_results(manet, sequence, truth, tmp_path):
    (mine := tmp_path / "Mine").mkdir()
    write_boxes(path := mine / "Mine_walk.txt", truth[:8])
    before = path.read_text()
    error = manet("evaluate", sequence, "--results", mine, "--toolkit", mine, fails=True)
    assert "holds results to score" in error and path.read_text() == before
