"""Casts rays and shapes, and tests overlaps, against the solver's colliders."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import UPRIGHT, Shape
from engine.physics.solver.conversions import from_vector, to_isometry, to_shape
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.layers import LayerBits, Layers

BodyFilter = Callable[[Handle], bool]  # says which bodies a query can meet

_IMPRECISE = 0.002  # metres: a shorter cast's hit and normal on a large face can be false
_RESTING_DEPTH = 0.01  # metres that a body may sink into what it only rests on
_FURTHEST = 1e30  # metres
_ALL = rapier.QueryFilter()


class QueryFilter(NamedTuple):
    """Says which colliders one of the game's queries can meet."""

    ignored: Collection[int] = ()  # entities
    own: Collection[Handle] = ()  # bodies, which are ignored too
    triggers: bool = False
    layers: Collection[str] | None = None  # None for all of them

    def allows(self, part: Part) -> bool:
        return (
            (self.triggers or not part.trigger)
            and (self.layers is None or part.layers.layer in self.layers)
            and not (part.entity in self.ignored or part.body in self.own)
        )


class _Filters(NamedTuple):
    """Rapier's filters for what a collider on some layer meets."""

    all: Any
    solids: Any
    triggers: Any


class Contact(NamedTuple):
    """What a ray or a moving shape met."""

    entity: int
    body: Handle
    distance: float
    normal: glm.dvec3


