"""A security camera draws into a texture, and a screen on the near side of the wall shows it."""

import math

from engine import (
    App,
    Camera,
    FirstPerson,
    LightComponent,
    Material,
    RenderTexture,
    Transform,
    turned,
)

ASSETS = "../../assets"
BEYOND = (0, 0.5, -5)  # the middle of the room that the player cannot see


def build_rooms(app: App) -> None:
    app.settings.ambient, app.settings.background = "#3c445c", "#0b0e16"
    floor = Material(color_map=f"{ASSETS}/floorboards.jpg", uv_scale=8)
    app.spawn("plane", floor, scale=20)
    bricks = Material(color_map=f"{ASSETS}/bricks.jpg", uv_scale=(8, 2))
    bricks.normal_map = f"{ASSETS}/bricks_normal.jpg"
    for z in (-1.0, -8.0):
        app.spawn("cube", bricks, position=(0, 2, z), scale=(16, 4, 0.3))
    crate = Material(color_map=f"{ASSETS}/crate.jpg")
    for x, z, size in ((-2.2, -6.5, 1.4), (0.2, -5.2, 1), (2.4, -6.8, 1.2), (-1.9, -0.2, 0.9)):
        app.spawn("cube", crate, position=(x, size / 2, z), rotation=turned(20 * x), scale=size)
    lamp = LightComponent("spot", "#ffe2b0", intensity=7, inner_angle=35, outer_angle=50)
    app.spawn(lamp, position=(-2.5, 3.6, -2.5), look_at=BEYOND)
    desk_lamp = LightComponent("spot", "#ffc890", intensity=2.6, inner_angle=10, outer_angle=45)
    app.spawn(desk_lamp, position=(-2.2, 3.2, 1.6), look_at=(-0.6, 0.6, -0.6))


def setup(app: App) -> None:
    build_rooms(app)
    app.spawn(Camera(fov=45), FirstPerson(fly=True), position=(1.3, 1.6, 3), look_at=(0, 1.4, -1))

    feed = RenderTexture((640, 360))
    lens = app.spawn(Camera(fov=45, target=feed), position=(2.5, 3.2, -1.5), look_at=BEYOND)
    upright = turned(90, (1, 0, 0))
    screen = Material("unlit", color_map=feed)
    app.spawn("plane", screen, position=(0.3, 1.7, -0.74), rotation=upright, scale=(2.4, 1, 1.35))
    app.spawn("cube", Material(color="#16181c"), position=(0.3, 1.7, -0.8), scale=(2.52, 1.47, 0.1))

    prowler = app.spawn("capsule", Material(color="#e0483c"), position=(2, 0.8, -5), scale=1.6)

    def prowl(dt: float) -> None:
        east, south = 1.8 * math.cos(app.time / 2 + 2.4), 1.4 * math.sin(app.time / 2 + 2.4)
        app.get(prowler, Transform).position = east, 0.8, south - 5
        app.get(lens, Transform).look_at((east / 2, 0.5, -5))

    app.on("update", prowl)
