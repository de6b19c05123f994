"""Lays out the HUD's widgets, each in its parent's rectangle or else in the window."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.components import Camera, Crosshair, HudImage, HudText, MeshRef, Transform
from engine.components.hud import ANCHORS
from engine.extract.cameras import PlacedCamera
from engine.maths.arrays import Floats, Ints
from engine.world.scene import Scene

Widget = HudImage | HudText | Crosshair
KINDS: tuple[type[Widget], ...] = (HudImage, HudText, Crosshair)  # from the bottom up


class Parents(NamedTuple):
    """Says what each HUD entity is laid out in. One in neither dict is laid out in the window."""

    widgets: dict[int, int]  # each entity's nearest ancestor that has a widget
    points: dict[int, tuple[float, ...] | None]  # the pixel of its 3D parent; None if clipped


class Placed(NamedTuple):
    """A widget's rectangle, in pixels from the window's bottom left."""

    entity: int
    widget: Widget
    corner: Floats
    size: Floats
    order: tuple[float, int, int, int, int]  # layer, newest entity above it, depth, entity, kind


def find_parents(scene: Scene, origin: Floats, camera: PlacedCamera) -> Parents:
    """Return each HUD entity's parent, as of the last `Scene.propagate_transforms`.

    `camera` is relative to `origin`.
    """
    slots = np.unique(np.concatenate([scene.slots_with(kind) for kind in KINDS]))
    parents = scene.values(Transform, slots)["parent"]
    found = Parents({}, {})
    if not (has_parent := parents > 0).any():
        return found
    entities, above = scene.entities[slots[has_parent]], scene.slots_of(parents[has_parent])
    widgets = scene.nearest(above, *KINDS, MeshRef, Camera)
    # A camera with a Crosshair, or a mesh with a label, is a thing in the world.
    in_widget = (widgets >= 0) & (scene.rows(MeshRef)[widgets] + scene.rows(Camera)[widgets] == 0)
    found.widgets.update(_pairs(entities[in_widget], scene.entities[widgets[in_widget]]))
    # What a camera carries is part of the screen already.
    follows = ~in_widget & (scene.nearest(above, MeshRef) >= 0) & (scene.nearest(above, Camera) < 0)
    for entity, slot in _pairs(entities[follows], above[follows]):
        seen = camera.project(scene.matrices[slot, :, 3] - origin)
        found.points[entity] = None if seen is None else tuple(seen)
    return found


def place_widgets(
    scene: Scene,
    parents: Parents,
    window: Floats,
    pixel_ratio: float,
    measure: Callable[[Widget], Floats],
) -> list[Placed]:
    """Return the widgets that are visible or have children, from the bottom up."""
    widgets: dict[int, list[Widget]] = {}
    for kind in KINDS:
        for slot in scene.slots_with(kind).tolist():
            if widget := scene.component(slot, kind):
                widgets.setdefault(int(scene.entities[slot]), []).append(widget)
    children: dict[int | None, list[int]] = {}
    for entity in widgets:
        children.setdefault(parents.widgets.get(entity), []).append(entity)

    placed: list[Placed] = []
    pending: list[tuple[int, Placed | None]] = [(entity, None) for entity in children.get(None, ())]
    while pending:
        entity, parent = pending.pop()
        layer, newest, depth, *_ = parent.order if parent else (0, 0, 0)
        for index, widget in enumerate(widgets[entity]):
            is_parent = not index and entity in children  # an entity's first widget holds them
            start, room = (parent.corner, parent.size) if parent else (np.zeros(2), window)
            anchor, offset = (0.5, 0.5), (0.0, 0.0)
            if not isinstance(widget, Crosshair):
                anchor, offset = ANCHORS[widget.anchor], widget.offset
            fills = isinstance(widget, HudImage) and widget.fill
            if entity in parents.points and anchor == ANCHORS["center"] and not fills:
                if (point := parents.points[entity]) is None:
                    continue
                start, room = np.array(point), np.zeros(2)
            if not (widget.opacity or is_parent):
                continue
            size = room if fills else measure(widget)
            corner = start + (room - size) * anchor + np.multiply(offset, pixel_ratio)
            order = layer + widget.layer, max(newest, entity), depth + 1, entity, index
            placed.append(Placed(entity, widget, corner, size, order))
            if is_parent:
                pending += [(child, placed[-1]) for child in children[entity]]
    return sorted(placed, key=lambda it: it.order)


def _pairs(keys: Ints, values: Ints) -> list[tuple[int, int]]:
    return list(zip(keys.tolist(), values.tolist(), strict=True))
