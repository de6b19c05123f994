"""Works out what a click or a box in the viewport selects."""

from dataclasses import replace

import numpy as np

from engine.extract.frame import Frame
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.render.picking import Picked, pick
from engine.sandbox import grouping
from engine.sandbox.editor_state import EditorState
from engine.sandbox.viewport.icons import Icons
from engine.sandbox.viewport.projection import Projection
from engine.world.instances import Instanced


def surface_at_pointer(
    state: EditorState, frame: Frame, among: Mask | None = None
) -> Picked | None:
    """Return the surface that is drawn under the mouse, of the slots in `among` or of all."""
    host = state.host
    if among is not None and not among.all():
        kept = grown(among, max(len(among), frame.instances.boxes.shape[1]))
        views = [
            replace(
                it,
                opaque=it.opaque.where(kept[it.opaque.slots]),
                transparent=it.transparent.where(kept[it.transparent.slots]),
            )
            for it in frame.views
        ]
    else:
        views = list(frame.views)
    x, y = (int(np.floor(along * host.display.pixel_ratio)) for along in state.pointer)
    return pick(host.renderer, frame, x, y, views)


def slot_at_pointer(
    state: EditorState, frame: Frame, icons: Icons, point: tuple[float, float]
) -> int | None:
    """Return the slot whose icon or mesh is under the mouse. What is locked lets a click by."""
    unlocked = ~state.locked.family_mask()
    if (slot := icons.slot_at(point, unlocked)) is not None:
        return slot
    picked = surface_at_pointer(state, frame, unlocked)
    return picked.slot if picked and state.scene.entities[picked.slot] else None


def entity_for_click(state: EditorState, slot: int, *, goes_inside: bool) -> int:
    """Return the outermost group or model that holds a slot, or else its own entity.

    If that holds the active entity it is open, and the next one inside it is taken. The active one
    itself counts as open only with `goes_inside`.
    """
    scene, is_whole = state.scene, _wholes(state)
    active = scene.slot_of(state.selected or 0)
    over_active = [] if active is None else _lineage(state, active)[not goes_inside :]
    closed = [it for it in _lineage(state, slot)[1:] if is_whole[it] and it not in over_active]
    return int(scene.entities[closed[-1] if closed else slot])


def entities_in_box(
    state: EditorState, frame: Frame, view: Projection, icons: Icons, corners: Floats
) -> Ints:
    """Return what lies wholly within a rectangle of the window, whatever is in front of it."""
    scene, planes = state.scene, view.planes_round(corners)
    boxes = frame.instances.boxes[:, : len(scene)]
    is_shown, is_inside = np.zeros((2, len(scene)), bool)
    is_shown[: boxes.shape[1]] = boxes[0] <= boxes[3]
    # With its corners swapped, a box is tested by the corner that is furthest outside each plane.
    is_inside[: boxes.shape[1]] = geometry.boxes_in_planes(planes, np.roll(boxes, 3, axis=0))
    if icons.are_shown:
        points = scene.matrices[icons.slots, :, 3] - frame.origin
        is_shown[icons.slots] = True
        is_inside[icons.slots] = (points @ planes[:, :3].T + planes[:, 3] >= 0).all(axis=1)
    is_locked = state.locked.family_mask()
    is_inside &= is_shown & ~is_locked
    is_cut = grouping.with_ancestors(scene, is_shown & ~is_inside)
    wholes = _wholes(state) & grouping.with_ancestors(scene, is_inside) & ~is_cut
    chosen = (is_inside | wholes) & ~grouping.under(scene, wholes) & ~grouping.under_models(scene)
    return scene.entities[chosen]


def _wholes(state: EditorState) -> Mask:
    """Return the slots of the groups and the models, which are selected as one thing."""
    return np.asarray(grouping.groups(state.scene) | (state.scene.rows(Instanced) > 0))


def _lineage(state: EditorState, slot: int) -> list[int]:
    parents, line = state.scene.parent_slots(), [slot]
    while parents[line[-1]] >= 0:
        line.append(int(parents[line[-1]]))
    return line
