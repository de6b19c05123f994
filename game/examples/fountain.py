"""A physics toy: 200 things a second are made, tumble, and go. A click sets off a blast."""

import collections
import colorsys
import math
import random

from engine import (
    App,
    Camera,
    Collider,
    HudText,
    LightComponent,
    Material,
    RigidBody,
    Transform,
    turned,
)

RATE, LIFE = 200, 3  # things a second, and seconds


def setup(app: App) -> None:
    rng, things = random.Random(1), collections.deque[int]()
    app.settings.sky = "#27365c", "#c79a86", "#2a2630"
    app.spawn(Camera(fov=42), position=(0, 7.5, 14), rotation=turned(-27, (1, 0, 0)))
    sun = LightComponent("directional", "#ffe6c4", 1.1)
    app.spawn(sun, rotation=turned(50) * turned(-40, (1, 0, 0)))
    clay = Material(color="#d8d0c4")
    app.spawn("cylinder", clay, Collider(), position=(0, -0.25, 0), scale=(11, 0.5, 11))
    app.spawn("cone", clay, Collider(), position=(0, 0.5, 0), scale=(1.6, 1, 1.6))
    paddle = app.spawn("cube", Material(color="#3a3f4c"), Collider(), scale=(10, 0.7, 0.2))
    app.spawn(HudText("Click the table", anchor="top", offset=(0, -12)))

    def pour(dt: float) -> None:
        app.get(paddle, Transform).rotation = turned(40 * app.time)
        for _ in range(math.floor(RATE * dt + rng.random())):
            angle, radius = rng.uniform(0, math.tau), rng.uniform(0.3, 0.9)
            x, z = radius * math.cos(angle), radius * math.sin(angle)
            paint = Material(color=colorsys.hsv_to_rgb(app.time / 6 % 1, 0.65, 1), roughness=0.35)
            body = RigidBody(velocity=(2.2 * x, rng.uniform(6, 8), 2.2 * z), spin=(200, 90, 0))
            things.append(app.spawn("cube", paint, body, position=(x, 1.3, z), scale=0.2))
        while len(things) > RATE * LIFE:
            app.destroy(things.popleft())

    async def blast() -> None:
        if not (hit := app.pointing_at()):
            return
        for thing in things:
            away = app.get(thing, Transform).position - hit.point + (0, 0.6, 0)
            if (distance := math.hypot(*away)) < 3:
                app.get(thing, RigidBody).velocity = away * (4 * (3 - distance) / distance)
        flash = LightComponent(color="#ffd9a0", intensity=12, range=5)
        spark = app.spawn(flash, position=hit.point + hit.normal * 0.5, shadow=False)
        await app.tween(flash, 0.4, intensity=0)
        app.destroy(spark)

    app.on("fixed_update", pour)
    app.input.on_press("mouse_left", blast, "blast")
    app.spawn("sphere", Material(color="#ffd27a", metallic=1), position=(0, 1.05, 0), scale=0.4)
