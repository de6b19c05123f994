"""4,096 moving lights. A pixel pays only for those that reach it."""

import colorsys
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
    Transform,
    Transforms,
)

HOMES = np.array([(x, 0.45, z) for x, z in itertools.product(np.arange(-32, 32) * 1.5, repeat=2)])
PHASES = np.random.default_rng(1).uniform(0, 2 * np.pi, len(HOMES))
lights: Transforms
time = 0.0


def setup(app: App) -> None:
    global lights
    app.settings.ambient = "#14161d"
    app.overlay.caption = "F4 steps through the views: one of them counts each pixel's lights"
    camera = Transform(position=(0, 7, 44))
    camera.look_at((0, 0, 29))
    esper.create_entity(camera, Camera(), FirstPerson(speed=8, fly=True))
    stone = Material(color="#c9c9c9", roughness=0.5)
    esper.create_entity(Transform(scale=100), MeshRef("plane"), stone)
    for x, z in itertools.product(np.arange(-45.75, 46, 4.5).tolist(), repeat=2):
        esper.create_entity(Transform((x, 0.6, z), scale=(0.5, 1.2, 0.5)), MeshRef("cube"), stone)
    lights = Transforms(spark(x, z) for x, _, z in HOMES.tolist())


def spark(x: float, z: float) -> int:
    color = colorsys.hsv_to_rgb((0.82 + 0.29 * np.sin((x + 0.6 * z) / 7)) % 1, 0.55, 1)
    light = LightComponent(color=color, intensity=1.6, attenuation=(1, 0, 5), range=1.4)
    glow = Material("unlit", emissive=color, emissive_strength=2)
    return esper.create_entity(Transform(scale=0.06), light, MeshRef("cube"), glow)


def update(app: App, dt: float) -> None:
    global time
    time += dt
    angle = PHASES + time
    circling = np.column_stack([np.cos(angle), 0.4 * np.sin(2 * angle), np.sin(angle)])
    lights.positions = HOMES + 0.45 * circling
