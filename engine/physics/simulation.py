"""Connects one world's entities to the solver: it sends their changes, steps, and writes back."""

import collections

import numpy as np

from engine.components import Character, Collider, FirstPerson, MeshRef, Morph, RigidBody, Transform
from engine.components.fields import Triple
from engine.maths.arrays import Ints
from engine.physics import STEP, bodies
from engine.physics.character_controller import CharacterController
from engine.physics.origin import FloatingOrigin
from engine.physics.solver import Handle, Solver
from engine.physics.state import PhysicsState
from engine.world.scene import Scene

Pair = tuple[int, int]  # of entities, the older first

_BODY_COMPONENTS = (Collider, RigidBody, Character, FirstPerson, MeshRef, Morph)
_MOTION_FIELDS = ((RigidBody, "velocity"), (RigidBody, "spin"))


class Simulation:
    """The bodies and characters of one world. A frame is `sync`, `step`s and `write_transforms`."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self.solver = scene, Solver(STEP)
        self._follower = scene.follow(*_BODY_COMPONENTS, *_MOTION_FIELDS)
        self._pending = np.zeros(0, bool)  # changes that `write_transforms` took, for the next sync
        self.bodies = bodies.Bodies(scene, self.solver)
        self._origin = FloatingOrigin(scene, self.solver, self.bodies)
        self._controllers: dict[int, CharacterController] = {}  # by slot, like the next
        self._awake_controllers: dict[int, CharacterController] = {}
        self._character_slots: Ints = np.zeros(0, np.intp)
        self._was_edited = False  # the game has changed a body since the last step
        self._contacts: collections.Counter[Pair] = collections.Counter()  # of colliders, by pair
        self._uncounted: list[tuple[Pair, bool]] = []  # touches of removed or loaded Characters

    @property
    def is_at_rest(self) -> bool:
        """Whether more steps would change nothing."""
        return self.bodies.are_still and not self._awake_controllers

    def is_touching(self, pair: Pair) -> bool:
        """Return whether any colliders of these two entities touched in the last step."""
        return pair in self._contacts

    def sync(self, gravity: Triple, tweened: set[Transform]) -> None:
        """Send the solver what the game has changed. `tweened` Transforms are moving smoothly."""
        scene = self._scene
        scene.sync()
        scene.propagate_transforms()
        self._was_edited |= self.solver.set_gravity(gravity)
        if not (self._follower.has_changes() or len(self._pending)):
            return
        bodies.check(scene)
        changes = self._follower.take()
        mask = changes.moved | changes.written_to_any(_BODY_COMPONENTS)
        mask[: len(self._pending)] |= self._pending
        changed, self._pending = np.flatnonzero(mask), mask[:0]
        pushed = changes.written_to_any(_MOTION_FIELDS)
        self._was_edited |= self.bodies.sync(mask, pushed, tweened)
        self._origin.update()
        is_character = scene.rows(Character)[changed] > 0
        was_character = np.isin(changed, self._character_slots) if self._controllers else False
        for slot in changed[is_character | was_character].tolist():
            self._sync_character(slot)
        self._character_slots = scene.slots_with(Character)

    def step(self, *, read_poses: bool) -> tuple[set[Pair], set[Pair]]:
        """Take a step. Return the pairs that may have met or parted, and those that did both.

        Without `read_poses`, which takes time, the step cannot be shown by `write_transforms`.
        """
        touches, crossings = self.solver.step()
        touches, self._uncounted = self._uncounted + touches, []
        if self.bodies.read(read_poses=read_poses) or self._was_edited:
            self._awake_controllers = dict(self._controllers)
        self._was_edited = False
        awake = sorted(self._awake_controllers.items(), key=lambda it: it[1].entity)
        for slot, controller in awake:
            before = controller.touching
            if not controller.step(self.solver.gravity.y):
                controller.write_transform(1)
                del self._awake_controllers[slot]
            crossings += [(controller.entity, other) for other in controller.crossed]
            for other in before ^ controller.touching:
                touches.append(((controller.entity, other), other not in before))
                if (theirs := self._scene.slot_of(other)) in self._controllers:
                    self._awake_controllers[theirs] = self._controllers[theirs]
        crossed = {(min(pair), max(pair)) for pair in crossings if pair[0] != pair[1]}
        return self._count(touches), crossed

    def write_transforms(self, fraction: float) -> None:
        """Write the Transforms as they were this fraction of the way through the last step."""
        shown = self.bodies.write_transforms(fraction)
        for controller in self._awake_controllers.values():
            controller.write_transform(fraction)
        if len(shown):  # these writes are no change to those bodies, but are to others under them
            self._scene.propagate_transforms()
            changes = self._follower.take()  # the velocities in it were not written by the game
            mask = changes.moved | changes.written_to_any(_BODY_COMPONENTS)
            mask &= ~np.isin(self.bodies.owners, shown)
            mask[: len(self._pending)] |= self._pending
            self._pending = mask

    def snapshot(self) -> PhysicsState:
        """Return the state of the bodies and characters that their components do not hold."""
        alive = set(self._scene.entities[np.flatnonzero(self.bodies.owners >= 0)].tolist())
        controllers = sorted(self._controllers.values(), key=lambda it: it.entity)
        return PhysicsState(
            # The next step wakes what rested on a body that the game has changed.
            bodies=self.bodies.snapshot(may_sleep=not self._was_edited),
            characters=[it.snapshot(alive) for it in controllers if it.entity in alive],
        )

    def restore(self, state: PhysicsState) -> None:
        """Apply a `snapshot`, once its entities have been loaded and synced."""
        for body in state.bodies:
            self.bodies.restore_pose(body)
        for character in state.characters:
            if controller := self._controller_of(character.entity.entity):
                controller.restore(character, self._body_with)
                self._uncounted += [
                    ((controller.entity, other), True) for other in controller.touching
                ]
        self.bodies.restore_motions(state.bodies)  # last, since a Character's weight wakes a body

    def _controller_of(self, entity: int) -> CharacterController | None:
        slot = self._scene.slot_of(entity)
        return None if slot is None else self._controllers.get(slot)

    def _body_with(self, entity: int) -> Handle | None:
        """Return the body that has an entity's Collider or capsule."""
        if controller := self._controller_of(entity):
            return controller.handle
        slot = self._scene.slot_of(entity)
        body = None if slot is None else self.bodies.by_slot.get(int(self.bodies.owners[slot]))
        return body.handle if body else None

    def _sync_character(self, slot: int) -> None:
        scene, controller = self._scene, self._controllers.get(slot)
        is_character = bool(scene.rows(Character)[slot])
        if controller and not (is_character and controller.entity == scene.entities[slot]):
            controller.remove()
            self._was_edited = True
            self._uncounted += [
                ((controller.entity, other), False) for other in controller.touching
            ]
            self._awake_controllers.pop(slot, None)
            del self._controllers[slot]
        if is_character:
            if slot not in self._controllers:
                self._controllers[slot] = CharacterController(scene, self.solver, slot)
            controller = self._awake_controllers[slot] = self._controllers[slot]
            controller.sync(self.bodies.by_slot[slot].handle)

    def _count(self, touches: list[tuple[Pair, bool]]) -> set[Pair]:
        """Count the colliders that met (True) or parted, and return their pairs of entities."""
        pairs = set()
        for (one, other), met in touches:
            if one != other:
                pairs.add(pair := (min(one, other), max(one, other)))
                self._contacts[pair] += 1 if met else -1
                if not self._contacts[pair]:
                    del self._contacts[pair]
        return pairs
