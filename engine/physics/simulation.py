"""One world's physics."""

import collections

import numpy as np

from engine.arrays import Ints, grown
from engine.components import Character, Collider, FirstPerson, MeshRef, RigidBody
from engine.components.fields import Triple
from engine.physics import STEP, bodies
from engine.physics.solver import Solver
from engine.physics.walking import Walker
from engine.world.scene import Scene

Pair = tuple[int, int]  # of entities, the older first


class Simulation:
    def __init__(self, scene: Scene) -> None:
        self._scene, self.solver = scene, Solver(STEP)
        self._changes = scene.follow(Collider, RigidBody, Character, FirstPerson, MeshRef)
        self._untaken = np.zeros(0, bool)  # changed by what the last `show` moved
        self.bodies = bodies.Bodies(scene, self.solver)
        self._walkers: dict[int, Walker] = {}  # by slot, like the next
        self._restless: dict[int, Walker] = {}
        self._walker_slots: Ints = np.zeros(0, np.intp)
        self._is_stirred = False
        self._contacts: collections.Counter[Pair] = collections.Counter()
        self._parted: list[tuple[Pair, bool]] = []  # by Characters that went
        self._gravity: object = None

    def is_touching(self, pair: Pair) -> bool:
        return pair in self._contacts

    def take_in(self) -> None:
        """Follow what the game changed."""
        scene = self._scene
        scene.sync()
        scene.place()
        if not (self._changes.any() or len(self._untaken) or self.bodies.were_pushed()):
            return
        bodies.check(scene)
        mask = self._changes.take()
        mask[: len(self._untaken)] |= self._untaken
        changed, self._untaken = np.flatnonzero(mask), mask[:0]
        was_owned = grown(self.bodies.owners, len(scene), fill=-1)[changed] >= 0
        self.bodies.take_in(changed)
        owners = self.bodies.owners[changed]
        walks = scene.rows(Character)[changed] > 0
        self._is_stirred |= bool(((was_owned | (owners >= 0)) & ~walks).any())
        walked = np.isin(changed, self._walker_slots) if self._walkers else False
        for slot in changed[walks | walked].tolist():
            self._take_in_walker(slot)
        self._walker_slots = scene.having(Character)

    def step(self, gravity: Triple, share_of_frame: float, *, is_seen: bool) -> list[Pair]:
        """Returns the pairs that may have met or parted."""
        self.bodies.steer(share_of_frame)
        news, self._parted = self._parted + self.solver.step(gravity), []
        if self.bodies.read(is_seen=is_seen) or self._is_stirred or gravity != self._gravity:
            self._restless = dict(self._walkers)
        self._is_stirred, self._gravity = False, gravity
        for slot, walker in list(self._restless.items()):
            before = walker.touching
            if not walker.step(gravity[1]):
                walker.show(1)
                del self._restless[slot]
            for other in before ^ walker.touching:
                news.append(((walker.entity, other), other not in before))
                if (theirs := self._scene.slot_of(other)) in self._walkers:
                    self._restless[theirs] = self._walkers[theirs]
        return self._count(news)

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

    def _take_in_walker(self, slot: int) -> None:
        scene, walker = self._scene, self._walkers.get(slot)
        walks = bool(scene.rows(Character)[slot])
        if walker and not (walks and walker.entity == scene.entities[slot]):
            walker.remove()
            self._is_stirred = True
            self._parted += [((walker.entity, other), False) for other in walker.touching]
            self._restless.pop(slot, None)
            del self._walkers[slot]
        if walks:
            if slot not in self._walkers:
                self._walkers[slot] = Walker(scene, self.solver, slot)
            walker = self._restless[slot] = self._walkers[slot]
            walker.take_in(self.bodies.by_slot[slot].handle)

    def _count(self, news: list[tuple[Pair, bool]]) -> list[Pair]:
        pairs = []
        for (one, other), met in news:
            if one != other:
                pairs.append(pair := (min(one, other), max(one, other)))
                self._contacts[pair] += 1 if met else -1
                if not self._contacts[pair]:
                    del self._contacts[pair]
        return pairs
