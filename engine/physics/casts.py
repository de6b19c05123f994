"""Answers the game's rays, sphere casts and overlap tests."""

from pyglm import glm

from engine.components.vector import Vector
from engine.physics import body_holding
from engine.physics.bodies import Bodies
from engine.physics.hit import Hit, Only
from engine.physics.layer_names import LayerNames
from engine.physics.solver import Contact, Queries, QueryFilter

_THINNEST = 1e-6  # metres: a sphere with a smaller radius is cast as a ray


class Casts:
    """Tests the colliders of one world, where they are after the last step."""

    def __init__(self, queries: Queries, bodies: Bodies, layer_names: LayerNames) -> None:
        self._queries, self._bodies, self._layer_names = queries, bodies, layer_names

    def cast(
        self, start: glm.dvec3, direction: glm.dvec3, radius: float, reach: float, only: Only
    ) -> Hit | None:
        """Return what a sphere meets first, or with no `radius`, a ray. `direction` is a unit."""
        if radius < _THINNEST:
            met = self._queries.ray(start, direction, reach, self._filter(only))
            return _hit(met, start + direction * met.distance) if met else None
        found = self._queries.sphere_cast(start, direction, radius, reach, self._filter(only))
        return _hit(*found) if found else None

    def overlapping(self, center: glm.dvec3, radius: float, only: Only) -> list[int]:
        """Return the entities whose colliders a sphere overlaps, oldest first."""
        return sorted(self._queries.in_sphere(center, max(radius, _THINNEST), self._filter(only)))

    def room(self, start: glm.dvec3, direction: glm.dvec3, reach: float, ignored: int) -> float:
        """Return how far a ray gets, up to `reach`."""
        met = self._queries.ray(start, direction, reach, self._filter(Only([ignored])))
        return met.distance if met else reach

    def _filter(self, only: Only) -> QueryFilter:
        if only.layers:
            self._layer_names.check_spelling(only.layers)
        own = self._bodies.handles_of(only.ignored)
        return QueryFilter(only.ignored, own, only.triggers, only.layers)


def _hit(met: Contact, point: glm.dvec3) -> Hit:
    body = body_holding(met.entity)
    return Hit(met.entity, Vector(point), Vector(met.normal), met.distance, body)
