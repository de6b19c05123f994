"""One sun shades a bench and a skyline. Nothing is tuned: its cascades fit themselves."""

import itertools

import esper
import numpy as np

from engine import (
    App,
    Camera,
    FirstPerson,
    LightComponent,
    Material,
    MeshRef,
    ShadowCaster,
    Transform,
)


def setup(app: App) -> None:
    app.settings.background = app.settings.fog_color = "#e9cdb0"
    app.settings.ambient, app.settings.fog_density = "#66708f", 0.0007
    app.overlay.caption = "F4 steps through the views: one of them colours the cascades"
    camera, sun = Transform(position=(0.6, 63, -1.6)), Transform()
    camera.look_at((-0.8, 60.9, -6.5))
    sun.look_at((1, -0.6, 0.45))
    esper.create_entity(camera, Camera(far=1500), FirstPerson(speed=20, fly=True))
    esper.create_entity(sun, LightComponent("directional", "#ffe3c2", 1.9), ShadowCaster())

    rng = np.random.default_rng(2)
    block((0, -1, 0), (3000, 2, 3000), Material(color="#a39d96"))
    for x, z in itertools.product(range(-720, 721, 45), repeat=2):
        width, height = rng.uniform(14, 24), 8 + rng.exponential(11)
        stone = Material(color=rng.uniform(0.62, 0.85) * np.array([1, 0.95, 0.9]))
        size = (width, height, width) if x or z else (12, 60, 12)  # the player's tower
        block((x, size[1] / 2, z), size, stone)

    furnish_roof()


def furnish_roof() -> None:
    iron, oak = Material(color="#3a3d44"), Material(color="#a9744a")
    block((0, 61, -5.9), (12, 0.04, 0.04), iron)
    for x in np.arange(-6, 6.1, 0.4).tolist():
        block((x, 60.5, -5.9), (0.025, 1, 0.025), iron)
    for z in (-4.15, -4.3, -4.45):
        block((-1.6, 60.45, z), (1.8, 0.04, 0.11), oak)
    for x in (-2.35, -0.85):
        block((x, 60.22, -4.3), (0.05, 0.44, 0.38), iron)


def block(position: tuple[float, ...], size: tuple[float, ...], material: Material) -> None:
    esper.create_entity(Transform(position, scale=size), MeshRef("cube"), material, ShadowCaster())
