"""Draws the pictures in this folder again: `python docs/pictures/render.py [NAME ...]`."""

import sys
from pathlib import Path

from PIL import Image

from engine.testing import PuppetApp

SIZE, SHEET_STILL = (640, 360), (560, 315)  # a still by itself, and one of four
# For each game, the keys to press before each of its stills; for the walkthrough, the view.
PICTURES = {
    "walkthrough": ["yard", "hall", "cellar", "ending"],
    "bounce": [""],
    "mirrors": [""],
    "stained-glass": [""],
    "light-casters": ["", "2", "3", "4"],
    "shadow-lab": ["", "b", "b b", "b r p"],
    "city": ["", "f4 f4 f4 f4"],
    "many-shadows": [""],
    "many-lights": ["", "f4 f4 f4 f4 f4"],
    "soft-shadows": [""],
    "cut-outs": [""],
    "beams": [""],
    "materials": [""],
    "toon": [""],
    "water": [""],
    "grass": [""],
    "dissolve": [""],
    "monitor": [""],
    "split-screen": [""],
    "outline": [""],
    "own-shadows": [""],
    "stealth": [""],
    "fountain": [""],
    "campfire": [""],
    "rope-bridge": [""],
    "animation": [""],
    "controls": [""],
    "third-person": [""],
}
HEAD_START = {
    "stealth": 1.5,
    "fountain": 2.5,
    "rope-bridge": 2,
    "animation": 3.85,
    "third-person": 1,
}  # seconds of play before the first still


def sheet(game: str, presses: list[str]) -> Image.Image:
    size = SHEET_STILL if len(presses) > 2 else SIZE
    (width, height), columns = size, min(len(presses), 2)
    stills = Image.new("RGB", (columns * width, len(presses) // columns * height))
    with PuppetApp(size, headless=True) as app:
        app.load(game)
        app.advance(HEAD_START.get(game, 0), dt=1 / 20)
        for index, keys in enumerate(presses):
            if game == "walkthrough":
                app.emit("pose", keys)
            for key in [] if game == "walkthrough" else keys.split():
                app.input.press(key)
                app.input.release(key)
            for _ in range(3):  # a caption may report on the frame before
                app.step()
            app.settle()
            stills.paste(app.screenshot(), (index % columns * width, index // columns * height))
    return stills


def sandbox() -> Image.Image:
    with PuppetApp((1280, 720), headless=True) as app:
        app.load("walkthrough")
        app.settings.bounce = False  # this picture is of the panels, and too large to settle soon
        app.emit("pose", "hall")
        app.tap("f2")
        app.input.point_mouse(621, 438)  # the lantern
        app.step()
        for _ in ("its group", "its light"):
            app.tap("mouse_left")
            app.advance(2 / 60)
        return app.screenshot()


def save(image: Image.Image, name: str) -> None:
    image.save(Path(__file__).with_name(f"{name}.jpg"), quality=88, subsampling=0)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*PICTURES, "sandbox"]:
        save(sandbox() if name == "sandbox" else sheet(name, PICTURES[name]), name)
