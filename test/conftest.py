import os
from pathlib import Path

import pytest
from helpers import ROOT, write_sequence
from hypothesis import settings

from manet_ros import Tracker
from manet_ros.cli.main import main
from manet_ros.data.scene import generate_scene

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("MANET_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "rgbt").is_dir():
        pytest.skip(f"the real sequences are not in {folder}; set MANET_DATA")
    return folder


@pytest.fixture(scope="session")
def scene():
    return generate_scene(frames=120, size=(320, 180))


@pytest.fixture(scope="session")
def frames(scene):
    return list(scene.frames())


@pytest.fixture(scope="session")
def truth(scene):
    return scene.full_truths()[0]


@pytest.fixture(scope="session")
def tracker():
    """Shared, since initialize starts afresh."""
    return Tracker()


@pytest.fixture
def sequence(tmp_path, frames, truth):
    """Eight frames in RGBT234's layout."""
    return write_sequence(tmp_path / "set" / "walk", frames[:8], truth[:8])


@pytest.fixture
def manet(capsys):
    """Runs the command and returns what it printed, or with `fails` its one line of error."""

    def run(*args, fails=False):
        capsys.readouterr()
        status = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert status == fails, err
        if fails:
            assert err.startswith("manet: error: ") and err.count("\n") == 1, err
        return err if fails else out

    return run
