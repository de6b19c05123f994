"""Spawns the player, with a camera, a flashlight and footsteps."""

import math
import random

from engine import (
    App,
    Camera,
    Character,
    FirstPerson,
    Flashlight,
    LightComponent,
    Material,
    MeshRef,
    Script,
    Transform,
    Vector,
    turned,
)
from harbour.builder import Point
from harbour.palette import ASSETS, SOUNDS

EYE_HEIGHT = 1.7
MOVES = ("forward", "strafe_left", "backward", "strafe_right")
_STRIDE = 1.5  # metres
_HELD_OUT, _DRAWN_BACK = Vector(0.21, -0.21, -0.5), Vector(0.08, -0.08, 0.25)
_FAR_WALL, _NEAR_WALL = 1.3, 0.5  # metres ahead, between which the hand draws back
_HAND_SPEED = 3  # metres a second


def spawn(app: App) -> None:
    camera, controller = Camera(fov=62, near=0.08, far=260), FirstPerson(speed=2.6, sprint=1.7)
    app.spawn(camera, controller, Character(), Script(Footsteps()), name="player")
    _flashlight(app)


def _flashlight(app: App) -> None:
    beam = LightComponent("spot", color="#fff4e0", intensity=9, attenuation=(1, 0, 0.07))
    beam.inner_angle, beam.outer_angle, beam.range = 19, 22, 30
    beam.cookie, beam.scatter = ASSETS / "flashlight.png", 0.08
    hand = app.spawn(beam, Flashlight(_HELD_OUT), Script(_draw_back), name="flashlight")
    case = app.spawn(rotation=turned(90, (1, 0, 0)), parent=hand)
    paint, rubber = Material(color="#e8b020", roughness=0.4), Material(color="#26282c")
    for material, width, start, end in (
        (rubber, 0.088, 0.004, 0.02),
        (paint, 0.08, 0.02, 0.06),
        (rubber, 0.084, 0.06, 0.068),
        (paint, 0.066, 0.068, 0.3),
    ):
        place = Transform((0, (start + end) / 2, 0), scale=(width, end - start, width))
        app.spawn("cylinder", material, place, Script(_put_away), parent=case, shadow=False)


def _draw_back(app: App, hand: int, dt: float) -> None:
    """Draw the flashlight back from a wall. Held against one, it would light nothing."""
    player, flashlight = app.find("player"), app.get(hand, Flashlight)
    eye = app.get(player, Transform)
    wall = app.raycast(eye.position, eye.forward, _FAR_WALL, ignore=[player])
    share = min((_FAR_WALL - wall.distance) / (_FAR_WALL - _NEAR_WALL), 1) if wall else 0
    step = _HELD_OUT + (_DRAWN_BACK - _HELD_OUT) * share - flashlight.offset
    if step.length > 1e-3:
        flashlight.offset = step * min(_HAND_SPEED * dt / step.length, 1) + flashlight.offset


def _put_away(app: App, part: int, dt: float) -> None:
    """Show a part of the flashlight only while it is on."""
    mesh, beam = app.get(part, MeshRef), app.get(app.find("flashlight"), LightComponent)
    if mesh.visible != beam.enabled:
        mesh.visible = beam.enabled


def put(app: App, feet: Point, target: Point) -> None:
    """Stand the player at `feet`, looking at `target`."""
    transform = app.get(app.find("player"), Transform)
    transform.position = feet[0], feet[1] + EYE_HEIGHT, feet[2]
    transform.look_at(target)


class Footsteps:
    """A script that plays a step for each stride, on wood or on stone."""

    def __init__(self) -> None:
        self._walked, self._random = 0.0, random.Random(1)

    def __call__(self, app: App, player: int, dt: float) -> None:
        body = app.get(player, Character)
        east, _, south = body.velocity
        self._walked += math.hypot(east, south) * dt * body.grounded
        if self._walked >= _STRIDE:
            self._walked %= _STRIDE
            floor = app.raycast(app.get(player, Transform).position, (0, -1, 0), ignore=[player])
            surface = "wood" if floor and app.has_tag(floor.entity, "wooden") else "stone"
            volume, pitch = 0.1 if body.crouch else 0.3, self._random.uniform(0.88, 1.12)
            app.play(SOUNDS / f"step_on_{surface}.flac", volume=volume, pitch=pitch)
