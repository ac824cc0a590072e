"""Text files of boxes, as benchmarks ship them and as people save them."""

import csv
import logging
import re
from collections.abc import Callable
from itertools import chain, compress, filterfalse
from pathlib import Path

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.data.headers import box_columns, readings
from manet_ros.files import read_text

Expected = Callable[[list[str]], object]
"""Whether these are the names of columns that a reader knows."""
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan)", re.IGNORECASE)
_MISSING = {"na", "n/a", "#n/a", "null", "none"}
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # but not a spreadsheet's #DIV/0!
_NUMBERED_COLUMNS = ["0", "1", "2", "3"]
"""The header that pandas writes where columns have no names."""
_GROUPED = re.compile(r"-?[1-9],\d{3}")
_CORNER_POINTS = re.compile(r"(\d+),(\d+);(?!\1,)(\d+),\2;\3,(\d+);\1,\4")
"""A rectangle as CVAT lists it, which would pass for four numbers with decimal commas."""


def _cells(line: str) -> list[str]:
    """A row's values. Beside another separator, a comma inside a value is its decimal mark."""
    if re.search(r'"-?\d+,\d+"', line):  # a spreadsheet quotes decimal commas in a CSV
        line = ";".join(next(csv.reader([line])))
    line = re.sub(r"""["'\[\]()]""", "", _COMMENT.sub("", line))
    line = line.replace("\N{MINUS SIGN}", "-").strip().strip(",;|")
    cells = [cell.strip(",") for cell in re.split(r"[;|\s]+", line)]
    if any(cell.count(",") > 1 for cell in cells) or re.search(r",\s|\s,", line) or len(cells) < 3:
        cells = re.split(r"[,;|\s]+", line)
    return ["nan" if cell.lower() in _MISSING else cell for cell in cells if cell]


def _header(lines: list[str], counts: tuple[int, int], expected: Expected) -> list[str]:
    """From the lines before the rows: the `expected` names, or else the last line of text.

    NumPy writes its header as a comment, so one counts too if it has a row's number of names.
    """
    text, comments = list(filter(_cells, lines)), filterfalse(_cells, lines)
    remarks = (names for line in comments for names in readings(line) if len(names) in counts)
    last = [cell.lower() for cell in _cells(text[-1])] if text else []
    return next(filter(expected, chain(*map(readings, text), remarks)), last)


def read_rows(
    path: Path, ragged: bool = False, expected: Expected = box_columns
) -> tuple[list[str], list[list[float]]]:
    """A file's column names, if it has any, and its rows of numbers.

    Where the first row has text beside its numbers, as a file's name or a label, text is left out.
    """
    before: list[str] = []
    header: list[str] = []
    rows: list[list[str]] = []
    labelled = False
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        cells = _cells(line)
        numeric = [bool(_NUMBER.fullmatch(cell.replace(",", "."))) for cell in cells]
        if not rows and (not cells or sum(numeric) * 2 < len(cells)):
            before.append(line)
            continue
        if not cells or (not rows and cells[:4] == _NUMBERED_COLUMNS):
            continue
        if not rows:
            header = _header(before, (len(cells), sum(numeric)), expected)
        if not rows and not ragged and 4 <= sum(numeric) < len(cells):
            labelled = True
            # Columns that it names in another order must not be taken for x,y,w,h.
            if len(header) == len(cells):
                header = list(compress(header, numeric))
            elif len(header) not in (0, sum(numeric)):
                raise ValueError(f"{path}, line {number}: its values do not match the header")
        if labelled:
            cells = list(compress(cells, numeric))
        elif not all(numeric):
            raise ValueError(f"{path}, line {number}: {cells[numeric.index(False)]!r} is no number")
        if rows and not ragged and len(cells) != len(rows[0]):
            raise ValueError(
                f"{path}, line {number}: {len(cells)} numbers, after rows of {len(rows[0])}"
            )
        rows.append(cells)
    if all(_CORNER_POINTS.fullmatch(";".join(row)) for row in rows):
        rows = [",".join(row).split(",") for row in rows]
    commas = [cell for row in rows for cell in row if "," in cell]
    has_points = any("." in cell for row in rows for cell in row)
    if commas and (has_points or all(map(_GROUPED.fullmatch, commas))):
        raise ValueError(
            f"{path}: the comma in {commas[0]!r} may mark decimals or thousands; "
            "save it with decimal points and no grouping"
        )
    return header, [[float(cell.replace(",", ".")) for cell in row] for row in rows]


def read_table(path: Path, expected: Expected = box_columns) -> tuple[list[str], Array]:
    header, rows = read_rows(path, expected=expected)
    return header, np.array(rows, ndmin=2)


def _askew(corners: Array) -> Array:
    """Whether each four points, in any order, are far from making a parallelogram."""
    gaps = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]]) @ corners
    return np.asarray(abs(gaps).max(axis=2).min(axis=1) > np.ptp(corners, axis=1).max(axis=1) / 2)


def read_boxes(path: Path, two_corners: bool = False, round_corners: bool = False) -> Array:
    """Rows of x, y, w, h, from those or from four corner points; a header's names come first.

    GTOT's truth has `two_corners` a row, and the toolkits `round_corners` of results.
    """
    header, table = read_table(path)
    if not table.size:
        raise ValueError(f"{path} holds no boxes")
    if len(header) > table.shape[1] and (columns := box_columns(header)):
        if max(columns.values()) >= table.shape[1]:
            raise ValueError(f"{path}: its header names a column that has no values")
        header = header[: table.shape[1]]
    if len(header) == table.shape[1] and "frame" in header:
        table = table[table[:, header.index("frame")].argsort(kind="stable")]
    if len(header) == table.shape[1] and (columns := box_columns(header)):
        table, two_corners = table[:, list(columns.values())], "x2" in columns
        if "cx" in columns:
            table = boxes.from_centre(table[:, :2], table[:, 2:])
    elif len(header) == table.shape[1] == 4 and not two_corners:
        logging.getLogger(__name__).warning("%s: its unknown columns are taken as x,y,w,h", path)
    if table.shape[1] == 8:
        if 2 * _askew(table.reshape(-1, 4, 2)).sum() > len(table):
            raise ValueError(
                f"{path} has 8 numbers a row that are no corners of a box; "
                "name its columns x, y, w and h in a header"
            )
        # MATLAB rounds halves away from zero.
        rounded = np.trunc(table + np.copysign(0.5, table))
        return boxes.from_corners(rounded if round_corners else table)
    if table.shape[1] != 4:
        raise ValueError(
            f"{path} has {table.shape[1]} numbers a row; a box is x,y,w,h or 8 corner numbers"
        )
    return np.hstack([table[:, :2], table[:, 2:] - table[:, :2]]) if two_corners else table


def parse_box(text: str) -> Array:
    try:
        return np.array([float(cell.replace(",", ".")) for cell in _cells(text)]).reshape(4)
    except ValueError:
        raise ValueError(f"a box is four numbers, x,y,w,h, not {text!r}") from None


def write_boxes(path: Path, rows: Array, corners: bool = False) -> None:
    """As x,y,w,h, or as the eight `corners` numbers that GTOT's and RGBT234's toolkits read."""
    table = boxes.to_corners(rows) if corners else rows
    np.savetxt(path, table, fmt="%.3f", delimiter=" " if corners else ",")
