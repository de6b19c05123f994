"""Owns Rapier's world: it adds, edits and removes bodies, and steps them."""

from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.maths.arrays import Floats, Ints
from engine.physics.shapes import Pose
from engine.physics.solver.ccd import ContinuousCollisions
from engine.physics.solver.constraints import Constraint
from engine.physics.solver.conversions import (
    from_rotation,
    from_vector,
    to_isometry,
)
from engine.physics.solver.handles import EntityPair, Handle, Key, Part, Solid
from engine.physics.solver.impacts import Impact, ImpactFinder
from engine.physics.solver.joints import Joints
from engine.physics.solver.layers import LayerBits
from engine.physics.solver.loads import Loads
from engine.physics.solver.motions import FAR, SUBSTEPS, Motions, are_all_moving, rows_of
from engine.physics.solver.queries import Queries
from engine.physics.solver.reading import SetReader
from engine.physics.solver.seams import Seams
from engine.physics.solver.shaping import (
    add_collider,
    choose_gyroscopic_forces,
    make_part,
    measure,
    weigh,
)
from engine.physics.solver.sleeping import Sleep
from engine.physics.solver.snapshot import (
    HandleSnapshot,
    Shapes,
    SolverSnapshot,
    to_collider_key,
    to_number,
)
from engine.physics.solver.spinning import Spinners
from engine.physics.solver.touches import Touches, TouchTracker

_TYPES = {
    "fixed": rapier.RigidBodyType.FIXED,
    "kinematic": rapier.RigidBodyType.KINEMATIC_POSITION_BASED,
    "character": rapier.RigidBodyType.KINEMATIC_POSITION_BASED,
    "dynamic": rapier.RigidBodyType.DYNAMIC,
}


class _Hooks(NamedTuple):
    """What Rapier calls during a step, on a thread of its own."""

    seams: Seams
    spinners: Spinners
    parts: dict[Key, Part]

    def filter_contact_pair(self, context: Any) -> Any:
        one, other = self.parts[context.collider1].body, self.parts[context.collider2].body
        return None if one.passes(other) else rapier.SolverFlags.COMPUTE_IMPULSES

    def modify_solver_contacts(self, context: Any) -> None:
        self.seams.modify_solver_contacts(context)
        if self.spinners.by_collider:
            self.spinners.modify_solver_contacts(context)


