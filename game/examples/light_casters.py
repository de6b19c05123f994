"""The three kinds of light, one at a time, on ten crates."""

import functools

import esper
from pyglm import glm

from engine import (
    App,
    Camera,
    FirstPerson,
    Flashlight,
    LightComponent,
    Material,
    MeshRef,
    Transform,
)

CRATES = (
    *((0, 0, 0), (2, 5, -15), (-1.5, -2.2, -2.5), (-3.8, -2, -12.3), (2.4, -0.4, -3.5)),
    *((-1.7, 3, -7.5), (1.3, -2, -2.5), (1.5, 2, -2.5), (1.5, 0.2, -1.5), (-1.3, 1, -1.5)),
)
LESSONS = {
    "sun": "A directional light: parallel rays, as strong at any distance",
    "point light": "A point light: it fades by 1 / (1 + 0.09 d + 0.032 d^2)",
    "hard flashlight": "A spot light whose inner and outer angles are both 12.5 degrees",
    "soft flashlight": "A spot light that fades between 12.5 and 17.5 degrees",
}


def setup(app: App) -> None:
    app.settings.pipeline = "classic"
    app.settings.ambient, app.settings.background = (0, 0, 0), (0.06, 0.06, 0.07)
    esper.create_entity(Transform(position=(0, 0, 3)), Camera(fov=45), FirstPerson(fly=True))
    crate = Material(
        "phong",
        color_map="../../assets/crate.jpg",
        specular_map="../../assets/crate_specular.jpg",
        specular=(1, 1, 1),
        shininess=64,
    )
    axis = glm.normalize(glm.vec3(1, 0.3, 0.5))
    for index, position in enumerate(CRATES):
        rotation = glm.angleAxis(glm.radians(20 * index), axis)
        esper.create_entity(Transform(position, rotation), MeshRef("cube"), crate)

    lit_by: list[int] = []

    def show(name: str) -> None:
        while lit_by:
            esper.delete_entity(lit_by.pop())
        lit_by.append(make_light(name))
        app.overlay.caption = LESSONS[name]

    for key, name in enumerate(LESSONS, 1):
        app.input.on_press(str(key), functools.partial(show, name), name)
    show("sun")


def make_light(name: str) -> int:
    light = LightComponent(ambient=0.2, diffuse=0.8, specular=1)
    if name == "sun":
        light.kind, transform = "directional", Transform()
        transform.look_at((-0.2, -1, -0.3))
        return esper.create_entity(transform, light)
    if name == "point light":
        marker = MeshRef("cube"), Material("unlit")
        return esper.create_entity(Transform(position=(2, 1, 2), scale=0.2), light, *marker)
    light.kind, light.inner_angle = "spot", 12.5
    light.outer_angle = 12.5 if name == "hard flashlight" else 17.5
    return esper.create_entity(Transform(), light, Flashlight(offset=(0, 0, 0)))
