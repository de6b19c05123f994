"""A panel of controls that restyles a lamp, and a name tag that follows a ball."""

import functools
import math

from engine import (
    App,
    Camera,
    HudBar,
    HudBox,
    HudButton,
    HudChoice,
    HudEntry,
    HudSlider,
    HudText,
    HudToggle,
    LightComponent,
    Material,
    PauseMenu,
    Transform,
)

COLORS = {"Amber": "#ffc98a", "Ice": "#9fd0ff", "Rose": "#ff9fb8"}


def setup(app: App) -> None:
    app.settings.ambient, app.settings.bounce = "#2a3048", False
    app.settings.background = app.settings.fog_color = "#121628"
    app.spawn(Camera(fov=40), position=(1.5, 2.4, 6.5), look_at=(1.5, 0.8, 0))
    app.spawn("plane", Material(color="#7c8494"), scale=60)
    ball = app.spawn("sphere", Material(color="#e8e4dc", roughness=0.35), name="ball", scale=1.2)
    lamp = LightComponent("spot", COLORS["Amber"], intensity=3, inner_angle=18, outer_angle=36)
    app.spawn(lamp, position=(-2, 4, 2.5), look_at=(0, 0, 0))

    label = HudBox(anchor="bottom", above=0.75, gap=4, align="center")
    tag = app.spawn(label, parent=ball)
    app.spawn(name := HudText("Wisp", size=16), parent=tag)
    app.spawn(bar := HudBar(lamp.intensity, high=5, width=70, height=8), parent=tag)

    def dim(value: float) -> None:
        lamp.intensity = bar.value = value

    def paint(option: str) -> None:
        lamp.color = bar.color = COLORS[option]

    panel = app.spawn(HudBox(anchor="right", offset=(-18, 0), padding=14, background="#10131b"))
    for control in (
        HudSlider("Lamp", lamp.intensity, dim, high=5, step=0.25),
        HudChoice("Colour", list(COLORS), on_change=paint),
        HudToggle("Name tag", True, functools.partial(setattr, label, "visible")),
        HudEntry("Name", name.text, functools.partial(setattr, name, "text"), limit=20),
        HudButton("Settings", PauseMenu(app).open_settings),
    ):
        control.size = 15
        app.spawn(control, parent=panel)


def update(app: App, dt: float) -> None:
    app.get(app.find("ball"), Transform).position = 0.6 * math.sin(app.time), 0.6, 0
