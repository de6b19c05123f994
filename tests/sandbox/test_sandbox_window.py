"""The sandbox in the real window, worked with real mouse and key events."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from engine import App, LightComponent, Settings
from host import ROOT

SIZE = (900, 560)
GAME = f"""
import sys
sys.path.append({str(ROOT / "tests/support")!r})
import sandbox_driver
from engine import *
places = sandbox_driver.track_widgets(setattr)
def state(app):
    lamp = app.find("lamp")
    editor = app._runtime.sandbox.editor
    return dict(
        places=places, position=app.get(lamp, Transform).position,
        color=app.get(lamp, LightComponent).color, mark=sandbox_driver.on_screen(app, (0, 1.5, 0)),
        handles=editor and sandbox_driver.gizmo_positions(app),
        selected=editor and editor.state.selected == lamp,
    )
def setup(app):
    app.overlay.keys, app.settings.render_scale = False, 0.3
    app.settings.quality, app.settings.msaa = "low", 0  # chosen, so a still view stays as it is
    app.spawn(Camera(), FirstPerson(sensitivity=0), position=(0, 1.7, 4))
    app.spawn("plane", scale=9)
    app.spawn("cube", position=(-0.7, 0.25, 0), scale=0.5)
    app.spawn(LightComponent(), position=(0, 1.5, 0), name="lamp")
    Reporter(app, state)
"""


@pytest.mark.usefixtures("tuning_on")  # as in the window, whose picture it compares with
def test_a_lamp_is_selected_dragged_coloured_undone_redone_and_saved(launch, tmp_path):
    player = launch(GAME, SIZE)

    def do(*commands):
        for command in commands:
            player.do(command)
            player.do()  # Dear ImGui takes in a chord's events one a frame
        return player.do()

    def to(x, y):
        return f"mousemove --window {player.window} {round(x)} {round(y)}"

    def over(label):
        left, top, _, bottom = player.state()["places"][label]
        return to(left + 20, (top + bottom) / 2)

    start = do("key F2")
    do(to(*start["mark"]), "click 1")
    selected = player.wait_for(lambda state: state["selected"] and state["handles"])

    x, y = selected["handles"]["x"]
    moved = do(to(x, y), "mousedown 1", to(x + 20, y), to(x + 60, y + 9), "mouseup 1")["position"]
    assert moved == [pytest.approx(0.5, abs=0.05), 1.5, 0]

    coloured = do(over("color"), "click 1", "key ctrl+a", "type #3366ff", "key Return")["color"]
    assert coloured == pytest.approx([0.2, 0.4, 1])

    assert do("key ctrl+z")["color"] == start["color"]
    assert do("key ctrl+z")["position"] == start["position"]
    redone = do("key ctrl+y", "key ctrl+y")
    assert (redone["position"], redone["color"]) == (moved, coloured)

    player.xdotool("key alt+F4")
    player.wait_for(lambda state: "Closing would lose your edits." in state["places"]["words"])
    do()  # the dialog moves to the middle once its size is known
    do(over("Cancel"), "click 1", "key ctrl+s", "type lit.json", "key Return", "key F2", "key F12")
    player.xdotool("key alt+F4")
    assert player.game.wait(60) == 0

    with App(SIZE, headless=True, settings=Settings(quality="low", msaa=0)) as app:
        app.load(tmp_path / "lit.json")
        app.step()
        assert app.get(app.find("lamp"), LightComponent).color == tuple(coloured)
        with Image.open(tmp_path / "gloam-001.png") as played:
            assert np.abs(np.asarray(played, int) - app.screenshot()).max() <= 1
            red, _, blue = np.asarray(played)[400:].mean(axis=(0, 1))
        assert blue > 1.5 * red


OTHER_PROGRAM = """
import sys, time
from engine.core.input_state import InputState
from engine.platform import Window
window = Window((8, 8), "other", InputState(), visible=False)
window.clipboard = window.clipboard.replace("Tür", "Tör")
print(flush=True)
while True:
    window.poll(capture_mouse=False)
    time.sleep(0.01)
"""
COPIED = """
import esper
from engine import *
def setup(app):
    app.settings.render_scale = 0.1
    app.spawn(name="Tür → Hof")
    Reporter(app, lambda app: {"names": [it.text for _, it in sorted(esper.get_component(Name))]})
"""


def test_entities_are_copied_to_another_program_and_pasted_from_it(launch):
    player = launch(COPIED)
    for command in ("key F2", "key ctrl+a", "key ctrl+c"):
        player.do(command)
    environment = os.environ | {"DISPLAY": player.display, "PYTHONUTF8": "1"}
    with subprocess.Popen(
        [sys.executable, "-c", OTHER_PROGRAM], env=environment, stdout=subprocess.PIPE
    ) as other:
        try:
            other.stdout.readline()
            assert player.do("key ctrl+v")["names"] == ["Tür → Hof", "Tör → Hof"]
        finally:
            other.kill()
