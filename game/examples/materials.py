"""Metal and paint from smooth to rough, glass, and a bar that glows, under a sky."""

import itertools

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

SKIES = {
    "Afternoon": (("#4f7cc0", "#ecdfca", "#4a453f"), "#fff0da", 1.5),
    "Dusk": (("#141c3a", "#c9764e", "#191618"), "#ff9a5c", 0.5),
}


def setup(app: App) -> None:
    app.settings.ambient = 0, 0, 0  # the sky gives the ambient light
    camera, aim, sun = Transform((0, 2.9, 5.9)), Transform(), LightComponent("directional", size=1)
    camera.look_at((0, 0.55, 0))
    aim.look_at((0.9, -0.75, -0.45))
    esper.create_entity(camera, Camera(fov=36), FirstPerson(fly=True))
    esper.create_entity(aim, sun, ShadowCaster())
    stone = Material(color="#77736e", roughness=0.85)
    esper.create_entity(Transform(scale=60), MeshRef("plane"), stone, ShadowCaster())

    for column in range(5):
        x, roughness = 1.15 * (column - 2), 0.08 + 0.18 * column
        gold = Material(color="#ffd27a", metallic=1, roughness=roughness)
        paint = Material(color="#b3362a", roughness=roughness)
        for z, material in ((-0.9, gold), (0.5, paint)):
            place = Transform((x, 0.45, z), scale=0.9)
            esper.create_entity(place, MeshRef("sphere"), material, ShadowCaster())

    glass = Material(color="#a8dcf0", roughness=0.05, opacity=0.3)
    esper.create_entity(Transform((-1.7, 0.4, 1.4), scale=(1.5, 0.8, 0.04)), MeshRef(), glass)
    glow = Material(color=(0, 0, 0), emissive="#4fd8ff", emissive_strength=12)
    bar = Transform((1.5, 0.03, 1.5), scale=(1.6, 0.06, 0.06))
    esper.create_entity(bar, MeshRef(), glow, ShadowCaster())

    skies = itertools.cycle(SKIES.items())

    def next_sky() -> None:
        app.overlay.caption, (app.settings.sky, sun.color, sun.intensity) = next(skies)

    next_sky()
    app.input.on_press("1", next_sky, "next sky")
