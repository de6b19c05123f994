"""Follows the editor's tutorial, and draws its pictures again. It takes some minutes in software.

python docs/pictures/editor_tutorial_pictures.py
"""

import contextlib
import itertools
import os
import sys
import tempfile
from pathlib import Path

from engine.testing import PuppetApp

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "tests/support"))

from editor_driver import EditorDriver  # noqa: E402
from editor_tutorial import SIZE, build_the_level, play_it  # noqa: E402
from sandbox_driver import track_widgets  # noqa: E402


def draw(app: PuppetApp, file: Path) -> None:
    settings = app.settings
    settings.quality, settings.render_scale = "low", 0.1  # between the pictures
    hand = EditorDriver(app, track_widgets(setattr), file, file)
    for name in itertools.chain(build_the_level(hand), play_it(hand)):
        app.input.point_mouse(100, 100)  # where it lights nothing up
        if name == "files":
            app.advance(8, dt=0.1)  # for the thumbnails
        settings.quality, settings.render_scale, settings.msaa = "high", 1, 4
        settings.bounce = name in ("lights", "playing")
        app.step(0)
        app.settle()
        app.step(0)  # with the panels, which settling leaves out
        app.screenshot().save(HERE / f"editor-{name}.jpg", quality=88, subsampling=0)
        settings.quality, settings.render_scale, settings.msaa = "low", 0.1, 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top, contextlib.ExitStack() as stack:
        (folder := Path(top, "my game")).mkdir()
        stack.callback(os.chdir, Path.cwd())
        os.chdir(folder)
        draw(stack.enter_context(PuppetApp(SIZE, headless=True)), folder / "rooms.json")
