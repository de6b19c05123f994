"""A shader's `light` function replaces the reflection model. Shadows come with each light."""

from engine import App, Camera, FirstPerson, LightComponent, Material, Transform


def toon(color: str, **params: float) -> Material:
    return Material("phong", color, shader="../../assets/shaders/toon.glsl", params=params)


def setup(app: App) -> None:
    app.settings.background, app.settings.ambient = "#ffe3c2", "#8a80ad"
    app.settings.ambient_occlusion = app.settings.bounce = False  # they would blur the bands
    camera, sun = Transform(position=(0, 2.6, 7)), Transform()
    camera.look_at((0, 0.85, 0))
    sun.look_at((0.7, -0.65, -0.45))
    app.spawn(camera, Camera(fov=34), FirstPerson(fly=True))
    app.spawn(sun, LightComponent("directional", "#fff2dc", 0.8))

    ground = toon("#ffe3c2", bands=1, highlight=0, rim=0)
    app.spawn("plane", ground, scale=200)
    app.spawn("sphere", toon("#ff5d52"), position=(0, 1, 0), scale=2)
    app.spawn("capsule", toon("#28b8b0"), position=(-2.2, 1.1, -0.4), scale=2.2)
    app.spawn("cone", toon("#ffc533"), position=(2.3, 1, -0.8), scale=(1.6, 2, 1.6))
    app.spawn("sphere", toon("#6f7bff"), position=(1.35, 0.4, 1.3), scale=0.8)
    app.spawn("sphere", toon("#ffffff"), position=(-1.3, 0.28, 1.5), scale=0.56)
