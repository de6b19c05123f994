"""One world's physics."""

import collections

import numpy as np

from engine.components import Character, Collider, FirstPerson, MeshRef, Morph, RigidBody, Transform
from engine.components.fields import Triple
from engine.maths.arrays import Ints
from engine.physics import STEP, bodies
from engine.physics.character_controller import Walker
from engine.physics.origin import FloatingOrigin
from engine.physics.solver import Handle, Solver
from engine.physics.state import PhysicsState
from engine.world.scene import Scene

Pair = tuple[int, int]  # of entities, the older first


class Simulation:
    def __init__(self, scene: Scene) -> None:
        self._scene, self.solver = scene, Solver(STEP)
        self._changes = scene.follow(Collider, RigidBody, Character, FirstPerson, MeshRef, Morph)
        self._untaken = np.zeros(0, bool)  # changed by what the last `show` moved
        self.bodies = bodies.Bodies(scene, self.solver)
        self._origin = FloatingOrigin(scene, self.solver, self.bodies)
        self._walkers: dict[int, Walker] = {}  # by slot, like the next
        self._restless: dict[int, Walker] = {}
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
        scene.place()
        self._is_stirred |= self.solver.set_gravity(gravity)
        if not (self._changes.any() or len(self._untaken) or self.bodies.were_pushed()):
            return
        bodies.check(scene)
        mask = self._changes.take()
        mask[: len(self._untaken)] |= self._untaken
        changed, self._untaken = np.flatnonzero(mask), mask[:0]
        self._is_stirred |= self.bodies.take_in(mask, tweened)
        self._origin.update()
        walks = scene.rows(Character)[changed] > 0
        walked = np.isin(changed, self._walker_slots) if self._walkers else False
        for slot in changed[walks | walked].tolist():
            self._take_in_walker(slot)
        self._walker_slots = scene.having(Character)

    def step(self, *, is_seen: bool) -> tuple[set[Pair], set[Pair]]:
        """Take a step. Returns the pairs that may have met or parted, and those that did both."""
        news, crossings = self.solver.step()
        news, self._uncounted = self._uncounted + news, []
        if self.bodies.read(is_seen=is_seen) or self._is_stirred:
            self._restless = dict(self._walkers)
        self._is_stirred = False
        for slot, walker in sorted(self._restless.items(), key=lambda it: it[1].entity):
            before = walker.touching
            if not walker.step(self.solver.gravity.y):
                walker.show(1)
                del self._restless[slot]
            crossings += [(walker.entity, other) for other in walker.crossed]
            for other in before ^ walker.touching:
                news.append(((walker.entity, other), other not in before))
                if (theirs := self._scene.slot_of(other)) in self._walkers:
                    self._restless[theirs] = self._walkers[theirs]
        crossed = {(min(pair), max(pair)) for pair in crossings if pair[0] != pair[1]}
        return self._count(news), crossed

    def show(self, share: float) -> None:
        """Put the Transforms this far through the last step."""
        shown = self.bodies.show(share)
        for walker in self._restless.values():
            walker.show(share)
        if len(shown):  # that is no news to those bodies, though it is to others under them
            self._scene.place()
            mask = self._changes.take() & ~np.isin(self.bodies.owners, shown)
            mask[: len(self._untaken)] |= self._untaken
            self._untaken = mask

    def snapshot(self) -> PhysicsState:
        alive = set(self._scene.entities[np.flatnonzero(self.bodies.owners >= 0)].tolist())
        walkers = sorted(self._walkers.values(), key=lambda it: it.entity)
        return PhysicsState(
            # The next step wakes what rested on a body that the game has changed.
            bodies=self.bodies.snapshot(may_sleep=not self._is_stirred),
            characters=[it.snapshot(alive) for it in walkers if it.entity in alive],
        )

    def restore(self, state: PhysicsState) -> None:
        for body in state.bodies:
            self.bodies.restore_pose(body)
        for character in state.characters:
            if walker := self._walker_of(character.entity.entity):
                walker.restore(character, self._body_with)
                self._uncounted += [((walker.entity, other), True) for other in walker.touching]
        self.bodies.restore_motions(state.bodies)  # last, since a Character's weight wakes a body

    def _walker_of(self, entity: int) -> Walker | None:
        slot = self._scene.slot_of(entity)
        return None if slot is None else self._walkers.get(slot)

    def _body_with(self, entity: int) -> Handle | None:
        """Return the body that has an entity's Collider or capsule."""
        if walker := self._walker_of(entity):
            return walker.handle
        slot = self._scene.slot_of(entity)
        body = None if slot is None else self.bodies.by_slot.get(int(self.bodies.owners[slot]))
        return body.handle if body else None

    def _take_in_walker(self, slot: int) -> None:
        scene, walker = self._scene, self._walkers.get(slot)
        walks = bool(scene.rows(Character)[slot])
        if walker and not (walks and walker.entity == scene.entities[slot]):
            walker.remove()
            self._is_stirred = True
            self._uncounted += [((walker.entity, other), False) for other in walker.touching]
            self._restless.pop(slot, None)
            del self._walkers[slot]
        if walks:
            if slot not in self._walkers:
                self._walkers[slot] = Walker(scene, self.solver, slot)
            walker = self._restless[slot] = self._walkers[slot]
            walker.take_in(self.bodies.by_slot[slot].handle)

    def _count(self, news: list[tuple[Pair, bool]]) -> set[Pair]:
        pairs = set()
        for (one, other), met in news:
            if one != other:
                pairs.add(pair := (min(one, other), max(one, other)))
                self._contacts[pair] += 1 if met else -1
                if not self._contacts[pair]:
                    del self._contacts[pair]
        return pairs
