"""Fitting the homography between the cameras, from pairs of points or from their pictures.

Brightness means different things to the two cameras, but outlines lie alike. So pictures are
matched by the direction of their edges, regardless of which side is the brighter.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize

from manet_ros.boxes import Array, Size
from manet_ros.imaging.calibration import Calibration
from manet_ros.imaging.frame import size_of, stretch

Pictures = list[tuple[Array, Array]]
"""Grey RGB and thermal pictures of the same instants, no wider than needed."""
WORKING_WIDTH = 640
COARSE_WIDTH = 128
COARSE_PAIRS = 4
ZOOMS = np.geomspace(0.25, 2, 31)
"""The thermal view's width in widths of the RGB view."""
ANGLES = (-6, 0, 6)
GUESSES = 5
REFINEMENTS = ((160, 10), (240, 9), (400, 9))
"""The width at which blocks are matched, and how many pixels they may move."""
BLOCKS_A_SIDE = 9
STIFFNESS = 0.004
"""Cost of a squared pixel of shear or perspective, which the scene must outweigh."""
LEAST_AGREEMENT = 1.3
"""Unrelated pictures reach about 1."""
TOLERANCE = 2.0
POINT_TOLERANCE = 3.0
"""In pixels of the coarser camera."""


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    points: int
    error: float
    """The root mean square distance left between those points, in RGB pixels."""


@dataclass(frozen=True)
class _Attempt:
    homography: Array
    agreement: float
    """How much better the blocks fit here than at other shifts, in standard deviations."""
    errors: Array


