import subprocess
import sys

import pytest

from manet_ros.files import MAX_TEXT_BYTES, protect, read_text, replacing


def test_a_failed_write_keeps_the_earlier_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("earlier")
    with pytest.raises(RuntimeError), replacing(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to(real := tmp_path / "real")
    with replacing(link) as scratch:
        scratch.write_text("new")
    assert link.is_symlink() and real.read_text() == "new"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "/proc/self/fd/2"])
def test_a_stream_is_appended_to_if_it_was_opened_so(tmp_path, name):
    code = f"from manet_ros.files import *\nwith replacing(Path('{name}')) as scratch:"
    (path := tmp_path / "all.txt").write_text("earlier, ")
    with path.open("a") as output:
        command = [sys.executable, "-c", f"{code} scratch.write_text('new')"]
        subprocess.run(command, stdout=output, stderr=output, check=True)
    assert path.read_text() == "earlier, new"


def test_an_input_is_protected_under_any_name(tmp_path):
    with pytest.raises(ValueError, match="already an input"):
        protect([tmp_path / "a"], tmp_path / "b" / ".." / "a")


def test_huge_text_is_refused(tmp_path):
    with (path := tmp_path / "huge.txt").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(ValueError, match="limit"):
        read_text(path)
