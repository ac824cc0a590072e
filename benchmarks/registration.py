"""How near `manet register` comes to known warps of aligned pairs.

Usage: python benchmarks/registration.py FOLDER..., each with visible/ and infrared/.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from tabulate import tabulate

from manet_ros.data.cameras import entries, images_in, open_camera
from manet_ros.imaging import registration
from manet_ros.imaging.frame import size_of

FRAMES = 24
WARPS = {  # the thermal view's corners in fractions of the RGB image, and its size
    "narrow": ([(0.22, 0.2), (0.8, 0.24), (0.78, 0.82), (0.2, 0.78)], (384, 288)),
    "Lepton": ([(0.1, 0.12), (0.84, 0.06), (0.88, 0.86), (0.12, 0.9)], (160, 120)),
}


def recordings(folder):
    visible, infrared = folder / "visible", folder / "infrared"
    if images_in(visible):
        return [(folder.name, visible, infrared)]
    return [(path.stem, path, infrared / path.name) for path in entries(visible)]


def greys(path):
    camera = open_camera(path)
    images = camera.read(np.linspace(0, len(camera) - 1, FRAMES).astype(int).tolist())
    return [i if i.ndim == 2 else cv2.cvtColor(i, cv2.COLOR_RGB2GRAY) for i in images]


def fitted(rgbs, thermals, known, size):
    blur = 0.4 * known[0, 0]
    back = np.linalg.inv(known)
    seen = (cv2.warpPerspective(cv2.GaussianBlur(t, (0, 0), blur), back, size) for t in thermals)
    pictures = [tuple(map(registration.shrunk, pair)) for pair in zip(rgbs, seen, strict=True)]
    return np.array(
        registration.fit_pictures(pictures, size_of(rgbs[0]), size).calibration.homography
    )


def distance(found, wanted, size):
    """The mean over the thermal view, in RGB pixels."""
    grid = np.dstack(np.meshgrid(*[np.linspace(0, side - 1, 9) for side in size])).reshape(1, -1, 2)
    apart = cv2.perspectiveTransform(grid, found) - cv2.perspectiveTransform(grid, wanted)
    return np.linalg.norm(apart, axis=2).mean()


def measure(rgbs, thermals):
    """Public pairs are not perfectly aligned, so their own misalignment is fitted first."""
    whole = size_of(rgbs[0])
    own = fitted(rgbs, thermals, np.eye(3), whole)
    yield f"{distance(own, np.eye(3), whole):.1f}"
    for corners, size in WARPS.values():
        outline = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(size) - 0.5
        known = cv2.getPerspectiveTransform(outline, np.float32(corners * np.array(whole) - 0.5))
        try:
            found = fitted(rgbs, thermals, known, size)
            yield f"{distance(found, own @ known, size):.1f} ({distance(found, known, size):.1f})"
        except ValueError:
            yield "refused"


if __name__ == "__main__":
    every = (found for folder in sys.argv[1:] for found in recordings(Path(folder)))
    rows = [[name, *measure(greys(visible), greys(infrared))] for name, visible, infrared in every]
    print("Mean error in px, after the pairs' own misalignment (and with it counted as error)")
    print(tabulate(rows, ["pairs", "own misalignment", *WARPS], "github"))
