"""The real window under Xvfb, played with real key and mouse events."""

import os
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from host import ROOT
from window_driver import SCREEN, wait_until

WINDOW = (400, 300)
FLIPPING = "4.3"  # from this GL on, Mesa keeps a window's picture top row first
STATE = """
from engine import *
def state(app):
    eye, lens = esper.try_components(app.camera, Transform, Camera)
    [(_, (_, beam))] = esper.get_components(Flashlight, LightComponent)
    return dict(position=eye.position, forward=eye.forward, fov=lens.fov, beam=beam.enabled,
                size=app.size, quality=app.settings.quality, paused=app.paused,
                fault=app.overlay.fault, entities=app.stats.entities)
"""
WALKTHROUGH = (
    STATE
    + """
def setup(app):
    app.load("walkthrough")
    app.settings.bounce = app.settings.reflections = False  # or each pause would compile them
    Reporter(app, state)
"""
)
SMALL = (
    STATE
    + """
def setup(app):
    app.settings.background = "#0000ff"
    app.settings.quality, app.settings.msaa = "low", 0  # so that a still view needs no refining
    app.overlay.keys = False
    app.spawn(LightComponent("spot"), Flashlight())
    app.spawn("cube")
    Reporter(app, state)
"""
)


@pytest.fixture
def player(launch):
    return launch(SMALL)


def test_the_walkthrough_plays(launch):
    player = launch(WALKTHROUGH)
    start = player.do()
    assert (start["size"], start["quality"]) == (list(WINDOW), "low")
    assert player.screen().std() > 5

    player.do("keydown w")
    walked = player.do("keyup w")
    assert np.subtract(walked["position"], start["position"]) @ start["forward"] > 0.05
    assert player.do()["position"] == pytest.approx(walked["position"], abs=1e-3)

    turned = player.do("mousemove_relative 100 0")
    # Along the ground, since the click that takes the focus may have tilted the view.
    before, after = (complex(*state["forward"][::2]) for state in (start, turned))
    assert np.angle(after / before, deg=True) == pytest.approx(100 * 0.12, abs=0.1)
    assert player.do("click 4")["fov"] < start["fov"]
    assert player.do("key f")["beam"] is False

    player.do("key F12")
    with Image.open(player.folder / "gloam-001.png") as screenshot:
        assert screenshot.size == WINDOW

    paused = player.do("key Escape")
    assert paused["paused"]
    player.do(f"mousemove --window {player.window} 200 154 click 1")  # on "Settings"
    clicked = player.do("key Down Down Down Down Down Right")
    assert (clicked["forward"], clicked["fov"] > paused["fov"]) == (turned["forward"], True)
    player.xdotool("key Escape Up Up Return")
    assert player.game.wait(60) == 0
    said = [line for line in player.game.stderr if "no sound device" not in line]
    assert "quality starts on low" in said[0]
    assert len(said) == 2


@pytest.mark.parametrize("version", ["3.3", FLIPPING])
def test_the_screen_shows_exactly_what_a_screenshot_holds(launch, version):
    still = "    app.settings.render_scale = 0.5\n    app.spawn('sphere', position=(1, 2, 0))\n"
    player = launch(SMALL + still, MESA_GL_VERSION_OVERRIDE=version)
    player.do("key F11")
    shown = player.screen()
    player.do("key F12")
    with Image.open(player.folder / "gloam-001.png") as screenshot:
        assert np.array_equal(shown, np.asarray(screenshot))
    for mistaken in (shown[::-1], shown[:, ::-1], shown[..., ::-1]):
        assert not np.array_equal(shown, mistaken)


