"""What goes wrong with shadow maps: each key overrides something that is otherwise automatic."""

import functools
from typing import Any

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

# For each field of ShadowCaster: its key, and the values that the key steps through.
OVERRIDES: dict[str, tuple[str, dict[str, Any]]] = {
    "bias": (
        "b",
        {
            "automatic": None,
            "none, so surfaces shade themselves (acne)": 0,
            "the classic max(0.05 (1 - n.l), 0.005)": (0.05, 0.005),
            "too much, so shadows come loose": 0.06,
        },
    ),
    "filter": ("p", {"automatic": None, "none, so texels show": "none", "3x3 PCF": "pcf"}),
    "resolution": ("r", {"automatic": None, "128": 128, "256": 256, "512": 512, "1024": 1024}),
    "extent": ("e", {"automatic": None, "4 m, too small, so shadows are cut off": 4}),
}


def setup(app: App) -> None:
    app.settings.background, app.settings.ambient = "#8fa9c6", "#5c6678"
    camera = Transform(position=(0.5, 3.2, 6))
    camera.look_at((0, 0.2, 0))
    esper.create_entity(camera, Camera(fov=50), FirstPerson(fly=True))
    build_things()
    sun, caster = Transform(), ShadowCaster()
    sun.look_at((1, -0.8, -0.25))
    esper.create_entity(sun, LightComponent("directional", "#fff1dc", intensity=1.3), caster)

    chosen = dict.fromkeys(OVERRIDES, "automatic")

    def describe() -> None:
        app.overlay.caption = "\n".join(f"{field}: {label}" for field, label in chosen.items())

    def step(field: str) -> None:
        values = OVERRIDES[field][1]
        labels = list(values)
        chosen[field] = labels[(labels.index(chosen[field]) + 1) % len(labels)]
        setattr(caster, field, values[chosen[field]])
        describe()

    def switch_view() -> None:
        app.settings.view = "lit" if app.settings.view == "shadow" else "shadow"

    for field, (key, _) in OVERRIDES.items():
        app.input.on_press(key, functools.partial(step, field), f"next {field}")
    app.input.on_press("v", switch_view, "shadows only")
    describe()


def build_things() -> None:
    boards = Material(color_map="../../assets/floorboards.jpg", uv_scale=3)
    crate = Material(color_map="../../assets/crate.jpg")
    for mesh, position, scale, turn, material in (
        ("cube", (0, -0.1, 0), (10, 0.2, 10), 0, boards),
        ("sphere", (-0.2, 0.7, 0.6), 1.4, 0, Material(color="#d8dde6", roughness=0.35)),
        ("cube", (-2.5, 0.6, -0.4), 1.2, 25, crate),
        ("cube", (1.9, 0.4, 1.6), 0.8, -15, crate),
        ("cube", (0.9, 0.9, -2), (0.5, 1.8, 0.5), 40, Material(color="#b5533c")),
    ):
        transform = Transform(position, glm.angleAxis(glm.radians(turn), (0, 1, 0)), scale)
        esper.create_entity(transform, MeshRef(mesh), material, ShadowCaster())
