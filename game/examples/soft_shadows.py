"""A light with a size: its shadows are sharp at the contact, and widen with distance."""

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
    app.settings.quality = "high"  # low leaves every shadow sharp
    app.settings.background, app.settings.ambient = "#c8d2de", "#606a80"
    camera, aim = Transform(position=(2.2, 4.2, 6.2)), Transform()
    camera.look_at((1.2, 0.3, 0))
    aim.look_at((1, -0.5, 0.25))
    esper.create_entity(camera, Camera(fov=45), FirstPerson(fly=True))
    sun = LightComponent("directional", "#fff0da", intensity=1.7, size=3)
    esper.create_entity(aim, sun, ShadowCaster())

    esper.create_entity(Transform(scale=60), MeshRef("plane"), Material(color="#e4e0d8"))
    for mesh, z, size, color in (
        ("cube", -2.2, (0.4, 2.6, 0.4), "#47738f"),
        ("cone", -0.9, (0.9, 2, 0.9), "#d9a441"),
        ("sphere", 0.4, (1.1, 1.1, 1.1), "#c2573f"),
        ("cylinder", 1.6, (0.2, 1.6, 0.2), "#5b8560"),
    ):
        transform = Transform((-1.2, size[1] / 2, z), scale=size)
        esper.create_entity(transform, MeshRef(mesh), Material(color=color), ShadowCaster())

    def grow(degrees: float) -> None:
        sun.size = min(max(sun.size + degrees, 0), 10)
        app.overlay.caption = f"The sun's radius is {sun.size:g} degrees"

    app.input.on_press("1", lambda: grow(-1), "smaller sun")
    app.input.on_press("2", lambda: grow(1), "larger sun")
    grow(0)