def _few(pictures: Pictures) -> Pictures:
    return pictures[:: -(-len(pictures) // COARSE_PAIRS)]


def _resizing(old: Size, new: Size) -> Array:
    x, y = np.divide(new, old)
    return stretch((x - 1) / 2, (y - 1) / 2, x, y)


def _size_at(size: Size, width: float) -> Size:
    return max(round(width), 8), max(round(width * size[1] / size[0]), 8)


def shrunk(picture: Array, width: float = WORKING_WIDTH) -> Array:
    size = _size_at(size_of(picture), min(width, picture.shape[1]))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _moved(points: Array, homography: Array) -> Array:
    return cv2.perspectiveTransform(points[None].astype(float), homography)[0]


def _edges(picture: Array) -> Array:
    """Two channels: each gradient with its angle doubled, and its length evened out."""
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8)
    x, y = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    energy = x * x + y * y
    usual = cv2.blur(energy, (15, 15)) + 0.1 * energy.mean() + 1e-3
    return np.dstack([x * x - y * y, 2 * x * y]) / (energy + usual)[..., None]


def _warped_edges(picture: Array, homography: Array, size: Size) -> Array:
    """A picture's edges in another geometry; zero where it has no pixels."""
    zoom = np.sqrt(abs(np.linalg.det(homography[:2, :2] / homography[2, 2])))
    small = shrunk(picture, picture.shape[1] * zoom * 1.2)
    warp: Array = homography @ _resizing(size_of(small), size_of(picture))
    warped = cv2.warpPerspective(small, warp, size, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpPerspective(np.ones_like(small), warp, size, flags=cv2.INTER_NEAREST)
    return _edges(warped) * inside[..., None]


def _guesses(pictures: Pictures) -> list[Array]:
    """The best zooms, turns and shifts, tried on thumbnails."""
    few = _few(pictures)
    rgb_size, thermal_size = map(size_of, few[0])
    scored = []
    for zoom in ZOOMS:
        # Whichever view is the narrower keeps enough pixels.
        canvas = _size_at(rgb_size, COARSE_WIDTH / np.sqrt(min(zoom, 1)))
        patch = _size_at(thermal_size, canvas[0] * zoom)
        margins = [max(p - c, 0) + min(p, c) // 4 for p, c in zip(patch, canvas, strict=True)]
        padding = [(margins[1],) * 2, (margins[0],) * 2, (0, 0)]
        areas = [
            np.pad(_edges(cv2.resize(rgb, canvas, interpolation=cv2.INTER_AREA)), padding)
            for rgb, _ in few
        ]
        for angle in ANGLES:
            turn = np.eye(3)
            turn[:2] = cv2.getRotationMatrix2D((patch[0] / 2, patch[1] / 2), angle, 1)
            placing = turn @ _resizing(thermal_size, patch)
            likeness = sum(
                cv2.matchTemplate(area, _warped_edges(thermal, placing, patch), cv2.TM_CCORR)
                for area, (_, thermal) in zip(areas, few, strict=True)
            )
            _, peak, _, (x, y) = cv2.minMaxLoc(np.asarray(likeness))
            shift = stretch(x - margins[0], y - margins[1], 1, 1)
            significance = peak / np.sqrt(np.minimum(patch, canvas).prod())
            scored.append((significance, _resizing(canvas, rgb_size) @ shift @ placing))
    return [guess for _, guess in sorted(scored, key=lambda entry: -entry[0])[:GUESSES]]


def _block_likeness(
    pictures: Pictures, homography: Array, width: int, reach: int
) -> tuple[Array, Array, Array]:
    """Blocks' centres on a canvas of the shared view, their fit at each shift, RGB to canvas."""
    rgb_size, thermal_size = map(size_of, pictures[0])
    outline = _moved(np.array([(0, 0), thermal_size]), homography).clip(0, rgb_size)
    shared = np.maximum(np.ptp(outline, axis=0), 16)
    zoom, side = width / shared[0], width // 6
    size = (width, min(max(int(shared[1] * zoom), width // 2), 2 * width))
    left, top = outline.min(axis=0) * zoom
    to_canvas = stretch(-left, -top, zoom, zoom)
    steps = (np.linspace(reach, n - side - reach, BLOCKS_A_SIDE).astype(int) for n in size)
    corners = np.array(list(product(*steps)))
    likeness = np.zeros((len(corners), 2 * reach + 1, 2 * reach + 1), np.float32)
    for rgb, thermal in pictures:
        fixed = _warped_edges(rgb, to_canvas, size)
        moving = _warped_edges(thermal, to_canvas @ homography, size)
        for total, (x, y) in zip(likeness, corners, strict=True):
            area = fixed[y - reach : y + side + reach, x - reach : x + side + reach]
            total += cv2.matchTemplate(area, moving[y : y + side, x : x + side], cv2.TM_CCORR)
    likeness -= likeness.mean(axis=(1, 2), keepdims=True)
    deviations = likeness.std(axis=(1, 2), keepdims=True)
    # A block with little in it has little say.
    likeness /= (deviations + deviations.mean()) / 2 + 1e-6
    return corners + (side - 1) / 2, likeness, to_canvas


def _refined(pictures: Pictures, homography: Array, width: int, reach: int) -> _Attempt:
    """Bend the homography to where all blocks together fit best."""
    centres, likeness, to_canvas = _block_likeness(pictures, homography, width, reach)
    x, y = ((centres - centres.mean(axis=0)) / (width / 2)).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    rigid = [(one, zero), (zero, one), (x, y), (-y, x)]
    ways = np.array([*rigid, (x, -y), (y, x), (x * x, x * y), (x * y, y * y)]).T
    fine = np.array(
        [cv2.resize(s, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC) for s in likeness]
    )

    def cost(amounts: Array) -> float:
        columns, rows = 4 * (ways @ amounts + reach).T + 1.5
        fits = map_coordinates(fine, [np.arange(len(fine)), rows, columns], order=1)
        return float(STIFFNESS * (amounts[len(rigid) :] ** 2).sum() - fits.mean())

    peaks = (np.array([cv2.minMaxLoc(surface)[3] for surface in fine]) - 1.5) / 4 - reach
    likely = np.linalg.lstsq(ways.reshape(-1, 8)[:, :4], peaks.ravel(), rcond=None)[0]
    starts = [np.zeros(8), np.append(likely, np.zeros(4))]
    best = min((minimize(cost, s, method="Powell", tol=1e-2) for s in starts), key=lambda r: r.fun)
    correction = cv2.findHomography(centres, centres + ways @ best.x)[0]
    errors = np.linalg.norm(ways @ best.x - peaks, axis=1)
    homography = np.linalg.inv(to_canvas) @ correction @ to_canvas @ homography
    return _Attempt(homography, -best.fun, errors[errors < TOLERANCE] / to_canvas[0, 0])


def _fit(homography: Array, errors: Array, rgb_size: Size, thermal_size: Size) -> Fit:
    rows = (homography / homography[2, 2]).tolist()
    calibration = Calibration(rgb_size, thermal_size, (rows[0], rows[1], rows[2]))
    return Fit(calibration, len(errors), float(np.sqrt(np.mean(errors**2))))


def fit_pictures(pictures: Pictures, rgb_size: Size, thermal_size: Size) -> Fit:
    """The sizes are those of the cameras, before the pictures were shrunk."""
    coarsest, *finer = REFINEMENTS
    attempts = [_refined(_few(pictures), guess, *coarsest) for guess in _guesses(pictures)]
    best = max(attempts, key=lambda attempt: attempt.agreement)
    for width, reach in finer:
        best = _refined(pictures, best.homography, width, reach)
    homography, errors = best.homography, best.errors
    if best.agreement < LEAST_AGREEMENT or not errors.size:
        raise ValueError(
            f"the fit is poor: outlines agree by {best.agreement:.2f}, below {LEAST_AGREEMENT}. "
            "Record a distant scene with outlines that both cameras see, or give --points"
        )
    small_rgb, small_thermal = map(size_of, pictures[0])
    homography = (
        _resizing(small_rgb, rgb_size) @ homography @ _resizing(thermal_size, small_thermal)
    )
    return _fit(homography, errors * rgb_size[0] / small_rgb[0], rgb_size, thermal_size)


def fit_points(rgb: Array, thermal: Array, rgb_size: Size, thermal_size: Size) -> Fit:
    if len(rgb) < 5:
        raise ValueError("give at least 5 pairs of points: any 4 fit, right or wrong")
    spread = np.linalg.svd((thermal - thermal.mean(axis=0)) / thermal_size, compute_uv=False)[-1]
    homography = cv2.findHomography(thermal, rgb)[0] if spread > 0.1 else None
    if homography is None:
        raise ValueError("the fit is poor: the points lie too near one line; spread them out")
    errors = np.linalg.norm(_moved(thermal, homography) - rgb, axis=1)
    coarseness = max(float(rgb.std(axis=0).sum() / thermal.std(axis=0).sum()), 1.0)
    if errors.max() > POINT_TOLERANCE * coarseness:
        # Least squares spreads one mistake over all pairs.
        robust = cv2.findHomography(thermal, rgb, cv2.RANSAC, POINT_TOLERANCE * coarseness)[0]
        if robust is not None:
            errors = np.linalg.norm(_moved(thermal, robust) - rgb, axis=1)
        raise ValueError(
            f"the fit is poor: pair {errors.argmax() + 1} is {errors.max():.1f} px off"
        )
    return _fit(homography, errors, rgb_size, thermal_size)