class Solver:
    """A physics world that advances by `step` seconds at a time. It knows nothing of the scene."""

    def __init__(self, step: float) -> None:
        world: Any = rapier.PhysicsWorld()  # its stubs refuse what its setters take
        self._step = step
        world.integration_parameters.dt = step
        world.integration_parameters.num_solver_iterations = SUBSTEPS
        world.integration_parameters.normalized_max_linear_velocity = 1e18  # it is 400 by default
        world.set_num_threads(1)  # a software rasteriser needs the others
        self._bodies: dict[Key, Handle] = {}
        self._parts: dict[Key, Part] = {}
        self._seams, self._spinners = Seams(), Spinners(step, self._parts)
        self._spinning: dict[Handle, None] = {}  # fast
        self._touches, self._reader = TouchTracker(self._parts), SetReader(self._bodies)
        self.layer_bits = LayerBits()
        self._motions, self.queries = Motions(step), Queries(world, self._parts, self.layer_bits)
        self._ccd = ContinuousCollisions(
            step, self._parts, self._motions, self.queries, self._seams
        )
        self._sleep = Sleep(step, self._motions)
        self.joints = Joints(step, self._parts, self._motions, self._reweigh)
        self.loads = Loads(self._parts, self.joints, self._reweigh)
        self._impacts = ImpactFinder(step, self._parts, self._motions, self._touches)
        self._changed: dict[Handle, None] = {}  # since `_motions` last read them
        self.gravity = glm.dvec3()
        self.built_meshes: Mapping[bytes, Any] = {}  # the `meshes` of another solver, to share
        self._may_recycle = True  # last step's contact points
        self._awake_keys: list[Key] | None = None  # as Rapier last listed them, if still valid
        self._set_awake([])
        self._use(world)

    def add(self, pose: Pose) -> Handle:
        """Add a fixed body with no shape."""
        key = self._world.add_body(rapier.RigidBody.fixed())
        body = Handle(key, self._world.rigid_bodies.get(key), self._motions.add(), pose)
        self._bodies[key] = body
        self._reader.forget()
        self.put(body, pose)
        return body

    def remove(self, body: Handle) -> None:
        """Remove a body and its colliders and joints."""
        for constraint in list(body.joints):
            self.joints.remove(constraint)
        for collider in body.colliders:
            self._forget(collider)
        self._world.remove_body(body.key)
        self._motions.remove(body.row)
        del self._bodies[body.key]
        self._reader.forget()
        self._changed.pop(body, None)
        self._awake_keys = None
        body.is_removed = True

    def shape(
        self,
        body: Handle,
        solids: list[Solid],
        mass: float | None = None,
        kept: Container[int] = (),
    ) -> None:
        """Give a body these colliders, in place of all but those of the `kept` entities."""
        world, old = self._world, dict[Key, Part]()
        for key in body.colliders:
            if (part := self._parts[key]).entity in kept:
                old[key] = part
            else:
                world.remove_collider(key)
                self._forget(key)
        new = [make_part(body, it, self.built_meshes) for it in solids]
        parts = [*old.values(), *new]
        # Oldest first, as in a loaded game, which makes them all at once.
        order = sorted(range(len(parts)), key=[it.entity for it in parts].__getitem__)
        parts = [parts[it] for it in order]
        weigh(world, body, old, parts, mass)
        added = [
            add_collider(world, part, solid, self.layer_bits)
            for part, solid in zip(new, solids, strict=True)
        ]
        self._parts.update(zip(added, new, strict=True))
        body.colliders = list(map([*old, *added].__getitem__, order))
        body.native.recompute_mass_properties_from_colliders(world.colliders)
        measure(body, parts, self._motions)
        choose_gyroscopic_forces(body)
        if old and body.kind == "dynamic":
            body.native.wake_up(True)
            self._may_recycle = False  # as in `_reweigh`
        self._reader.forget()
        self.joints.note_change(body)
        self._note_move(body, added)

    def configure(
        self, body: Handle, kind: str, damping: float = 0, gravity: float = 1, upright: bool = False
    ) -> None:
        """Set a body's `Handle.kind`, damping and gravity scale. If `upright`, it only yaws."""
        it, body.pose = body.native, self.pose(body)
        body.kind, self._motions.is_dynamic[body.row] = kind, kind == "dynamic"
        it.body_type, it.gravity_scale = _TYPES[kind], gravity
        it.linear_damping = it.angular_damping = body.damping = damping
        it.enabled_rotations = not upright, True, not upright
        if kind == "dynamic":
            it.allow_fast_rotation = True  # or it spins at 45 degrees a step at most
            self._sleep.reset(body)
            for collider in body.colliders:
                self._seams.remove(collider)
        it.wake_up(True)
        self._note_move(body, body.colliders)
        self.joints.note_kind(body)
        if body.loads:
            self._reweigh(body)

    def pose(self, body: Handle) -> Pose:
        """Return a body's pose in world space."""
        if body.kind != "dynamic":
            return body.pose
        offset = glm.dvec3(self._motions.remainder[body.row].tolist()) + self.queries.origin
        return Pose(
            from_vector(body.native.translation) + offset, from_rotation(body.native.rotation)
        )

    def poses(self, rows: Ints) -> Floats:
        """Return the poses of the dynamic bodies in these rows, as columns, after the last step."""
        return self._motions.poses(rows, self.queries.origin)

    def put(self, body: Handle, pose: Pose) -> None:
        """Move a body at once, past whatever lies between."""
        self.joints.note_move(body, pose)
        it, position = body.native, pose.position - self.queries.origin
        it.position, body.pose = to_isometry(position, pose.rotation), pose
        it.wake_up(True)
        is_far = max(abs(position)) > FAR
        remainder = position - from_vector(it.translation) if is_far else glm.dvec3()
        self._motions.remainder[body.row] = tuple(remainder)
        self.joints.note_change(body)
        self._note_move(body, body.colliders)

    def steer(self, body: Handle, pose: Pose) -> None:
        """Set where a kinematic body will be after the next step."""
        self.joints.note_move(body, pose)
        body.pose, position = pose, pose.position - self.queries.origin
        body.native.set_next_kinematic_position(to_isometry(position, pose.rotation))

    def move_origin(self, origin: glm.dvec3) -> None:
        """Measure Rapier's 32-bit coordinates from another point in the world."""
        bodies = list(self._bodies.values())
        poses, self.queries.origin = [self.pose(it) for it in bodies], origin
        for body, pose in zip(bodies, poses, strict=True):
            self.put(body, pose)
        self._may_recycle = False

    def motions(self, rows: Ints) -> Floats:
        """Return a column of a velocity and a spin, in radians a second, for each row's body."""
        self._read_changed()
        return self._motions.velocities(rows)

    def motion(self, body: Handle) -> tuple[glm.dvec3, glm.dvec3]:
        """Return a body's velocity, and its spin in radians a second."""
        return from_vector(body.native.linvel), from_vector(body.native.angvel)

    def velocity_at(self, body: Handle, point: glm.dvec3) -> glm.dvec3:
        """Return the velocity of the point of a body that is at this place in the world."""
        if body.kind == "fixed":
            return glm.dvec3()
        return from_vector(body.native.velocity_at_point(list(point - self.queries.origin)))

    def bounding_sphere(self, body: Handle) -> tuple[glm.dvec3, float]:
        """Return a body's centre of mass in the world, and how far it reaches from there."""
        center = from_vector(body.native.center_of_mass) + self.queries.origin
        return center, float(self._motions.radius[body.row])

    def set_motion(self, body: Handle, velocity: Iterable[float], spin: Iterable[float]) -> None:
        """Set a body's velocity, and its spin in radians a second, and wake it."""
        it = body.native
        it.linvel, it.angvel = tuple(velocity), tuple(spin)
        self._sleep.reset(body)
        it.wake_up(True)
        self._changed[body] = None

    def push(self, body: Handle, impulse: Iterable[float], at: Iterable[float] | None) -> None:
        """Apply an impulse at a point in the world, or at the centre of mass if `at` is None."""
        if at is None:
            body.native.apply_impulse(tuple(impulse), True)
        else:
            point = glm.dvec3(*at) - self.queries.origin
            body.native.apply_impulse_at_point(tuple(impulse), list(point), True)
        self._changed[body] = None

    def is_asleep(self, body: Handle) -> bool:
        return bool(body.native.is_sleeping)

    def sleep(self, bodies: list[Handle]) -> None:
        """Put bodies to sleep. Their contacts are found first, since a new one would wake them."""
        if bodies:
            self._seams.begin_step(self._world)
            self._world.detect_collisions()
        for body in bodies:
            body.native.sleep()

    def set_gravity(self, gravity: Iterable[float]) -> bool:
        """Set the gravity, and return whether it changed."""
        if (wanted := glm.dvec3(*gravity)) == self.gravity:
            return False
        self._world.gravity, self.gravity = list(wanted), wanted
        self._world.wake_up_all(True)
        for body in self._bodies.values():
            if body.loads:
                self._reweigh(body)
        return True

    def step(self) -> Touches:
        """Advance by one step, apply the engine's corrections, and return what met and parted."""
        world = self._world
        self.joints.tune()
        self._read_changed()
        self._seams.begin_step(world)
        world.integration_parameters.contact_recycling, self._may_recycle = self._may_recycle, True
        spinning, self._spinning = [it for it in self._spinning if not it.is_removed], {}
        self._spinners.take_spins(world, [it for it in spinning if it.is_round and not it.loads])
        world.step()
        self._spinners.restore_spins()
        self.queries.recent.reset()
        touches = self._touches.drain()
        if (now := self._read_awake()) is not None:
            touches.crossings.extend(self._correct_step(now))
        return touches

    def impacts(self) -> list[Impact]:
        """Return the hits of the last step. Call this before any body is changed."""
        found = self._impacts.find(self._world, self.awake, self._awake_rows, self.gravity)
        return [it._replace(point=it.point + self.queries.origin) for it in found]

    def meshes(self) -> dict[bytes, Any]:
        """Return Rapier's triangle meshes, by their digests."""
        return {it.mesh_digest: it.shape for it in self._parts.values() if it.triangles}

    def count_triangles(self) -> int:
        return sum(it.triangles for it in self._parts.values())

    def snapshot(self) -> SolverSnapshot:
        """Return all that the next step depends on, and leave that step as it would have been."""
        bodies = {body.row: body for body in self._bodies.values()}
        saved = {row: HandleSnapshot.of(body) for row, body in bodies.items()}
        shapes, recent = self._shapes(saved, bodies), self.queries.recent
        recent.reset(recent.keys)  # so that the copies are made again as a loaded game makes them
        return SolverSnapshot(
            shapes.digest,
            shapes.cut_from(self._world, {key: to_number(key) for key in self._parts}, swaps=False),
            saved,
            self._motions.snapshot(),
            self._sleep.snapshot(),
            self._seams.snapshot(shapes),
            self._touches.snapshot(),
            self.joints.snapshot(bodies.values()),
            list(map(to_number, self._spinners.hooked)),
            _rows_of(self._spinning),
            _rows_of(self._changed),
            _rows_of(self.awake),
            self.queries.origin,
            list(map(to_number, recent.keys)),
            self._may_recycle,
            self.layer_bits.bits,
        )

    def restore(
        self,
        saved: SolverSnapshot,
        bodies: Mapping[int, Handle],
        constraints: Mapping[int, Constraint],
        *,
        is_trusted: bool,
    ) -> bool:
        """Go on from a snapshot, or return False and do nothing if the colliders differ from its.

        `bodies` has each of the solver's bodies, by the row that it had in the snapshot, and
        `constraints` each of its joints, by its key's number. An error leaves the solver unusable.
        """
        if any(len(bodies[row].colliders) != len(it.colliders) for row, it in saved.bodies.items()):
            return False
        shapes = self._shapes(saved.bodies, bodies)
        if shapes.digest != saved.colliders_digest:
            return False
        world, copies = (
            shapes.paste_into(it, is_trusted=is_trusted) for it in (saved.world, saved.seams.copies)
        )
        self._use(world)
        parts = self._parts.copy()
        self._bodies.clear()
        self._reader.forget()
        self._parts.clear()
        for row, it in saved.bodies.items():
            body, old_keys = bodies[row], bodies[row].colliders
            it.apply(row, bodies, world)
            for old, new in zip(old_keys, body.colliders, strict=True):
                self._parts[new] = parts[old]._replace(shape=world.colliders[new].shape)
            self._bodies[body.key] = body
        self._motions.restore(*saved.motions)
        self._sleep.restore(*saved.sleep)
        self._seams.restore(saved.seams, copies)
        self._touches.restore(saved.touches, bodies)
        self.joints.restore(saved.joints, bodies, constraints)
        self._spinners.hooked = list(map(to_collider_key, saved.spinners))
        self._spinning = {bodies[row]: None for row in saved.spinning}
        self._changed = {bodies[row]: None for row in saved.changed}
        self._awake_keys = None
        self._set_awake(bodies[row] for row in saved.awake)
        self.queries.origin = saved.origin
        self.queries.recent.reset(map(to_collider_key, saved.recent))
        self._may_recycle = saved.may_recycle
        self.layer_bits.restore(saved.layer_bits)
        return True

    def _read_awake(self) -> Floats | None:
        """Find the bodies that were awake in the step. Return their fields, if there are any."""
        world, now, were_awake = self._world, None, self.awake
        # Rapier is slow to list them. One that falls asleep loses its velocity, so they are the
        # same if they are as many, and all still move.
        if self._awake_keys and len(world.islands) == len(were_awake):
            now = self._reader.read(world, were_awake, self._awake_rows)
            if are_all_moving(now):
                return now
        if (active := world.active_bodies()) != self._awake_keys:
            self._awake_keys = active
            if (awake := set(map(self._bodies.__getitem__, active))) != set(were_awake):
                self._set_awake(awake)
                now = None
                if asleep := [it for it in were_awake if not (it in awake or it.is_removed)]:
                    self._motions.read(asleep)
        if now is None and self.awake:
            now = self._reader.read(world, self.awake, self._awake_rows)
        return now

    def _correct_step(self, now: Floats) -> list[EntityPair]:
        """Correct the bodies that are awake. Return the pairs that crossed a trigger."""
        sample = self._motions.read_step(self.awake, self._awake_rows, now)
        crossings = self._ccd.resolve(sample)
        self._ccd.flag_bullets(sample, glm.length(self.gravity))
        self._sleep.update(sample)
        self._spinning = dict.fromkeys(sample.spinning_fast())
        for body in self._spinning:
            if not (body.is_round and body.colliders[0] in self._spinners.by_collider):
                self._motions.complete_turn(body)
        for body in sample.chosen(~sample.is_dynamic):
            self._note_tiles(body, body.colliders)
        return crossings

    def _set_awake(self, bodies: Iterable[Handle]) -> None:
        # In the last step. It stays the same list while they are the same.
        self.awake = sorted(bodies, key=lambda it: it.row)
        self._awake_rows = rows_of(self.awake)

    def _use(self, world: Any) -> None:
        self._world = self.queries.world = self.joints.world = world
        world.physics_hooks = _Hooks(self._seams, self._spinners, self._parts)
        world.physics_pipeline.counters.disable()
        world.event_handler = self._touches.collector

    def _shapes(self, saved: Mapping[int, HandleSnapshot], bodies: Mapping[int, Handle]) -> Shapes:
        parts = (
            (number, key, self._parts[key])
            for row, it in saved.items()
            for number, key in zip(it.colliders, bodies[row].colliders, strict=True)
        )
        return Shapes(self._world, parts)

    def _reweigh(self, body: Handle) -> None:
        """Give a body the mass of its loads and its ballast."""
        pose = self.pose(body)
        pose = pose._replace(position=pose.position - self.queries.origin)
        self.loads.apply(self._world, body, pose, self.gravity)
        choose_gyroscopic_forces(body)
        self._reader.forget()
        # Recycled contact points are measured from the old centre of mass.
        self._changed[body], self._may_recycle = None, False

    def _read_changed(self) -> None:
        if self._changed:
            bodies, self._changed = list(self._changed), {}
            sample = self._motions.read(bodies)
            self._ccd.flag_bullets(sample, glm.length(self.gravity))
            for body in bodies if self._spinning else ():
                self._spinning.pop(body, None)
            self._spinning |= dict.fromkeys(sample.spinning_fast())

    def _note_move(self, body: Handle, colliders: list[Key]) -> None:
        self._changed[body] = None
        for collider in colliders:
            self.queries.recent.add(collider)
        self._note_tiles(body, colliders)

    def _note_tiles(self, body: Handle, colliders: list[Key]) -> None:
        if body.kind in ("fixed", "kinematic"):
            for collider in colliders:
                if not self._parts[collider].trigger:
                    self._seams.note_move(collider)

    def _forget(self, collider: Key) -> None:
        del self._parts[collider]
        self._seams.remove(collider)
        self.queries.recent.remove(collider)


def _rows_of(bodies: Iterable[Handle]) -> list[int]:
    return [it.row for it in bodies if not it.is_removed]
