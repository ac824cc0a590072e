import json
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from manet_ros.data.annotations import read_boxes, write_boxes
from manet_ros.evaluation.attributes import read_attributes
from manet_ros.evaluation.protocols import PROTOCOLS

BOX = [10.0, 10, 20, 20]


@pytest.fixture(scope="module")
def benchmarks():
    """The benchmarks' truth, which the rgbt package ships."""
    return Path(find_spec("rgbt").origin).parent / "gt_file"


def rates(protocol, result, *truths):
    protocol = PROTOCOLS[protocol]
    return protocol.rates(protocol.curves(np.array(result), [np.array(t) for t in truths]))


@pytest.mark.parametrize(
    ("name", "folder", "expected"),
    [("GTOT", "groundtruth", (90.17, 73.18)), ("RGBT234", "rgbt234_gt", (79.02, 57.34))],
)
def test_jmmacs_published_figures(manet, data, benchmarks, tmp_path, name, folder, expected):
    zipfile.ZipFile(data / "published" / "JMMAC-complete.zip").extractall(tmp_path)
    dataset = benchmarks / name / folder
    report = json.loads(manet("evaluate", dataset, "--results", tmp_path / name, "--json"))
    assert report["protocol"] == name.lower()
    assert (report["pr"], report["sr"]) == pytest.approx(expected, abs=0.02)
    if name == "RGBT234":
        import rgbt

        oracle = rgbt.RGBT234()
        oracle("JMMAC", str(tmp_path / name), prefix="JMMAC_234_final_")
        assert len(report["attributes"]) == 12
        heavy_occlusion = 100 * oracle.MSR("JMMAC", seqs=oracle.HO)[0]
        assert report["attributes"]["HO"]["sr"] == pytest.approx(heavy_occlusion, abs=0.02)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("JMMAC", [80.6, 79.6, 75.8]),
        ("ADRNet", [78.4, 82.9, 72.5]),
        ("MANet++", [75.6, 78.8, 67.3]),
    ],
)
def test_published_boxes_by_sequence(manet, data, name, expected):
    printed = manet("evaluate", data / "rgbt", "--results", data / "published" / name, "--json")
    scored = json.loads(printed)["sequences"]
    figures = [scored[sequence]["sr"] for sequence in ("Quarreling", "aftertree", "elecbike3")]
    assert figures == pytest.approx(expected, abs=0.051)


def test_lasher_agrees_with_the_rgbt_package(manet, benchmarks, tmp_path):
    import rgbt

    oracle, rng = rgbt.LasHeR(), np.random.default_rng(0)
    names = list(oracle.seqs_name)[:25]
    (results := tmp_path / "results").mkdir()
    for name in oracle.seqs_name:
        truth = np.array(oracle[name], float)
        if name in names:
            (folder := tmp_path / "LasHeR" / name).mkdir(parents=True)
            write_boxes(folder / "init.txt", truth)
        noisy = np.abs(truth + rng.integers(-18, 18, truth.shape)) + 1
        write_boxes(results / f"{name}.txt", noisy if name in names else noisy[:2])
    attributes = benchmarks / "LasHeR" / "AttriSeqsTxt"
    options = ["--results", results, "--attributes", attributes, "--json"]
    report = json.loads(manet("evaluate", tmp_path / "LasHeR", *options))
    oracle("noisy", str(results))
    for rate in ("PR", "SR", "NPR"):
        expected = 100 * getattr(oracle, rate)("noisy", seqs=names)[0]
        assert report[rate.lower()] == pytest.approx(expected, abs=0.05), rate
    partly_hidden = [name for name in names if name in oracle.PO]
    expected = 100 * oracle.SR("noisy", seqs=partly_hidden)[0]
    assert report["attributes"]["PO"]["sr"] == pytest.approx(expected, abs=0.05)


def test_gtot_wants_an_error_below_5_and_rgbt234_at_most_20():
    assert rates("gtot", [[15.0, 10, 20, 20], [14.9, 10, 20, 20]], [BOX] * 2)["pr"] == 50
    assert rates("rgbt234", [[30.0, 10, 20, 20], [30.1, 10, 20, 20]], [BOX] * 2)["pr"] == 50


def test_the_better_of_two_truths_counts():
    assert rates("rgbt234", [BOX], [[90.0, 90, 5, 5]], [BOX]) == rates("rgbt234", [BOX], [BOX])


def test_unlabelled_frames():
    truth = [BOX, [0.0, 0, 0, 0]]
    assert rates("plain", [BOX] * 2, truth) == pytest.approx({"pr": 100, "sr": 2000 / 21})
    assert rates("lasher", [BOX] * 2, truth) == pytest.approx(
        {"pr": 100, "sr": 1000 / 21, "npr": 100}
    )


def test_only_corner_results_are_rounded(tmp_path):
    box = np.array([[10.5, 20.4, 30, 40]])
    write_boxes(tmp_path / "four", box)
    write_boxes(tmp_path / "eight", box, corners=True)
    assert read_boxes(tmp_path / "four", round_corners=True).tolist() == box.tolist()
    assert read_boxes(tmp_path / "eight", round_corners=True).tolist() == [[11, 20, 30, 40]]


def test_an_attribute_lists_names_with_spaces(tmp_path):
    (tmp_path / "OCC.txt").write_text("night run \r\nday dusk, rain")
    names = ["night", "night run", "day", "dusk", "rain"]
    assert read_attributes(tmp_path, names) == {"OCC": names[1:]}
