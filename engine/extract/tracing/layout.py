"""The layout of the one texture that rays are traced in. shaders/traced_data.glsl reads it.

A texel is four 32-bit words, and an address counts texels. The texture holds the instances, the
table of emitters, the tree over the instances, and then blocks: meshes, maps and tables of glow.
"""

import enum

import numpy as np
from numpy.typing import NDArray

from engine.maths.arrays import Floats, Ints
from engine.maths.bvh import OCTANTS, Forest

Texels = NDArray[np.uint32]  # (n, 4)

MOST_INSTANCES = 2048
MOST_TEXELS = 1 << 23  # all the limits together stay under this
MOST_FLASHLIGHTS = 4  # that shine past what the camera holds
NO_SLOT = -(1 << 20)  # in place of a light's, where no number that a shader passes will match it

# A node's box is in whole cells of a grid, on which -1 to 1 lies a little inside 16 bits.
GRID_MIDDLE, GRID_HALF = 32768, 32760
LEAF, UNBOUNDED = 1, 2  # the low bits of a node's link. Every ray enters an unbounded node


class Flag(enum.IntFlag):
    """The bits of an instance's `shape`. Those below them count its mesh's nodes."""

    BOX = 1 << 20  # it fills its bounds, so its tree is not walked
    FLAT = 1 << 21  # a box with no height
    ALPHA_TESTED = 1 << 22  # its alpha varies over its surface
    HELD = 1 << 23  # by the camera
    BLENDED = 1 << 24
    SOLID = 1 << 25
    DOUBLE_SIDED = 1 << 26
    UNLIT = 1 << 27
    SECOND_UVS = 1 << 28  # its polygons have the longer record
    TINTS = 1 << 29  # it colours the rays that pass, so each of them gets the alpha test
    NO_SHADOW = 1 << 30  # it is no caster, so only reflection rays hit it
    LIMB = 1 << 31  # of an animated mesh: see limbs.py


MAPS = ("color_map", "emissive_map")
# `size` holds the width and the height, less 1, in a byte each; two bits for each wrap; the UV set;
# and whether it is magnified as "nearest".
_MAP = np.dtype([("u", "f4", 3), ("address", "u4"), ("v", "f4", 3), ("size", "u4")])
# fmt: off
INSTANCE = np.dtype([
    ("rows", "f4", (3, 4)),  # mesh_from_world, where the mesh's bounds are -1 to 1
    ("mesh", "u4"), ("shape", "u4"), ("light", "i4"), ("opacity", "f4"),
    ("color", "f4", 3), ("alpha_cutoff", "f4"),
    ("emission", "f4", 3), ("glow", "u4"),
    ("color_map", _MAP), ("emissive_map", _MAP),
    ("probability", "f4"),  # that `sample_emitter` picks this instance
    ("polygons", "u4"),
    ("tint_opacity", "f4"), ("transmission", "f4"),  # if it TINTS; its `opacity` is then 1
    ("roughness", "f4"), ("metallic", "f4"), ("dielectric_f0", "f4"), ("padding", "u4"),
])
# A triangle, or two that make a flat and convex quad. In the polygon's own space its corners are
# (0, 0), (1, 0), `far_corner` and (0, 1). A triangle's far corner is (0.5, 0.5).
POLYGON = np.dtype([
    ("rows", "f4", (3, 4)),  # polygon_from_mesh
    ("far_corner", "f4", 2), ("number", "u4"),
    ("depth", "f4"),  # how far behind it the surface that it was simplified from may lie
    ("colors", "u1", (4, 4)),  # by corner, in sRGB
    ("normals", "u4", 4),  # by corner, as shaders/packing.glsl packs a direction
    ("uvs", "f4", (2, 2, 4)),  # by set, u or v, and corner. A mesh with one set stores only that
])
# An entry in a table of a discrete distribution.
CHOICE = np.dtype([("below", "f4"), ("probability", "f4"), ("address", "u4"), ("padding", "u4")])
# fmt: on

INSTANCE_TEXELS, POLYGON_TEXELS = INSTANCE.itemsize // 16, POLYGON.itemsize // 16 - 2
WHITE = 0  # the address of a map of one white pixel
INSTANCES = 1
EMITTERS = INSTANCES + MOST_INSTANCES * INSTANCE_TEXELS
TREE = EMITTERS + MOST_INSTANCES
# Until it is built again, the tree keeps the leaves of the instances that have left.
BLOCKS = TREE + OCTANTS * 4 * MOST_INSTANCES


def as_texels(records: NDArray[np.generic]) -> Texels:
    """Return a view of a contiguous array as texels."""
    return records.reshape(-1).view(np.uint32).reshape(-1, 4)


def cells(reach: Floats) -> Ints:
    """Return the cells round boxes. Both are (6, n) with the low corners negated, about 0."""
    limited = np.minimum(np.maximum(reach, -2), 2)
    return np.asarray(np.ceil(limited * GRID_HALF + 0.5), np.int32)


def links(forest: Forest, addresses: Ints) -> Ints:
    """Return each node's link: a leaf's address, or how many nodes a ray skips if it misses."""
    leaf_links = addresses.take(forest.leaves.take(forest.firsts)) << 2 | LEAF
    return np.where(forest.counts == 1, leaf_links, forest.spans << 2)


def node_texels(reach: Ints, node_links: Ints) -> Texels:
    """Return nodes as texels: the low and the high cell on each axis, and then the link."""
    limited = np.minimum(np.maximum(reach, 1 - GRID_MIDDLE), GRID_MIDDLE - 1)
    texels = np.empty((len(node_links), 4), np.int32)
    texels[:, :3] = (GRID_MIDDLE - limited[:3] | GRID_MIDDLE + limited[3:] << 16).T
    texels[:, 3] = node_links | UNBOUNDED * (reach.max(axis=0) >= GRID_MIDDLE)
    return texels.view(np.uint32)
