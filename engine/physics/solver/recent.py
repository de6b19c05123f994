"""Lets a query see the colliders that came or moved since the last step, without the others' cost.

Rapier can only update its tree for all colliders at once. So while few have changed, copies of them
are kept in a second, small tree, and a query searches both.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import rapier3d as rapier

from engine.physics.solver.handles import Key, Part


class Tree(NamedTuple):
    """Some colliders that can be searched."""

    pipeline: Any
    parts: Mapping[Key, Part]
    outdated: Collection[Key] = ()  # those that a query must pass through


class RecentColliders:
    """Holds the `keys` of the colliders that the world's own tree has in the wrong place."""

    def __init__(self, parts: Mapping[Key, Part]) -> None:
        self._parts = parts
        self.reset()

    def reset(self, keys: Iterable[Key] = ()) -> None:
        """Start again with just these, and no copies."""
        self.keys = dict.fromkeys(keys)
        self._uncopied = self.keys.copy()
        self._copy_of: dict[Key, Key] = {}
        self._copies: _Copies | None = None

    def add(self, key: Key) -> None:
        """Note a collider that is new or has moved."""
        self.keys[key] = self._uncopied[key] = None

    def remove(self, key: Key) -> None:
        """Note that a collider has gone."""
        self.keys.pop(key, None)
        self._uncopied.pop(key, None)
        if self._copies and (copy := self._copy_of.pop(key, None)) is not None:
            self._copies.remove(copy)

    def tree(self, world: Any) -> Tree:
        """Return a tree of their copies, up to date."""
        copies = self._copies = self._copies or _Copies()
        for key in self._uncopied:
            collider = world.colliders[key]
            if key not in self._copy_of:
                self._copy_of[key] = copies.add(collider, self._parts[key])
            pose = self._parts[key].body.native.position * collider.position_wrt_parent
            copies.colliders[self._copy_of[key]].position = pose
        if self._uncopied:
            self._uncopied = {}
            copies.pipeline.update(copies.bodies, copies.colliders)
        return Tree(copies.pipeline, copies.parts)


class _Copies:
    """Colliders with no world, which would start a thread."""

    def __init__(self) -> None:
        self.bodies, self.colliders = rapier.RigidBodySet(), rapier.ColliderSet()
        phases = rapier.BroadPhaseBvh(), rapier.NarrowPhase()
        self.pipeline = rapier.QueryPipeline(*phases, self.bodies, self.colliders)
        self.parts: dict[Key, Part] = {}

    def add(self, collider: Any, part: Part) -> Key:
        builder = rapier.Collider.new(part.shape).collision_groups(collider.collision_groups)
        self.parts[key := self.colliders.insert(builder)] = part
        return key

    def remove(self, key: Key) -> None:
        self.colliders.remove(key, rapier.IslandManager(), self.bodies, False)
        del self.parts[key]
