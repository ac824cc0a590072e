"""Which columns of a table hold a box, by the names that labelling tools give them."""

import re

_SPELLINGS = {
    "x": "left xmin minx xtl x0 x1",
    "y": "top ymin miny ytl y0 y1",
    "x2": "right xmax maxx xbr",
    "y2": "bottom ymax maxy ybr",
    "cx": "xc xcenter xcentre centerx centrex",
    "cy": "yc ycenter ycentre centery centrey",
    "w": "width",
    "h": "height",
}
_NAMES = {each: name for name, spellings in _SPELLINGS.items() for each in spellings.split()}
# Corners first: beside them, a width and a height may be the picture's.
_FORMS = (("x", "y", "x2", "y2"), ("x", "y", "w", "h"), ("cx", "cy", "w", "h"))


def box_columns(header: list[str]) -> dict[str, int]:
    """The column of each of a form's four names; nothing if the header names no form."""
    plain = [re.sub(r"^(bbox|box|bb)|[-_]", "", name.lower()) for name in header]
    if "x3" in plain:  # four corner points
        return {}
    known = _NAMES | ({"x1": "x2", "y1": "y2"} if "x0" in plain else {})
    names = [known.get(name, name) for name in plain]
    form = next((form for form in _FORMS if set(form) <= set(names)), ())
    return {name: names.index(name) for name in form}