@pytest.mark.parametrize("tuning", ["SoftwareTuning()", "SoftwareTuning.all_on()"])
def test_a_window_draws_what_a_headless_app_does(display, tmp_path, tuning):
    (tmp_path / "both.py").write_text(f"""
from engine import *
from engine.gpu.driver import Driver
from engine.gpu.software_tuning import SoftwareTuning
Driver.tuning = {tuning}
for headless in (True, False):
    with App((203, 150), headless=headless, settings=Settings(quality="low")) as app:
        app.overlay.keys = False
        app.spawn(LightComponent(color="#ffa040"), position=(2, 4, 1))
        app.spawn("plane", scale=9)
        app.spawn(HudText("Top left", anchor="top-left", color="#ff0000"))
        cube = app.spawn("cube", Material(color="#20c0a0"), position=(-1, 1, 0))
        app.spawn(Camera(), position=(2, 3, 5), look_at=(0, 0, 0))
        app.spawn(Camera(viewport=(0.6, 0.1, 0.3, 0.3)), position=(-2, 2, 4), look_at=(0, 0, 0))
        ways = [(1, 0, 1), (0.5, 0, 1), (0.25, 0, 1), (1, 4, 1), (1, 0, 0.5)]
        for number, way in enumerate(ways):
            app.settings.render_scale, app.settings.msaa, app.get(cube, Material).opacity = way
            app.step()
            app.screenshot().save(f"{{number}}-{{headless}}.png")
""")
    environment = os.environ | {"DISPLAY": display, "MESA_GL_VERSION_OVERRIDE": FLIPPING}
    subprocess.run([sys.executable, "both.py"], cwd=tmp_path, env=environment, check=True)
    for number in range(5):
        headless, shown = (
            np.asarray(Image.open(tmp_path / f"{number}-{it}.png"), int) for it in (True, False)
        )
        assert headless.std() > 20
        assert (np.abs(headless - shown) > 2).mean() < 0.001, number


@pytest.mark.parametrize(("way", "status"), [("Ctrl-C", 130), ("the close button", 0)])
def test_leaving_is_clean_and_frees_the_mouse(player, way, status):
    if way == "Ctrl-C":
        player.game.send_signal(signal.SIGINT)
    else:
        player.xdotool("key alt+F4")
    assert player.game.wait(60) == status
    assert "Traceback" not in player.game.stderr.read()
    assert player.xdotool("mousemove 3 4 getmouselocation").startswith("x:3 y:4 ")


def test_a_save_shows_in_the_window_and_a_broken_one_leaves_the_game_running(player):
    player.do("keydown d")
    before, file = player.do("keyup d"), player.folder / "game.py"
    good = file.read_text()

    def count(color):
        return (np.abs(player.screen() - color).max(axis=2) < 40).sum()

    file.write_text(good.replace('app.spawn("cube")', 'app.spawn("cube"'))
    wait_until(lambda: "game.py, line" in player.state()["fault"])
    assert player.do()["entities"] == before["entities"]
    assert count((0, 0, 255)) > 40_000

    file.write_text(good.replace("#0000ff", "#00ff00"))
    wait_until(lambda: count((0, 255, 0)) > 40_000)
    after = player.do()
    assert after | {"frames": 0} == before | {"frames": 0}


# miniaudio's null backend pulls samples in real time, as a sound card does.
LISTENING = """
from engine.audio.mixer import Mixer
from engine.platform import speakers
speakers._BACKENDS, read = ["NULL"], Mixer.read
def read_and_keep(mixer, frames):
    with open("heard.raw", "ab") as file:
        file.write(samples := read(mixer, frames))
    return samples
Mixer.read = read_and_keep
"""


def test_a_sound_comes_from_its_side_until_esc_frees_the_mouse_and_then_quits(launch, tmp_path):
    shutil.copy(ROOT / "assets/sounds/water.flac", tmp_path)
    (heard := tmp_path / "heard.raw").touch()
    player = launch(LISTENING + SMALL + "    app.play('water.flac', (2, 1.7, 4), loop=True)\n")
    wait_until(lambda: heard.stat().st_size > 200_000)
    start = player.do("key Escape")
    assert player.do("mousemove_relative 40 0")["forward"] == start["forward"]
    player.xdotool("key Escape")
    assert player.game.wait(60) == 0
    left, right = np.fromfile(heard, np.float32).reshape(-1, 2).std(axis=0)
    assert right > max(2 * left, 0.01)


