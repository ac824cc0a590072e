"""What cameras do to a picture: other tones, few pixels, blur, noise, or nothing at all."""

from dataclasses import dataclass

import cv2
import numpy as np

from manet_ros.boxes import Array, Size

RAMP = np.linspace(0, 1, 256)[:, None]


def _noisy(rng: np.random.Generator, image: Array, deviation: float, grey: bool) -> Array:
    noise = rng.integers(0, 256, (*image.shape[:2], 1 if grey else 3), dtype=np.uint8)
    gain = deviation / 74  # the deviation of uniform bytes
    return cv2.addWeighted(image, 1, np.broadcast_to(noise, image.shape).copy(), gain, -128 * gain)


def blind(rng: np.random.Generator, crop: Array) -> Array:
    """The crop of a camera that is dark, blank or all noise."""
    side = int(len(crop) * rng.uniform(0.1, 1))
    flat = np.full((side, side, 3), rng.choice([0, 8, 128, 255, int(rng.integers(256))]), np.uint8)
    noisy = _noisy(rng, flat, int(rng.choice([0, 3, 20, 74])), grey=rng.random() < 0.5)
    return cv2.resize(noisy, crop.shape[1::-1])


def speckles(rng: np.random.Generator, size: Size, target: float) -> Array:
    """A picture like a blind camera's, with 2 to 20 specks across a target of this size."""
    width, height = np.ceil(np.multiply(size, np.exp(rng.uniform(0.7, 3)) / target)).astype(int)
    return cv2.resize(rng.integers(0, 256, (height, width, 3), dtype=np.uint8), size)


@dataclass(frozen=True)
class Optics:
    """One camera's habits, which last for a clip."""

    mixing: Array
    """3 x 3, from the scene's colours to the camera's."""
    tones: Array
    resolution: float
    noise: float
    grey: bool

    @classmethod
    def draw(cls, rng: np.random.Generator, grey: bool) -> "Optics":
        mixing: Array = np.eye(3)[rng.permutation(3) if rng.random() < 0.3 else [0, 1, 2]]
        saturation = 0 if grey else rng.uniform(0.4, 1.2)
        mixing = saturation * mixing + (1 - saturation) * rng.dirichlet([2, 2, 2])
        tones = RAMP ** np.exp(rng.normal(0, 0.3))
        if rng.random() < (0.4 if grey else 0.03):
            tones = 1 - tones
        if rng.random() < 0.15:  # night or haze
            contrast = rng.uniform(0.25, 0.7)
            tones = contrast * tones + (1 - contrast) * rng.random() ** 2
        resolution = min(np.exp(rng.uniform(-1.4, 1.8)), 1)
        return cls(mixing, tones, resolution, rng.exponential(2.5), grey)

    def film(self, rng: np.random.Generator, crop: Array, change: float) -> Array:
        """`change` is how much the light and the distance differ from the clip's usual."""
        side = len(crop)
        if rng.random() < 0.1:
            streak = np.zeros((11, 11), np.float32)
            reach = rng.integers(-4, 5, 2)
            cv2.line(streak, (5 - reach).tolist(), (5 + reach).tolist(), (1,))
            crop = cv2.filter2D(crop, -1, streak / streak.sum())
        small = int(side * np.clip(self.resolution * np.exp(rng.normal(0, 0.15 * change)), 0.18, 1))
        if small < side:
            crop = cv2.resize(cv2.blur(crop, (side // small | 1,) * 2), (small, small))
        tint = 0 if self.grey else rng.normal(0, 0.015 * change, 3)
        tones = self.tones * np.exp(rng.normal(0, 0.08 * change) + tint + np.zeros(3))
        table = (255 * tones + rng.normal(0, 3 * change)).clip(0, 255).astype(np.uint8)
        crop = cv2.LUT(cv2.transform(crop, self.mixing), table[None])
        if self.noise > 1.5:
            crop = _noisy(rng, crop, self.noise, self.grey)
        if rng.random() < 0.3:
            quality = int(rng.integers(30, 90))
            _, jpeg = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, quality])
            crop = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        return cv2.resize(crop, (side, side))
