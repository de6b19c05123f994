"""The ready-made things of the Add menu. Each works in play as it is added."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import esper
import numpy as np
from pyglm import glm

from engine.components import (
    Camera,
    Character,
    Collider,
    FirstPerson,
    Flashlight,
    HudBox,
    HudButton,
    HudText,
    Joint,
    Label,
    LightComponent,
    Material,
    NavAgent,
    Particles,
    RigidBody,
    Sprite,
    Tags,
    ThirdPerson,
    Transform,
)
from engine.components.transform import turned
from engine.maths.arrays import Floats
from engine.resources.primitives import BUILDERS
from engine.scripting import spawning
from engine.world.engine_owned import is_engine_owned

PLASTER: dict[str, Any] = {"color": "#d6d0c4", "roughness": 0.9}
_UNDER_DOOR = 0.02  # the gap, in metres
_BODY = (1.2, 1.8, 1.2)  # the scale at which a capsule is a Character's size


class Preset(NamedTuple):
    """A thing to add. `make` takes the way that the view faces, in degrees about Y."""

    label: str
    make: Callable[[float], list[int]]
    stands: bool = False  # on the floor, even if a wall is looked at
    lift: float = 0  # how much higher than it would rest it is put over a floor, in metres


def spawn(name: str, *parts: object, tags: Iterable[str] = (), **pose: object) -> list[int]:
    """Create a named entity, whose mesh casts shadows or whose light has them."""
    return [spawning.spawn(parts, pose, name, tags, shadow=True)]


def heading_of(basis: Floats) -> float:
    """Return the turn about Y, in degrees, that faces the way that a camera does."""
    x, _, z = basis[:, 2] if abs(basis[1, 2]) < 0.999 else -basis[:, 1]
    return math.degrees(math.atan2(x, z))


def has_own_camera() -> bool:
    """Return whether the level has an active camera other than the engine's default."""
    cameras = esper.get_component(Camera)
    return any(it.active and not is_engine_owned(entity, Camera) for entity, it in cameras)


def newest_player() -> int | None:
    """Return the newest entity that is tagged "player", or that `FirstPerson` steers and walks."""
    tagged = [entity for entity, tags in esper.get_component(Tags) if "player" in tags.names]
    walking = [entity for entity, _ in esper.get_components(FirstPerson, Character)]
    return max([*tagged, *walking], default=None)


def idle_enemies() -> list[NavAgent]:
    """Return the agents of the entities that are tagged "enemy" and have no one to follow."""
    return [
        agent
        for _, (agent, tags) in esper.get_components(NavAgent, Tags)
        if "enemy" in tags.names
        and (
            agent.goal is None
            or (isinstance(agent.goal, int) and not esper.entity_exists(agent.goal))
        )
    ]


def squared(heading: float) -> tuple[float, ...]:
    """Return the rotation by the multiple of 90 degrees that is nearest to a heading."""
    half = math.radians(round(heading / 90) % 4 * 45)
    return round(math.cos(half), 15), 0, round(math.sin(half), 15), 0


def _shape(name: str) -> Preset:
    return Preset(name.title(), lambda _: spawn(name, name, Material(), Collider()))


def _floor(heading: float) -> list[int]:
    paint = Material(color="#9a968e", roughness=0.8)
    return spawn("floor", "cube", paint, Collider(), scale=(10, 0.2, 10))


def _wall(heading: float) -> list[int]:
    paint = Material(**PLASTER)
    return spawn("wall", "cube", paint, Collider(), scale=(4, 3, 0.2), rotation=squared(heading))


def _crate(heading: float) -> list[int]:
    paint = Material(color="#b9803f", roughness=0.7)
    return spawn("crate", "cube", paint, Collider(), RigidBody(), scale=0.7)


def door_at(threshold: Floats, heading: float) -> list[int]:
    """Add a door that stands over a point, turned by `heading` degrees about Y."""
    position = np.add(threshold, (0, 1.05 + _UNDER_DOOR, 0)).round(5) + 0.0
    return _door(heading, position=position, rotation=turned(round(heading, 4)))


def _door(heading: float, **pose: Any) -> list[int]:
    """Add a door that opens either way when it is pushed, and closes by itself."""
    # The hinge is a little way in, so that the door's edge clears a wall beside it.
    hinge = Joint("hinge", anchor=(-0.46, 0, 0), limits=(-95, 95), stiffness=10)
    parts = Material(color="#7a4a2a", roughness=0.6), Collider(), RigidBody(mass=15), hinge
    pose = pose or {"rotation": squared(heading)}
    return spawn("door", "cube", *parts, **pose, scale=(1.04, 2.1, 0.06))


