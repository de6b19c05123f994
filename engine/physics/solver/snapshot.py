"""Defines a snapshot of the solver, and writes Rapier's worlds without their meshes and hulls.

A snapshot names a body by its `Handle.row`, and a collider by its key as a number.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.core.saved_state import EntityRef
from engine.physics.shapes import Pose
from engine.physics.solver.handles import Handle, Key, Part
from engine.resources.codecs.decoder_process import decode_natively

RAPIER_VERSION: str = rapier.__version__
HEADER = 8  # bytes before an object that Rapier writes alone
_MADE_OF_POINTS = rapier.ShapeType.TRIMESH, rapier.ShapeType.CONVEX_POLYHEDRON
_STAND_IN = rapier.SharedShape.ball(1)
_HEAD = 256  # bytes, by which a shape is found among a world's
_MANY_TRIANGLES = 10_000
_extents: dict[bytes, tuple[bytes, int]] = {}  # of the meshes with more, by their digests


class WorldSnapshot(NamedTuple):
    """Rapier's bytes for a world, in pieces. The shape of a collider was cut out after each."""

    pieces: list[tuple[bytes, int]]
    rest: bytes
    swapped: dict[int, int]  # the colliders that were written as balls, and whose shape each has


class HandleSnapshot(NamedTuple):
    key: int
    colliders: list[int]
    pose: Pose
    loads: dict[int, tuple[float, glm.dvec3]]
    contacts: int
    ballast: tuple[float, float]
    linkage_mass: float
    is_in_span: bool
    is_tethered: bool
    has_towed: bool

    @classmethod
    def of(cls, body: Handle) -> "HandleSnapshot":
        return cls(
            to_number(body.key),
            list(map(to_number, body.colliders)),
            body.pose,
            {rider.row: load for rider, load in body.loads.items()},
            body.contacts,
            body.ballast,
            body.linkage_mass,
            body.is_in_span,
            body.is_tethered,
            body.has_towed,
        )

    def apply(self, row: int, bodies: Mapping[int, Handle], world: Any) -> None:
        """Make the body that had this row stand for its counterpart in a restored world."""
        body = bodies[row]
        body.key, body.row, body.pose = to_body_key(self.key), row, self.pose
        body.colliders = list(map(to_collider_key, self.colliders))
        body.native, body.contacts = world.rigid_bodies.get(body.key), self.contacts
        body.loads = {bodies[rider]: load for rider, load in self.loads.items()}
        body.ballast, body.linkage_mass = self.ballast, self.linkage_mass
        body.is_in_span, body.is_tethered = self.is_in_span, self.is_tethered
        body.has_towed = self.has_towed


class JointsSnapshot(NamedTuple):
    by_body: dict[int, list[int]]
    untuned: list[int]


class SeamsSnapshot(NamedTuple):
    copies: WorldSnapshot
    copy_of: dict[int, int]
    moved: list[int]
    hooked: list[int]
    normals: dict[int, dict[int, list[glm.dvec3]]]


class TouchesSnapshot(NamedTuple):
    touching: list[tuple[list[int], EntityRef, EntityRef, bool, list[int], int]]  # with `_Touch`
    steps: int
    unread: list[tuple[int, int, bool]]


class SolverSnapshot(NamedTuple):
    """All that the solver's next step depends on, but for what the colliders are made of."""

    colliders_digest: bytes
    world: WorldSnapshot
    bodies: dict[int, HandleSnapshot]
    motions: tuple[np.ndarray, np.ndarray, list[int]]
    sleep: tuple[float, np.ndarray, np.ndarray, np.ndarray]
    seams: SeamsSnapshot
    touches: TouchesSnapshot
    joints: JointsSnapshot
    spinners: list[int]
    spinning: list[int]
    changed: list[int]
    awake: list[int]
    origin: glm.dvec3
    recent: list[int]
    may_recycle: bool
    layer_bits: dict[str, int]


class Shapes:
    """The colliders' shapes, which a loaded game can make again from its scene."""

    def __init__(self, world: Any, parts: Iterable[tuple[int, Key, Part]]) -> None:
        """Take each collider as its number in the snapshot, its key in `world`, and its part."""
        self._bulky: dict[int, Part] = {}
        digest = hashlib.sha256()
        for number, key, part in parts:
            it = world.colliders[key]
            numbers = *part.pose.position, *part.pose.rotation, it.friction, it.restitution
            digest.update(np.array([*numbers, part.body.mass, part.trigger]).tobytes())
            digest.update((part.mesh_digest or part.shape.to_bytes()) + repr(part.layers).encode())
            if part.shape.shape_type in _MADE_OF_POINTS:
                self._bulky[number] = part
        self.digest = digest.digest()  # of the shapes, and of the colliders' other properties

    def cut_from(self, world: Any, numbers: Mapping[Key, int], *, swaps: bool) -> WorldSnapshot:
        """Write a world. `numbers` has, for each of its colliders, the one whose shape it has.

        Rapier writes out every triangle, which takes time and memory. So if this `swaps`, meshes
        are balls meanwhile. That would lose their contacts, so it suits only a world of no bodies.
        """
        keys = sorted(numbers, key=lambda it: it.index)  # as Rapier writes them
        bulky = {key: self._bulky[numbers[key]] for key in keys if numbers[key] in self._bulky}
        swapped = {key: bulky.pop(key) for key in list(bulky) if swaps and bulky[key].triangles}
        try:
            for key in swapped:
                world.colliders[key].shape = _STAND_IN
            data, pieces, start = world.snapshot(), [], 0
        finally:
            for key, part in swapped.items():
                world.colliders[key].shape = part.shape
        for key, part in bulky.items():
            head, length = _extent_of(part)
            end = data.index(head, start)
            pieces.append((data[start:end], numbers[key]))
            start = end + length
        return WorldSnapshot(pieces, data[start:], {to_number(it): numbers[it] for it in swapped})

    def paste_into(self, saved: WorldSnapshot, *, is_trusted: bool) -> Any:
        """Return a new world. The `digest` must be that of the shapes that were cut out.

        Rapier does not check what it reads. So unless the snapshot `is_trusted`, a child process
        tries it first, and this raises ValueError if that fails.
        """
        pieces = (it for piece, at in saved.pieces for it in (piece, _bytes_of(self._bulky[at])))
        data = b"".join([*pieces, saved.rest])
        if not is_trusted:
            decode_natively("physics_world", data)
        world = rapier.PhysicsWorld.restore(data)
        world.set_num_threads(1)
        for key, number in saved.swapped.items():
            world.colliders[to_collider_key(key)].shape = self._bulky[number].shape
        return world


def _bytes_of(part: Part) -> memoryview:
    return memoryview(part.shape.to_bytes())[HEADER:]


def _extent_of(part: Part) -> tuple[bytes, int]:
    """Return how a shape's bytes begin, and their length."""
    if not (extent := _extents.get(part.mesh_digest)):
        data = _bytes_of(part)
        extent = bytes(data[:_HEAD]), len(data)
        if part.triangles > _MANY_TRIANGLES:
            _extents[part.mesh_digest] = extent
    return extent


def to_number(key: Key) -> int:
    return int(key.generation << 32 | key.index)


def to_collider_key(number: int) -> Key:
    return rapier.ColliderHandle.from_raw_parts(number & 0xFFFFFFFF, number >> 32)


def to_body_key(number: int) -> Key:
    return rapier.RigidBodyHandle.from_raw_parts(number & 0xFFFFFFFF, number >> 32)
