"""A shader's `material` function cuts holes, which the shadows have too. A param drives it."""

import math

from engine import App, Camera, FirstPerson, LightComponent, Material, Transform


def setup(app: App) -> None:
    app.settings.background, app.settings.ambient = "#10131c", "#39405a"
    camera, spot = Transform(position=(0, 2.7, 7)), Transform(position=(-4, 7, 2.5))
    camera.look_at((0, 0.75, 0))
    spot.look_at((0, 0, 0))
    app.spawn(camera, Camera(fov=36), FirstPerson(fly=True))
    lamp = LightComponent("spot", "#dfe8ff", 1.5, attenuation=(1, 0, 0))
    lamp.inner_angle, lamp.outer_angle = 22, 36
    app.spawn(spot, lamp)
    app.spawn("plane", Material(color="#8d93a3", roughness=1), scale=60)

    for x, color in ((-2.3, "#3f8fd8"), (0, "#e8e4da"), (2.3, "#d8503f")):
        material = Material(color=color, roughness=0.35, double_sided=True)
        material.shader = "../../assets/shaders/dissolve.glsl"
        app.spawn("sphere", material, position=(x, 1, 0), scale=1.9, tags=["ball"])


def update(app: App, dt: float) -> None:
    for index, ball in enumerate(app.tagged("ball")):
        amount = 0.48 + 0.42 * math.sin(0.6 * app.time + 0.2 * (index - 1.4))
        app.get(ball, Material).params["amount"] = amount
