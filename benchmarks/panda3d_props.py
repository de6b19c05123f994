"""Builds the `level` workload's props in Panda3D."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import panda3d.core as p3d
from numpy.typing import NDArray

from props import TEXTURE_SIDES, Prop
from workloads import Vec3

CELL = 12.5  # metres: the props of a cell are merged, and culled together


def add_props(parent: p3d.NodePath, props: Sequence[tuple[Vec3, Prop]], *, tuned: bool) -> None:
    """Add a node for each prop or, if `tuned`, one for each cell, all with one texture."""
    if not tuned:
        for position, prop in props:
            _add_node(parent, position, prop, prop.uvs).set_texture(_texture(prop.texels))
        return
    tile, across = max(TEXTURE_SIDES), math.ceil(math.sqrt(len(props)))
    atlas = np.zeros((across * tile, across * tile, 3), np.uint8)
    root, cells = parent.attach_new_node("props"), dict[tuple[float, float], p3d.NodePath]()
    for index, (position, prop) in enumerate(props):
        row, column = (tile * it for it in divmod(index, across))
        stretch = tile // len(prop.texels)
        pixels = prop.texels.repeat(stretch, axis=0).repeat(stretch, axis=1)
        atlas[row : row + tile, column : column + tile] = pixels
        uvs = (prop.uvs * (tile - 1) + (column + 0.5, row + 0.5)) / len(atlas)
        if (place := (position[0] // CELL, position[2] // CELL)) not in cells:
            cells[place] = root.attach_new_node("cell")
        _add_node(cells[place], position, prop, uvs)
    for cell in cells.values():
        cell.flatten_strong()
    if props:
        root.set_texture(_texture(atlas))


def _texture(texels: NDArray[np.uint8]) -> p3d.Texture:
    texture, side = p3d.Texture(), len(texels)
    texture.setup_2d_texture(side, side, p3d.Texture.T_unsigned_byte, p3d.Texture.F_srgb)
    texture.set_auto_texture_scale(p3d.ATS_none)
    texture.set_ram_image_as(texels.tobytes(), "RGB")
    texture.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
    return texture


def _add_node(
    parent: p3d.NodePath, position: Vec3, prop: Prop, uvs: NDArray[np.floating]
) -> p3d.NodePath:
    z_up = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
    rows = np.hstack([prop.positions @ z_up, prop.normals @ z_up, uvs], dtype=np.float32)
    vertices = p3d.GeomVertexData("prop", p3d.GeomVertexFormat.get_v3n3t2(), p3d.Geom.UH_static)
    vertices.modify_array_handle(0).copy_data_from(rows.tobytes())
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    triangles.modify_vertices().modify_handle().copy_data_from(
        prop.triangles.astype(np.uint16).tobytes()
    )
    geom, node = p3d.Geom(vertices), p3d.GeomNode("prop")
    geom.add_primitive(triangles)
    node.add_geom(geom)
    path = parent.attach_new_node(node)
    path.set_pos(position[0], -position[2], position[1])
    return path
