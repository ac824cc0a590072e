"""Reading users' text, and writing outputs whole or not at all."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer
import yaml

MAX_TEXT_BYTES = 64 * 2**20
SCRATCH_PREFIX = ".partial-"
STANDARD_STREAMS = {"/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 2**20} MiB")
    decoded = charset_normalizer.from_path(path).best()
    if decoded is None:
        raise ValueError(f"{path} is not a text file")
    return str(decoded)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(read_text(path)) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise ValueError(f"{path} must hold lines of `name: value`")
    return values


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block succeeds."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():  # a pipe or a device must stay one
        yield path
        return
    name = STANDARD_STREAMS.get(str(path), str(path))
    if path.exists() and re.fullmatch(r"/(dev|proc/self)/fd/\d+", name):
        # The shell has opened it, perhaps to append to it.
        with tempfile.NamedTemporaryFile(suffix=path.suffix) as whole:
            yield Path(whole.name)
            with open(int(Path(name).name), "wb", closefd=False) as output:
                shutil.copyfileobj(whole, output)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=path.parent)
    try:
        scratch = Path(folder, path.name)
        yield scratch
        descriptor = os.open(scratch, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)
        scratch.replace(path)
    finally:
        shutil.rmtree(folder)


def protect(inputs: Iterable[Path], *outputs: Path | None) -> None:
    """Refuse outputs that would overwrite an input or each other."""
    taken = {path.resolve() for path in inputs}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise ValueError(f"{output} is already an input or an output here; name another file")
        taken.add(output.resolve())
