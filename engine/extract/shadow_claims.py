"""Turns the lights that cast shadows into claims on the atlas, and those into views."""

from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components.light import DIRECTIONAL
from engine.extract.sun_maps import Sun
from engine.lighting import cascades, shadow_views
from engine.lighting.cascades import Cascade
from engine.lighting.lights import useful_radius
from engine.lighting.tile_sizes import Claims, Viewer
from engine.maths import geometry
from engine.maths.arrays import Ints, Mask, Records

_VIEWS_PER_LIGHT = 16  # room in a key for cube faces or cascades
_ENTITY_BITS = 30  # in a claim's id, the camera's key comes above the light's entity
_SUN_DEPTH = 256  # a cascade keeps exact depth over this many of its half-widths
_FEW_MOVED = 3  # lights: past this, aiming all the views again is quicker


class Shadowed(NamedTuple):
    """Says which of the scene's lights cast shadows."""

    lights: Records
    wanted: Mask
    suns: list[Sun]


def moved_lights(last: Shadowed, lights: Records, wanted: Mask) -> list[int] | None:
    """Return the few local lights whose shadows have new poses, or None if more has changed."""
    if wanted.tobytes() != last.wanted.tobytes():
        return None
    indices = wanted.nonzero()[0]
    before, now = last.lights.take(indices), lights.take(indices)
    differs = before.view(np.uint8) != now.view(np.uint8)
    moved = np.logical_or.reduce(differs.reshape(len(now), now.itemsize), axis=1).nonzero()[0]
    if len(moved) > _FEW_MOVED or DIRECTIONAL in now["kind"].take(moved).tolist():
        return None
    before["position"], before["basis"] = now["position"], now["basis"]
    found: list[int] = indices.take(moved).tolist()
    return found if before.tobytes() == now.tobytes() else None


def aim_cascades(
    views: Records, claims: Claims, sun: int, maps: list[Cascade], centres: list[glm.dvec3]
) -> None:
    """Fill in the views of the claim `sun`, which has these cascades."""
    views["key"] = [claims.ids.item(sun) * _VIEWS_PER_LIGHT + cascade.name for cascade in maps]
    views["perspective"], views["basis"] = False, claims.lights["basis"][sun]
    views["half_width"] = half_widths = np.array([cascade.half_width for cascade in maps])
    views["working_depth"] = _SUN_DEPTH * half_widths
    whole = np.array([cascade.name == cascades.WHOLE_SCENE for cascade in maps])
    views["holds_all"] = whole & np.isnan(claims.lights["extent"][sun])
    views["limit"] = np.where(whole, geometry.FAR_AWAY, cascades.DEEPEST * half_widths)
    views["position"] = [centre.to_list() for centre in centres]


def claims_of(shadowed: Shadowed, viewers: list[Viewer]) -> tuple[Ints, Claims, Mask]:
    """Return the index of each claim's light, the claims, and which claims each camera uses.

    The lights come first, with the first camera's cascades. The other cameras' cascades follow.
    """
    lights, wanted, suns = shadowed
    sources, counts = np.arange(len(lights)), shadow_views.face_counts(lights) * wanted
    if len(viewers) == 1:
        seen = viewers[0].on_screen[None]
        return sources, Claims(lights, lights["entity"], counts, seen), seen
    fitted = [sun.light for sun in suns if not sun.only_map]
    owners = np.full(len(lights), -1)  # the index of the one camera that uses a claim, if any
    owners[fitted] = 0
    owners = np.append(owners, np.arange(1, len(viewers)).repeat(len(fitted)))
    sources = np.append(sources, np.array(fitted * (len(viewers) - 1), np.intp))
    keys = np.array([*(viewer.key for viewer in viewers), 0], np.int64)
    ids = lights["entity"][sources] + (keys[owners] << _ENTITY_BITS)
    used = (owners < 0) | (owners == np.arange(len(viewers))[:, None])
    seen = used & np.array([viewer.on_screen for viewer in viewers])[:, sources]
    return sources, Claims(lights.take(sources), ids, counts[sources], seen), used


def views_used(views: Records, sources: Ints, used: Mask) -> Records:
    """Return a copy of the views of the `used` claims, in the order of their lights."""
    own: Records = views[used[views["light"]]]
    own["light"] = sources[own["light"]]
    return own.take(np.argsort(own["light"], kind="stable"))


def views_for(claims: Claims, sizes: Ints) -> tuple[Records, Ints]:
    """Return the claims' views, and the index of each claim's first. Cascades are not aimed yet.

    A view's "light" is an index into the claims.
    """
    lights, counts = claims.lights, claims.counts * (sizes > 0)
    owners = np.repeat(np.arange(len(lights)), counts)
    firsts = counts.cumsum() - counts
    parts = np.arange(len(owners)) - firsts[owners]
    owning = lights.take(owners)
    views = np.zeros(len(owners), shadow_views.VIEW)
    views["light"], views["entity"], views["size"] = owners, owning["entity"], sizes[owners]
    views["automatic_bias"] = np.isnan(owning["bias"][:, 0])
    shadow_views.aim_faces(views, owning, parts * (owning["kind"] != DIRECTIONAL))
    views["working_depth"] = useful_radius(owning, dimming=256)
    views["key"] = claims.ids[owners] * _VIEWS_PER_LIGHT + parts
    return views, firsts
