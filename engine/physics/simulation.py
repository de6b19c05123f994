"""One world's physics."""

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
    def __init__(self, scene: Scene) -> None:
        self._scene, self.solver = scene, Solver(STEP)
        self._follower = scene.follow(*_BODY_COMPONENTS, *_MOTION_FIELDS)
        self._untaken = np.zeros(0, bool)  # changed by what the last `show` moved
        self.bodies = bodies.Bodies(scene, self.solver)
        self._origin = FloatingOrigin(scene, self.solver, self.bodies)
        self._controllers: dict[int, CharacterController] = {}  # by slot, like the next
        self._restless: dict[int, CharacterController] = {}
        self._walker_slots: Ints = np.zeros(0, np.intp)
        self._is_stirred = False  # the game has changed a body since the last step
        self._contacts: collections.Counter[Pair] = collections.Counter()
        self._uncounted: list[tuple[Pair, bool]] = []  # of Characters that went or were loaded

    @property
    def is_at_rest(self) -> bool:
        """Whether more steps would change nothing."""
        return self.bodies.are_still and not self._restless

    def is_touching(self, pair: Pair) -> bool:
        return pair in self._contacts

    def take_in(self, gravity: Triple, tweened: set[Transform]) -> None:
        """Follow what the game changed."""
        scene = self._scene
        scene.sync()
        scene.propagate_transforms()
        self._is_stirred |= self.solver.set_gravity(gravity)
        if not (self._follower.has_changes() or len(self._untaken)):
            return
        bodies.check(scene)
        changes = self._follower.take()
        mask = changes.moved | changes.written_to_any(_BODY_COMPONENTS)
        mask[: len(self._untaken)] |= self._untaken
        changed, self._untaken = np.flatnonzero(mask), mask[:0]
        self._is_stirred |= self.bodies.take_in(
            mask, changes.written_to_any(_MOTION_FIELDS), tweened
        )
        self._origin.update()
        walks = scene.rows(Character)[changed] > 0
        walked = np.isin(changed, self._walker_slots) if self._controllers else False
        for slot in changed[walks | walked].tolist():
            self._take_in_walker(slot)
        self._walker_slots = scene.slots_with(Character)

    def step(self, *, is_seen: bool) -> tuple[set[Pair], set[Pair]]:
        """Take a step. Returns the pairs that may have met or parted, and those that did both."""
        news, crossings = self.solver.step()
        news, self._uncounted = self._uncounted + news, []
        if self.bodies.read(is_seen=is_seen) or self._is_stirred:
            self._restless = dict(self._controllers)
        self._is_stirred = False
        for slot, controller in sorted(self._restless.items(), key=lambda it: it[1].entity):
            before = controller.touching
            if not controller.step(self.solver.gravity.y):
                controller.show(1)
                del self._restless[slot]
            crossings += [(controller.entity, other) for other in controller.crossed]
            for other in before ^ controller.touching:
                news.append(((controller.entity, other), other not in before))
                if (theirs := self._scene.slot_of(other)) in self._controllers:
                    self._restless[theirs] = self._controllers[theirs]
        crossed = {(min(pair), max(pair)) for pair in crossings if pair[0] != pair[1]}
        return self._count(news), crossed

    def show(self, share: float) -> None:
        """Put the Transforms this far through the last step."""
        shown = self.bodies.show(share)
        for controller in self._restless.values():
            controller.show(share)
        if len(shown):  # that is no news to those bodies, though it is to others under them
            self._scene.propagate_transforms()
            changes = self._follower.take()  # its motions were written by `bodies.show`
            mask = changes.moved | changes.written_to_any(_BODY_COMPONENTS)
            mask &= ~np.isin(self.bodies.owners, shown)
            mask[: len(self._untaken)] |= self._untaken
            self._untaken = mask

    def snapshot(self) -> PhysicsState:
        alive = set(self._scene.entities[np.flatnonzero(self.bodies.owners >= 0)].tolist())
        controllers = sorted(self._controllers.values(), key=lambda it: it.entity)
        return PhysicsState(
            # The next step wakes what rested on a body that the game has changed.
            bodies=self.bodies.snapshot(may_sleep=not self._is_stirred),
            characters=[it.snapshot(alive) for it in controllers if it.entity in alive],
        )

    def restore(self, state: PhysicsState) -> None:
        for body in state.bodies:
            self.bodies.restore_pose(body)
        for character in state.characters:
            if controller := self._walker_of(character.entity.entity):
                controller.restore(character, self._body_with)
                self._uncounted += [
                    ((controller.entity, other), True) for other in controller.touching
                ]
        self.bodies.restore_motions(state.bodies)  # last, since a Character's weight wakes a body

    def _walker_of(self, entity: int) -> CharacterController | None:
        slot = self._scene.slot_of(entity)
        return None if slot is None else self._controllers.get(slot)

    def _body_with(self, entity: int) -> Handle | None:
        """Return the body that has an entity's Collider or capsule."""
        if controller := self._walker_of(entity):
            return controller.handle
        slot = self._scene.slot_of(entity)
        body = None if slot is None else self.bodies.by_slot.get(int(self.bodies.owners[slot]))
        return body.handle if body else None

    def _take_in_walker(self, slot: int) -> None:
        scene, controller = self._scene, self._controllers.get(slot)
        walks = bool(scene.rows(Character)[slot])
        if controller and not (walks and controller.entity == scene.entities[slot]):
            controller.remove()
            self._is_stirred = True
            self._uncounted += [
                ((controller.entity, other), False) for other in controller.touching
            ]
            self._restless.pop(slot, None)
            del self._controllers[slot]
        if walks:
            if slot not in self._controllers:
                self._controllers[slot] = CharacterController(scene, self.solver, slot)
            controller = self._restless[slot] = self._controllers[slot]
            controller.take_in(self.bodies.by_slot[slot].handle)

    def _count(self, news: list[tuple[Pair, bool]]) -> set[Pair]:
        pairs = set()
        for (one, other), met in news:
            if one != other:
                pairs.add(pair := (min(one, other), max(one, other)))
                self._contacts[pair] += 1 if met else -1
                if not self._contacts[pair]:
                    del self._contacts[pair]
        return pairs
