"""Draws the pictures in this folder again: `python docs/pictures/render.py [NAME ...]`."""

import sys
from pathlib import Path

import esper
from PIL import Image

from engine import HudBar, HudText, Transform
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


def beacon() -> Image.Image:
    """Light the first fire, and stand by it, and then on the way over the water."""
    stills = Image.new("RGB", (2 * SIZE[0], SIZE[1]))

    def stand(feet: tuple[float, ...], view: tuple[float, ...], seconds: float) -> None:
        app.resize((0, 0))
        app.get(app.find("hero"), Transform).position = feet
        camera = app.get(app.camera, Transform)
        camera.look_at(camera.position + view)
        app.hold("forward", seconds=0.3, dt=0.1)
        app.advance(seconds, dt=0.1)

    with PuppetApp(SIZE, headless=True) as app:
        app.resize((0, 0))
        app.memory["screen"] = "new"
        app.load("beacon")
        app.tap("lantern")
        for _, widget in *esper.get_component(HudText), *esper.get_component(HudBar):
            widget.visible = False
        stand((19.6, 0, 55.5), (0, 0, -1), 2.2)
        stand((19.2, 0, 61), (0, 0, -1), 4)
        views = ((18.9, 0, 54.6), (-0.3, 0.02, -1), 1.9), ((15, 0, 10.5), (0.7, -0.04, -1), 0.6)
        for index, view in enumerate(views):
            stand(*view)
            app.resize(SIZE)
            app.step()
            app.settle()
            stills.paste(app.screenshot(), (index * SIZE[0], 0))
    return stills


def save(image: Image.Image, name: str) -> None:
    image.save(Path(__file__).with_name(f"{name}.jpg"), quality=88, subsampling=0)


if __name__ == "__main__":
    staged = {"sandbox": sandbox, "beacon": beacon}
    for name in sys.argv[1:] or [*PICTURES, *staged]:
        save(staged[name]() if name in staged else sheet(name, PICTURES[name]), name)
