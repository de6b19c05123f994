"""A fountain of 200 drops a second: hold the mouse button to aim it, and topple the gold balls."""

import colorsys
import math
import random

from pyglm import glm

from engine import App, Camera, Collider, HudText, LightComponent, Material, RigidBody

DROPS_A_SECOND = 200
NOZZLE = (0, 2.1, 0)
SECONDS_TO_TARGET = 1.1


def build_lake(app: App) -> None:
    app.settings.sky = "#27356e", "#e09a80", "#202438"
    app.settings.bounce = False  # It would trace hundreds of moving drops, and show little for it.
    app.spawn(LightComponent("directional", "#ffe2c0", 1.3), look_at=(5, -6, -4))
    app.spawn(Camera(fov=40), position=(0, 4.8, 13), look_at=(0, 1.4, 0))

    def swallow(lake: int, thing: int) -> None:
        app.emit("sunk", thing)
        app.destroy(thing)

    # Deep, so that nothing can fall through it between two steps.
    water, deep = Material(color="#1c4466", roughness=0.35), Collider(trigger=True)
    lake = app.spawn("cube", water, deep, position=(0, -2, 0), scale=(400, 4, 400), shadow=False)
    app.on("touch", swallow, lake)
    marble = Material(color="#ece4d8")
    app.spawn("sphere", marble, Collider(), position=(0, -2.1, 0), scale=6)
    app.spawn("cylinder", marble, Collider(), position=(0, 1, 0), scale=(0.7, 2, 0.7))
    for degrees in range(0, 360, 60):
        foot = glm.rotateY(glm.vec3(5, 0, 0), glm.radians(degrees))
        app.spawn("cylinder", marble, Collider(), position=foot, scale=(0.7, 2.4, 0.7))
        app.start(keep_a_ball_at(app, foot + glm.vec3(0, 1.65, 0)))


async def keep_a_ball_at(app: App, place: glm.vec3) -> None:
    gold = Material(color="#ffd27a", metallic=0.6, roughness=0.3)
    while True:
        ball = app.spawn("sphere", gold, RigidBody(), position=place, scale=0.9, tags=["ball"])
        await app.wait_for("sunk", ball)
        await app.wait(3)


def aimed_jet(app: App) -> glm.vec3 | None:
    if not app.input.held("mouse_left"):
        return None
    hit = app.pointing_at(30, ignore=app.tagged("drop"), triggers=True)
    if hit is None:
        return None
    # Return the velocity whose ballistic arc reaches the point.
    offset, gravity = glm.vec3(*hit.point - NOZZLE), glm.vec3(app.settings.gravity)
    return offset / SECONDS_TO_TARGET - gravity * SECONDS_TO_TARGET / 2


def idle_jet(rng: random.Random) -> glm.vec3:
    # Spray a hollow cone: drops that fell back through the jet would keep the solver busy.
    return glm.rotateY(glm.vec3(1.7, 5.8, 0), rng.uniform(0, math.tau))


def spawn_drop(app: App, rng: random.Random, jet: glm.vec3, dt: float) -> None:
    def jitter(spread: float) -> glm.vec3:
        return glm.vec3(*(rng.gauss(0, spread) for _ in "xyz"))

    head_start = jet * rng.uniform(0, dt)  # So that a slow frame's drops do not leave as one lump.
    color = glm.vec3(colorsys.hsv_to_rgb(app.time / 3 + rng.random() / 10, 0.6, 1))
    app.spawn(
        "cube",  # A sphere has a hundred times the triangles.
        Material(color=color, emissive=color / 2, roughness=0.3),
        RigidBody(velocity=jet + jitter(0.3), spin=jitter(300)),
        Collider("sphere", bounce=0.6),
        position=glm.vec3(NOZZLE) + head_start + jitter(0.12),
        scale=rng.uniform(0.09, 0.16),
        tags=["drop"],
    )


def setup(app: App) -> None:
    build_lake(app)
    app.overlay.keys = False
    app.spawn(HudText("Hold the mouse button to aim", "bottom", offset=(0, 16)))
    rng, owed = random.Random(1), 0.0

    def pour(dt: float) -> None:
        nonlocal owed
        due, owed = divmod(owed + DROPS_A_SECOND * dt, 1)
        aimed = aimed_jet(app)
        for _ in range(int(due)):
            spawn_drop(app, rng, idle_jet(rng) if aimed is None else aimed, dt)

    app.on("update", pour)  # Spawning once a frame costs less than once a physics step.
