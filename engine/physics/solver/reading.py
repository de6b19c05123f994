"""Reads the state of many bodies at once.

Rapier has no call for that. A body's bytes are four times as quick to get as its five fields, so
this finds where the fields lie in the bytes of two samples, and reads them from there. The bytes of
a world's whole set of bodies are three times as quick again, once it is known where each lies.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import rapier3d as rapier

from engine.maths.arrays import Floats, Ints
from engine.physics.solver.handles import Handle, Key
from engine.physics.solver.snapshot import HEADER

_FIELDS = ("center_of_mass", "linvel", "angvel", "translation", "rotation")
WIDTH = 16  # numbers in those. A rotation is x, y, z, w
_CHUNK = 16  # bytes that are read for each field: numpy copies four numbers as quickly as one
_USED = np.array([4 * field + axis for field in range(5) for axis in range(3)] + [19])  # of those
_FEW = 4  # bodies, up to which the fields are quicker
_LEAST_SHARE = 1 / 3  # of the bodies: fewer are quicker to read one by one
_PATIENCE = 8  # reads with no change to the set, before its bodies are worth finding in its bytes


class SetReader:
    """Reads the bodies that a step has moved. A body's bytes have no fixed length."""

    def __init__(self, bodies: Mapping[Key, Handle]) -> None:
        self._bodies = bodies
        self.forget()

    def forget(self) -> None:
        """Note that a body came or went, or has other colliders or another added mass."""
        self._reads = 0
        self._last: Handle | None = None  # in the set
        self._starts: Ints | None = None  # by row: where its body is in the set's bytes
        self._rows: Ints | None = None  # that were last read
        self._indices: Ints = np.zeros((0, len(_FIELDS)), np.intp)  # and where their fields are

    def read(self, world: Any, bodies: Sequence[Handle], rows: Ints) -> Floats:
        """Return the same as `read_bodies`, for bodies in these rows."""
        self._reads += 1
        is_worthwhile = len(bodies) > max(_FEW, _LEAST_SHARE * len(self._bodies))
        if not is_worthwhile or self._reads <= _PATIENCE or (places := _places()) is None:
            return read_bodies([it.native for it in bodies])
        data = world.rigid_bodies.to_bytes()
        if self._starts is None or not self._is_in_place(data):
            self._starts, self._rows = self._find_starts(data), None
        if rows is not self._rows:
            self._rows, self._indices = rows, self._starts[rows, None] + places
        return _numbers_at(data, self._indices)

    def _is_in_place(self, data: bytes) -> bool:
        """Return whether the last body is where it was, and so no other has grown or shrunk."""
        assert self._last is not None
        assert self._starts is not None
        start = self._starts.item(self._last.row) + HEADER
        return data.startswith(self._last.native.to_bytes()[HEADER:], start)

    def _find_starts(self, data: bytes) -> Ints:
        starts, end = np.zeros(max(it.row for it in self._bodies.values()) + 1, np.intp), 0
        for key in sorted(self._bodies, key=lambda it: it.index):  # as Rapier writes them
            body = self._last = self._bodies[key]
            start = data.index(own := body.native.to_bytes()[HEADER:], end)
            starts[body.row], end = start - HEADER, start + len(own)
        return starts


def read_bodies(natives: Sequence[Any]) -> Floats:
    """Return a column of `_FIELDS` for each of Rapier's bodies."""
    if len(natives) <= _FEW or (places := _places()) is None:
        return read_fields(natives)
    length = int(places.max()) + _CHUNK
    data = b"".join([it.to_bytes()[:length] for it in natives])
    return _numbers_at(data, np.arange(0, len(data), length)[:, None] + places)


def read_fields(natives: Sequence[Any]) -> Floats:
    """Return the same as `read_bodies`, a field at a time."""
    numbers = [part for it in natives for name in _FIELDS for part in getattr(it, name).to_tuple()]
    return np.array(numbers, float).reshape(-1, WIDTH).T


def _numbers_at(data: bytes, starts: Ints) -> Floats:
    """Return a column of numbers for each row of the bytes at which a body's fields start."""
    at_each_byte: Floats = np.ndarray(len(data) - _CHUNK + 1, f"V{_CHUNK}", data, strides=(1,))
    return np.array(at_each_byte[starts].view("<f4").T[_USED], float)


@functools.cache
def _places() -> Ints | None:
    """Return where each of a body's fields starts in its bytes, or None if that varies."""
    world: Any = rapier.PhysicsWorld()
    world.set_num_threads(1)
    found: list[list[int]] = []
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
        found.append([body.to_bytes()[:-_CHUNK].find(it) for it in fields])
    is_in_set = body.to_bytes()[HEADER:] in world.rigid_bodies.to_bytes()
    if found[0] != found[1] or min(found[0]) < 0 or not is_in_set:
        return None
    return np.array(found[0])
