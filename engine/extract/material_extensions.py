"""Works out which of glTF's material extensions a Material uses, and so which shader code."""

import enum

import numpy as np

from engine.components.material import SHADINGS
from engine.components.table import Columns
from engine.maths.arrays import Ints


class Extension(enum.IntFlag):
    """Names the optional parts of "pbr" shading. Each name is also a shader feature."""

    TRANSMISSION = enum.auto()
    VOLUME = enum.auto()
    SPECULAR = enum.auto()  # KHR_materials_specular or KHR_materials_ior
    CLEARCOAT = enum.auto()
    SHEEN = enum.auto()


# The maps that each extension reads. They are layers of one array: see render/map_array.py.
EXTENSION_MAPS = {
    "transmission_map": Extension.TRANSMISSION,
    "thickness_map": Extension.VOLUME,
    "specular_strength_map": Extension.SPECULAR,
    "specular_color_map": Extension.SPECULAR,
    "clearcoat_map": Extension.CLEARCOAT,
    "clearcoat_roughness_map": Extension.CLEARCOAT,
    "clearcoat_normal_map": Extension.CLEARCOAT,
    "sheen_map": Extension.SHEEN,
    "sheen_roughness_map": Extension.SHEEN,
}
# The occlusion map joins them, if there are any, so that the array can have its sampler.
LAYERED_MAPS = ("occlusion_map", *EXTENSION_MAPS)


def extensions_of(materials: Columns) -> Ints:
    """Return each material's `Extension` flags."""
    transmits = materials["transmission"] > 0
    has_specular = (materials["ior"] != 1.5) | (materials["specular_strength"] != 1)
    has_specular |= (materials["specular_strength_map"] | materials["specular_color_map"]) != 0
    flags = np.zeros(len(transmits), np.int64)
    for extension, is_used in (
        (Extension.TRANSMISSION, transmits),
        (Extension.VOLUME, transmits & (materials["thickness"] > 0)),
        (Extension.SPECULAR, has_specular),
        *((Extension.SPECULAR, channel != 1) for channel in materials["specular_color"].T),
        (Extension.CLEARCOAT, materials["clearcoat"] > 0),
        *((Extension.SHEEN, channel > 0) for channel in materials["sheen"].T),
    ):
        flags[is_used] |= extension.value
    flags[materials["shading"] != SHADINGS.index("pbr")] = 0
    return flags
