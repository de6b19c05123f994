"""Finds how far a ball round a camera can go before it meets a wall."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyglm import glm

from engine.components import Character, Collider
from engine.components.transform import lineage, transform_of
from engine.maths.arrays import Floats
from engine.physics import body_holding
from engine.physics.hit import Hit, Only
from engine.world.journal import component_of

if TYPE_CHECKING:
    from engine.physics.casts import Casts

_AXES = [glm.dvec3(*it) * sign for it in ((1, 0, 0), (0, 1, 0), (0, 0, 1)) for sign in (1, -1)]
_PUSHES = 3  # one for each wall of a corner
_SKIN = 1e-3  # metres by which a ball stops short, so that it starts its next cast clear


class CameraProbe:
    """Casts a ball for one frame. It passes through a target, and what that would pass through."""

    def __init__(
        self, casts: "Casts | None", radius: float, target: int, ignores: Iterable[str]
    ) -> None:
        self._casts, self._radius, self._target = casts, radius, transform_of(target)
        body = body_holding(target) or target
        self._layers, self._ignores = _layers(body)
        self._layers = self._layers or {"default"}
        self._ignores.update(ignores)
        self._passed = [target, body]

    def room(self, start: glm.dvec3, direction: glm.dvec3, reach: float) -> float:
        """Return how far the ball gets along a unit `direction`, up to `reach`."""
        hit = self._cast(start, direction, reach + _SKIN) if reach > 0 else None
        return min(max(hit.distance - _SKIN, 0), reach) if hit else reach

    def cleared(self, center: glm.dvec3) -> glm.dvec3:
        """Return the nearest place to `center` where the ball is in no wall, if one is near."""
        for _ in range(_PUSHES):
            if not self._casts or not any(
                map(self._blocks, self._casts.overlapping(center, self._radius, Only(self._passed)))
            ):
                break
            for axis in _AXES:
                if hit := self._cast(center, axis, _SKIN):
                    depth = self._radius - glm.distance(center, glm.dvec3(*hit.point))
                    away = glm.dvec3(*hit.normal)
                    center = center + away * self._ray_room(center, away, depth + 2 * _SKIN)
        return center

    def _ray_room(self, start: glm.dvec3, direction: glm.dvec3, reach: float) -> float:
        """Return `reach`, or less where that would end over half way to another wall."""
        hit = self._cast(start, direction, 2 * reach, is_ray=True) if reach > 0 else None
        return hit.distance / 2 if hit else max(reach, 0)

    def _cast(
        self, start: glm.dvec3, direction: glm.dvec3, reach: float, *, is_ray: bool = False
    ) -> Hit | None:
        radius = 0 if is_ray else self._radius
        while self._casts and (
            hit := self._casts.cast(start, direction, radius, reach, Only(self._passed))
        ):
            if self._blocks(hit.entity):
                return hit
            self._passed.append(hit.entity)
        return None

    def _blocks(self, entity: int) -> bool:
        layers, ignores = _layers(entity)
        if (layers or {"default"}) & self._ignores or ignores & self._layers:
            return False
        return self._target not in lineage(transform_of(entity))


def is_in_sight(casts: "Casts | None", eye: Floats, point: Floats, entity: int) -> bool:
    """Return whether no collider, apart from an entity's own, hides a point from an eye."""
    start, way = glm.dvec3(*eye), glm.dvec3(*(point - eye))
    reach = glm.length(way) - 2 * _SKIN  # so that a surface does not hide a point on it
    probe = CameraProbe(casts, 0, entity, ())
    return reach <= 0 or probe.room(start, glm.normalize(way), reach) == reach


def _layers(entity: int) -> tuple[set[str], set[str]]:
    """Return the layers that an entity is on, apart from the default, and those that it ignores."""
    solids = [it for it in (component_of(entity, Character), component_of(entity, Collider)) if it]
    return {it.layer for it in solids} - {"default"}, {name for it in solids for name in it.ignores}
