"""Saves and restores the bodies: as a readable state, and as part of a snapshot of the solver."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import RigidBody
from engine.components.record import row_of, table_of
from engine.core.saved_state import EntityRef
from engine.physics.bodies import Bodies
from engine.physics.body import PROPERTIES, Body
from engine.physics.shapes import Pose
from engine.physics.solver import Solver
from engine.physics.state import BodyState, from_saved_pose, lies_between, to_saved_pose, to_triple
from engine.physics.steering import SteeringSnapshot
from engine.physics.transforms import agreement
from engine.world.scene import Scene


class BodySnapshot(NamedTuple):
    entity: EntityRef
    shown: Pose
    before: Pose
    after: Pose
    properties: list[str | float | bool]  # with its RigidBody's velocity and spin
    matrices: np.ndarray  # that its colliders were made from


class BodiesSnapshot(NamedTuple):
    """All that `Bodies` holds between two steps. It names a body by its `Handle.row`."""

    bodies: dict[int, BodySnapshot]
    steering: SteeringSnapshot
    moving: list[int]


class SavedBodies:
    """Reads and writes what the components of one world's bodies do not hold."""

    def __init__(self, scene: Scene, solver: Solver, bodies: Bodies) -> None:
        self._scene, self._solver, self._bodies = scene, solver, bodies

    def states(self, *, may_sleep: bool) -> list[BodyState]:
        """Return the state of the bodies that are not fixed, oldest first."""
        states = []
        for body in sorted(self._bodies.by_slot.values(), key=lambda it: it.entity):
            if body.kind == "fixed":
                continue
            state = BodyState(EntityRef(body.entity))
            if not body.before == body.after == body.shown:
                state.steps = to_saved_pose(body.before), to_saved_pose(body.after)
            if body.rigid and body.kind == "dynamic":
                velocity, spin = map(to_triple, self._solver.motion(body.handle))
                if [*velocity, *np.degrees(spin)] != _motion_of(body.rigid):
                    state.velocity, state.spin = velocity, spin
                state.asleep = may_sleep and self._solver.is_asleep(body.handle)
            elif (stride := self._bodies.steering.stride_of(body)) is not None:
                state.stride = to_triple(stride)
            states.append(state)
        return states

    def restore_pose(self, state: BodyState) -> None:
        """Give a body its saved poses, unless it is dynamic and its Transform was edited since."""
        if not (body := self._body_of(state.entity)):
            return
        self._bodies.set_properties(body, has_moved=True)
        steps = state.steps
        if (
            steps
            and body.kind == "dynamic"
            and not lies_between(body.shown.position, steps[0][:3], steps[1][:3])
        ):
            return
        if steps:
            body.before, body.after = map(from_saved_pose, steps)
            self._solver.put(body.handle, body.after)
        if body.kind != "dynamic" and (state.steps or state.stride):
            self._bodies.steering.resume(body, glm.dvec3(*state.stride or ()))

    def restore_motions(self, states: list[BodyState]) -> None:
        """Give dynamic bodies their saved velocities, and put those that slept back to sleep."""
        sleepers = []
        for state in states:
            if (body := self._body_of(state.entity)) and body.rigid and body.kind == "dynamic":
                velocity = state.velocity or body.rigid.velocity
                spin = state.spin or np.radians(body.rigid.spin).tolist()
                self._solver.set_motion(body.handle, velocity, spin)
                self._bodies.copy_motion(body)
                sleepers += [body.handle] * state.asleep
        self._solver.sleep(sleepers)

    def snapshot(self) -> BodiesSnapshot:
        """Return all that `Bodies` holds, to go with a snapshot of the solver."""
        bodies = {}
        for it in self._bodies.by_slot.values():
            assert it.colliders is not None
            poses, matrices = (it.shown, it.before, it.after), it.colliders.matrix_inputs
            bodies[it.handle.row] = BodySnapshot(
                EntityRef(it.entity), *poses, _described(it), matrices
            )
        readback = self._bodies.readback
        moving = sorted(readback.rows[readback.is_moving].tolist())
        return BodiesSnapshot(bodies, self._bodies.steering.snapshot(), moving)

    def match(self, saved: BodiesSnapshot) -> dict[int, Body] | None:
        """Return the bodies by their rows in a snapshot, or None unless they are the same bodies.

        Their colliders are made again, where rounding has left them unlike the snapshot's.
        """
        bodies = {}
        for row, it in saved.bodies.items():
            body = self._body_of(it.entity)
            if not (body and all(agreement(body.shown, it.shown))):
                return None
            if _described(body) != it.properties:
                return None
            assert body.colliders is not None
            if body.colliders.matrix_inputs.tobytes() != it.matrices.tobytes():
                if not body.colliders.adopt(it.matrices):
                    return None
                self._bodies.shape(body, body.colliders)
            bodies[row] = body
        return (
            bodies
            if len(set(bodies.values())) == len(bodies) == len(self._bodies.by_slot)
            else None
        )

    def restore(self, saved: BodiesSnapshot, bodies: Mapping[int, Body]) -> None:
        """Apply a snapshot to the bodies that `match` found."""
        for row, it in saved.bodies.items():
            bodies[row].shown, bodies[row].before, bodies[row].after = it.shown, it.before, it.after
        self._bodies.by_slot = {it.slot: it for it in bodies.values()}
        self._bodies.steering.restore(saved.steering, bodies)
        self._bodies.readback.restore([bodies[row] for row in saved.moving])

    def _body_of(self, reference: EntityRef) -> Body | None:
        slot = self._scene.slot_of(reference.entity)
        return None if slot is None else self._bodies.by_slot.get(slot)


def _described(body: Body) -> list[str | float | bool]:
    if not body.rigid:
        return [body.kind]
    return [*(getattr(body.rigid, name) for name in PROPERTIES), *_motion_of(body.rigid)]


def _motion_of(rigid: RigidBody) -> list[float]:
    columns, row = table_of(RigidBody).columns, row_of(rigid)
    return [*columns["velocity"][row].tolist(), *columns["spin"][row].tolist()]
