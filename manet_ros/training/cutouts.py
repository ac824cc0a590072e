"""Objects cut out of stills, bent and pasted into crops."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import stretch

SIDE = 64
CANVAS = 104
"""Room for a cutout to turn in."""
KNOTS = 5
LIFT_MARGIN = 1.3
_KNOT_PLACES = np.dstack(np.meshgrid(*[np.linspace(-CANVAS / 2, CANVAS / 2, KNOTS)] * 2))


def cut_out(image: Array, outline: Array) -> Array:
    """The polygon's pixels as RGBA, with the longer side SIDE."""
    box = boxes.from_corners(outline.ravel())
    left, top = np.maximum(box[:2], 0).astype(int)
    right, bottom = np.ceil(box[:2] + box[2:]).astype(int)
    part = image[top:bottom, left:right]
    mask = np.zeros(part.shape[:2], np.uint8)
    cv2.fillPoly(mask, [(outline - (left, top)).round().astype(np.int32)], (255,))
    size = np.maximum(SIDE * box[2:] / box[2:].max(), 4).astype(int)
    return cv2.resize(np.dstack([part, mask]), size.tolist(), interpolation=cv2.INTER_AREA)


def lift(rng: np.random.Generator, crop: Array, box: Array) -> Array:
    """Take a box's content out of the crop as RGBA with a soft rim, and fill the hole."""
    area = boxes.scaled(box, LIFT_MARGIN)
    size = np.maximum(area[2:], 6).astype(int)
    x, y = (np.clip((0.5 - np.abs(np.linspace(-0.5, 0.5, n))) * 9, 0, 1) for n in size)
    alpha = (255 * np.sqrt(np.outer(y, x))).astype(np.uint8)

    def patch(centre: Array) -> Array:
        return cv2.getRectSubPix(crop, size.tolist(), (centre - 0.5).tolist())

    centre = boxes.centre(area)
    content = patch(centre)
    if rng.random() < 0.7:  # the background beside it, towards the crop's middle
        filling = patch(
            centre + np.eye(2)[rng.integers(2)] * size * np.sign(len(crop) / 2 - centre)
        )
    else:
        down = np.linspace(content[0], content[-1], size[1])
        across = np.linspace(content[:, 0], content[:, -1], size[0], axis=1)
        filling = (down + across) / 2
    paste(crop, np.dstack([filling.astype(np.uint8), alpha]), area)
    return np.dstack([content, alpha])


@dataclass(frozen=True)
class Pose:
    """A cutout as it looks in one frame."""

    pixels: Array
    angle: float
    bend: Array
    """Displacements, in pixels, on a grid of knots over the canvas."""

    @classmethod
    def of(cls, pixels: Array) -> "Pose":
        return cls(pixels, 0.0, np.zeros((KNOTS, KNOTS, 2)))

    def moved(self, rng: np.random.Generator, amount: float) -> "Pose":
        """After a while: 1 is a brisk change from one frame to the next."""
        bend = 0.7 * self.bend + rng.normal(0, 2.2 * min(amount, 2.5), self.bend.shape)
        return replace(self, angle=self.angle + rng.normal(0, 0.13 * amount), bend=bend)

    def restyled(self, rng: np.random.Generator, amount: float) -> "Pose":
        """Perhaps mirrored, and with patches of other colours."""
        pixels = self.pixels[:, :: rng.choice([-1, 1])].astype(np.float32)
        tint: Array = (
            rng.normal(0, 0.6, (3, 2, 1)) + rng.normal(0, 0.6, (3, 2, 3)) + rng.normal(0, 0.6)
        )
        tint = cv2.resize((amount * tint).astype(np.float32), pixels.shape[1::-1])
        pixels[..., :3] = pixels[..., :3] * (1 + 0.2 * tint) + 22 * tint
        return replace(self, pixels=pixels.clip(0, 255).astype(np.uint8))

    def camouflaged(self, surroundings: Array, amount: float) -> "Pose":
        """With its colours drawn towards the mean and contrast of these RGB surroundings."""
        colours = self.pixels[..., :3].astype(np.float32)
        own = colours[self.pixels[..., 3] >= self.pixels[..., 3].max() // 2]
        mean, contrast = own.mean(axis=0), (surroundings.std((0, 1)).mean() + 8) / (own.std() + 8)
        colours = (colours - mean) * min(contrast, 1) ** amount
        colours += mean + amount * (surroundings.mean(axis=(0, 1)) - mean)
        return replace(
            self, pixels=np.dstack([colours.clip(0, 255), self.pixels[..., 3]]).astype(np.uint8)
        )

    def render(self) -> Array:
        """RGBA, cropped tightly."""
        sin, cos = np.sin(self.angle), np.cos(self.angle)
        source = _KNOT_PLACES @ [[cos, sin], [-sin, cos]] + self.bend
        source += np.divide(self.pixels.shape[1::-1], 2)
        # Resizing holds the outer knots for half a step, which is then cut off.
        margin = CANVAS // (KNOTS - 1) // 2
        field = cv2.resize(source.astype(np.float32), (CANVAS + 2 * margin,) * 2)
        field = field[margin:-margin, margin:-margin]
        bent = cv2.remap(self.pixels, field, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        x, y, width, height = cv2.boundingRect((bent[..., 3] > 100).view(np.uint8))
        return bent[y : y + height, x : x + width] if min(width, height) > 2 else self.pixels


def edges(box: Array, crop: Array) -> Array:
    """Its left, top, right and bottom, as pixels of a square crop."""
    return np.clip([*box[:2], *box[:2] + box[2:]], 0, len(crop)).astype(int)


def paste(crop: Array, rgba: Array, box: Array, opacity: float = 1.0, blur: float = 0.0) -> Array:
    """Stretch the cutout over a box of the crop; returns how much it covers each pixel."""
    cover = np.zeros(crop.shape[:2], np.float32)
    left, top = np.clip(box[:2] - 1, 0, len(crop)).astype(int)
    right, bottom = np.clip(box[:2] + box[2:] + 2, 0, len(crop)).astype(int)
    if right > left and bottom > top:
        step = box[2:] / rgba.shape[1::-1]
        shift = box[:2] - (left, top) + step / 2 - 0.5
        warp = stretch(*shift, *step)[:2]
        placed = cv2.warpAffine(rgba, warp, (right - left, bottom - top))
        if blur > 0.4:
            placed = cv2.GaussianBlur(placed, (5, 5), blur)
        # Squared, so that the rim, which is mixed with the old background, fades.
        alpha: Array = (placed[..., 3] / np.float32(255)) ** 2
        cover[top:bottom, left:right] = alpha
        alpha *= opacity
        colours, under = cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB), crop[top:bottom, left:right]
        under[:] = cv2.blendLinear(colours, under, alpha, 1 - alpha)
    return cover
