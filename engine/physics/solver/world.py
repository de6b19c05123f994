"""Owns Rapier's world: it adds, edits and removes bodies, and steps them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.maths.arrays import Floats, Ints
from engine.physics.shapes import UPRIGHT, Pose
from engine.physics.solver.ccd import ContinuousCollisions
from engine.physics.solver.constraints import Constraint
from engine.physics.solver.conversions import (
    from_rotation,
    from_vector,
    to_isometry,
    to_placed_shape,
)
from engine.physics.solver.handles import Handle, Key, Part, Solid
from engine.physics.solver.impacts import Impact, ImpactFinder
from engine.physics.solver.joints import Joints
from engine.physics.solver.layers import LayerBits
from engine.physics.solver.motions import FAR, SUBSTEPS, Motions, rows_of
from engine.physics.solver.queries import Queries
from engine.physics.solver.seams import Seams
from engine.physics.solver.sleeping import Sleep
from engine.physics.solver.snapshot import (
    HandleSnapshot,
    Shapes,
    SolverSnapshot,
    to_body_key,
    to_collider_key,
    to_number,
)
from engine.physics.solver.spinning import Spinners
from engine.physics.solver.touches import Touches, TouchTracker

_DENSITY = 40  # kilograms a cubic metre: a wooden crate's, which a person can push
_LOAD_RADIUS = 0.3  # metres of gyration. With no inertia, a load would make a light body unstable
_MESH_THICKNESS = 0.02  # metres that the walls of a kinematic triangle mesh count for
_TYPES = {
    "fixed": rapier.RigidBodyType.FIXED,
    "kinematic": rapier.RigidBodyType.KINEMATIC_POSITION_BASED,
    "character": rapier.RigidBodyType.KINEMATIC_POSITION_BASED,
    "dynamic": rapier.RigidBodyType.DYNAMIC,
}
_PAIRS = rapier.ActiveCollisionTypes
_SEEN_BY_TRIGGERS = _PAIRS.default_types() | _PAIRS.KINEMATIC_FIXED | _PAIRS.KINEMATIC_KINEMATIC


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
        self._touches = TouchTracker(self._parts)
        self.layer_bits = LayerBits()
        self._motions, self.queries = Motions(step), Queries(world, self._parts, self.layer_bits)
        self._ccd = ContinuousCollisions(
            step, self._parts, self._motions, self.queries, self._seams
        )
        self._sleep = Sleep(step, self._motions)
        self.joints = Joints(step, self._parts, self._motions, self._apply_loads)
        self._impacts = ImpactFinder(step, self._parts, self._motions, self._touches)
        self._changed: dict[Handle, None] = {}  # since `_motions` last read them
        self.gravity = glm.dvec3()
        self._may_recycle = True  # last step's contact points
        self._set_awake([], [])
        self._use(world)

    def add(self, pose: Pose) -> Handle:
        """Add a fixed body with no shape."""
        key = self._world.add_body(rapier.RigidBody.fixed())
        body = Handle(key, self._world.rigid_bodies.get(key), self._motions.add(), pose)
        self._bodies[key] = body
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
        self._changed.pop(body, None)
        body.is_removed = self.queries.is_stale = True

    def shape(self, body: Handle, solids: list[Solid], mass: float | None = None) -> None:
        """Give a body these colliders in place of what it had."""
        world = self._world
        for old in body.colliders:
            world.remove_collider(old)
            self._forget(old)
        body.colliders, body.has_trigger = [], any(solid.trigger for solid in solids)
        only_triggers = all(solid.trigger for solid in solids)
        built = [to_placed_shape(solid.shape) for solid in solids]
        volumes = [max(abs(shape.mass_properties(1).mass), 1e-6) for shape, _ in built]
        weighed = [
            v * (only_triggers or not it.trigger) for it, v in zip(solids, volumes, strict=True)
        ]
        density = mass / sum(weighed) if mass and solids else _DENSITY
        for solid, (shape, pose), volume in zip(solids, built, weighed, strict=True):
            builder = (
                rapier.Collider.new(shape)
                .position(to_isometry(*pose))
                .mass(density * volume)
                .sensor(solid.trigger)
                .collision_groups(self.layer_bits.groups(solid.layers))
                .friction(solid.friction)
                .restitution(solid.bounce)
                .restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
                .active_events(rapier.ActiveEvents.COLLISION_EVENTS)
            )
            if solid.trigger:
                builder = builder.active_collision_types(_SEEN_BY_TRIGGERS)
            body.colliders.append(key := world.add_collider(builder, body.key))
            triangles = 0 if solid.shape.triangles is None else len(solid.shape.triangles)
            self._parts[key] = Part(
                solid.entity, body, shape, pose, solid.trigger, solid.layers, triangles
            )
        body.mass = density * sum(weighed)
        body.native.recompute_mass_properties_from_colliders(world.colliders)
        self._measure(body, solids, volumes)
        self.joints.note_change(body)
        self._note_move(body)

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
        self._note_move(body)
        self.joints.note_kind(body)
        if body.loads:
            self._apply_loads(body)

    def pose(self, body: Handle) -> Pose:
        """Return a body's pose in world space."""
        if body.kind != "dynamic":
            return body.pose
        offset = glm.dvec3(self._motions.remainder[body.row].tolist()) + self.queries.origin
        return Pose(
            from_vector(body.native.translation) + offset, from_rotation(body.native.rotation)
        )

    def poses(self, rows: Ints) -> Floats:
        """Return the poses of the dynamic bodies in these rows, as the last step left them."""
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
        self._note_move(body)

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
        """Return the velocity and the spin, in radians a second, of the body in each row."""
        self._read_changed()
        return np.hstack([self._motions.velocity[rows], self._motions.spin[rows]])

    def motion(self, body: Handle) -> tuple[glm.dvec3, glm.dvec3]:
        """Return a body's velocity, and its spin in radians a second."""
        return from_vector(body.native.linvel), from_vector(body.native.angvel)

    def velocity_at(self, body: Handle, point: glm.dvec3) -> glm.dvec3:
        """Return the velocity of the point of a body that is at this place in the world."""
        if body.kind == "fixed":
            return glm.dvec3()
        return from_vector(body.native.velocity_at_point(list(point - self.queries.origin)))

    def middle_of(self, body: Handle) -> glm.dvec3:
        """Return the mean position of a body's colliders, in its own space."""
        places = [self._parts[key].pose.position for key in body.colliders]
        return sum(places, glm.dvec3()) / max(len(places), 1)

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

    def load(self, body: Handle, rider: Handle, mass: float, at: glm.dvec3) -> None:
        """Add a rider's mass to a dynamic body, at a point in the body's own space."""
        if body.loads.get(rider, (None,))[0] != mass:
            self.joints.note_change(body)
        body.loads[rider] = mass, at
        self._apply_loads(body)

    def load_velocity(self, body: Handle, rider: Handle) -> glm.dvec3:
        """Return the velocity of the point of a body where a rider's mass is."""
        point = body.native.position.transform_point(list(body.loads[rider][1]))
        return from_vector(body.native.velocity_at_point(point))

    def unload(self, body: Handle, rider: Handle) -> None:
        """Take a rider's mass off a body, if it was on it."""
        if body.loads.pop(rider, None) and not body.is_removed:
            self.joints.note_change(body)
            self._apply_loads(body)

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
                self._apply_loads(body)
        return True

    def step(self) -> Touches:
        """Advance by one step, apply the engine's corrections, and return what met and parted."""
        world, gravity = self._world, glm.length(self.gravity)
        self.joints.tune()
        self._read_changed()
        self._seams.begin_step(world)
        world.integration_parameters.contact_recycling, self._may_recycle = self._may_recycle, True
        spinning, self._spinning = [it for it in self._spinning if not it.is_removed], {}
        self._spinners.take_spins(world, [it for it in spinning if it.is_round and not it.loads])
        world.step()
        self._spinners.restore_spins()
        self.queries.is_stale = False
        touches = self._touches.drain()
        if (active := world.active_bodies()) != self._awake_keys:
            were_awake = self.awake
            self._set_awake([self._bodies[it] for it in active], active)
            fell_asleep = set(were_awake).difference(self.awake)
            self._motions.read([it for it in fell_asleep if not it.is_removed])
        if self.awake:
            rows = self._awake_rows
            moved, velocity_before = self._motions.read_step(self.awake, rows)
            touches.crossings.extend(self._ccd.resolve(self.awake, rows, moved, velocity_before))
            self._ccd.flag_bullets(self.awake, rows, gravity)
            self._sleep.update(self.awake, rows)
            self._note_spins(self.awake, rows)
            for body in self._spinning:
                if not (body.is_round and body.colliders[0] in self._spinners.by_collider):
                    self._motions.complete_turn(body)
            for index in np.flatnonzero(~self._motions.is_dynamic[rows]).tolist():
                self._note_tiles(self.awake[index])
        return touches

    def impacts(self) -> list[Impact]:
        """Return the hits of the last step. Call this before any body is changed."""
        found = self._impacts.find(self._world, self.awake, self._awake_rows, self.gravity)
        return [it._replace(point=it.point + self.queries.origin) for it in found]

    def count_triangles(self) -> int:
        return sum(it.triangles for it in self._parts.values())

    def snapshot(self) -> SolverSnapshot:
        """Return all that the next step depends on. This changes nothing."""
        bodies = {body.row: body for body in self._bodies.values()}
        saved = {
            row: HandleSnapshot(
                to_number(body.key),
                list(map(to_number, body.colliders)),
                body.pose,
                {rider.row: load for rider, load in body.loads.items()},
                body.contacts,
                body.ballast,
                body.linkage_mass,
                body.is_in_span,
                body.is_tethered,
                body.has_towed,
            )
            for row, body in bodies.items()
        }
        shapes = self._shapes(saved, bodies)
        return SolverSnapshot(
            shapes.digest,
            shapes.cut_from(self._world, {key: to_number(key) for key in self._parts}),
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
            self.queries.is_stale,
            self._may_recycle,
            self.layer_bits.bits,
        )

    def restore(
        self,
        saved: SolverSnapshot,
        bodies: Mapping[int, Handle],
        constraints: Mapping[int, Constraint],
    ) -> bool:
        """Go on from a snapshot, or return False and do nothing if the colliders differ from its.

        `bodies` has each of the solver's bodies, by the row that it had in the snapshot, and
        `constraints` each of its joints, by its key's number.
        """
        if any(len(bodies[row].colliders) != len(it.colliders) for row, it in saved.bodies.items()):
            return False
        shapes = self._shapes(saved.bodies, bodies)
        if shapes.digest != saved.colliders_digest:
            return False
        self._use(world := shapes.paste_into(saved.world))
        parts, self._bodies = self._parts.copy(), {}
        self._parts.clear()
        for row, it in saved.bodies.items():
            body, keys = bodies[row], list(map(to_collider_key, it.colliders))
            for old, new in zip(body.colliders, keys, strict=True):
                self._parts[new] = parts[old]._replace(shape=world.colliders[new].shape)
            body.key, body.row, body.colliders, body.pose = to_body_key(it.key), row, keys, it.pose
            body.native, body.contacts = world.rigid_bodies.get(body.key), it.contacts
            body.loads = {bodies[rider]: load for rider, load in it.loads.items()}
            body.ballast, body.linkage_mass = it.ballast, it.linkage_mass
            body.is_in_span, body.is_tethered = it.is_in_span, it.is_tethered
            body.has_towed = it.has_towed
            self._bodies[body.key] = body
        self._motions.restore(*saved.motions)
        self._sleep.restore(*saved.sleep)
        self._seams.restore(saved.seams, shapes, world)
        self._touches.restore(saved.touches, bodies)
        self.joints.restore(saved.joints, bodies, constraints)
        self._spinners.hooked = list(map(to_collider_key, saved.spinners))
        self._spinning = {bodies[row]: None for row in saved.spinning}
        self._changed = {bodies[row]: None for row in saved.changed}
        self._set_awake([bodies[row] for row in saved.awake], None)
        self.queries.origin, self.queries.is_stale = saved.origin, saved.is_stale
        self._may_recycle = saved.may_recycle
        self.layer_bits.restore(saved.layer_bits)
        return True

    def _set_awake(self, bodies: list[Handle], keys: list[Key] | None) -> None:
        self.awake = bodies  # in the last step. It stays the same list while they are the same
        self._awake_keys, self._awake_rows = keys, rows_of(bodies)

    def _use(self, world: Any) -> None:
        self._world = self.queries.world = self.joints.world = world
        world.physics_hooks = _Hooks(self._seams, self._spinners, self._parts)
        world.event_handler = self._touches.collector

    def _shapes(self, saved: Mapping[int, HandleSnapshot], bodies: Mapping[int, Handle]) -> Shapes:
        parts = (
            (number, key, self._parts[key])
            for row, it in saved.items()
            for number, key in zip(it.colliders, bodies[row].colliders, strict=True)
        )
        return Shapes(self._world, parts)

    def _measure(self, body: Handle, solids: list[Solid], volumes: list[float]) -> None:
        """Note the sizes that say when a body is fast."""
        center, radius, thickness = from_vector(body.native.local_center_of_mass), 0.0, math.inf
        for key, solid, volume in zip(body.colliders, solids, volumes, strict=True):
            part, kind = self._parts[key], solid.shape.kind
            half = from_vector(part.shape.compute_aabb(_IDENTITY).half_extents)
            least, middle, most = sorted(half)
            reach = most if kind == "ball" else glm.length(half)
            radius = max(radius, glm.distance(part.pose.position, center) + reach)
            if kind == "trimesh":
                least = _MESH_THICKNESS
            elif kind == "convex_hull":  # it may be a thin slab that lies across its box
                least = min(least, volume / (8 * middle * most))
            thickness = min(thickness, least)
        kinds, motions, row = [solid.shape.kind for solid in solids], self._motions, body.row
        motions.radius[row], motions.thickness[row] = radius, thickness
        motions.lever[row] = 0 if kinds == ["ball"] else radius
        body.is_round = len(kinds) == 1 and kinds[0] in ("ball", "capsule", "cylinder", "cone")
        motions.is_mesh[row] = "trimesh" in kinds

    def _apply_loads(self, body: Handle) -> None:
        """Give a body the mass of its loads and its ballast. Its points keep their velocities."""
        it, (ballast, inertia) = body.native, body.ballast
        added = rapier.MassProperties(list(self.middle_of(body)), ballast, [inertia] * 3)
        before, pose = from_vector(it.center_of_mass), self.pose(body)
        for mass, at in body.loads.values():
            added += rapier.MassProperties(list(at), mass, [mass * _LOAD_RADIUS**2] * 3)
        it.set_additional_mass_properties(added, True)
        it.recompute_mass_properties_from_colliders(self._world.colliders)
        velocity = glm.cross(from_vector(it.angvel), from_vector(it.center_of_mass) - before)
        it.linvel = list(from_vector(it.linvel) + velocity)
        it.reset_forces(True)
        it.reset_torques(True)
        for mass, at in body.loads.values():  # a rider weighs the same whatever the body's scale
            point = pose.position - self.queries.origin + glm.dvec3(pose.rotation * at)
            weight = self.gravity * mass * (1 - float(it.gravity_scale))
            it.add_force_at_point(list(weight), list(point), True)
        # Recycled contact points are measured from the old centre of mass.
        self._changed[body], self._may_recycle = None, False

    def _read_changed(self) -> None:
        if self._changed:
            bodies, self._changed = list(self._changed), {}
            rows = self._motions.read(bodies)
            self._ccd.flag_bullets(bodies, rows, glm.length(self.gravity))
            for body in bodies if self._spinning else ():
                self._spinning.pop(body, None)
            self._note_spins(bodies, rows)

    def _note_spins(self, bodies: list[Handle], rows: Ints) -> None:
        fast = np.flatnonzero(self._motions.spin_fast(rows)).tolist()
        self._spinning |= {bodies[index]: None for index in fast}

    def _note_move(self, body: Handle) -> None:
        self._changed[body], self.queries.is_stale = None, True
        self._note_tiles(body)

    def _note_tiles(self, body: Handle) -> None:
        if body.kind in ("fixed", "kinematic"):
            for collider in body.colliders:
                if not self._parts[collider].trigger:
                    self._seams.note_move(collider)

    def _forget(self, collider: Key) -> None:
        del self._parts[collider]
        self._seams.remove(collider)


def _rows_of(bodies: Iterable[Handle]) -> list[int]:
    return [it.row for it in bodies if not it.is_removed]


_IDENTITY = to_isometry(glm.dvec3(), UPRIGHT)
