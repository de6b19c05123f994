"""Reads the state of many bodies at once.

Rapier has no call for that. A body's bytes are four times as quick to get as its five fields, so
this finds where the fields lie in the bytes of two samples, and reads them from there.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import rapier3d as rapier

from engine.maths.arrays import Floats, Ints

_FIELDS = ("center_of_mass", "linvel", "angvel", "translation", "rotation")
WIDTH = 16  # numbers in those. A rotation is x, y, z, w
_FEW = 4  # bodies, up to which the fields are quicker


def read_bodies(natives: Sequence[Any]) -> Floats:
    """Return a row of `_FIELDS` for each of Rapier's bodies."""
    if len(natives) <= _FEW or (places := _places()) is None:
        return read_fields(natives)
    length = int(places.max()) + 1
    data = np.frombuffer(b"".join([it.to_bytes()[:length] for it in natives]), np.uint8)
    return data.reshape(-1, length).take(places, axis=1).view("<f4").astype(float)


def read_fields(natives: Sequence[Any]) -> Floats:
    """Return the same as `read_bodies`, a field at a time."""
    numbers = [part for it in natives for name in _FIELDS for part in getattr(it, name).to_tuple()]
    return np.array(numbers, float).reshape(-1, WIDTH)


@functools.cache
def _places() -> Ints | None:
    """Return the index in a body's bytes of each byte of its fields, or None if that varies."""
    world: Any = rapier.PhysicsWorld()
    world.set_num_threads(1)
    found: list[list[tuple[int, int]]] = []
    for builder in (rapier.RigidBody.kinematic_velocity_based(), rapier.RigidBody.dynamic()):
        body = world.rigid_bodies.get(key := world.add_body(builder))
        for _ in range(len(found) + 1):
            world.add_collider(rapier.Collider.ball(1).translation((0.3, 0.5, 0.7)), key)
        if found:
            body.set_additional_mass(3, True)
        body.position = rapier.Isometry3((11, 12, 13), rapier.Rotation3(0.1, 0.3, 0.5, 0.8))
        body.linvel, body.angvel = (21, 22, 23), (31, 32, 33)
        body.recompute_mass_properties_from_colliders(world.colliders)
        fields = [np.array(getattr(body, name).to_tuple(), "<f4").tobytes() for name in _FIELDS]
        found.append([(body.to_bytes().find(it), len(it)) for it in fields])
    if found[0] != found[1] or min(found[0])[0] < 0:
        return None
    return np.concatenate([np.arange(start, start + length) for start, length in found[0]])
