"""Casts rays and shapes, and tests overlaps, against the solver's colliders."""

from collections.abc import Collection
from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import UPRIGHT
from engine.physics.solver.conversions import from_vector, to_isometry
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.layers import LayerBits, Layers
from engine.physics.solver.recent import RecentColliders, Tree

_RESTING_DEPTH = 0.01  # metres that a body may sink into what it only rests on
_FURTHEST = 1e30  # metres
_COPY_COST = 200  # colliders that Rapier updates in the time that it takes to copy one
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


class Contact(NamedTuple):
    """What a ray or a moving shape met."""

    entity: int
    body: Handle
    distance: float
    normal: glm.dvec3


class Queries:
    """Answers spatial queries. Its points are in world space."""

    def __init__(self, world: Any, parts: dict[Key, Part], layer_bits: LayerBits) -> None:
        self.world, self.parts, self._layer_bits = world, parts, layer_bits
        self.origin = glm.dvec3()  # of Rapier's coordinates, in the world
        self.recent = RecentColliders(parts)

    def note_move(self, body: Handle) -> None:
        """Note that a body has moved since the last step."""
        for collider in body.colliders:
            self.recent.add(collider)

    def pipeline(self) -> Any:
        """Return Rapier's query pipeline, up to date."""
        if self.recent.keys:
            self.world.update_query_pipeline()
            self.recent.reset()
        return self.world.query_pipeline

    def met_by(self, layers: Layers) -> Any:
        """Return Rapier's filter for what a collider with these layers meets."""
        return _ALL.groups(self._layer_bits.groups(layers))

    def sphere_cast(
        self, start: glm.dvec3, direction: glm.dvec3, radius: float, reach: float, only: QueryFilter
    ) -> tuple[Contact, glm.dvec3] | None:
        """Return a moving ball's first hit within `reach` metres and where it touches, or None.

        It passes through what its centre starts in, and what it touches but is moving away from.
        """
        center, reach = start - self.origin, min(reach, _FURTHEST)
        hits = [_sphere_cast(it, center, direction, radius, reach, only) for it in self._trees()]
        first = min(filter(None, hits), key=lambda it: it[0].distance, default=None)
        return first and (first[0], first[1] + self.origin)

    def in_sphere(self, center: glm.dvec3, radius: float, only: QueryFilter) -> set[int]:
        """Find the entities whose colliders a ball overlaps."""
        place, ball = to_isometry(center - self.origin, UPRIGHT), rapier.SharedShape.ball(radius)
        met: list[Part] = []
        for pipeline, parts, outdated in self._trees():
            found: list[Key] = []
            pipeline.intersect_shape(place, ball, found.append)
            met += [parts[it] for it in found if it not in outdated]
        return {part.entity for part in met if only.allows(part)}

    def are_overlapping(self, body: Handle, other: Handle) -> bool:
        """Return whether a body's solids reach into another's."""
        pipeline = self.pipeline()
        only = _ALL.exclude_sensors().predicate(lambda it, _: self.parts[it].body is other)
        for part in (self.parts[it] for it in body.colliders if not self.parts[it].trigger):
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
        ray, reach = rapier.Ray(list(start - self.origin), list(direction)), min(reach, _FURTHEST)
        kinds, first = self.met_by(layers) if layers else _ALL, None
        for tree in self._trees():
            if found := _ray(tree, ray, reach, kinds, allowed):
                part, reach, normal = found
                first = _contact(part, reach, glm.faceforward(normal, direction, normal))
        return first

    def is_mesh(self, collider: Key) -> bool:
        """Return whether a collider is made of triangles, and so is hollow."""
        return self.parts[collider].triangles > 0

    def contact(self, collider: Key, distance: float, normal: glm.dvec3) -> Contact:
        """Describe a contact with a collider."""
        return _contact(self.parts[collider], distance, normal)

    def _trees(self) -> list[Tree]:
        """Return the trees that together have every collider where it is now."""
        if not 0 < len(self.recent.keys) * _COPY_COST <= len(self.parts):
            return [Tree(self.pipeline(), self.parts)]
        older = Tree(self.world.query_pipeline, self.parts, self.recent.keys)
        return [older, self.recent.tree(self.world)]


def _contact(part: Part, distance: float, normal: glm.dvec3) -> Contact:
    return Contact(part.entity, part.body, distance, normal)


def _ray(
    tree: Tree, ray: Any, reach: float, kinds: Any, allowed: QueryFilter
) -> tuple[Part, float, glm.dvec3] | None:
    (pipeline, parts, outdated), inside = tree, set[Key]()
    only = kinds.predicate(
        lambda it, _: not (it in inside or it in outdated) and allowed.allows(parts[it])
    )
    while found := pipeline.cast_ray_and_get_normal(ray, reach, True, only):
        collider, hit = found
        if hit.toi > 0:
            return parts[collider], hit.toi, from_vector(hit.normal)
        inside.add(collider)
    return None


def _sphere_cast(
    tree: Tree,
    center: glm.dvec3,
    direction: glm.dvec3,
    radius: float,
    reach: float,
    only: QueryFilter,
) -> tuple[Contact, glm.dvec3] | None:
    (pipeline, parts, outdated), passed = tree, list[Key]()
    pipeline.intersect_point(list(center), passed.append)
    passed = [it for it in passed if not parts[it].triangles]
    allowed = _ALL.predicate(
        lambda it, _: not (it in passed or it in outdated) and only.allows(parts[it])
    )
    options = rapier.ShapeCastOptions(reach, 0, False, True)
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
    return _contact(parts[collider], distance, normal), from_vector(point)
