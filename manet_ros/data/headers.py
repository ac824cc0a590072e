"""Which columns of a table hold a box, by the names that labelling tools give them."""

import re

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
_PREFIXES = ("bbox", "box", "bb")
_TRIMMINGS = re.compile(f"^({'|'.join(_PREFIXES)})|(in)?(px|pixels?)$")
_CORNERS, _SIDES, _CENTRE = ("x", "y", "x2", "y2"), ("x", "y", "w", "h"), ("cx", "cy", "w", "h")


def readings(line: str) -> list[list[str]]:
    """The names in a header, which may be a comment: with spaces within them, and between."""
    line = re.sub(r"""^\s*#+\s*((format|columns):)?|#.*|["'\[\]()]""", "", line.lower())
    parts = (re.split(separators, line) for separators in (r"[,;|\t]", r"[,;|\s]"))
    return [list(filter(None, map(str.strip, names))) for names in parts]


def box_columns(header: list[str]) -> dict[str, int]:
    """The column of each of a form's four names; nothing if the header names no form."""
    marked = [name if name.startswith(_PREFIXES) else "" for name in header]
    return _columns(marked) or _columns(header)


def _columns(header: list[str]) -> dict[str, int]:
    plain = [_TRIMMINGS.sub("", re.sub(r"[-_ ]", "", name)) for name in header]
    if "x3" in plain:  # four corner points
        return {}
    known = _NAMES | ({"x1": "x2", "y1": "y2"} if "x0" in plain else {})
    known = {spelling: name for spelling, name in known.items() if name not in plain}
    names = [known.get(name, name) for name in plain]
    # Beside named corners, a width and a height may be the picture's.
    forms = (_SIDES, _CORNERS, _CENTRE) if "x" in plain else (_CORNERS, _SIDES, _CENTRE)
    form = next((form for form in forms if set(form) <= set(names)), ())
    return {name: names.index(name) for name in form}
