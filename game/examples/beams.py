"""A spot light shines through a picture, its cookie, and the fog shows its beams and shadows."""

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


def setup(app: App) -> None:
    app.settings.quality = "high"  # low quality has no light in the fog
    app.settings.ambient, app.settings.fog_density = "#161820", 0.05
    camera, lamp = Transform(position=(1.2, 2.6, 7)), Transform(position=(-3.6, 5, -1))
    camera.look_at((-0.2, 1.9, 0))
    lamp.look_at((0.9, 0, 0.3))
    esper.create_entity(camera, Camera(fov=52), FirstPerson(fly=True))
    light = LightComponent("spot", intensity=5, inner_angle=18, outer_angle=19, scatter=1)
    light.cookie = "../../assets/rose_window.png"
    esper.create_entity(lamp, light, ShadowCaster())

    stone = Material(color="#cfcac0")
    esper.create_entity(Transform(scale=80), MeshRef("plane"), stone, ShadowCaster())
    esper.create_entity(
        Transform((-1.2, 2, 0.2), scale=0.6), MeshRef("sphere"), stone, ShadowCaster()
    )
    for x in range(-6, 7, 3):
        pillar = Transform((x, 3, -4), scale=(0.6, 6, 0.6))
        esper.create_entity(pillar, MeshRef("cylinder"), stone, ShadowCaster())
