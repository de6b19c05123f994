"""Reads PLY models, binary and text: meshes, lines and point clouds."""

import numpy as np

from engine.components import Material, MeshRef, Transform
from engine.components.model import TOP, Model, Part
from engine.loaders.factors import UNPAINTED, Warn
from engine.loaders.load_context import LoadContext
from engine.loaders.named_images import decode_images, find_image
from engine.loaders.ply import attributes
from engine.loaders.ply.header import read_header
from engine.loaders.ply.surface import surfaces
from engine.loaders.ply.tables import Table, read_tables
from engine.maths.arrays import Floats
from engine.resources.mesh import Mesh, has_length
from engine.resources.texture_map import TextureMap

_KNOWN = {"vertex", "face", "tristrips", "edge", "camera"}  # a camera is where a scanner stood
_ENDS = ("vertex1 vertex2", "vertex_1 vertex_2")


def read_ply(context: LoadContext) -> Model:
    """Return the model in a PLY file. One with no faces or edges is a point cloud."""
    data = context.path.read_bytes()
    header = read_header(data)
    tables = read_tables(data, header, context.warn)
    context.report(0.5)
    origin, positions = attributes.positions_of(tables.get("vertex", {}))
    if others := sorted(tables.keys() - _KNOWN):
        context.warn(f"it is drawn without its {', '.join(others[:8])[:200]} elements")
    meshes = list(surfaces(tables, positions, context.warn))
    files = {
        number: find_image([header.textures[number]], context)
        for number, _ in meshes
        if 0 <= number < len(header.textures)
    }
    images = decode_images(filter(None, files.values()), context)
    maps = {number: TextureMap(images[it]) for number, it in files.items() if it in images}
    shapes = [(mesh, _material(mesh, "pbr", maps.get(number))) for number, mesh in meshes]
    if "edge" in tables:
        lines = _lines(tables, positions, context.warn)
        shapes.append((lines, _material(lines, "unlit")))
    shapes = shapes or [_points(tables["vertex"], positions, context.warn)]
    parts = [Part(TOP, [Transform(origin), MeshRef(it), own]) for it, own in shapes]
    return Model(context.path, parts)


def _lines(tables: dict[str, Table], positions: Floats, warn: Warn) -> Mesh:
    if not (columns := attributes.columns_of(tables["edge"], _ENDS)):
        raise ValueError("its edges have no vertex1 and vertex2")
    ends = np.column_stack([attributes.indices_of(it, len(positions)) for it in columns]).ravel()
    if (colors := attributes.colors_of(tables["edge"], warn)) is not None:
        return Mesh(positions[ends], colors=colors.repeat(2, axis=0), mode="lines")
    return Mesh(positions, ends, colors=attributes.colors_of(tables["vertex"], warn), mode="lines")


def _points(vertices: Table, positions: Floats, warn: Warn) -> tuple[Mesh, Material]:
    """Return a point cloud. It is lit only if it has normals and no colours to show its shape."""
    is_found = np.isfinite(positions).all(axis=1)  # a depth camera writes NaN where it saw nothing
    if not is_found.any():
        raise ValueError("none of its points is finite")
    if not is_found.all():
        warn(f"{np.count_nonzero(~is_found):,} of its points are not finite, and are left out")
    colors, normals = (
        None if it is None else it[is_found]
        for it in (
            attributes.colors_of(vertices, warn),
            attributes.vectors_of(vertices, attributes.NORMALS),
        )
    )
    is_lit = False
    if normals is not None:
        is_valid = has_length(normals) & np.isfinite(normals).all(axis=1)
        normals[~is_valid] = 0, 1, 0
        is_lit = colors is None and bool(is_valid.any())
    mesh = Mesh(positions[is_found], None, normals, colors=colors, mode="points")
    return mesh, _material(mesh, "pbr" if is_lit else "unlit")


def _material(mesh: Mesh, shading: str, color_map: TextureMap | None = None) -> Material:
    is_painted = mesh.colors is not None or color_map is not None
    has_alpha = mesh.colors is not None and mesh.colors.shape[1] == 4
    return Material(
        shading,
        [1 if is_painted else UNPAINTED] * 3,
        color_map,
        alpha_mode="blend" if has_alpha else "opaque",
        double_sided=True,  # a scan is an open surface
    )
