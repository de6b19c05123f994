"""Beacon: carry a flame through a drowned abbey, past shades that hunt whatever is lit."""

from functools import partial

import abbey
import fires
import shades
from engine import App, Camera, HudBox, HudButton, HudText, PauseMenu, Transient
from play import GOLD, Play, restart, spawn_hero


def setup(app: App) -> None:
    app.register(shades.Shade)
    app.input.bind("lantern", "f", "mouse_left", "pad_y")
    app.overlay.keys = False
    abbey.build(app)
    screen = app.memory.pop("screen", "title")
    if screen == "continue":
        app.load(app.user_folder / "save.json")
    else:
        for stage, at in enumerate(reversed(abbey.places("fF"))):
            fires.spawn_fire(app, at, f"fire {stage}")
        fires.spawn_drawbridge(app)
        shades.spawn(app)
    if screen == "title":
        show_title(app)
        return
    if screen == "new":
        spawn_hero(app)
    buttons = {"Last fire": partial(restart, app, "continue"), "Title": partial(restart, app)}
    PauseMenu(app, buttons=buttons)
    Play(app)


def show_title(app: App) -> None:
    app.spawn(Camera(fov=50), position=(7, 0.8, 74), look_at=(3, 7, 30))
    box = app.spawn(HudBox(anchor="left", offset=(70, 0), width=240, modal=True), Transient())
    app.spawn(HudText("Beacon", size=64, color=GOLD), parent=box)
    resume = HudButton("Continue", partial(restart, app, "continue"))
    resume.enabled = (app.user_folder / "save.json").exists()
    app.spawn(resume, parent=box)
    app.spawn(HudButton("New game", partial(restart, app, "new")), parent=box)
    app.spawn(HudButton("Settings", PauseMenu(app, enabled=False).open_settings), parent=box)
    app.spawn(HudButton("Quit", app.quit), parent=box)