def _doorway(heading: float) -> list[int]:
    """Add a wall of the usual size, with a door in its middle."""
    [top], paint = spawn("doorway", Transform(rotation=squared(heading))), Material(**PLASTER)
    for name, x, y, width, height in (
        ("left", -1.275, 1.5, 1.45, 3),
        ("right", 1.275, 1.5, 1.45, 3),
        ("lintel", 0, 2.575, 1.1, 0.85),
    ):
        pose = {"parent": top, "position": (x, y, 0), "scale": (width, height, 0.2)}
        spawn(name, "cube", paint, Collider(), tags=(), **pose)
    _door(heading, parent=top, position=(0, 1.05 + _UNDER_DOOR, 0))
    return [top]


def _point_light(heading: float) -> list[int]:
    return spawn("point light", LightComponent(color="#fff0dc", intensity=1.5, range=15))


def _spot_light(heading: float) -> list[int]:
    light = LightComponent("spot", intensity=3, range=15, inner_angle=30, outer_angle=45)
    return spawn("spot light", light, rotation=turned(-90, (1, 0, 0)))


def _sun(heading: float) -> list[int]:
    rotation = turned(round(heading) + 35) * turned(-50, (1, 0, 0))
    return spawn("sun", LightComponent("directional", color="#fff4e4"), rotation=rotation)


def _flashlight(heading: float) -> list[int]:
    beam = LightComponent("spot", intensity=3, inner_angle=18, outer_angle=28)
    return spawn("flashlight", beam, Flashlight())


def _player(heading: float) -> list[int]:
    parts = Camera(), FirstPerson(), Character()
    return spawn("player", *parts, tags=["player"], rotation=turned(round(heading)))


def _third_person(heading: float) -> list[int]:
    parts = "capsule", Material(color="#4f86d6"), Character()
    [hero] = spawn("player", *parts, tags=["player"], scale=_BODY)
    facing = turned(round(heading)) * turned(-15, (1, 0, 0))
    place = facing * glm.vec3(0, 0.7, 4)
    follower = spawn(
        "player's camera", Camera(), ThirdPerson(hero), position=place, rotation=facing
    )
    return [hero, *follower]


def _enemy(heading: float) -> list[int]:
    agent = NavAgent(goal=newest_player(), speed=2, stop_distance=0.3)
    parts = "capsule", Material(color="#c8443c"), Character(), agent
    return spawn("enemy", *parts, tags=["enemy"], scale=_BODY)


def _trigger(heading: float) -> list[int]:
    return spawn("trigger", Collider("box", size=1, trigger=True), scale=2)


def _particles(heading: float) -> list[int]:
    # Time stands still in the editor, so only a prewarmed emitter shows anything.
    sparks = Particles(rate=40, lifetime=(1, 2), speed=(1, 2), spread=20, blend="add", prewarm=True)
    sparks.size, sparks.color = (0.12, 0.02), ("#ffd080", "#ff602000")
    return spawn("particles", sparks, rotation=turned(90, (1, 0, 0)))


def _text(heading: float) -> list[int]:
    return spawn("text", Label("Text"))


def _screen_text(heading: float) -> list[int]:
    return spawn("screen text", HudText("Text", anchor="top", offset=(0, -60)))


FLOOR = Preset("Floor", _floor, stands=True)
DOORS = (
    Preset("Doorway", _doorway, stands=True),
    Preset("Door", _door, stands=True, lift=_UNDER_DOOR),
)
# The sections of the menu.
BUILDING = (
    FLOOR,
    Preset("Wall", _wall, stands=True),
    *DOORS,
    Preset("Crate", _crate, stands=True),
)
SHAPES = tuple(map(_shape, BUILDERS))
LIGHTS = (
    Preset("Point light", _point_light),
    Preset("Spot light", _spot_light, lift=1.6),
    Preset("Sun", _sun, lift=1.6),
    Preset("Flashlight", _flashlight),
)
CHARACTERS = (
    Preset("Player", _player, stands=True),
    Preset("Third-person player", _third_person, stands=True),
    Preset("Enemy", _enemy, stands=True),
)
OTHERS = (
    Preset("Trigger", _trigger, stands=True),
    Preset("Particles", _particles),
    Preset("Sprite", lambda _: spawn("sprite", Sprite()), lift=0.1),
    Preset("Text", _text, lift=1),
    Preset("Empty", lambda _: spawn("empty", Transform())),
)
WIDGETS = (
    Preset("Screen text", _screen_text),
    Preset("Button", lambda _: spawn("button", HudButton("Button", "clicked"))),
    Preset("Column", lambda _: spawn("column", HudBox(padding=16, background="#10131b"))),
)
