"""The steps of docs/editor-tutorial.md, which a test follows and its pictures are drawn from.

Each function works an `EditorDriver`, and yields a picture's name when that is on the screen.
"""

import shutil
from pathlib import Path

ASSETS = Path(__file__).parents[2] / "assets"
SIZE = 1280, 720


def build_the_level(hand):
    for _ in range(2):
        hand.choose("Add", "Room")
    hand.press("lshift", "f")
    hand.add_here((3.2, 1.2, -0.5), "Doorway")
    yield "rooms"

    hand.add_here((-1, 0, -1), "Model")
    hand.type(str(ASSETS / "wanderer.glb"))
    hand.choose("Copy")
    _enter(hand, "rotation", "90")
    shutil.copy(ASSETS / "floorboards.jpg", hand.file.parent)
    hand.press("6")
    while "floorboards.jpg" not in hand.places:
        hand.app.step(0.2)
    hand.press("lshift", "f")
    for floor in ((-1, 0, -2), (5, 0, -2)):
        hand.drag("floorboards.jpg", floor)
    yield "files"

    hand.press("6")
    hand.press("lshift", "f")
    hand.add_here((6.5, 0, -0.5), "Player")
    _enter(hand, "rotation", "90")
    hand.add_here((0, 0, -1), "Spot light")
    _enter(hand, "position", "2.8")
    for point, color in (((-2.8, 2, -1.5), "#5080ff"), ((6, 2, -2.8), "#ffb870")):
        hand.add_here(point, "Point light")
        _enter(hand, "color", color)
    yield "lights"


def play_it(hand):
    hand.press("f2")
    hand.app.hold("w", seconds=1.3, dt=0.05)
    hand.app.hold("s", "lshift", seconds=0.35, dt=0.05)  # to see the door swing
    hand.app.input.move_mouse(30, -85)
    hand.app.step()
    yield "playing"
    hand.press("f8")


def _enter(hand, field, text):
    """Click the middle of a field, and type over what it holds."""
    hand.choose(field)
    hand.app.input.type_text(text)
    hand.settle(2)
    hand.press("enter")
