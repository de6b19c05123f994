"""Walks the NavAgents, and answers `App.find_path`."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

import esper
import numpy as np

from engine.components import Character, NavAgent
from engine.components.entity_field import NO_ENTITY
from engine.components.fields import Triple
from engine.components.record import table_of
from engine.core.errors import WorldError
from engine.maths.arrays import Floats, Ints
from engine.navigation import WIDEST
from engine.navigation.route import NavigationState
from engine.world.scene import Scene

if TYPE_CHECKING:
    from engine.navigation.crowd import Crowd
    from engine.physics.simulation import Simulation


class NavigationSystem(esper.Processor):
    """Sets the `walk` of each Character whose NavAgent has a goal, and turns it to face its way.

    `simulation` returns the physics, up to date with the world, or None if nothing is solid.
    """

    state_type = NavigationState

    def __init__(self, scene: Scene, simulation: "Callable[[], Simulation | None]") -> None:
        self._scene, self._simulation = scene, simulation
        self._follower = scene.follow()  # for resets
        self._crowd: Crowd | None = None

    @property
    def is_in_use(self) -> bool:
        """Whether anything has asked for a path."""
        return self._crowd is not None

    def forget(self) -> None:
        """Drop the navigation meshes and the agents' paths."""
        self._crowd = None

    def process(self, dt: float) -> None:
        scene = self._scene
        if not (dt and (self._crowd or table_of(NavAgent).ticks.latest)):
            return
        scene.sync()
        if self._follower.take().reset:
            self.forget()
        slots = scene.slots_with(NavAgent)
        if len(slots):
            slots = slots[
                table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[slots], 0] != NO_ENTITY
            ]
        if len(slots) or (self._crowd and self._crowd.agents):
            self._check(slots)
            if crowd := self._synced_crowd():
                crowd.step(dt)

    def find_path(self, start: Triple, goal: Triple, walker: Character) -> list[Triple] | None:
        """Return the points of a path for such a Character, in the world as it is now, or None."""
        if walker.radius > WIDEST:
            raise ValueError(f"find_path takes a radius of at most {WIDEST}, not {walker.radius:g}")
        crowd = self._synced_crowd()
        return crowd.pathfinder.find_path(start, goal, walker) if crowd else None

    def debug_lines(self, eye: Floats) -> Floats:
        """Return the overlay's lines for the mesh near the eye, and for the agents' paths."""
        if not (crowd := self._synced_crowd()):
            return np.zeros((0, 7))
        from engine.navigation.debug_lines import navigation_lines

        paths = (agent.route.points for agent in crowd.agents.values())
        return navigation_lines(crowd.pathfinder, eye, paths)

    def snapshot(self) -> NavigationState | None:
        """Return the agents' paths and timers, or None if no agent has a goal."""
        with contextlib.suppress(WorldError):  # the next frame reports it; the save goes on
            if self._crowd and (crowd := self._synced_crowd()):
                return crowd.snapshot()
        return None

    def restore(self, state: NavigationState) -> None:
        """Apply a `snapshot`, once its entities have been loaded."""
        with contextlib.suppress(WorldError):
            if crowd := self._synced_crowd():
                crowd.restore(state)

    def _check(self, slots: Ints) -> None:
        """Raise `WorldError` unless each of these agents has a Character that it can walk."""
        if np.bincount(self._scene.rows(NavAgent)[slots]).max(initial=0) > 1:
            raise WorldError("several entities share a NavAgent: give each its own")
        rows = self._scene.rows(Character)[slots]
        if (is_bad := (rows == 0) | (table_of(Character).columns["radius"][rows] > WIDEST)).any():
            raise WorldError(
                f"entity {self._scene.entities[slots[is_bad.argmax()]]} has a NavAgent with a "
                f"goal, so it needs a Character, with a radius of at most {WIDEST}"
            )

    def _synced_crowd(self) -> "Crowd | None":
        if not (simulation := self._simulation()):
            self._crowd = None
        elif not (self._crowd and self._crowd.simulation is simulation):
            from engine.navigation.crowd import Crowd  # which imports Rapier

            self._follower.take()
            self._crowd = Crowd(self._scene, simulation)
        return self._crowd
