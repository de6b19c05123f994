"""Draws a line round the silhouettes of the selected meshes, also where others cover them."""

import numpy as np

from engine.extract.frame import DrawList, Frame, Rect
from engine.gpu.state import State
from engine.gpu.textures import DEPTH, RGBA8
from engine.maths import geometry
from engine.maths.arrays import Floats, Mask, grown
from engine.render.renderer import Renderer
from engine.sandbox import theme
from engine.sandbox.viewport.selected import Selected

_THICKNESS = 2  # points


def draw_outline(renderer: Renderer, frame: Frame, selected: Selected, pixel_ratio: float) -> None:
    """Draw the selection's meshes into a mask, as the view drew them, and its edges over that."""
    view, picture = frame.main, renderer.canvas.picture
    if picture is None or not selected.slots.any():
        return
    length = max(len(selected.slots), frame.instances.boxes.shape[1])
    chosen, active = grown(selected.slots, length), grown(selected.active_slots, length)
    parts = [
        (meshes, is_active)
        for is_active, slots in ((True, active), (False, chosen & ~active))
        for listed in (view.opaque, view.transparent)
        if (meshes := _among(listed, slots)).batches
    ]
    if not parts:
        return
    thickness, (left, bottom, *size) = round(_THICKNESS * pixel_ratio), view.viewport
    is_displaced = any(batch.key.is_displaced for meshes, _ in parts for batch in meshes.batches)
    box = None if is_displaced else selected.mesh_box(frame)
    x, y, width, height = _area_of(frame, box, 2 * thickness + 2)

    pool, inputs = renderer.pool, renderer.main_inputs(frame)
    mask = pool.texture((None, "the outline's mask"), tuple(size), RGBA8)
    target = pool.framebuffer(
        (mask,), pool.image((None, "the outline's depth"), tuple(size), DEPTH)
    )
    target.begin(State(depth_test=True))
    target.clear((0, 0, 0, 0))
    features = inputs.features & {"ORTHOGRAPHIC", "HDR"}
    for meshes, is_active in parts:
        uniforms = {"is_active": int(is_active), "screen_size": tuple(size)}
        renderer.meshes.draw(meshes, inputs.for_meshes("outline_mask.frag", features, uniforms))
    picture.begin(State(blend=True), (left + x, bottom + y, width, height))
    renderer.draw_fullscreen(
        "outline.frag",
        mask=mask,
        mask_corner=(left, bottom),
        thickness=thickness,
        active_color=theme.ACCENT[:3],
        other_color=theme.SELECTED[:3],
    )


def _among(meshes: DrawList, slots: Mask) -> DrawList:
    return meshes.where(slots.take(meshes.slots)) if meshes.batches else meshes


def _area_of(frame: Frame, box: Floats | None, margin: int) -> Rect:
    """Return the pixels of the main view in which a box may show."""
    size = np.array(frame.main.viewport[2:])
    low, high = np.zeros(2), size
    if box is not None:
        clip = frame.main.camera.clip_from_world @ geometry.corners(box - frame.origin)
        if (clip[3] > 0).all():
            pixels = (clip[:2] / clip[3] + 1).T / 2 * size
            low, high = pixels.min(axis=0) - margin, pixels.max(axis=0) + margin
    (left, bottom), (right, top) = np.clip([low, high], 0, size).astype(int).tolist()
    return left, bottom, right - left, top - bottom
