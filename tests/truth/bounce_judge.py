"""Compares the engine's whole picture with a path tracer's. docs/bounce.md explains the figures."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from truth import bounce_scenes, reflection_scenes
from truth.bounce_scenes import IMAGES

SCENES = bounce_scenes.SCENES | reflection_scenes.SCENES
REFERENCES = Path(__file__).with_name("bounce")
REFERENCE_SIZE, SIZE = (160, 90), (320, 180)
LIMITS = {"error": 5.0, "off": 3.0, "grain": 1.0}
TONE_MAPPED = 218  # the sRGB level of 0.7: near it, a tone mapper starts to bend the picture
COLUMNS, ROWS = 80, 45  # of blocks


def decoded(levels):
    value = levels / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def encoded(light):
    value = np.clip(light, 0, 1)
    return 255 * np.where(value <= 0.0031308, 12.92 * value, 1.055 * value ** (1 / 2.4) - 0.055)


def blocks(levels):
    """Average a picture, as light, into blocks. That evens out the reference's noise."""
    side = len(levels) // ROWS
    return encoded(decoded(levels).reshape(ROWS, side, COLUMNS, side, 3).mean((1, 3)))


def write_scene(name, folder):
    """Write a scene's file and its images into `folder`, and return the file."""
    for file, image in IMAGES.items():
        image.save(folder / file)
    (path := folder / f"{name}.json").write_text(json.dumps(SCENES[name]))
    return path


def reference_of(name):
    return np.asarray(Image.open(REFERENCES / f"{name}.png").convert("RGB"), float)


def judge(image, name):
    """Return a picture's figures, and its difference from the reference in each block."""
    picture, reference = np.asarray(image, float), reference_of(name)
    peak = Image.fromarray(reference.max(2).astype(np.uint8)).filter(ImageFilter.MaxFilter(3))
    judged = np.asarray(peak).reshape(ROWS, 2, COLUMNS, 2).max((1, 3)) < TONE_MAPPED
    difference = (blocks(picture) - blocks(reference)) * judged[..., None]
    grey = picture.mean(2)
    around = (grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:]) / 4
    figures = {
        "error": float(np.abs(difference)[judged].mean()),
        "off": 100 * float((np.abs(difference).max(2) > 20)[judged].mean()),
        "grain": float(np.median(np.abs(grey[1:-1, 1:-1] - around))),
    }
    return figures, difference


def sheet(image, name):
    """Return a picture, its reference, and where it is too bright (red) or too dark (blue)."""
    signed = 6 * judge(image, name)[1].mean(2)
    marked = np.dstack([signed, 0 * signed, -signed]).clip(0, 255)
    parts = (Image.fromarray(it.astype(np.uint8)) for it in (reference_of(name), marked))
    enlarged = [part.resize(image.size, Image.Resampling.NEAREST) for part in parts]
    return Image.fromarray(np.hstack([image, *enlarged]))
