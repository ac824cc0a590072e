"""Which columns of a table hold a box, by the names that labelling tools give them."""

import re
from itertools import product

_SPELLINGS = {
    "x": "left xmin minx xtl tlx startx x0 x1",
    "y": "top ymin miny ytl tly starty y0 y1",
    "x2": "right xmax maxx xbr brx endx",
    "y2": "bottom ymax maxy ybr bry endy",
    "cx": "xc xcenter xcentre centerx centrex",
    "cy": "yc ycenter ycentre centery centrey",
    "w": "width",
    "h": "height",
}
_NAMES = {each: name for name, spellings in _SPELLINGS.items() for each in spellings.split()}
_TRIMMINGS = re.compile(r"^(bbox|box|bb)|(in)?(px|pixels?)$")
# Corners first: beside them, a width and a height may be the picture's.
_FORMS = (("x", "y", "x2", "y2"), ("x", "y", "w", "h"), ("cx", "cy", "w", "h"))
MOST_COLUMNS = 64


def column_names(line: str) -> list[str]:
    """Of a header, which may be a comment. Spaces part them only where nothing else does."""
    line = re.sub(r"""^\s*#(.*:)?|["'\[\]()]""", "", line).lower()
    names = re.split(r"[,;|\t]" if re.search(r"[,;|\t]", line) else " ", line)
    return list(filter(None, map(str.strip, names)))


def box_columns(header: list[str]) -> dict[str, int]:
    """The column of each of a form's four names; nothing if the header names no form."""
    plain = [_TRIMMINGS.sub("", re.sub(r"[-_ ]", "", name)) for name in header[:MOST_COLUMNS]]
    if "x3" in plain:  # four corner points
        return {}
    known = _NAMES | ({"x1": "x2", "y1": "y2"} if "x0" in plain else {})
    names = [known.get(name, name) for name in plain]
    for form in _FORMS:
        places = ([i for i, name in enumerate(names) if name == wanted] for wanted in form)
        if choices := list(product(*places)):
            # Where a name comes twice, the box's columns lie together, and after the picture's.
            return dict(zip(form, min(choices[::-1], key=lambda c: max(c) - min(c)), strict=True))
    return {}
