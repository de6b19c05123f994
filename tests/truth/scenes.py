"""Scenes on which shadow maps and light models usually go wrong. A seed varies each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

Entity = dict[str, Any]
Vector = Sequence[float]
Family = Callable[[Generator], list[Entity]]


def turn(degrees: float, axis: Vector = (0, 1, 0)) -> list[float]:
    half = np.radians(degrees) / 2
    return [np.cos(half), *(np.sin(half) * np.array(axis) / np.linalg.norm(axis))]


def aimed(position: Vector, direction: Vector) -> Entity:
    """A Transform whose -Z axis points along ``direction``, with no roll."""
    x, y, z = direction
    yaw, pitch = np.arctan2(-x, -z) / 2, np.arctan2(y, np.hypot(x, z)) / 2
    cy, sy, cp, sp = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
    rotation = [cy * cp, cy * sp, sy * cp, -sy * sp]
    return {"Transform": {"position": list(position), "rotation": rotation}}


def camera(position: Vector, direction: Vector, fov: float = 60, far: float = 100) -> Entity:
    return aimed(position, direction) | {"Camera": {"fov": fov, "near": 0.1, "far": far}}


def cube(position: Vector, scale: Vector, rotation: Vector = (1, 0, 0, 0)) -> Entity:
    transform = {"position": list(position), "rotation": list(rotation), "scale": list(scale)}
    material = {
        "shading": "phong",
        "color": [0.8, 0.6, 0.4],
        "specular": [0.5] * 3,
        "shininess": 64,
    }
    return {
        "Transform": transform,
        "MeshRef": {"mesh": "cube"},
        "Material": material,
        "ShadowCaster": {},
    }


def light(
    kind: str, position: Vector, direction: Vector, shadows: bool = True, **fields: Any
) -> Entity:
    spec = {"kind": kind, "color": [1, 1, 1], "intensity": 1}
    spec |= {"ambient": 0.2, "diffuse": 0.8, "specular": 1}
    if kind != "directional":
        spec["attenuation"] = [1, 0.09, 0.032]
    if kind == "spot":
        spec |= {"inner_angle": 12.5, "outer_angle": 17.5}
    entity = aimed(position, direction) | {"LightComponent": spec | fields}
    return entity | {"ShadowCaster": {}} if shadows else entity


def sun(rng: Generator, elevation: float) -> Entity:
    azimuth, up = np.radians(rng.uniform(50, 130)), np.radians(elevation)
    direction = (np.sin(azimuth) * np.cos(up), -np.sin(up), np.cos(azimuth) * np.cos(up))
    return light("directional", (0, 0, 0), direction)


def ground(size: float) -> Entity:
    return cube((0, -0.1, 0), (size, 0.2, size))


def crates(rng: Generator, count: int, reach: float, lift: float = 0) -> list[Entity]:
    """Crates in a square of half-width ``reach``, clear of its centre."""
    made: list[Entity] = []
    while len(made) < count:
        (x, z), size = rng.uniform(-reach, reach, 2), rng.uniform(0.4, 1.3, 3)
        if np.hypot(x, z) > 1.3:
            made.append(cube((x, size[1] / 2 + lift, z), size, turn(rng.uniform(0, 90))))
    return made


def room(size: float) -> list[Entity]:
    edge = size / 2
    walls = [cube((x, 2, 0), (0.2, 4, size)) for x in (-edge, edge)]
    walls += [cube((0, 2, z), (size, 4, 0.2)) for z in (-edge, edge)]
    return [ground(size), cube((0, 4.1, 0), (size, 0.2, size)), *walls]


def moved(entities: list[Entity], factor: float = 1, offset: Vector = (0, 0, 0)) -> list[Entity]:
    """The same scene, scaled about the origin and then shifted."""
    for entity in entities:
        transform = entity["Transform"]
        transform["position"] = list(np.array(transform["position"], float) * factor + offset)
        if "MeshRef" in entity:
            transform["scale"] = [side * factor for side in transform["scale"]]
        if "Camera" in entity:
            entity["Camera"]["near"] *= factor
            entity["Camera"]["far"] *= factor
    return entities


def yard(rng: Generator, elevation: float = 45, lift: float = 0) -> list[Entity]:
    viewer = camera((0, 3, 8), (0, -0.45, -1))
    return [viewer, sun(rng, elevation), ground(40), *crates(rng, 16, 5, lift)]


def field(rng: Generator) -> list[Entity]:
    """A crate at the feet and towers 150 m away, in one picture."""
    depths = np.geomspace(6, 150, 14)
    towers = [
        cube((rng.uniform(-0.7, 0.3) * z, z / 8, -z), (z / 14, z / 4, z / 14), turn(z * 7))
        for z in depths
    ]
    viewer = camera((0, 1.7, 0), (0, -0.15, -1), far=250)
    return [viewer, sun(rng, 35), ground(400), cube((-0.6, 0.25, -2.6), (0.5,) * 3), *towers]


def tower_behind(rng: Generator) -> list[Entity]:
    """The only caster is far outside the camera's view."""
    overhead = light("directional", (0, 0, 0), (rng.uniform(-0.01, 0.01), -0.6, -1))
    tower = cube((0, 40, 80), (3, 80, 3), turn(rng.uniform(0, 90)))
    return [camera((0, 3, 8), (0, -0.45, -1)), overhead, ground(200), tower]


