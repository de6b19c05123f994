"""Draws the meshes that reflection rays start from, and those that the screen must answer for."""

from typing import Any

import numpy as np

from engine.extract.frame import DrawList, Frame, Rect, View
from engine.extract.reflection_layers import Layer
from engine.maths.arrays import Floats, Mask
from engine.render.pass_context import PassContext
from engine.render.reflections.atlas import Atlas, atlas_of
from engine.render.slots import Size, TextureSlot

# The values of `drawn_as` in reflection_surface.frag.
_BASE, _COAT, _TRACED, _UNTRACED = range(4)
_CROWD = 2048  # a batch of more untraced meshes is not worth drawing twice more
_DISPLACEMENT = 0.25  # how far a shader is taken to move a mesh, as a share of its longest side


def atlas_slot(name: str, texel_format: str) -> TextureSlot:
    """Return a persistent slot that has a texel for each of the view's atlas."""
    return TextureSlot(
        name, texel_format, size=lambda view: atlas_of(view).size, persistent=True, filter="nearest"
    )


def _screen_size(view: View) -> Size:
    """Return the size of the finest layer."""
    return max(area[2:] for area in atlas_of(view).areas)


REFLECTORS = atlas_slot("reflectors", "rgba32ui")
# First it sorts the reflectors. Then it is a mask, by which the depth test skips the empty texels.
REFLECTOR_DEPTH = atlas_slot("reflector_depth", "depth")
SCREEN_FRONTS = TextureSlot("screen_fronts", "rgba32ui", size=_screen_size, persistent=True)
SCREEN_BACKS = TextureSlot("screen_backs", "rgba32ui", size=_screen_size, persistent=True)
_SCREEN_DEPTH = TextureSlot("screen_faces_depth", "depth", size=_screen_size, persistent=True)
SLOTS = REFLECTORS, REFLECTOR_DEPTH, SCREEN_FRONTS, SCREEN_BACKS, _SCREEN_DEPTH


def reflectors_in(frame: Frame, view: View) -> dict[Layer, DrawList]:
    """Return the meshes in view of each layer that has any."""
    found, bits = dict[Layer, DrawList](), frame.instances.reflection_bits
    for meshes, layers in ((view.opaque, list(Layer)[:-1]), (view.transparent, [Layer.GLASS])):
        own = bits.take(meshes.slots)
        in_view = int(np.bitwise_or.reduce(own))
        found |= {it: meshes.where(own & 1 << it > 0) for it in layers if in_view >> it & 1}
    return found


def precompile(gpu: PassContext) -> None:
    gpu.begin(REFLECTORS, REFLECTOR_DEPTH)
    gpu.precompile("reflection_surface.frag", drawn_as=_BASE, drawn_area=(0, 0, 1, 1))


def draw_reflectors(gpu: PassContext, atlas: Atlas, reflectors: dict[Layer, DrawList]) -> None:
    """Write each layer's surfaces, and the mask of the texels that have one."""
    whole = atlas.round(list(reflectors))
    gpu.begin(REFLECTORS, REFLECTOR_DEPTH, area=whole)
    gpu.clear()
    for layer, meshes in reflectors.items():
        _draw(gpu, meshes, _COAT if layer is Layer.COAT else _BASE, atlas.areas[layer])
    gpu.begin(REFLECTOR_DEPTH, area=whole)
    gpu.clear()
    gpu.draw_fullscreen("reflector_mask.frag")


def draw_screen(view: View, gpu: PassContext, *, with_maps: bool) -> dict[str, Any]:
    """Write the surfaces in view that the tracer lacks or has wrong. Return the uniforms for that.

    `with_maps` adds those whose maps it has shrunk.
    """
    frame, meshes = gpu.frame, view.opaque
    assert frame.traced
    is_traced = np.zeros(len(frame.instances.entities), bool)
    is_traced[frame.traced.slots[frame.traced.slots < len(is_traced)]] = True
    is_traced, is_detailed = is_traced.take(meshes.slots), np.zeros(len(meshes.slots), bool)
    for key, _, first, instances in meshes.batches:
        if key.shader or key.shows_a_camera or (with_maps and key.maps):
            is_detailed[first : first + instances] = True
    untraced, detailed = _only(meshes, ~is_traced), _only(meshes, is_traced & is_detailed)
    untraced = DrawList(untraced.slots, [it for it in untraced.batches if it.instances <= _CROWD])
    whole = 0, 0, *_screen_size(view)
    if untraced.batches or detailed.batches:
        gpu.begin(SCREEN_FRONTS, _SCREEN_DEPTH)
        gpu.clear()
        gpu.draw_meshes(detailed, "reflection_surface.frag", drawn_as=_TRACED, drawn_area=whole)
        gpu.draw_meshes(untraced, "reflection_surface.frag", drawn_as=_UNTRACED, drawn_area=whole)
    if untraced.batches:
        gpu.begin(SCREEN_BACKS, _SCREEN_DEPTH)
        gpu.clear()
        gpu.draw_meshes(
            untraced, "reflection_surface.frag", sides="back", drawn_as=_UNTRACED, drawn_area=whole
        )
    return {
        "screen_fronts": SCREEN_FRONTS if untraced.batches or detailed.batches else None,
        "screen_backs": SCREEN_BACKS if untraced.batches else None,
        "has_untraced": bool(untraced.batches),
        "untraced_box": _box_round(frame, untraced),
    }


def _draw(gpu: PassContext, meshes: DrawList, drawn_as: int, area: Rect) -> None:
    gpu.begin(REFLECTORS, REFLECTOR_DEPTH, area=area)
    gpu.draw_meshes(meshes, "reflection_surface.frag", drawn_as=drawn_as, drawn_area=area)


def _only(meshes: DrawList, is_kept: Mask) -> DrawList:
    return meshes.where(is_kept) if is_kept.any() else DrawList(meshes.slots[:0], [])


def _box_round(frame: Frame, meshes: DrawList) -> Floats:
    """Return the low and the high corner of the box round some meshes."""
    if not meshes.batches:
        return np.zeros((2, 3))
    boxes = frame.instances.boxes.take(meshes.slots, axis=1)
    low, high = boxes[:3].min(axis=1), boxes[3:].max(axis=1)
    is_displaced = any(it.key.is_displaced for it in meshes.batches)
    margin = (_DISPLACEMENT if is_displaced else 0.01) * (boxes[3:] - boxes[:3]).max()
    return np.array([low - margin, high + margin])
