"""Turns a mesh into its levels of detail, and carries both between processes as plain arrays."""

import io
from typing import Any

import numpy as np

from engine.maths.arrays import Floats, Ints, unit
from engine.resources.codecs.native import Arrays
from engine.resources.deforming import DeformingMesh
from engine.resources.lod.edge_collapse import Attributes, Level, levels_of
from engine.resources.mesh import Mesh, bulges, face_normals, made_ahead
from engine.resources.shadow_mesh import ShadowMesh, shadow_mesh_of

MOST_LEVELS = 7
_OF_WEDGES = "normals", "uvs", "second_uvs", "tangents", "colors"
_OF_PLACES = "joints", "joint_weights", "targets"  # like positions, so that no seam opens
_NORMAL_WEIGHT, _COLOR_WEIGHT = 4, 4
_LIMB = 1 / 8  # of a mesh's size: about how far a point moves if it follows another joint


def request_for(mesh: Mesh, *, for_shadows: bool = False) -> bytes:
    """Return a mesh's arrays, for `simplify`.

    Levels `for_shadows` may change normals and colours, but not the UVs and alphas that cut holes.
    """
    names = "positions", "indices", *_OF_WEDGES, *_OF_PLACES
    arrays: dict[str, Any] = {name: getattr(mesh, name, None) for name in names}
    arrays["for_shadows"] = for_shadows
    np.savez(file := io.BytesIO(), **{name: it for name, it in arrays.items() if it is not None})
    return file.getvalue()


def simplify(request: bytes) -> Arrays:
    """Return what `meshes_from` needs, with all that is slow to work out from each level."""
    arrays = dict(np.load(io.BytesIO(request)))
    attributes = _attributes(arrays)
    triangles = _without_repeated_wedges(arrays, attributes)
    result: Arrays = {}
    levels = levels_of(arrays["positions"], triangles, attributes)
    for number, level in zip(range(MOST_LEVELS), levels, strict=False):
        mesh = Mesh(
            arrays["positions"][level.places], level.triangles, arrays["normals"][level.wedges]
        )
        shape = shadow_mesh_of(mesh)
        parts = level._asdict() | {f"shape_{name}": it for name, it in vars(shape).items()}
        # Shadows are looked up from above the surface that a finer level may have drawn.
        parts["bulges"] = bulges(mesh) + np.float32(level.error)
        result |= {f"{number} {name}": np.atleast_1d(it) for name, it in parts.items()}
    return result


def meshes_from(mesh: Mesh, result: Arrays) -> list[tuple[Mesh, float]]:
    """Return the levels that `simplify` made of a mesh, finest first, each with its error."""
    levels: list[tuple[Mesh, float]] = []
    while f"{len(levels)} error" in result:
        prefix = f"{len(levels)} "
        parts = {name.removeprefix(prefix): it for name, it in result.items() if prefix in name}
        level = Level(parts["wedges"], parts["places"], parts["triangles"], parts["error"].item())
        coarse = picked_from(mesh, level)
        shape = parts["shape_positions"], parts["shape_triangles"], parts["shape_is_solid"].item()
        made_ahead[coarse] = {"bulges": parts["bulges"], "shadow mesh": ShadowMesh(*shape)}
        levels.append((coarse, level.error))
    return levels


def picked_from(mesh: Mesh, level: Level) -> Mesh:
    """Return the mesh that a level describes."""
    arrays = {name: it for name in _OF_WEDGES if (it := getattr(mesh, name)) is not None}
    picked: dict[str, Any] = {name: it[level.wedges] for name, it in arrays.items()}
    kind = DeformingMesh if isinstance(mesh, DeformingMesh) else Mesh
    coarse = kind(mesh.positions[level.places], level.triangles, **picked)
    for name in _OF_PLACES:
        if (values := getattr(mesh, name, None)) is not None:
            setattr(coarse, name, values[level.places])
    return coarse


def _attributes(arrays: Arrays) -> Attributes:
    positions, triangles = arrays["positions"], arrays["indices"]
    size, random = float(np.linalg.norm(np.ptp(positions, axis=0))), np.random.default_rng(0)
    area = np.linalg.norm(face_normals(positions, triangles), axis=1).sum()
    lengths, normals = [], unit(arrays["normals"], (0, 1, 0))
    uv_sets = [arrays[name] for name in ("uvs", "second_uvs") if name in arrays]
    for uvs in uv_sets:
        uv_area = np.abs(face_normals(np.pad(uvs, ((0, 0), (0, 1))), triangles)[:, 2]).sum()
        lengths.append(uvs * (np.sqrt(area / uv_area) if uv_area else size))
    colors = [arrays["colors"]] if "colors" in arrays else []
    if arrays["for_shadows"]:
        normals, colors = normals[:, :0], [it[:, 3:] for it in colors]
    # One random pose and one random blend of the targets stand for them all.
    if "joints" in arrays:
        moves = _LIMB * size * random.normal(size=(arrays["joints"].max() + 1, 3))
        lengths.append(np.einsum("nj,njk->nk", arrays["joint_weights"], moves[arrays["joints"]]))
    if "targets" in arrays:
        signs = random.choice((-1, 1), arrays["targets"].shape[1])
        lengths.append(np.einsum("ntk,t->nk", arrays["targets"][:, :, 0], signs))
    return Attributes(
        np.hstack(lengths, dtype=np.float64),
        np.hstack(
            [_NORMAL_WEIGHT * normals, *(_COLOR_WEIGHT * it for it in colors)], dtype=np.float32
        ),
        _numbered([*uv_sets, *colors])[1],
    )


def _without_repeated_wedges(arrays: Arrays, attributes: Attributes) -> Ints:
    """Return the triangles with one vertex for all that are alike, as a triangle soup's are."""
    firsts, numbers = _numbered([arrays["positions"], attributes.lengths, attributes.shades])
    return np.asarray(firsts[numbers][arrays["indices"]])


def _numbered(columns: list[Floats]) -> tuple[Ints, Ints]:
    """Return the first of each distinct row, and which of those each row is."""
    rows = np.hstack(columns, dtype=np.float32) + np.float32(0)
    _, firsts, numbers = np.unique(
        rows.view(f"V{rows.strides[0]}")[:, 0], return_index=True, return_inverse=True
    )
    return firsts, numbers