def test_resizing_minimising_and_fullscreen(player):
    assert player.do(f"windowsize --sync {player.window} 300 200")["size"] == [300, 200]
    assert player.do(f"windowminimize --sync {player.window}")["size"] == [0, 0]
    assert player.do(f"windowactivate --sync {player.window}")["size"] == [300, 200]

    assert player.do("key F11")["size"] == list(SCREEN)
    corners = player.screen()[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert corners.any(axis=1).all()
    before = player.state()
    player.do("keydown s")
    assert player.do("keyup s")["position"] != before["position"]
    assert player.do("key F11")["size"] == [300, 200]


def test_losing_focus_stops_the_player_and_a_click_takes_the_mouse_with_no_jump(player):
    player.do("keydown w")
    opening = "import pyglet; window = pyglet.window.Window(50, 50, 'Another'); input()"
    command, environment = [sys.executable, "-c", opening], os.environ | {"DISPLAY": player.display}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as other:
        try:
            stopped = player.do("search --sync --onlyvisible --name Another windowactivate --sync")
            assert player.do("keyup w")["position"] == stopped["position"]
        finally:
            other.kill()
    player.do(f"windowactivate --sync {player.window}")
    player.do(f"mousemove --window {player.window} 380 20")
    back = player.do("click 1")
    assert (back["position"], back["forward"]) == (stopped["position"], stopped["forward"])
    assert player.do("mousemove_relative 30 0")["forward"] != back["forward"]
    assert player.do("key w")["position"] != back["position"]


def test_a_window_and_a_headless_app_follow_each_other_in_one_process(display, gloam):
    result = gloam("doctor", DISPLAY=display)
    assert (result.returncode, result.stdout.count(" ok, ")) == (0, 2)


def test_the_shipping_pages_script_plays_by_itself(display, tmp_path):
    [script] = re.findall(
        r"(?s)```python\n(.*?)```", (ROOT / "docs/shipping.md").read_text("utf-8")
    )
    ending = (
        "def update(app, dt):\n    print(app.stats.lights)\n    app.stats.lights and app.quit()\n"
    )
    (tmp_path / "main.py").write_text(ending + script)
    command, environment = [sys.executable, tmp_path / "main.py"], os.environ | {"DISPLAY": display}
    assert subprocess.check_output(command, env=environment, timeout=100).split()[-1] == b"1"


def test_fixed_steps_that_cannot_keep_up_slow_the_game_and_say_so(gloam, display, tmp_path):
    (tmp_path / "game.py").write_text("""
import time
frames = []
def fixed_update(app, dt):
    time.sleep(5 * dt)
def update(app, dt):
    frames.append(dt)
    if len(frames) == 30:
        print(min(frames[5:]))
        app.quit()
""")
    done = gloam("run", "game.py", "--size", "64x64", DISPLAY=display)
    assert done.stderr.count("slow motion") == 1
    assert float(done.stdout) < 0.25  # where it would be stuck, at 15 steps a frame


def test_a_script_captures_and_frees_the_mouse(launch):
    player = launch("""
from engine import *
def setup(app):
    app.spawn(Camera())
    app.input.on_press("c", lambda: setattr(app.input, "mouse_captured", True))
    app.input.on_press("v", lambda: setattr(app.input, "mouse_captured", False))
    Reporter(app, lambda app: dict(held=app.input.mouse_captured, at=app.input.mouse_position))
""")

    def after(keys):
        """Whether it says that it is captured, and whether the pointer then follows the mouse."""
        player.do(keys)
        before = player.do(f"mousemove --window {player.window} 50 50")
        moved = player.do("mousemove_relative 20 0")
        return moved["held"], moved["at"] != before["at"]

    assert after("key c") == (True, False)
    assert after("key Escape") == (False, True)
    assert after("key c") == (True, False)
    assert after("key v") == (False, True)
