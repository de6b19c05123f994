"""64 spot lights, each with a shadow. Only the maps that the rolling ball touches are redrawn."""

import colorsys
import itertools
import math

import esper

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

SHAPES = ("cone", "cube", "sphere", "capsule", "cylinder")
ball, time = Transform(scale=1.2), 0.0


def setup(app: App) -> None:
    app.settings.ambient = "#1d2029"
    app.overlay.caption = "64 spot lights, each with a shadow map"
    camera = Transform(position=(0, 11, 19))
    camera.look_at((0, 0, 3))
    esper.create_entity(camera, Camera(fov=55), FirstPerson(speed=8, fly=True))
    stone = Material(color="#d9d9d9")
    esper.create_entity(Transform(scale=60), MeshRef("plane"), stone, ShadowCaster())
    esper.create_entity(ball, MeshRef("sphere"), Material(roughness=0.2), ShadowCaster())
    for index, (x, z) in enumerate(itertools.product(range(-14, 15, 4), repeat=2)):
        shape = MeshRef(SHAPES[index % len(SHAPES)])
        esper.create_entity(Transform((x, 0.5, z)), shape, stone, ShadowCaster())
        lamp = Transform(position=(x - 2, 3.4, z - 1))
        lamp.look_at((x + 0.2, 0, z + 0.1))
        color = colorsys.hsv_to_rgb(math.atan2(x, z) / math.tau % 1, 0.45, 1)
        light = LightComponent("spot", color, 2.4, range=8, inner_angle=17, outer_angle=24)
        esper.create_entity(lamp, light, ShadowCaster())


def update(app: App, dt: float) -> None:
    global time
    time += dt
    ball.position = 13 * math.sin(time / 4), 0.6, 5
    if maps := app.stats.shadow_views:  # these are the last frame's, so the first has none
        app.overlay.caption = f"{app.stats.shadow_views_drawn} of {maps} shadow maps redrawn"
