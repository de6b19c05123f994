"""Runs fixed steps: the game's `fixed_update` handlers, and then the physics."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import esper
import msgspec
import numpy as np
from pyglm import glm

from engine import physics
from engine.components import Character, Collider, Joint, RigidBody
from engine.components.record import table_of
from engine.components.settings import Settings
from engine.core.errors import WarnOnce, WorldError
from engine.core.saved_state import EntityRef
from engine.maths.arrays import Floats
from engine.physics import STEP
from engine.physics.state import PhysicsState, UnfinishedFrame, to_triple
from engine.scripting.level import CurrentLevel
from engine.world.scene import Scene

if TYPE_CHECKING:
    from engine.physics.casts import Casts
    from engine.physics.simulation import Simulation

_KINDS = Collider, RigidBody, Character, Joint
_DAMAGED = (
    "the physics snapshot in the loaded save cannot be used, so the bodies go on from their "
    "components: {}"
)


class PhysicsSystem(esper.Processor):
    """Takes fixed steps to just past the frame's time, and interpolates Transforms back to it."""

    state_type = PhysicsState

    def __init__(
        self,
        scene: Scene,
        settings: Settings,
        current: CurrentLevel,
        warn_once: WarnOnce,
        plan_walks: Callable[[float, float], None],
    ) -> None:
        self._scene, self._settings, self._warn_once = scene, settings, warn_once
        self._current_level, self._plan_walks = current, plan_walks
        self._resets = -1  # the scene's count of them, when it was last synced
        self.forget()

    def forget(self) -> None:
        """Drop the simulation. A new one is made from the components when it is needed."""
        self._simulation: Simulation | None = None
        self._is_in_game_code = False  # so an error is not the simulation's
        self._is_in_play = False  # the simulation has stepped, or was restored
        self._is_fresh = True  # it may not know of all the pairs that the level says are touching
        self._ahead = 0.0  # seconds by which the last step ends after the last frame
        self.stepping_seconds = 0.0  # the real time that the last frame's steps took
        self._frame: UnfinishedFrame | None = None  # while `process` runs
        self.unfinished: UnfinishedFrame | None = None  # of a save: the next `process` ends it

    def process(self, dt: float) -> None:
        self._sync_scene()
        steps = max(math.ceil((dt - self._ahead) / STEP - 1e-6), 0) if dt else 0
        if steps and not self.unfinished and self._scene.has_any((Character,)):
            self._plan_walks(self._ahead + steps * STEP, steps * STEP)
        level, has_bodies = self._current_level.level, self._scene.has_any(_KINDS)
        simulation = self._synced_simulation() if self._simulation or has_bodies else None
        resumed, self.unfinished = (self.unfinished, None) if dt else (None, self.unfinished)
        if resumed:
            level.pending_touch_events += [
                (kind, a.entity, b.entity) for kind, a, b in resumed.events
            ]
            level.pending_impacts += [
                (a.entity, b.entity, speed, at) for a, b, speed, at in resumed.impacts
            ]
            level.pending_breaks += [(a.entity, b.entity if b else None) for a, b in resumed.breaks]
            frame = UnfinishedFrame(resumed.dt, resumed.steps)
        else:
            self._ahead += steps * STEP - dt
            if not (simulation or level.events.has("fixed_update") or level.has_physics_events):
                level.tweens.moved.clear()
                self.stepping_seconds = 0.0
                return
            frame = UnfinishedFrame(dt, steps)
        self._frame = frame
        try:
            if frame.steps or not resumed:
                with self._recovering():
                    self._take_steps(simulation, frame, is_resumed=bool(resumed))
            frame.steps = 0
            level.announce_physics()
        finally:
            self._frame = None

    def _take_steps(
        self, simulation: "Simulation | None", frame: UnfinishedFrame, *, is_resumed: bool
    ) -> None:
        """Take a frame's steps. If it `is_resumed`, the first has had its `fixed_update`."""
        level, dt = self._current_level.level, frame.dt
        level.tweens.moved.clear()
        start = time.perf_counter()
        for steps_left in range(frame.steps, 0, -1):
            if has_handlers := is_resumed or level.events.has("fixed_update"):
                if simulation and not is_resumed:
                    simulation.write_transforms(1)
                if simulation:
                    simulation.bodies.steering.begin_steps()
                if not is_resumed:
                    frame.steps, self._is_in_game_code = steps_left, True
                    self._current_level.fixed_update(STEP)
                    self._is_in_game_code = False
                simulation, is_resumed = self._synced_simulation(), False
            if simulation:  # the picture lies between the last two steps
                simulation.bodies.steering.steer(
                    1 + (self._ahead - (steps_left - 1) * STEP) / dt, dt / STEP
                )
                self._step(simulation, read_poses=has_handlers or steps_left <= 2)
            if not has_handlers and steps_left > 2 and (not simulation or simulation.is_at_rest):
                if simulation:  # skip the steps that would change nothing
                    self._step(simulation, read_poses=True)
                    self._step(simulation, read_poses=True)
                break
        self.stepping_seconds = time.perf_counter() - start
        if simulation:
            if dt:  # in a pause the same poses would be written, and their shadows redrawn
                simulation.write_transforms(min(1 - self._ahead / STEP, 1))
            simulation.bodies.steering.end_frame(is_paused=not dt)

    def snapshot(self) -> PhysicsState | None:
        """Return what the components do not hold, or None if nothing is in mid-play."""
        level, state = self._current_level.level, PhysicsState()
        self._sync_scene()
        if self._is_in_play or self._frame or any(table_of(RigidBody).held.get("impulses", ())):
            # The next frame reports an error, and the save goes on.
            with contextlib.suppress(WorldError), self._recovering():
                state = (
                    simulation.snapshot_for_saving()
                    if (simulation := self._synced_simulation())
                    else state
                )
        state.touching = [
            (EntityRef(one), EntityRef(other))
            for one, other in sorted(level.touching)
            if esper.entity_exists(one) and esper.entity_exists(other)
        ]
        state.unfinished = self.unfinished
        if frame := self._frame:
            events = [
                (kind, EntityRef(a), EntityRef(b)) for kind, a, b in level.pending_touch_events
            ]
            impacts = [
                (EntityRef(a), EntityRef(b), speed, at) for a, b, speed, at in level.pending_impacts
            ]
            breaks = [(EntityRef(a), EntityRef(b) if b else None) for a, b in level.pending_breaks]
            state.unfinished = UnfinishedFrame(frame.dt, frame.steps, events, impacts, breaks)
        # `ahead` matters with no bodies too: it times the steps of those that are spawned later.
        if abs(self._ahead) > 1e-9 or state.solver or state.touching or state.unfinished:
            state.ahead = self._ahead
            return state
        return None

    def restore(self, state: PhysicsState) -> None:
        """Apply a `snapshot`, once its entities have been loaded."""
        with contextlib.suppress(WorldError):  # the next frame reports it
            if simulation := self._synced_simulation(is_needed=bool(state.solver)):
                with self._recovering():
                    simulation.restore(state)
                if not self._simulation and (rebuilt := self._synced_simulation()):
                    rebuilt.restore(msgspec.structs.replace(state, solver=None))
                self._is_in_play = True
        for one, other in state.touching:
            pair = min(one.entity, other.entity), max(one.entity, other.entity)
            self._current_level.level.resume_touch(pair)
        self._ahead, self._is_fresh, self.unfinished = state.ahead, True, state.unfinished

    def simulation(self) -> "Simulation | None":
        """Return the simulation, up to date with the world, if anything is solid."""
        return self._synced_simulation()

    def casts(self, *, syncs: bool = True) -> "Casts | None":
        """Return what answers rays and overlaps, if anything is solid.

        It sees the world as it is now if it `syncs`, and otherwise as this system last left it.
        """
        simulation = self._synced_simulation() if syncs else self._simulation
        return simulation.casts if simulation else None

    def room(self, start: glm.dvec3, direction: glm.dvec3, reach: float, ignored: int) -> float:
        """Return how far a ray gets, up to `reach`. Unlike `casts`, this does not sync first."""
        return (
            self._simulation.casts.room(start, direction, reach, ignored)
            if self._simulation
            else reach
        )

    def outlines(self, eye: Floats) -> Floats:
        """Return the colliders and joints as rows of a position and a colour, two to a line."""
        return self._simulation.outlines(eye) if self._simulation else np.zeros((0, 7))

    def joint_outlines(self, eye: Floats) -> Floats:
        """Return only the joints, in the form of `outlines`."""
        if not self._simulation:
            return np.zeros((0, 7))
        from engine.physics.outlines import joint_lines  # which imports Rapier

        return joint_lines(self._simulation.joints.by_slot.values(), eye)

    def _step(self, simulation: "Simulation", *, read_poses: bool) -> None:
        level = self._current_level.level
        pairs, crossed, impacts, breaks = simulation.step(
            read_poses=read_poses, find_impacts=level.events.has_any("impact")
        )
        for one, other, speed, point in impacts:
            at = to_triple(point)
            level.pending_impacts += [(one, other, speed, at), (other, one, speed, at)]
        level.pending_breaks += breaks
        if self._is_fresh:  # a level outlives its simulation when a reload fails
            pairs |= level.touching
        self._is_fresh, self._is_in_play = False, True
        for pair in sorted(pairs | crossed):
            if pair in crossed:
                level.note_touch(pair, touching=True)
            level.note_touch(pair, touching=simulation.is_touching(pair))

    @contextlib.contextmanager
    def _recovering(self) -> Iterator[None]:
        """Drop a simulation that fails in the block, if a save's snapshot may be the cause."""
        was_in_game_code, self._is_in_game_code = self._is_in_game_code, False
        try:
            yield
        except BaseException as error:
            is_panic = type(error).__name__ == "PanicException"  # Rapier's, which no module has
            is_fault = isinstance(error, Exception) and not isinstance(error, WorldError | Warning)
            is_suspect = self._simulation and not self._simulation.is_trusted
            if self._is_in_game_code or not (is_suspect and (is_panic or is_fault)):
                raise
            self._simulation, self._is_fresh = None, True
            self._warn_once.warn("physics snapshot", _DAMAGED.format(error))
        finally:
            self._is_in_game_code = was_in_game_code

    def _sync_scene(self) -> None:
        self._scene.sync()
        if self._resets != self._scene.resets:
            self._resets = self._scene.resets
            self.forget()

    def _synced_simulation(self, *, is_needed: bool = False) -> "Simulation | None":
        """Return the simulation, up to date with the world, or None until something needs it."""
        scene = self._scene
        self._sync_scene()
        if not self._simulation:
            if not (is_needed or scene.has_any(_KINDS)):
                return None
            if not physics.is_available():
                self._warn_once.warn("physics", physics.ABSENT)
                return None
            from engine.physics.simulation import Simulation  # which imports Rapier

            self._simulation = Simulation(scene)
        with self._recovering():
            self._simulation.sync(self._settings.gravity, self._current_level.level.tweens.moved)
        return self._simulation or self._synced_simulation()
