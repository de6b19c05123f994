"""Works out which body each entity belongs to."""

import numpy as np

from engine.components import Character, Collider, Joint, RigidBody, Transform
from engine.core.errors import WorldError
from engine.maths.arrays import Ints, Mask, grown
from engine.world.scene import Scene


class Ownership:
    """Holds the owner of each slot: the slot whose body it is part of.

    An entity with a RigidBody or a Character has a body, which owns the Colliders on and under it.
    Any other entity with a Collider has a body too, and so has the end of a Joint that belongs to
    no other body.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.owners: Ints = np.zeros(0, np.intp)  # by slot, like the next two; -1 for none
        self.holders: Ints = self.owners  # the slot whose Collider its mesh belongs to
        self.is_joint_end: Mask = np.zeros(0, bool)  # empty if there are no Joints
        self.members: dict[int, set[int]] = {}  # by owner: the slots that it owns

    def update(self, changed: Ints) -> Ints:
        """Find which body owns each changed slot. Return the owners that they have or had."""
        scene = self._scene
        if len(scene) > len(self.owners):
            self.owners = grown(self.owners, len(scene), fill=-1)
            self.holders = grown(self.holders, len(scene), fill=-1)
        movers = scene.nearest(changed, RigidBody, Character)
        holders = scene.nearest(changed, Collider, RigidBody, Character)
        old, new = self.owners[changed], np.where(movers < 0, holders, movers)
        if len(self.is_joint_end):
            new = np.where((new < 0) & self.is_joint_end[changed], changed, new)
        self.owners[changed], self.holders[changed] = new, holders
        for slot, was, now in np.column_stack([changed, old, new])[old != new].tolist():
            self.members.get(was, set()).discard(slot)
            if now >= 0:
                self.members.setdefault(now, set()).add(slot)
        return np.union1d(old[old >= 0], new[new >= 0])

    def has_part(self, slots: Ints) -> Mask:
        """Return which slots have a Collider, or are the end of a Joint."""
        has_collider = self._scene.rows(Collider)[slots] > 0
        return has_collider | self.is_joint_end[slots] if len(self.is_joint_end) else has_collider


def check(scene: Scene, changed: Ints) -> None:
    """Raise `WorldError` if these slots' components are each valid, but cannot be simulated."""
    for kind in (RigidBody, Character, Joint):
        rows = scene.rows(kind)
        if not len(slots := changed[rows[changed] > 0]):
            continue
        if len(unplaced := slots[scene.rows(Transform)[slots] == 0]):
            entity = scene.entities[unplaced[0]]
            raise WorldError(f"entity {entity} has a {kind.__name__}, so it needs a Transform")
        users = np.flatnonzero(np.isin(rows, rows[slots], kind="sort"))
        if len(users) > 1 and (uses := np.bincount(rows[users])).max() > 1:
            one, other, *_ = scene.entities[rows == uses.argmax()]
            raise WorldError(
                f"entities {one} and {other} share a {kind.__name__}: give each its own"
            )
    slots = changed[scene.rows(Character)[changed] > 0]
    if len(both := slots[scene.rows(RigidBody)[slots] > 0]):
        entity = scene.entities[both[0]]
        raise WorldError(f"entity {entity} has a Character and a RigidBody: only one can move it")
