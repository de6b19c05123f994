"""Draws docs/pictures/path-tracer.jpg: one scene by Gloam and by Mitsuba 3, neither retouched.

From tests/: `python -m truth.side_by_side`. It needs what `truth.pathtrace` needs.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine import App
from truth.bounce_judge import encoded
from truth.bounce_scenes import IMAGES, ball, box, lamp, room, scene
from truth.scenes import camera

PICTURE = Path(__file__).parents[2] / "docs/pictures/path-tracer.jpg"
SIZE, GAP, CAPTION = (560, 315), 4, 30
BATCHES = 2
CHALK, OAK, ORANGE, TEAL, DUSK = "#ececec", "#9c8470", "#ec8848", "#2498ac", "#4c9cf0"


def beam():
    """A flashlight's cookie: a bright middle, a faint ring, and a soft edge."""
    radius = np.hypot(*(np.indices((256, 256)) - 127.5)) / 128
    light = np.interp(radius, [0, 0.45, 0.72, 0.8, 0.88, 0.98], [1, 0.97, 0.72, 0.82, 0.62, 0])
    return Image.fromarray(encoded(light).round().astype(np.uint8)).convert("RGB")


def gallery():
    """A flashlight on an orange wall, and a dim blue pane on the right, out of sight."""
    flashlight = lamp("spot", (1.7, 1.25, 1), (-3.7, 0.2, -1.35), 19, angle=19)
    flashlight["LightComponent"]["cookie"] = "beam.png"
    treads = [(0.36 * step - 1.1, 0.25 * (step + 1)) for step in range(8)]
    return scene(
        camera((1.35, 1.15, 1.85), (-0.72, -0.03, -1), fov=57),
        flashlight,
        *room(2, 2, ORANGE, "#d0d0d0", CHALK, floor=CHALK),
        box((1.92, 0.5, -1.2), (1.94, 2.3, 0), "#000000", emissive=DUSK, emissive_strength=0.5),
        *(box((-2, 2.84, z), (2, 3, z + 0.14), CHALK) for z in (-1.4, -0.7, 0, 0.7)),
        *(box((x, y - 0.08, -1.95), (x + 0.4, y, -1.25), OAK) for x, y in treads),
        box((-1.52, 0, 0.18), (-1.48, 0.95, 0.22), "#404040"),
        box((-1.67, 0, 0.03), (-1.33, 0.04, 0.37), "#404040"),
        ball((-1.5, 1.2, 0.2), 0.27, TEAL),
        ball((-0.3, 0.36, -0.75), 0.36, CHALK),
        box((0.45, 0, -0.75), (0.9, 0.45, -0.3), CHALK, yaw=38),
        ball((0.67, 0.61, -0.52), 0.16, CHALK),
    )


def by_gloam(size=SIZE):
    with tempfile.TemporaryDirectory() as folder, App(size, headless=True) as app:
        beam().save(Path(folder, "beam.png"))
        (file := Path(folder, "gallery.json")).write_text(json.dumps(gallery()))
        app.load(file)
        app.settle()
        return app.screenshot()


def by_mitsuba(size=SIZE, batches=BATCHES):
    from truth.pathtrace import trace

    IMAGES["beam.png"] = beam()
    # Paths that start at the lights give the same picture, with far less noise under a flashlight.
    return trace(gallery(), size, batches, integrator="ptracer")


def labelled(left, right):
    (width, height), font = SIZE, ImageFont.load_default(16)
    sheet = Image.new("RGB", (2 * width + GAP, height + CAPTION), "#14151a")
    for x, half, label in (0, left, "Gloam"), (width + GAP, right, "Mitsuba 3, a path tracer"):
        sheet.paste(half, (x, 0))
        middle = x + width / 2, height + CAPTION / 2
        ImageDraw.Draw(sheet).text(middle, label, "#e6e9f0", font, anchor="mm")
    return sheet


if __name__ == "__main__":
    labelled(by_gloam(), by_mitsuba()).save(PICTURE, quality=92, subsampling=0)
