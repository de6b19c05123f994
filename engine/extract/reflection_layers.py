"""Decides which materials are smooth enough for traced reflections, and at what resolution."""

import enum
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.components.material import SHADINGS
from engine.components.table import Columns
from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.image_data import ImageData
from engine.resources.material_hooks import hooks_of
from engine.resources.resource import resource_numbered
from engine.resources.shader_file import ShaderFile
from engine.resources.texture_map import binding_numbered

ROUGHEST = 0.6  # from here on, no ray is traced. shaders/reflection_layers.glsl fades up to it
_ROUGHEST_SHARP, _ROUGHEST_GLOSSY = 0.1, 0.3
_SAMPLED_SIZE = 128, 128  # the texels of a roughness map that are looked at

_least_greens: WeakKeyDictionary[ImageData, float] = WeakKeyDictionary()


class Layer(enum.IntEnum):
    """Names the pictures that reflections are traced in. Each has one surface in each texel."""

    SHARP = 0
    GLOSSY = 1
    ROUGH = 2
    COAT = 3  # the clear coats of opaque meshes
    GLASS = 4  # the nearest see-through surface


class Reflecting(NamedTuple):
    """Holds how each of some materials reflects."""

    layer: Ints  # of its base, or -1
    bits: Ints  # one for that layer, and one for its coat's


def reflecting(materials: Columns, is_see_through: Mask) -> Reflecting:
    """Return the layers of materials. A mesh stays in one layer, so no seam crosses it."""
    factor = materials["roughness"]
    roughness = factor * _least_in_maps(materials["metallic_roughness_map"])
    is_custom = _sets_roughness(materials["shader"])
    roughness = np.where(is_custom, np.minimum(roughness, _ROUGHEST_SHARP), roughness)
    coat = materials["clearcoat_roughness"] * _least_in_maps(materials["clearcoat_roughness_map"])
    is_pbr = materials["shading"] == SHADINGS.index("pbr")
    is_smooth = is_pbr & (roughness < ROUGHEST)
    is_coated = is_pbr & (materials["clearcoat"] > 0) & (coat < ROUGHEST)

    # A floor with puddles is mostly rough, and mirrors too faintly to be worth a ray a pixel.
    is_sharp = np.where(materials["metallic"] > 0, roughness, factor) < _ROUGHEST_SHARP
    layer = np.where(roughness < _ROUGHEST_GLOSSY, Layer.GLOSSY, Layer.ROUGH)
    layer = np.where(is_smooth, np.where(is_sharp, Layer.SHARP, layer), -1)
    layer = np.where(is_see_through & (is_smooth | is_coated), Layer.GLASS, layer)
    bits = 1 << layer + 1 >> 1 | (is_coated & ~is_see_through) << Layer.COAT
    return Reflecting(layer, bits)


def shows_shapes(layers: int) -> bool:
    """Return whether any of the layers with these bits is smooth enough to tell what it mirrors."""
    return layers & ~(1 << Layer.ROUGH) > 0


def _least_in_maps(serials: Ints) -> Floats | int:
    """Return the lowest green of each roughness map, or 1 where there is none."""
    if not serials.any():
        return 1
    in_use, which = np.unique(serials, return_inverse=True)
    return np.array([_least_green(it) if it else 1 for it in in_use.tolist()], np.float32)[which]


def _least_green(serial: int) -> float:
    picture = binding_numbered(serial).picture
    if not isinstance(picture, ImageData):
        return 0
    if picture not in _least_greens:
        _least_greens[picture] = int(picture.sampled(_SAMPLED_SIZE)[..., 1].min()) / 255
    return _least_greens[picture]


def _sets_roughness(shaders: Ints) -> Mask:
    sets = np.zeros(len(shaders), bool)
    for serial in np.unique(shaders[shaders != 0]).tolist() if shaders.any() else ():
        if hooks_of(resource_numbered(ShaderFile, serial).code).sets_roughness:
            sets |= shaders == serial
    return sets
