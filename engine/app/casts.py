"""Checks the arguments of the App's rays, sphere casts and overlap tests, and asks the physics."""

from collections.abc import Iterable

from pyglm import glm

from engine.app.runtime import Runtime
from engine.components.fields import number, point
from engine.components.physics import layer_names
from engine.physics.hit import Hit, Only


def only(ignore: Iterable[int], triggers: bool, layers: Iterable[str] | None) -> Only:
    """Return the options that all of these queries share, checked."""
    try:
        names = None if layers is None else layer_names(layers)
    except (TypeError, ValueError):
        raise ValueError(f"layers must be the names of layers, or None, not {layers!r}") from None
    return Only(set(ignore), triggers, names)


def cast(
    runtime: Runtime,
    origin: Iterable[float],
    direction: Iterable[float],
    radius: float,
    reach: float,
    options: Only,
) -> Hit | None:
    """Return the first hit of a sphere, or with no `radius`, of a ray."""
    radius = _checked_radius(radius)
    what = "a sphere cast" if radius else "a ray"
    start, way = point(origin, f"{what}'s origin"), glm.dvec3(*point(direction, "a direction"))
    if not any(way) or not reach >= 0:
        raise ValueError(f"{what} needs a direction and a reach, not {direction!r} and {reach!r}")
    if not (casts := runtime.physics.casts()):
        return None
    return casts.cast(glm.dvec3(*start), glm.normalize(way), radius, reach, options)


def overlapping(
    runtime: Runtime, center: Iterable[float], radius: float, options: Only
) -> list[int]:
    """Return the entities whose colliders a sphere overlaps."""
    place, radius = glm.dvec3(*point(center, "a sphere's center")), _checked_radius(radius)
    casts = runtime.physics.casts()
    return casts.overlapping(place, radius, options) if casts else []


def _checked_radius(radius: float) -> float:
    try:
        return number(radius, 0)
    except (TypeError, ValueError):
        raise ValueError(f"a sphere's radius must be a number, 0 or more, not {radius!r}") from None
