"""Makes the queries of one Character, with filters that last from step to step."""

import functools
from collections.abc import Callable, Collection, Iterable
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import Shape
from engine.physics.solver.conversions import from_vector, to_shape
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.layers import Layers
from engine.physics.solver.queries import Contact, Queries, QueryFilter

BodyFilter = Callable[[Handle], bool]  # says which bodies a query can meet
# A ray's x and z offsets, and the distance, the normal, the entity and the body of its hit.
Foothold = tuple[float, float, float, tuple[float, ...], int, Handle]

_IMPRECISE = 0.002  # metres: a shorter cast's hit and normal on a large face can be false
_UPRIGHT = rapier.Rotation3.identity()
_INSIDE = rapier.ShapeCastOptions(1e-6, 0, True, True)


class Probe:
    """Tests upright shapes, at points in world space, against what a Character can meet.

    It passes through its `capsule`, the `carried` body of its Colliders, what a joint lets pass
    through that, and the layers that it ignores. A `body_filter` leaves out more.
    """

    def __init__(self, queries: Queries, capsule: Handle, carried: Handle, layers: Layers) -> None:
        self._queries, self._parts, self._layers = queries, queries.parts, layers
        self._carried, self._made_for = carried, _parts_of(carried)
        self._own = [capsule, carried, *self._made_for[1]]
        self._all = queries.met_by(layers).exclude_rigid_body(capsule.key)
        if any(self._made_for):  # Rapier leaves out only one body without calling back
            parts, own = self._parts, self._own
            self._all = self._all.predicate(lambda it, _: parts[it].body not in own)
        self._solids, self._triggers = self._all.exclude_sensors(), self._all.exclude_solids()

    @property
    def is_outdated(self) -> bool:
        """Whether it must be made again, since what it passes through has changed."""
        return self._made_for != _parts_of(self._carried)

    def ray(
        self, start: glm.dvec3, direction: glm.dvec3, reach: float, passing: Handle | None = None
    ) -> Contact | None:
        """Return the first solid on a ray, but not one that it starts in or is `passing`."""
        queries = self._queries
        if passing is None:
            ray = rapier.Ray(list(start - queries.origin), list(direction))
            found = queries.pipeline().cast_ray_and_get_normal(ray, reach, True, self._solids)
            if not found:
                return None
            part, hit = self._parts[found[0]], found[1]
            if (distance := hit.toi) > 0:
                normal = glm.dvec3(hit.normal.to_tuple())
                normal = glm.faceforward(normal, direction, normal)
                return Contact(part.entity, part.body, distance, normal)
        own = [*self._own, passing] if passing else self._own
        return queries.ray(start, direction, reach, QueryFilter(own=own), self._layers)

    def rays_down(
        self, start: glm.dvec3, offsets: Iterable[tuple[float, float]], reach: float
    ) -> list[Foothold]:
        """Return what `ray` finds straight down from each of these x and z offsets from `start`."""
        (x, y, z), cast = (
            start - self._queries.origin,
            self._queries.pipeline().cast_ray_and_get_normal,
        )
        found, parts, solids = [], self._parts, self._solids
        for dx, dz in offsets:
            if met := cast(rapier.Ray((x + dx, y, z + dz), (0.0, -1.0, 0.0)), reach, True, solids):
                part, distance, normal = parts[met[0]], met[1].toi, met[1].normal.to_tuple()
                if distance > 0 and normal[1] > 0:
                    found.append((dx, dz, distance, normal, part.entity, part.body))
                elif it := self.ray(start + glm.dvec3(dx, 0, dz), glm.dvec3(0, -1, 0), reach):
                    found.append((dx, dz, it.distance, tuple(it.normal), it.entity, it.body))
        return found

    def in_box(self, middle: glm.dvec3, half_size: glm.dvec3) -> list[Part]:
        """Find the solids and the triggers that reach into a box."""
        found: list[Key] = []
        queries = self._queries
        place = rapier.Isometry3(list(middle - queries.origin), _UPRIGHT)
        box = rapier.SharedShape.cuboid(*half_size)
        queries.pipeline().intersect_shape(place, box, found.append, self._all)
        return list(map(self._parts.__getitem__, found))

    def overlapping(
        self,
        shape: Shape,
        at: glm.dvec3,
        body_filter: BodyFilter | None = None,
        *,
        solids: bool,
        triggers: bool,
    ) -> set[int]:
        """Find the entities whose solids or triggers a shape overlaps."""
        found = list[Key]()
        kinds = self._all if solids and triggers else self._solids if solids else self._triggers
        self._queries.pipeline().intersect_shape(
            self._at(shape, at),
            _native(shape.kind, shape.sizes),
            found.append,
            self._only(kinds, body_filter),
        )
        return {self._parts[it].entity for it in found}

    def triggers_along(self, shape: Shape, start: glm.dvec3, motion: glm.dvec3) -> set[int]:
        """Find the entities whose triggers a moving shape touches."""
        met, native = set[Key](), _native(shape.kind, shape.sizes)
        options, place = rapier.ShapeCastOptions(1, 0, True, False), self._at(shape, start)
        while found := self._queries.pipeline().cast_shape(
            place, list(motion), native, options, self._only(self._triggers, None, met)
        ):
            met.add(found[0])
        return {self._parts[it].entity for it in met}

    def penetration(self, shape: Shape, at: glm.dvec3, body_filter: BodyFilter) -> Contact | None:
        """Find a solid that a shape is in, with the direction and the distance of the way out."""
        queries, place, native = (
            self._queries,
            self._at(shape, at),
            _native(shape.kind, shape.sizes),
        )
        only = self._only(self._solids, body_filter)
        if not (found := queries.pipeline().cast_shape(place, (0, -1, 0), native, _INSIDE, only)):
            return None
        hit = found[1]
        normal, theirs, ours = map(from_vector, (hit.normal1, hit.witness1, hit.witness2))
        depth = glm.dot(queries.origin + theirs - (at + shape.pose.position + ours), normal)
        return queries.contact(found[0], max(depth, 0), normal)

    def sweep(
        self,
        shape: Shape,
        start: glm.dvec3,
        motion: glm.dvec3,
        gap: float,
        body_filter: BodyFilter | None,
    ) -> Contact | None:
        """Return the first solid that a capsule comes within `gap` of, or None.

        The contact's `distance` is a fraction of `motion`.
        """
        place, native, left = self._at(shape, start), _native(shape.kind, shape.sizes), set[Key]()
        closer = [gap / 4, -gap / 4]  # the gaps to try next. Below zero, the capsule is thinner
        only = self._only(self._solids, body_filter)
        options = rapier.ShapeCastOptions(1, gap, False, True)
        while found := self._queries.pipeline().cast_shape(
            place, list(motion), native, options, only
        ):
            collider, hit = found
            normal, witness = from_vector(hit.normal1), from_vector(hit.witness1)
            if hit.time_of_impact * glm.length(motion) >= _IMPRECISE:
                return self._queries.contact(collider, hit.time_of_impact, normal)
            is_mesh = self._queries.is_mesh(collider)
            # A little further on, the face of a mesh that is in its way is the nearest one.
            ahead = start + glm.normalize(motion) * gap * is_mesh
            exact = self._normal_towards(shape, ahead, collider, witness)
            if glm.dot(exact, motion) <= 0 or (is_mesh and not closer):
                return self._queries.contact(
                    collider, hit.time_of_impact, exact if any(exact) else normal
                )
            if is_mesh:  # it is moving away from that face, but there may be others
                margin, (half, radius) = closer.pop(0), shape.sizes
                options = rapier.ShapeCastOptions(1, max(margin, 0), False, True)
                native = to_shape(shape._replace(sizes=(half, max(radius + min(margin, 0), 0))))
            else:
                left.add(collider)
                only = self._only(self._solids, body_filter, left)
        return None

    def _normal_towards(
        self, capsule: Shape, at: glm.dvec3, collider: Key, near: glm.dvec3
    ) -> glm.dvec3:
        """Return the direction from a collider to a capsule's axis, or zero if the two meet."""
        middle, half = at - self._queries.origin + capsule.pose.position, capsule.sizes[0]
        only, away = rapier.QueryFilter().predicate(lambda it, _: it == collider), glm.dvec3()
        for _ in range(2):
            on_axis = middle + glm.dvec3(0, min(max(near.y - middle.y, -half), half), 0)
            if found := self._queries.pipeline().project_point(list(on_axis), True, only):
                away = on_axis - (near := from_vector(found[1].point))
        return glm.normalize(away) if glm.length(away) > _IMPRECISE else glm.dvec3()

    def _only(
        self, kinds: Any, body_filter: BodyFilter | None, passed: Collection[Key] = ()
    ) -> Any:
        if not (body_filter or passed):
            return kinds

        def counts(collider: Key, _: object) -> bool:
            body = self._parts[collider].body
            is_met = body not in self._own and collider not in passed
            return is_met and (not body_filter or body_filter(body))

        return kinds.predicate(counts)

    def _at(self, shape: Shape, place: glm.dvec3) -> Any:
        return rapier.Isometry3(list(place - self._queries.origin + shape.pose.position), _UPRIGHT)


def _parts_of(carried: Handle) -> tuple[bool, list[Handle]]:
    """Return whether a body has colliders, and the bodies that its joints let pass through it."""
    if not carried.joints:
        return bool(carried.colliders), []
    joined = [it.across(carried) for it in carried.joints if not it.spec.collide]
    return bool(carried.colliders), joined


@functools.lru_cache(256)
def _native(kind: str, sizes: tuple[float, ...]) -> Any:
    return to_shape(Shape(kind, sizes))
