"""Converts a glTF primitive to a Mesh."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.limits import LARGEST
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.draco import DracoMeshes
from engine.loaders.gltf.schema import Primitive
from engine.loaders.load_context import LoadContext, error_context
from engine.maths.arrays import Floats, Ints, unit
from engine.maths.color import linear_to_srgb
from engine.resources.deforming import MAX_JOINTS, DeformingMesh
from engine.resources.mesh import Mesh, face_normals, has_length, smooth_normals

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_MODES = {1: "points", 2: "lines", 3: "triangles"}
_KINDS = {
    "POSITION": ["VEC3"],
    "NORMAL": ["VEC3"],
    "TANGENT": ["VEC4"],
    "TEXCOORD": ["VEC2"],
    "COLOR": ["VEC3", "VEC4"],
    "JOINTS": ["VEC4"],
    "WEIGHTS": ["VEC4"],
}
_MORPHED = ("POSITION", "NORMAL", "TANGENT")

Arrays = dict[str, Floats]  # by the name of the attribute


def read_primitive(
    primitive: Primitive,
    uv_sets: list[int],
    draco_meshes: DracoMeshes,
    accessors: Accessors,
    context: LoadContext,
) -> Mesh | None:
    """Return a primitive's mesh, or None if it has nothing to draw.

    `uv_sets` gives the two TEXCOORD sets that become the mesh's `uvs` and `second_uvs`.
    """
    if "POSITION" not in primitive.attributes:
        context.warn("a primitive has no positions, and is left out")
        return None
    draco = primitive.extensions.draco
    unpacked, indices = draco_meshes.decompress(draco, primitive) if draco else ({}, None)
    arrays = _attributes(primitive, uv_sets, accessors, unpacked)
    count = len(arrays["POSITION"])
    if indices is None and primitive.indices is not None:
        indices = accessors.whole_numbers(primitive.indices, ["SCALAR"])[:, 0]
    if indices is not None and len(indices) and indices.max() >= count:
        raise ValueError(f"an index is {indices.max()}, but there are {count} vertices")
    mode = _TRIANGLES if draco and primitive.mode > _TRIANGLES else primitive.mode
    elements = _elements(np.arange(count) if indices is None else indices, mode)
    if not len(elements):
        context.warn("a primitive has too few vertices to draw, and is left out")
        return None
    if primitive.targets:
        arrays["targets"] = _targets(primitive, count, accessors, context)
    if "NORMAL" in arrays:
        _fix_normals(arrays, elements)
    elif elements.shape[1] == 3:
        arrays, elements = _with_flat_normals(arrays, elements)
    return _build_mesh(arrays, elements, uv_sets, context)


def _attributes(
    primitive: Primitive,
    uv_sets: list[int],
    accessors: Accessors,
    unpacked: dict[str, NDArray[Any]],
) -> Arrays:
    wanted = {*_MORPHED, "COLOR_0", *(f"TEXCOORD_{number}" for number in uv_sets)}
    arrays = {}
    for name, index in primitive.attributes.items():
        if name in wanted or name.startswith(("JOINTS_", "WEIGHTS_")):
            with error_context(name):
                kinds = _KINDS[name.partition("_")[0]]
                arrays[name] = accessors.floats(index, kinds, unpacked.get(name))
    for name, array in arrays.items():
        if len(array) != len(arrays["POSITION"]):
            raise ValueError(
                f"{name} has {len(array)} items, and POSITION {len(arrays['POSITION'])}"
            )
    return arrays


def _elements(indices: Ints, mode: int) -> Ints:
    """Return a row of vertex indices for each point, line or triangle of any primitive mode."""
    if mode in (_POINTS, _LINES, _TRIANGLES):
        corners = {_POINTS: 1, _LINES: 2, _TRIANGLES: 3}[mode]
        if len(indices) % corners:
            raise ValueError(f"{len(indices)} corners do not make whole {_MODES[corners]}")
        return indices.reshape(-1, corners)
    if mode in (_LINE_LOOP, _LINE_STRIP):
        lines = np.column_stack([indices, np.roll(indices, -1)])
        return lines if mode == _LINE_LOOP else lines[:-1]
    step = np.arange(len(indices) - 2)
    if mode == _TRIANGLE_STRIP:
        return indices[np.column_stack([step, step + 1 + step % 2, step + 2 - step % 2])]
    return indices[np.column_stack([step + 1, step + 2, 0 * step])]


def _targets(
    primitive: Primitive, count: int, accessors: Accessors, context: LoadContext
) -> Floats:
    names = {name for target in primitive.targets for name in target}
    if others := sorted(name for name in names - set(_MORPHED) if not name.startswith("_")):
        context.warn(f"morph targets leave {', '.join(others)} as they are")
    parts = 1 + max((_MORPHED.index(name) for name in names & set(_MORPHED)), default=0)
    targets = np.zeros((count, len(primitive.targets), parts, 3), np.float32)
    for number, target in enumerate(primitive.targets):
        for name in target.keys() & set(_MORPHED):
            with error_context(f"targets[{number}].{name}"):
                changes = accessors.floats(target[name], ["VEC3"])
                if len(changes) != count or not (np.abs(changes) < LARGEST).all():
                    raise ValueError(f"it needs {count} finite items, one for each vertex")
                targets[:, number, _MORPHED.index(name)] = changes
    return targets


def _fix_normals(arrays: Arrays, elements: Ints) -> None:
    """Recompute normals that are zero or not finite, and drop the tangents if any is not finite.

    Exporters write such values for faces that have no area.
    """
    normals, tangents = arrays["NORMAL"], arrays.get("TANGENT")
    if not (np.isfinite(normals).all() and has_length(normals).all()):
        is_valid = has_length(normals) & np.isfinite(normals).all(axis=1)
        computed = smooth_normals(arrays["POSITION"], elements)
        arrays["NORMAL"] = np.where(is_valid[:, None], normals, computed)
    if tangents is not None and not np.isfinite(tangents).all():
        del arrays["TANGENT"]


def _with_flat_normals(shared: Arrays, elements: Ints) -> tuple[Arrays, Ints]:
    """Give each triangle its own vertices and a flat normal. Drop the tangents, as glTF asks."""
    arrays = {name: array.take(elements.ravel(), axis=0) for name, array in shared.items()}
    arrays.pop("TANGENT", None)
    triangles = np.arange(elements.size).reshape(-1, 3)

    def flat(positions: Floats) -> Floats:
        return unit(face_normals(positions, triangles), (0, 1, 0)).repeat(3, axis=0)

    positions = arrays["POSITION"]
    arrays["NORMAL"] = normals = flat(positions)
    if "targets" in arrays:
        position_offsets = arrays["targets"][:, :, 0]
        normal_offsets = np.stack(
            [flat(positions + move) - normals for move in position_offsets.swapaxes(0, 1)], axis=1
        )
        arrays["targets"] = np.stack([position_offsets, normal_offsets], axis=2, dtype=np.float32)
    return arrays, triangles


def _build_mesh(arrays: Arrays, elements: Ints, uv_sets: list[int], context: LoadContext) -> Mesh:
    colors = arrays.get("COLOR_0")
    if colors is not None:
        colors = np.hstack([linear_to_srgb(colors[:, :3]), colors[:, 3:].clip(0, 1)])
    uvs, second_uvs = (arrays.get(f"TEXCOORD_{number}") for number in uv_sets)
    is_skinned = "JOINTS_0" in arrays
    mesh = (DeformingMesh if is_skinned or "targets" in arrays else Mesh)(
        arrays["POSITION"],
        elements,
        arrays.get("NORMAL"),
        uvs,
        second_uvs=second_uvs,
        tangents=arrays.get("TANGENT"),
        colors=colors,
        mode=_MODES[elements.shape[1]],
    )
    if isinstance(mesh, DeformingMesh):
        mesh.targets = arrays.get("targets")
        if is_skinned:
            mesh.joints, mesh.joint_weights = _influences(arrays, context)
    return mesh


def _influences(arrays: Arrays, context: LoadContext) -> tuple[Ints, Floats]:
    sets = [name.removeprefix("JOINTS_") for name in arrays if name.startswith("JOINTS_")]
    if missing := [number for number in sets if f"WEIGHTS_{number}" not in arrays]:
        raise ValueError(f"JOINTS_{missing[0]} has no WEIGHTS_{missing[0]}")
    joints, weights = (
        np.hstack([arrays[f"{kind}_{number}"] for number in sets]) for kind in ("JOINTS", "WEIGHTS")
    )
    if not (
        0 <= weights.min() <= weights.max() < np.inf and 0 <= joints.min() <= joints.max() < 2**16
    ):
        raise ValueError("its joints and their weights must be finite, and not negative")
    if weights.shape[1] > MAX_JOINTS:
        if np.count_nonzero(weights, axis=1).max() > MAX_JOINTS:
            context.warn(f"a vertex follows only the {MAX_JOINTS} strongest of its joints")
        strongest = np.argsort(-weights, axis=1)[:, :MAX_JOINTS]
        joints, weights = (np.take_along_axis(array, strongest, 1) for array in (joints, weights))
    weights[~weights.any(axis=1), 0] = 1  # a vertex with no weights follows its first joint
    weights /= weights.sum(axis=1, keepdims=True)
    return (joints * (weights > 0)).astype(np.int32), weights
