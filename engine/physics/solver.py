"""Rapier, in the engine's terms. Its quaternions are (x, y, z, w), and its numbers have 32 bits."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import UPRIGHT, Pose, Shape, box_along

Handle = Any  # of a body or a collider

_DENSITY = 40  # kilograms a cubic metre: a wooden crate's, which a person can push
_ALL = rapier.QueryFilter()
_SOLID = rapier.QueryFilter().exclude_sensors()
_IMMOVABLE = rapier.QueryFilter.exclude_dynamic().exclude_sensors()
_TYPES = {
    "fixed": rapier.RigidBodyType.FIXED,
    "kinematic": rapier.RigidBodyType.KINEMATIC_POSITION_BASED,
    "dynamic": rapier.RigidBodyType.DYNAMIC,
}
_PAIRS = rapier.ActiveCollisionTypes
_SEEN_BY_TRIGGERS = _PAIRS.default_types() | _PAIRS.KINEMATIC_FIXED | _PAIRS.KINEMATIC_KINEMATIC
# A ball would otherwise bump over the seams of a flat floor.
_SMOOTH_SEAMS = (
    rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
    | rapier.TriMeshFlags.MERGE_DUPLICATE_VERTICES
    | rapier.TriMeshFlags.DELETE_DEGENERATE_TRIANGLES
)


class Solid(NamedTuple):
    entity: int
    shape: Shape
    trigger: bool = False
    friction: float = 0.6
    bounce: float = 0


class Contact(NamedTuple):
    """What a ray or a moving shape met."""

    entity: int
    body: Handle
    distance: float
    normal: glm.dvec3


class Solver:
    def __init__(self, step: float) -> None:
        world: Any = rapier.PhysicsWorld()  # its stubs refuse what its setters take
        self._world = world
        world.integration_parameters.dt = step
        world.set_num_threads(1)  # a software rasteriser needs the others
        world.event_handler = self._events = rapier.ChannelEventCollector()
        self._solids: dict[Handle, tuple[int, Handle]] = {}  # each one's entity and body
        self._pairs: dict[frozenset[Handle], tuple[int, int]] = {}
        self._gravity: object = None
        self._queries_are_stale = False

    def add(self, pose: Pose) -> Handle:
        """A fixed body with no shape."""
        return self._world.add_body(rapier.RigidBody.fixed().position(_isometry(pose)))

    def has(self, body: Handle) -> bool:
        return self._body(body) is not None

    def remove(self, body: Handle) -> None:
        for collider in self._body(body).colliders:
            del self._solids[collider]
        self._world.remove_body(body)
        self._queries_are_stale = True

    def shape(self, body: Handle, solids: list[Solid], mass: float | None = None) -> None:
        """Give a body these in place of what it had."""
        world = self._world
        for old in self._body(body).colliders:
            world.remove_collider(old)
            del self._solids[old]
        weighed = [solid for solid in solids if not solid.trigger] or solids
        built = [_built(solid.shape) for solid in solids]
        volumes = [
            max(abs(shape.mass_properties(1).mass), 1e-6) * any(solid is it for it in weighed)
            for solid, (shape, _) in zip(solids, built, strict=True)
        ]
        density = mass / sum(volumes) if mass and solids else _DENSITY
        for solid, (shape, pose), volume in zip(solids, built, volumes, strict=True):
            builder = (
                rapier.Collider.new(shape)
                .position(_isometry(pose))
                .mass(density * volume)
                .sensor(solid.trigger)
                .friction(solid.friction)
                .restitution(solid.bounce)
                .restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
                .active_events(rapier.ActiveEvents.COLLISION_EVENTS)
            )
            if solid.trigger:
                builder = builder.active_collision_types(_SEEN_BY_TRIGGERS)
            self._solids[world.add_collider(builder, body)] = solid.entity, body
        self._body(body).recompute_mass_properties_from_colliders(world.colliders)
        self._queries_are_stale = True

    def tune(
        self, body: Handle, kind: str, damping: float = 0, gravity: float = 1, upright: bool = False
    ) -> None:
        it = self._body(body)
        it.body_type, it.gravity_scale, it.ccd_enabled = _TYPES[kind], gravity, kind == "dynamic"
        it.linear_damping = it.angular_damping = damping
        it.enabled_rotations = not upright, True, not upright
        it.wake_up(True)

    def pose(self, body: Handle) -> Pose:
        it = self._body(body)
        x, y, z, w = it.rotation.to_tuple()
        return Pose(glm.dvec3(*it.translation.to_tuple()), glm.dquat(w, x, y, z))

    def put(self, body: Handle, pose: Pose) -> None:
        """At once, past whatever lies between."""
        it = self._body(body)
        it.position = _isometry(pose)
        it.wake_up(True)
        self._queries_are_stale = True

    def steer(self, body: Handle, pose: Pose) -> None:
        """Where a kinematic body will be after the next step."""
        self._body(body).set_next_kinematic_position(_isometry(pose))

    def motion(self, body: Handle) -> tuple[float, ...]:
        """Its velocity, and its spin in radians a second."""
        it = self._body(body)
        return (*it.linvel.to_tuple(), *it.angvel.to_tuple())

    def set_motion(self, body: Handle, velocity: Iterable[float], spin: Iterable[float]) -> None:
        it = self._body(body)
        it.linvel, it.angvel = tuple(velocity), tuple(spin)
        it.wake_up(True)

    def push(self, body: Handle, impulse: Iterable[float], at: Iterable[float] | None) -> None:
        if at is None:
            self._body(body).apply_impulse(tuple(impulse), True)
        else:
            self._body(body).apply_impulse_at_point(tuple(impulse), tuple(at), True)

    def mass(self, body: Handle) -> float:
        """0 for one that cannot be pushed."""
        it = self._body(body)
        return float(it.mass) if it.is_dynamic else 0

    def awake(self) -> list[Handle]:
        return list(self._world.active_bodies())

    def step(self, gravity: tuple[float, float, float]) -> list[tuple[tuple[int, int], bool]]:
        """Returns the pairs of entities whose solids met, with True, or parted."""
        if gravity != self._gravity:
            self._world.gravity = self._gravity = gravity
            self._world.wake_up_all(True)
        self._world.step()
        self._queries_are_stale = False
        news = []
        for event in self._events.drain_collision_events():
            one, other = event.collider1, event.collider2
            key = frozenset((one, other))
            if not event.started:
                news += [(self._pairs.pop(key), False)] if key in self._pairs else []
            elif key not in self._pairs and one in self._solids and other in self._solids:
                self._pairs[key] = self._solids[one][0], self._solids[other][0]
                news.append((self._pairs[key], True))
        return news

    def ray(
        self,
        origin: glm.dvec3,
        direction: glm.dvec3,
        reach: float,
        ignored: Collection[int] = (),
        *,
        own: Collection[Handle] = (),
        triggers: bool = False,
    ) -> Contact | None:
        """It passes through what it starts in, the `ignored` entities and the `own` bodies."""
        ray, inside = rapier.Ray(list(origin), list(direction)), set()

        def counts(collider: Handle, _: object) -> bool:
            entity, body = self._solids[collider]
            return not (collider in inside or entity in ignored or body in own)

        only = (_ALL if triggers else _SOLID).predicate(counts)
        while found := self._queries().cast_ray_and_get_normal(ray, min(reach, 1e30), True, only):
            collider, hit = found
            if hit.toi > 0:
                normal = glm.dvec3(*hit.normal.to_tuple())
                facing = glm.faceforward(normal, direction, normal)
                return Contact(*self._solids[collider], hit.toi, facing)
            inside.add(collider)
        return None

    def sweep(
        self, shape: Shape, start: glm.dvec3, way: glm.dvec3, gap: float, own: Collection[Handle]
    ) -> Contact | None:
        """What an upright shape first comes within `gap` of. The `distance` is a share of `way`."""
        options = rapier.ShapeCastOptions(1, gap, False, True)
        only = self._apart_from(own, _SOLID)
        found = self._queries().cast_shape(
            _at(shape, start), list(way), _shared(shape), options, only
        )
        if not found:
            return None
        normal = glm.dvec3(*found[1].normal1.to_tuple())
        return Contact(*self._solids[found[0]], found[1].time_of_impact, normal)

    def penetration(self, shape: Shape, at: glm.dvec3, own: Collection[Handle]) -> Contact | None:
        """The way out of something that cannot itself be pushed away, and how far it is."""
        options, place = rapier.ShapeCastOptions(1e-6, 0, True, True), _at(shape, at)
        only = self._apart_from(own, _IMMOVABLE)
        found = self._queries().cast_shape(place, (0, -1, 0), _shared(shape), options, only)
        if not found:
            return None
        hit = found[1]
        normal = glm.dvec3(*hit.normal1.to_tuple())
        theirs, ours = (glm.dvec3(*it.to_tuple()) for it in (hit.witness1, hit.witness2))
        depth = glm.dot(theirs - (at + shape.pose.position + ours), normal)
        return Contact(*self._solids[found[0]], max(depth, 0), normal)

    def overlapping(
        self, shape: Shape, at: glm.dvec3, own: Collection[Handle], *, triggers: bool
    ) -> set[int]:
        found: set[int] = set()
        self._queries().intersect_shape(
            _at(shape, at),
            _shared(shape),
            lambda collider: found.add(self._solids[collider][0]),
            self._apart_from(own, _ALL if triggers else _SOLID),
        )
        return found

    def _apart_from(self, own: Collection[Handle], among: Any) -> Any:
        return among.predicate(lambda collider, _: self._solids[collider][1] not in own)

    def _queries(self) -> Any:
        if self._queries_are_stale:
            self._world.update_query_pipeline()
            self._queries_are_stale = False
        return self._world.query_pipeline

    def _body(self, body: Handle) -> Any:
        return self._world.rigid_bodies.get(body)


def _isometry(pose: Pose) -> Any:
    return rapier.Isometry3(list(pose.position), rapier.Rotation3(*pose.rotation))


def _at(shape: Shape, place: glm.dvec3) -> Any:
    return _isometry(Pose(place + shape.pose.position, UPRIGHT))


def _built(shape: Shape) -> tuple[Any, Pose]:
    try:
        return _shared(shape), shape.pose
    except rapier.MeshConversionError:
        if shape.kind != "convex_hull" or shape.points is None:
            raise
        box = box_along(shape.points)  # it takes a hull as slender as a wire for a line
        return _shared(box), box.pose


def _shared(shape: Shape) -> Any:
    if shape.points is None:
        name = "capsule_y" if shape.kind == "capsule" else shape.kind
        return getattr(rapier.SharedShape, name)(*shape.sizes)
    points = np.ascontiguousarray(shape.points, np.float32)
    if shape.triangles is None:
        return rapier.SharedShape.convex_hull(points)
    return rapier.SharedShape.trimesh(points, np.array(shape.triangles), _SMOOTH_SEAMS)