class Queries:
    """Answers spatial queries. The shapes that it takes are upright, at a point in world space."""

    def __init__(self, world: Any, parts: dict[Key, Part], layer_bits: LayerBits) -> None:
        self.world, self._parts, self._layer_bits = world, parts, layer_bits
        self.origin = glm.dvec3()  # of Rapier's coordinates, in the world
        self.is_stale = False  # colliders have come or moved since the last step

    def pipeline(self) -> Any:
        """Return Rapier's query pipeline, up to date."""
        if self.is_stale:
            self.world.update_query_pipeline()
            self.is_stale = False
        return self.world.query_pipeline

    def filters(self, layers: Layers) -> _Filters:
        """Return Rapier's filters for what a collider with these layers meets."""
        met = _ALL.groups(self._layer_bits.groups(layers))
        return _Filters(met, met.exclude_sensors(), met.exclude_solids())

    def sphere_cast(
        self, start: glm.dvec3, direction: glm.dvec3, radius: float, reach: float, only: QueryFilter
    ) -> tuple[Contact, glm.dvec3] | None:
        """Return a moving ball's first hit within `reach` metres and where it touches, or None.

        It passes through what its centre starts in, and what it touches but is moving away from.
        """
        pipeline, center, passed = self.pipeline(), start - self.origin, list[Key]()
        pipeline.intersect_point(list(center), passed.append)
        passed = [it for it in passed if not self._is_mesh(it)]
        allowed = _ALL.predicate(lambda it, _: it not in passed and only.allows(self._parts[it]))
        options = rapier.ShapeCastOptions(min(reach, _FURTHEST), 0, False, True)
        ball, place = rapier.SharedShape.ball(radius), to_isometry(center, UPRIGHT)
        if not (found := pipeline.cast_shape(place, list(direction), ball, options, allowed)):
            return None
        collider, hit = found
        distance, normal, point = hit.time_of_impact, from_vector(hit.normal1), hit.witness1
        # On a large face the cast is out by millimetres. The nearest point is exact.
        same = _ALL.predicate(lambda it, _: it == collider)
        for _ in range(2):
            stop = center + direction * distance
            nearest = pipeline.project_point(list(stop), True, same)
            if not nearest or not any(away := stop - from_vector(nearest[1].point)):
                break
            normal, point = glm.normalize(away), nearest[1].point
            if (closing := -glm.dot(normal, direction)) > 0.05:
                distance = min(max(distance + (glm.length(away) - radius) / closing, 0), reach)
        return self._contact(collider, distance, normal), from_vector(point) + self.origin

    def in_sphere(self, center: glm.dvec3, radius: float, only: QueryFilter) -> set[int]:
        """Find the entities whose colliders a ball overlaps."""
        found, place = list[Key](), to_isometry(center - self.origin, UPRIGHT)
        self.pipeline().intersect_shape(place, rapier.SharedShape.ball(radius), found.append)
        return {part.entity for it in found if only.allows(part := self._parts[it])}

    def are_overlapping(self, body: Handle, other: Handle) -> bool:
        """Return whether a body's solids reach into another's."""
        pipeline = self.pipeline()
        only = _ALL.exclude_sensors().predicate(lambda it, _: self._parts[it].body is other)
        for part in (self._parts[it] for it in body.colliders if not self._parts[it].trigger):
            place = body.native.position * to_isometry(*part.pose)
            options = rapier.ShapeCastOptions(1e-6, 0, True, True)
            if found := pipeline.cast_shape(place, (0, -1, 0), part.shape, options, only):
                hit = found[1]
                ours = place.transform_point(hit.witness2)
                depth = from_vector(hit.witness1) - from_vector(ours)
                if glm.dot(depth, from_vector(hit.normal1)) > _RESTING_DEPTH:
                    return True
        return False

    def ray(
        self,
        start: glm.dvec3,
        direction: glm.dvec3,
        reach: float,
        allowed: QueryFilter,
        layers: Layers | None = None,
    ) -> Contact | None:
        """Return a ray's first hit within `reach` metres, or None.

        It passes through what it starts in, and what a collider with `layers` would pass through.
        """
        ray, inside = rapier.Ray(list(start - self.origin), list(direction)), set[Key]()
        only = (self.filters(layers).all if layers else _ALL).predicate(
            lambda it, _: it not in inside and allowed.allows(self._parts[it])
        )
        reach = min(reach, _FURTHEST)
        while found := self.pipeline().cast_ray_and_get_normal(ray, reach, True, only):
            collider, hit = found
            if hit.toi > 0:
                normal = from_vector(hit.normal)
                return self._contact(collider, hit.toi, glm.faceforward(normal, direction, normal))
            inside.add(collider)
        return None

    def sweep(
        self,
        shape: Shape,
        start: glm.dvec3,
        motion: glm.dvec3,
        gap: float,
        body_filter: BodyFilter,
        layers: Layers,
    ) -> Contact | None:
        """Return the first solid that a capsule comes within `gap` of, or None.

        The contact's `distance` is a fraction of `motion`.
        """
        place, native, left = self._at(shape, start), to_shape(shape), set[Key]()
        closer = [gap / 4, -gap / 4]  # the gaps to try next. Below zero, the capsule is thinner
        only = self.filters(layers).solids.predicate(
            lambda it, _: it not in left and body_filter(self._parts[it].body)
        )
        options = rapier.ShapeCastOptions(1, gap, False, True)
        while found := self.pipeline().cast_shape(place, list(motion), native, options, only):
            collider, hit = found
            normal, witness = from_vector(hit.normal1), from_vector(hit.witness1)
            if hit.time_of_impact * glm.length(motion) >= _IMPRECISE:
                return self._contact(collider, hit.time_of_impact, normal)
            is_mesh = self._is_mesh(collider)
            # A little further on, the face of a mesh that is in its way is the nearest one.
            ahead = start + glm.normalize(motion) * gap * is_mesh
            exact = self._normal_towards(shape, ahead, collider, witness)
            if glm.dot(exact, motion) <= 0 or (is_mesh and not closer):
                return self._contact(collider, hit.time_of_impact, exact if any(exact) else normal)
            if is_mesh:  # it is moving away from that face, but there may be others
                margin, (half, radius) = closer.pop(0), shape.sizes
                options = rapier.ShapeCastOptions(1, max(margin, 0), False, True)
                native = to_shape(shape._replace(sizes=(half, max(radius + min(margin, 0), 0))))
            else:
                left.add(collider)
        return None

    def triggers_along(
        self,
        shape: Shape,
        start: glm.dvec3,
        motion: glm.dvec3,
        body_filter: BodyFilter,
        layers: Layers,
    ) -> set[int]:
        """Find the entities whose triggers a moving shape touches."""
        met: set[Key] = set()
        only = self.filters(layers).triggers.predicate(
            lambda it, _: it not in met and body_filter(self._parts[it].body)
        )
        options, place = rapier.ShapeCastOptions(1, 0, True, False), self._at(shape, start)
        while found := self.pipeline().cast_shape(
            place, list(motion), to_shape(shape), options, only
        ):
            met.add(found[0])
        return {self._parts[it].entity for it in met}

    def penetration(
        self, shape: Shape, at: glm.dvec3, body_filter: BodyFilter, layers: Layers
    ) -> Contact | None:
        """Find a solid that a shape is in, with the direction and the distance of the way out."""
        options, place = rapier.ShapeCastOptions(1e-6, 0, True, True), self._at(shape, at)
        only = self._only(body_filter, self.filters(layers).solids)
        found = self.pipeline().cast_shape(place, (0, -1, 0), to_shape(shape), options, only)
        if not found:
            return None
        hit = found[1]
        normal, theirs, ours = map(from_vector, (hit.normal1, hit.witness1, hit.witness2))
        depth = glm.dot(self.origin + theirs - (at + shape.pose.position + ours), normal)
        return self._contact(found[0], max(depth, 0), normal)

    def overlapping(
        self,
        shape: Shape,
        at: glm.dvec3,
        body_filter: BodyFilter,
        layers: Layers,
        *,
        solids: bool,
        triggers: bool,
    ) -> set[int]:
        """Find the entities whose solids or triggers a shape overlaps."""
        found, met = set[int](), self.filters(layers)
        self.pipeline().intersect_shape(
            self._at(shape, at),
            to_shape(shape),
            lambda collider: found.add(self._parts[collider].entity),
            self._only(
                body_filter,
                met.all if solids and triggers else met.solids if solids else met.triggers,
            ),
        )
        return found

    def _normal_towards(
        self, capsule: Shape, at: glm.dvec3, collider: Key, near: glm.dvec3
    ) -> glm.dvec3:
        """Return the direction from a collider to a capsule's axis, or zero if the two meet."""
        middle, half = at - self.origin + capsule.pose.position, capsule.sizes[0]
        only, away = _ALL.predicate(lambda it, _: it == collider), glm.dvec3()
        for _ in range(2):
            on_axis = middle + glm.dvec3(0, min(max(near.y - middle.y, -half), half), 0)
            if found := self.pipeline().project_point(list(on_axis), True, only):
                away = on_axis - (near := from_vector(found[1].point))
        return glm.normalize(away) if glm.length(away) > _IMPRECISE else glm.dvec3()

    def _is_mesh(self, collider: Key) -> bool:
        return bool(self._parts[collider].shape.shape_type == rapier.ShapeType.TRIMESH)

    def _contact(self, collider: Key, distance: float, normal: glm.dvec3) -> Contact:
        part = self._parts[collider]
        return Contact(part.entity, part.body, distance, normal)

    def _only(self, body_filter: BodyFilter, kinds: Any) -> Any:
        return kinds.predicate(lambda collider, _: body_filter(self._parts[collider].body))

    def _at(self, shape: Shape, place: glm.dvec3) -> Any:
        return to_isometry(place - self.origin + shape.pose.position, UPRIGHT)
