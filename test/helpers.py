from pathlib import Path

import cv2
import numpy as np

from manet_ros import boxes

ROOT = Path(__file__).parent.parent
FOLDERS = {
    "gtot": {"rgb": "v", "thermal": "i"},
    "rgbt234": {"rgb": "visible", "thermal": "infrared", "depth": "depth"},
    "lasher": {"rgb": "visible", "thermal": "infrared"},
    "otb": {"rgb": "img"},
}
TRUTHS = {
    "gtot": ["groundTruth_v.txt", "groundTruth_i.txt"],
    "rgbt234": ["visible.txt", "infrared.txt"],
    "lasher": ["init.txt"],
    "otb": ["groundtruth_rect.txt"],
}


def write_image(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image if image.ndim == 2 else image[..., ::-1])


def write_sequence(folder, frames, truth, layout="rgbt234"):
    for number, images in enumerate(frames, start=1):
        for modality in images.keys() & FOLDERS[layout].keys():
            write_image(folder / FOLDERS[layout][modality] / f"{number}.png", images[modality])
    rows = np.hstack([truth[:, :2], truth[:, :2] + truth[:, 2:]]) if layout == "gtot" else truth
    for name in TRUTHS[layout]:
        np.savetxt(folder / name, rows, "%.3f", " " if layout == "gtot" else ",")
    return folder


def follow(tracker, frames, box):
    """A target for each frame."""
    frames = iter(frames)
    first = tracker.initialize(box, **next(frames))
    return [first, *(tracker.update(**images) for images in frames)]


def overlaps(targets, truth):
    return boxes.overlap(np.array([target.box for target in targets]), truth[: len(targets)])


def texture(seed, size, grain=8):
    """Smooth random colours."""
    coarse = (max(size[1] // grain, 2), max(size[0] // grain, 2), 3)
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, coarse, dtype=np.uint8), size)
