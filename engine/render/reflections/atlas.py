"""Lays the layers of a view's reflections out side by side in one texture."""

import functools
import math
from typing import NamedTuple

from engine.extract.frame import Rect, View
from engine.extract.reflection_layers import Layer
from engine.render.bounce.final_gather import result_size
from engine.render.slots import Size

_FEWEST_ROWS_TO_HALVE = 240
_MOST_SHARP_ROWS = 1200


class Atlas(NamedTuple):
    """Holds where each layer lies."""

    size: Size
    areas: tuple[Rect, ...]  # by layer; empty for one that the scene does not use
    bounce: Rect  # a copy of bounce light for see-through meshes, which have no sampler to spare

    def round(self, layers: list[Layer]) -> Rect:
        """Return the smallest area that holds these layers."""
        areas = [self.areas[it] for it in layers]
        left, bottom = (min(it[axis] for it in areas) for axis in (0, 1))
        right, top = (max(it[axis] + it[axis + 2] for it in areas) for axis in (0, 1))
        return left, bottom, right - left, top - bottom


def atlas_of(view: View) -> Atlas:
    needs_copy = view.effects.bounce and view.effects.see_through
    bounce = result_size(view) if needs_copy else (0, 0)
    return _laid_out(view.size, view.effects.reflections, bounce)


@functools.lru_cache(maxsize=16)
def _laid_out(size: Size, layers: int, bounce: Size) -> Atlas:
    sharp = math.ceil(size[1] / _MOST_SHARP_ROWS)
    glossy = sharp * (2 if size[1] > _FEWEST_ROWS_TO_HALVE else 1)
    strides = {Layer.ROUGH: 2 * glossy, Layer.SHARP: sharp}
    widest, (left, top), bottom = max(math.ceil(size[0] / sharp) + 1, bounce[0]), bounce, 0
    areas, right = [(0, 0, 0, 0)] * len(Layer), left
    for layer in (Layer.ROUGH, Layer.GLOSSY, Layer.GLASS, Layer.COAT, Layer.SHARP):
        if layers >> layer & 1:
            width, height = (math.ceil(side / strides.get(layer, glossy)) for side in size)
            if left + width > widest:
                left, bottom = 0, top
            areas[layer] = left, bottom, width, height
            left += width
            right, top = max(right, left), max(top, bottom + height)
    return Atlas((right, top), tuple(areas), (0, 0, *bounce))
