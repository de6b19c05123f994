"""Keeps the triangles of the colliders that paths go over and round, and reports their changes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.components import Character, Collider, MeshRef, Morph, RigidBody
from engine.components.physics import BODY_KINDS
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.navigation import Job
from engine.navigation.tessellation import tessellate
from engine.physics.bodies import Bodies
from engine.physics.body import Body
from engine.physics.shapes import Pose
from engine.physics.solver import Layers
from engine.world.scene import Scene

Box = tuple[float, float, float, float]  # seen from above: the least x and z, and the greatest

_COMPONENTS = (Collider, RigidBody, Character, MeshRef, Morph)
_TRIANGLES_AT_ONCE = 8192
_SIGNS = np.array([1, 1, -1, -1])  # with these, two boxes overlap if one comparison holds for all


class _Piece(NamedTuple):
    """A collision shape, or part of a large one."""

    points: Floats
    triangles: Ints
    boxes: Floats  # (4, n), times `_SIGNS`
    box: Floats
    is_solid: bool
    layers: Layers


class _Obstacle(NamedTuple):
    colliders: object  # the `ColliderSet` that it was made from
    pose: Pose
    pieces: list[_Piece]


class Obstacles:
    """The solid colliders that a Character cannot push, as of the last `update`."""

    def __init__(self, scene: Scene, bodies: Bodies) -> None:
        self._scene, self._bodies = scene, bodies
        self._follower = scene.follow(*_COMPONENTS)
        self._by_slot: dict[int, _Obstacle] = {}
        self._boxes: Floats = np.zeros((0, 4))  # by slot, times `_SIGNS`
        self._owners: Ints = np.zeros(0, np.intp)  # by slot: the obstacle that it is part of, or -1
        self._waiting: set[int] = set()  # slots that may have changed
        self.changed: list[tuple[Box, Layers]] = []  # for the caller to take

    def update(self) -> Job[None]:
        """Take in what has changed. The physics must have been synced."""
        self._find_changes()
        while self._waiting:
            # A slot waits until it is done, in case `find_path` overtakes the agents' update.
            for slot in sorted(self._waiting):
                if slot in self._waiting:
                    yield from self._refresh(slot)
                    self._waiting.discard(slot)

    def triangles_in(self, box: Box, layers: Layers) -> tuple[Floats, Mask]:
        """Return the triangles that may reach into a box, and which are faces of convex shapes."""
        limits = np.array([box[2], box[3], -box[0], -box[1]])
        corners: list[Floats] = [np.zeros((0, 3, 3))]
        are_solid = [False]
        for slot in np.flatnonzero((self._boxes <= limits).all(axis=1)).tolist():
            for piece in self._by_slot[slot].pieces:
                if layers.meets(piece.layers) and (piece.box <= limits).all():
                    near = (piece.boxes <= limits[:, None]).all(axis=0)
                    corners.append(piece.points[piece.triangles[near]])
                    are_solid.append(piece.is_solid)
        return np.concatenate(corners), np.repeat(are_solid, [len(it) for it in corners])

    def is_between(self, start: Floats, end: Floats, layers: Layers) -> bool:
        """Return whether a surface lies between two points that are close together."""
        (x0, _, z0), (x1, _, z1) = np.minimum(start, end), np.maximum(start, end)
        a, b, c = (self.triangles_in((x0, z0, x1, z1), layers)[0] - start).transpose(1, 0, 2)
        way = end - start
        sides = np.stack([np.cross(a, b), np.cross(b, c), np.cross(c, a)])
        weights, volumes = sides @ way, (sides[0] * c).sum(axis=1)
        along = volumes / np.where((total := weights.sum(axis=0)) == 0, np.nan, total)
        return bool(((weights * total >= 0).all(axis=0) & (along > 1e-3) & (along < 1)).any())

    def _find_changes(self) -> None:
        scene = self._scene
        if not self._follower.has_changes():
            return
        changes = self._follower.take()
        slots = np.flatnonzero(changes.moved | changes.written_to_any(_COMPONENTS))
        if len(scene) > len(self._owners):
            self._owners = grown(self._owners, len(scene), fill=-1)
            self._boxes = np.vstack(
                [self._boxes, np.full((len(scene) - len(self._boxes), 4), np.inf)]
            )
        owners = grown(self._bodies.owners, len(scene), fill=-1)[slots]
        is_dynamic = scene.values(RigidBody, owners)["kind"] == BODY_KINDS.index("dynamic")
        is_dynamic &= scene.rows(RigidBody)[owners] > 0
        owners[is_dynamic | (scene.rows(Character)[owners] > 0)] = -1
        both = np.concatenate([self._owners[slots], owners])
        self._waiting.update(both[both >= 0].tolist())
        self._owners[slots] = owners

    def _refresh(self, slot: int) -> Job[None]:
        body = self._bodies.by_slot.get(slot) if self._owners[slot] == slot else None
        old = self._by_slot.get(slot)
        if body and old and old.colliders is body.colliders and old.pose == body.shown:
            return
        new = _Obstacle(body.colliders, body.shown, []) if body else None
        if body and new:
            for piece in _pieces_of(body):
                new.pieces.append(piece)
                yield 0.2 + len(piece.triangles) / 5000
            if slot not in self._waiting:
                return
        for obstacle in filter(None, (self._by_slot.pop(slot, None), new)):
            for piece in obstacle.pieces:
                self.changed.append((tuple((piece.box * _SIGNS).tolist()), piece.layers))
        self._boxes[slot] = np.inf
        if new and new.pieces:
            self._by_slot[slot] = new
            self._boxes[slot] = np.min([piece.box for piece in new.pieces], axis=0)


def _pieces_of(body: Body) -> Iterator[_Piece]:
    pose = body.shown
    for solid in body.colliders.solids(is_dynamic=False) if body.colliders else ():
        if solid.trigger:
            continue
        points, triangles = tessellate(solid.shape, pose)
        for start in range(0, len(triangles), _TRIANGLES_AT_ONCE):
            some = triangles[start : start + _TRIANGLES_AT_ONCE]
            x, z = points[some.T, 0], points[some.T, 2]
            boxes = np.stack([x.min(axis=0), z.min(axis=0), -x.max(axis=0), -z.max(axis=0)])
            is_solid = solid.shape.kind != "trimesh"
            yield _Piece(points, some, boxes, boxes.min(axis=1), is_solid, solid.layers)
