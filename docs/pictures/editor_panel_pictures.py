"""Draws the pictures of the editor's Files panel and frame view again.

python docs/pictures/editor_panel_pictures.py [files] [frame-view]

The frame view shows this machine's times, so let nothing else run meanwhile.
"""

import contextlib
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from engine import Transform
from engine.testing import PuppetApp

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "tests/support"))

from editor_driver import EditorDriver  # noqa: E402
from sandbox_driver import track_widgets  # noqa: E402

ASSETS = (
    *("bricks.jpg", "bricks_normal.jpg", "cobbles.jpg", "cobbles_normal.jpg", "crate.jpg"),
    *("floorboards.jpg", "leaves.png", "rose_window.png", "sign.png", "sky.png", "steel.jpg"),
    *("wanderer.glb", "sounds/bell.flac"),
)


def box(name: str, position: list[float], scale: list[float], **material: object) -> dict:
    place = {"position": position, "scale": scale}
    looks = {"MeshRef": {}, "Material": material, "ShadowCaster": {}}
    return {"Name": {"text": name}, "Transform": place, **looks}


def tiled(name: str, *repeats: float) -> dict:
    maps = {"color_map": f"{name}.jpg", "normal_map": f"{name}_normal.jpg"}
    return {**maps, "uv_scale": repeats}


ROOM = [
    box("floor", [0, -0.1, 0], [8, 0.2, 8], **tiled("cobbles", 3, 3)),
    box("wall", [0, 1.5, -3], [8, 3, 0.3], **tiled("bricks", 4, 1.5)),
    box("crate", [0, 0.5, 0], [1, 1, 1], color_map="crate.jpg"),
    {
        "Name": {"text": "lamp"},
        "Transform": {"position": [1.6, 1.9, 0.6]},
        "LightComponent": {"color": "#ffe8cc", "intensity": 2.5, "range": 15},
        "ShadowCaster": {},
    },
    {
        "Name": {"text": "camera"},
        "Transform": {"position": [2.6, 1.9, 5], "rotation": [0.9513, -0.1677, 0.2549, 0.0449]},
        "Camera": {},
    },
]


def files(hand: EditorDriver) -> None:
    app = hand.app
    hand.press("home")
    hand.select(app.find("crate"))
    hand.press("6")
    for _ in range(100):  # for the thumbnails
        app.step(0.1)
        time.sleep(0.2)
    hand.move("floorboards.jpg")
    app.input.press("mouse_left")
    for target in ("floorboards.jpg", (600, 500), (-2.3, 0, 1.1), (-2.3, 0, 1.1)):
        hand.move(target)
    app.settings.quality, app.settings.render_scale, app.settings.msaa = "high", 1, 4
    app.step(0)
    app.settle()
    app.step(0)  # with the panels, which settling leaves out


def frame_view(hand: EditorDriver) -> None:
    app, lamp = hand.app, hand.app.get(hand.app.find("lamp"), Transform)

    def move_the_lamp(frames: int) -> None:  # or the shadows and the bounce would have no work
        for _ in range(frames):
            lamp.position.x += 0.001
            app.step(0.1)

    hand.press("home")
    hand.press("0")
    hand.drag("##height", (640, 380))
    app.settings.quality, app.settings.render_scale, app.settings.bounce = "high", 0.5, True
    move_the_lamp(4)
    hand.click("##pass bounce 0 0")
    app.input.point_mouse(100, 100)
    move_the_lamp(20)


if __name__ == "__main__":
    staged, places = {"files": files, "frame-view": frame_view}, track_widgets(setattr)
    for name in sys.argv[1:] or staged:
        with tempfile.TemporaryDirectory() as top, PuppetApp((1280, 720), headless=True) as app:
            (folder := Path(top, "crypt")).mkdir()
            for asset in ASSETS:
                shutil.copy(HERE.parents[1] / "assets" / asset, folder)
            (file := folder / "room.json").write_text(json.dumps({"version": 2, "entities": ROOM}))
            app.settings.quality, app.settings.render_scale = "low", 0.1  # until the picture
            app.settings.bounce = False
            with contextlib.chdir(folder):
                staged[name](EditorDriver(app, places, file, file))
            app.screenshot().save(HERE / f"{name}.jpg", quality=88, subsampling=0)
