"""Watches the agents that are at rest, in arrays, so that they cost no Python."""

import numpy as np

from engine.components import NavAgent
from engine.components.entity_field import NO_ENTITY
from engine.components.record import table_of
from engine.maths.arrays import Floats, Ints, grown
from engine.navigation.tile import Point
from engine.world.scene import Scene

SHIFT = 0.3  # metres that an agent at rest or its goal must move before it looks again


class RestingAgents:
    """Keeps, by slot, where each resting agent and its goal were when it stopped."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._places: Floats = np.zeros((0, 2, 3))  # NaN if it is awake
        self.goal_slots: Ints = np.zeros(0, np.intp)  # of a goal that is an entity, when last read

    def grow(self) -> None:
        """Make room for all the scene's slots."""
        if (more := len(self._scene) - len(self._places)) > 0:
            self._places = np.vstack([self._places, np.full((more, 2, 3), np.nan)])
            self.goal_slots = grown(self.goal_slots, len(self._scene))

    def rest(self, slot: int, places: tuple[Point, Point]) -> None:
        """Leave an agent out of `awake` until it or its goal has left these places."""
        self._places[slot] = places

    def wake(self, slot: int) -> None:
        """Put an agent back in `awake`."""
        self._places[slot] = np.nan

    def awake(self) -> list[int]:
        """Return the agents that have a goal and are not at rest, the oldest first."""
        scene, columns = self._scene, table_of(NavAgent).columns
        slots = scene.slots_with(NavAgent)
        slots = slots[columns["goal"][scene.rows(NavAgent)[slots], 0] != NO_ENTITY]
        shifts = np.linalg.norm(self._places_now(slots) - self._places[slots], axis=2)
        has_result = (columns["arrived"] | columns["unreachable"])[scene.rows(NavAgent)[slots]]
        slots = slots[~((shifts <= SHIFT).all(axis=1) & has_result)]
        awake: list[int] = slots[np.argsort(scene.entities[slots])].tolist()
        return awake

    def places_of(self, slot: int) -> tuple[Point, Point]:
        """Return where an agent's Transform and its goal are now."""
        own, goal = self._places_now(np.array([slot]))[0].tolist()
        return tuple(own), tuple(goal)

    def count_arrivals(self, slot: int) -> int:
        """Return how many agents have arrived at about the same goal as this one."""
        scene, slots = self._scene, self._scene.slots_with(NavAgent)
        slots = slots[table_of(NavAgent).columns["arrived"][scene.rows(NavAgent)[slots]]]
        apart = np.linalg.norm(self._places_now(slots)[:, 1] - self.places_of(slot)[1], axis=1)
        return int(np.count_nonzero(apart < 2 * SHIFT))

    def _places_now(self, slots: Ints) -> Floats:
        scene, others = self._scene, self.goal_slots[slots]
        goals = table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[slots]]
        is_entity = scene.entities[others] == goals[:, 0]
        targets = np.where(is_entity[:, None], scene.matrices[others, :, 3], goals[:, 1:])
        return np.stack([scene.matrices[slots, :, 3], targets], axis=1)