def mirrored(rng: Generator) -> list[Entity]:
    entities = yard(rng)
    for entity in entities[2:]:
        entity["Transform"]["scale"][rng.integers(3)] *= -1
    return entities


def lamp_room(rng: Generator, height: float = 2.2) -> list[Entity]:
    spots = [(2.5 * np.cos(a), 2.5 * np.sin(a)) for a in np.arange(7) * 0.9 + rng.uniform(0, 1)]
    pillars = [cube((x, 2, z), (0.3, 4, 0.3)) for x, z in spots]
    lamp = light("point", (0, height, 0), (0, 0, -1))
    viewer = camera((4.6, 2.6, 5.4), (-0.8, -0.3, -1), fov=70)
    return [viewer, lamp, *room(12), *pillars, *crates(rng, 8, 3.6)]


def thin_wall(rng: Generator) -> list[Entity]:
    """A 4 cm wall standing on the floor, seen from its dark side."""
    lamp = light("point", (rng.uniform(-1, 1), 1.5, -6), (0, 0, -1))
    wall = cube((0, 1, 0), (2, 2, 0.04), turn(rng.uniform(-15, 15)))
    return [camera((0.9, 1, 1.6), (-0.3, -0.55, -1)), lamp, ground(20), wall]


def torch(rng: Generator) -> list[Entity]:
    """A spot held beside the camera, grazing the floor."""
    beam = light("spot", (0.3, 1.35, 6.5), (-0.03, -0.2, -1), inner_angle=20, outer_angle=28)
    return [camera((0, 1.7, 6.5), (0, -0.2, -1)), beam, *room(14), *crates(rng, 14, 4)]


def floodlight(rng: Generator) -> list[Entity]:
    beam = light("spot", (0, 3.5, 0), (0, -1, 0), inner_angle=70, outer_angle=85)
    return [camera((0, 4, 8), (0, -0.55, -1)), beam, ground(30), *crates(rng, 16, 5)]


def floating(rng: Generator, *lights: Entity) -> list[Entity]:
    """Tumbled, unevenly scaled cubes in front of the camera."""
    centres = rng.uniform((-3, -2, -9), (3, 2, -1), (10, 3))
    cubes = [cube((0, 0, 0), (1, 1, 1), turn(10))] + [
        cube(centre, rng.uniform(0.6, 1.8, 3), turn(20 * i, (1, 0.3, 0.5)))
        for i, centre in enumerate(centres)
    ]
    return [camera((0, 0, 3), (0, 0, -1), fov=45), *lights, *cubes]


def swarm(rng: Generator) -> list[Entity]:
    """200 small coloured lights: light culling must lose none."""
    lights = [
        light("point", spot, (0, 0, -1), False, range=3, ambient=0, color=list(rng.random(3) / 2))
        for spot in rng.uniform((-12, 0.3, -20), (12, 1.5, 9), (200, 3))
    ]
    return [camera((0, 3, 8), (0, -0.45, -1)), *lights, ground(60), *crates(rng, 8, 5)]


SHADOWS: dict[str, Family] = {
    "sun": yard,
    "sun-overhead": lambda rng: yard(rng, elevation=90, lift=0.8),
    "sun-low": lambda rng: yard(rng, elevation=9),
    "sun-field": field,
    "sun-tabletop": lambda rng: moved(yard(rng), factor=0.02),
    "sun-far-from-origin": lambda rng: moved(yard(rng), offset=(3000, 0, -4000)),
    "sun-caster-off-screen": tower_behind,
    "sun-mirrored": mirrored,
    "point-room": lamp_room,
    "point-thin-wall": thin_wall,
    "spot-torch": torch,
    "spot-wide": floodlight,
}

CAMERA_POSITION, AHEAD = (0, 0, 3), (0, 0, -1)
LIGHTING: dict[str, Family] = {
    "directional": lambda rng: floating(
        rng, light("directional", CAMERA_POSITION, (-0.2, -1, -0.3), False)
    ),
    "point": lambda rng: floating(rng, light("point", (1.2, 1, 2), AHEAD, False)),
    "spot-soft": lambda rng: floating(rng, light("spot", CAMERA_POSITION, AHEAD, False)),
    "spot-hard": lambda rng: floating(
        rng, light("spot", CAMERA_POSITION, AHEAD, False, outer_angle=12.5)
    ),
    "many-lights": swarm,
}


def build(family: Family, seed: int) -> dict[str, Any]:
    settings = {"pipeline": "classic", "background": [0, 0, 0], "ambient": [0, 0, 0]}
    return {"version": 1, "settings": settings, "entities": family(np.random.default_rng(seed))}
