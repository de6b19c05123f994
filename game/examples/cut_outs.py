"""Flat quads with holes in their textures. Light passes where the alpha is under the cutoff."""

import esper
from pyglm import glm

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
    app.settings.background, app.settings.ambient = "#b9cde3", "#6c7488"
    camera, sun = Transform(position=(0.6, 3, 5.6)), Transform()
    camera.look_at((0, 0.5, 0))
    sun.look_at((0.45, -0.7, 0.8))
    esper.create_entity(camera, Camera(fov=45), FirstPerson(fly=True))
    esper.create_entity(sun, LightComponent("directional", "#fff3df", 1.3), ShadowCaster())
    esper.create_entity(Transform(scale=60), MeshRef("plane"), Material(color="#e0d8c8"))

    upright = glm.angleAxis(glm.radians(90), (1, 0, 0))
    for x, picture, repeats in ((-1.6, "fence.png", 2), (0.9, "leaves.png", 1)):
        material = Material(color_map=f"../../assets/{picture}", uv_scale=repeats)
        material.alpha_mode, material.double_sided = "mask", True
        quad = Transform((x, 1.1, -0.8), upright, scale=2.2)
        esper.create_entity(quad, MeshRef("plane"), material, ShadowCaster())
