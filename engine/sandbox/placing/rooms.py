"""Makes a room of plain boxes, and finds it a place beside the rooms that are there."""

import esper
import numpy as np

from engine.components import Collider, Material, Tags, Transform
from engine.maths.arrays import Floats
from engine.sandbox.placing.presets import PLASTER, spawn, squared
from engine.sandbox.placing.surfaces import UP, Ray, Surfaces
from engine.scripting import spawning

_SIDE, _HEIGHT, _THICKNESS = 6, 3, 0.2  # metres, on the outside
_UPSIDE_DOWN = (0, 1, 0, 0)
_TAG = "room"
_WAYS = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_TOUCHING = 1e-3  # metres by which two rooms may overlap


def make_room(position: Floats) -> list[int]:
    """Create a group of a floor, four walls and a ceiling. `position` is on top of the floor."""
    [room] = spawn("room", Transform(position=position.round(6) + 0.0), tags=[_TAG])
    boards, plaster = Material(color="#8f7a64", roughness=0.7), Material(**PLASTER)
    slab = {"position": (0, -_THICKNESS / 2, 0), "scale": (_SIDE, _THICKNESS, _SIDE)}
    spawn("floor", "cube", boards, Collider(), tags=(), parent=room, **slab)
    for way in _WAYS:
        length = _SIDE - 2 * _THICKNESS * abs(way[0])  # two of them fit between the others
        spawn(
            "wall",
            *("cube", plaster, Collider()),
            parent=room,
            position=way * (_SIDE - _THICKNESS) / 2 + (0, _HEIGHT / 2, 0),
            rotation=squared(90 * abs(way[0])),
            scale=(length, _HEIGHT, _THICKNESS),
        )
    # It is drawn only from below and casts no shadow, so the room can be furnished from above.
    lid = {"position": (0, _HEIGHT, 0), "rotation": _UPSIDE_DOWN, "scale": _SIDE}
    spawning.spawn(["plane", plaster], {"parent": room, **lid}, "ceiling", (), shadow=False)
    return [room]


def place_for_room(surfaces: Surfaces, ray: Ray, right: Floats) -> Floats:
    """Return where a ray meets a surface, or if a room is in the way, the nearest place by one.

    From the middle of a room, it takes the place towards `right`.
    """
    surface = surfaces.looked_at(ray, surfaces.others_than(np.zeros(0, np.int64)))
    wanted = surface.point + UP * _THICKNESS * surface.is_mesh
    wanted[::2] = wanted[::2].round()
    rooms = [it for it, (tags, _) in esper.get_components(Tags, Transform) if _TAG in tags.names]
    hulls = [surfaces.hull_of(np.array([room])) for room in rooms]
    boxes = np.array([(it.min(axis=0), it.max(axis=0)) for it in hulls]).reshape(-1, 2, 3)

    def is_free(place: Floats) -> bool:
        low, high = place + np.array([(-1, 0, -1), (1, 1, 1)]) * (_SIDE / 2, _HEIGHT, _SIDE / 2)
        overlaps = np.minimum(high, boxes[:, 1]) - np.maximum(low, boxes[:, 0])
        return not (overlaps > _TOUCHING).all(axis=1).any()

    if is_free(wanted) and is_free(surface.point - UP * _THICKNESS):  # not on top of a wall
        return np.asarray(wanted)
    middles, halves = boxes.mean(axis=1), (boxes[:, 1] - boxes[:, 0]) / 2
    middles[:, 1] = boxes[:, 0, 1] + _THICKNESS
    beside = (middles[:, None] + _WAYS * (halves[:, None] + _SIDE / 2)).reshape(-1, 3)
    aside = _WAYS[(_WAYS @ right).argmax()] * abs(surface.normal[1])  # a wall names its own side
    order = np.linalg.norm(beside - surface.point - aside, axis=1).argsort()
    return np.asarray(next(filter(is_free, beside[order])))
