"""Which sequences show which challenge, from the files that come with the toolkits."""

import re
from pathlib import Path

from manet_ros.data.annotations import read_table
from manet_ros.data.cameras import entries
from manet_ros.files import read_text

FOLDER_NAMES = ("attributes", "attr_txt", "AttriSeqsTxt")
LASHER_ORDER = "NO PO TO HO MB LI HI AIV LR DEF BC SA CM TC FL OV FM SV ARC".split()  # noqa: SIM905
RENAMED = {"SC": "SV"}  # RGBT234's toolkit and its paper name scale variation differently


def find_attributes(dataset: Path) -> Path | None:
    """The attribute folder in or beside a data set."""
    places = (base / name for base in (dataset, dataset.resolve().parent) for name in FOLDER_NAMES)
    return next((place for place in places if place.is_dir()), None)


def _flags(path: Path, count: int) -> list[bool]:
    flags = read_table(path)[1].ravel()
    if len(flags) != count or not set(flags) <= {0, 1}:
        raise ValueError(f"{path} must hold {count} flags, each 0 or 1")
    return [bool(flag) for flag in flags]


def _names(path: Path, known: list[str]) -> list[str]:
    """Spaces part names too, unless they are within a known one."""
    cells = (cell.strip() for cell in re.split(r"[\n\r\t,;\"]", read_text(path)))
    return [name for cell in cells for name in ([cell] if cell in known else cell.split())]


def read_attributes(folder: Path, names: list[str]) -> dict[str, list[str]]:
    """Those of the named sequences that have each attribute."""
    files = {path.stem: path for path in entries(folder) if path.suffix.lower() == ".txt"}
    members: dict[str, list[str]] = {}
    if "SequencesName" in files:  # RGBT234: a file per attribute, a flag per listed sequence
        listed = _names(files.pop("SequencesName"), names)
        for attribute, path in files.items():
            flags = zip(listed, _flags(path, len(listed)), strict=True)
            members[RENAMED.get(attribute, attribute)] = [name for name, flag in flags if flag]
    elif files.keys() & set(names):  # LasHeR: a file per sequence, a flag per attribute
        rows = {name: _flags(files[name], len(LASHER_ORDER)) for name in names if name in files}
        for column, attribute in enumerate(LASHER_ORDER):
            members[attribute] = [name for name, flags in rows.items() if flags[column]]
    else:  # a file per attribute that lists its sequences
        members = {attribute: _names(path, names) for attribute, path in files.items()}
    present = {a: [name for name in names if name in listed] for a, listed in members.items()}
    return {attribute: listed for attribute, listed in present.items() if listed}
