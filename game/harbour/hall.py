"""Builds the hall's contents: a swinging lantern, a loft with broken stairs, and cargo."""

import math

from engine import (
    App,
    Collider,
    Joint,
    LightComponent,
    Material,
    RigidBody,
    Script,
    Transform,
    turned,
)
from harbour.builder import Builder
from harbour.palette import SOUNDS, glowing
from harbour.warehouse import STAIRWELL

LOFT, LANDING = 3.2, 1.7
_CHAIN = 2.7  # metres


def build(level: Builder) -> None:
    _lantern(level)
    _loft(level)
    (west, east), (north, south) = STAIRWELL
    _railing(level, (west - 0.05, south), (west - 0.05, north - 0.05), 0)
    _railing(level, (west - 0.05, north - 0.05), (east, north - 0.05), 0)

    level.loose_crate(-5.6, -2.4)
    level.loose_crate(-1.1, -7.3, turn=20)
    level.loose_crate(1.5, -9.2, 0.7, turn=-30)
    level.stack(7.6, -4.2, 1.4, 1)
    level.stack(6.1, -3.7, 1, turn=20)
    level.stack(7.7, -11.8, 1.3, 1.1, turn=5)
    level.stack(2.4, -13.4, 1.2, 0.8, turn=-12)
    level.stack(-7.6, -15, 1.5, 1.1)
    level.stack(-6.6, -22.5, 1.4, 1.2, 0.8, turn=8)
    level.stack(-7.8, -10.4, 1.2, turn=30)
    oak = Material(color="#8a6a48", roughness=0.6)
    for x, z in (3.4, -14.3), (-3.6, -12.4), (-3.7, -13.1), (7.9, -7.9), (7.9, -8.6), (4, -23.1):
        level.barrel(x, z, oak)


def _lantern(level: Builder) -> None:
    app = level.app
    body = RigidBody(mass=3, damping=0.35)  # it settles, so its shadows and bounce light can rest
    hook = Joint("hinge", axis=(0.3, 0, 1))
    pivot = app.spawn(body, hook, Script(_draught), position=(0, 5.9, -8), name="lantern")
    chain = Transform((0, -_CHAIN / 2, 0), scale=(0.02, _CHAIN, 0.02))
    shade = Transform((0, -_CHAIN, 0), scale=(0.62, 0.24, 0.62))
    # These cast no shadows, so that the moon's shadow maps stay cached.
    app.spawn("cube", chain, level.iron, parent=pivot, shadow=False)
    app.spawn(level.lampshade, shade, level.iron, Collider("box"), parent=pivot, shadow=False)
    flame = LightComponent("spot", color="#ffb566", intensity=16, attenuation=(1, 0, 0.55))
    flame.inner_angle, flame.outer_angle, flame.range = 28, 54, 11
    flame.size, flame.scatter = 0.06, 0.08
    wick = app.spawn(flame, Transform((0, -_CHAIN - 0.2, 0), turned(-90, (1, 0, 0))), parent=pivot)
    app.spawn(level.ball, glowing("#ffc47d", 9), scale=0.16, parent=wick, shadow=False)


async def _draught(app: App, lantern: int) -> None:
    """Set the lantern swinging whenever the player comes into the hall."""
    camera = app.get(app.camera, Transform)

    def is_in_view() -> bool:
        return camera.position.y > 0 and camera.position.z < 1.5

    while True:
        while not is_in_view():
            await app.wait(0.2)
        app.get(lantern, RigidBody).push((4.5, 0, -1.35))
        app.play(SOUNDS / "creak.flac", lantern, volume=0.25, radius=4)
        while is_in_view():
            await app.wait(0.2)


def _loft(level: Builder) -> None:
    level.block((-8.7, -4.36), (LOFT - 0.2, LOFT), (-20.14, -7.86), level.timber)
    _railing(level, (-4.45, -8), (-4.45, -20), LOFT)
    _railing(level, (-7.3, -7.95), (-4.45, -7.95), LOFT)
    _railing(level, (-8.7, -20.05), (-4.45, -20.05), LOFT)
    level.stack(-7.9, -12.6, 1.1, 0.7, base=LOFT)
    level.stack(-5.6, -15.5, 1, base=LOFT, turn=20)
    level.stack(-7.6, -19, 0.8, base=LOFT, turn=-10)

    stair = (-8.7, -7.3)
    level.stairs(stair, (LANDING, LOFT), (-5.2, -7.86), level.timber, thickness=0.19)
    level.block(stair, (0, LANDING), (-5.2, -3.4), level.timber)
    for x, z, turn in (-8.2, -1.1, 25), (-7.6, -0.8, -8):  # what is left of the lower flight
        level.shape("cube", (x, 0.02, z), (1.3, 0.04, 0.28), level.timber, rotation=turned(turn))


def _railing(
    level: Builder, start: tuple[float, float], end: tuple[float, float], floor: float
) -> None:
    (x, z), (far_x, far_z) = start, end
    for height in (0.55, 1.05):
        rail = (x, floor + height, z), (far_x, floor + height, far_z)
        level.bar(*rail, 0.05, level.iron, Collider())
    bays = math.ceil(math.dist(start, end) / 1.4)
    for fraction in (post / bays for post in range(bays + 1)):
        place = x + (far_x - x) * fraction, floor + 0.52, z + (far_z - z) * fraction
        level.shape("cube", place, (0.045, 1.05, 0.045), level.iron)
