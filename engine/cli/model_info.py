"""Measures a loaded model: its counts, its clips and its bounds in the rest pose."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.components import LightComponent, MeshRef, Morph, Transform
from engine.components.model import Model
from engine.components.record import row_of, table_of
from engine.maths import geometry, hierarchy
from engine.maths.arrays import Floats
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh


def rest_matrices(model: Model) -> Floats:
    """Return each part's rest transform in the model's space, as an (n, 3, 4) array."""
    rows = [row_of(transform) for part in model.parts if (transform := part.get(Transform))]
    local = table_of(Transform).take(np.array(rows, np.intp))
    matrices = geometry.compose(local["position"], local["rotation"], local["scale"])
    parents = np.array([part.parent for part in model.parts], np.intp)
    hierarchy.apply_parents(matrices, np.arange(len(parents)), parents)
    return matrices


def rest_shapes(model: Model) -> Iterator[tuple[Mesh, Floats]]:
    """Yield each part's mesh with its vertex positions in the rest pose, in the model's space."""
    matrices = rest_matrices(model)
    for part, matrix in zip(model.parts, matrices, strict=True):
        reference, morph, skin = part.get(MeshRef), part.get(Morph), part.skin
        if reference is None or not isinstance(mesh := reference.mesh, Mesh):
            continue
        points = mesh.positions
        if isinstance(mesh, DeformingMesh):
            palette = (
                geometry.multiply(matrices[skin.joints], skin.joint_from_mesh) if skin else None
            )
            points = mesh.posed(morph.weights if morph else (), palette)
        yield mesh, points if skin else points @ matrix[:, :3].T + matrix[:, 3]


def rest_bounds(model: Model) -> Floats | None:
    """Return the minimum and maximum corners of the vertices that are drawn, or None if none is.

    An OBJ's lines and points count only if it has no faces: they are often guides.
    """
    shapes = list(rest_shapes(model))
    faces = [shape for shape in shapes if shape[0].mode == "triangles"]
    corners = []
    for mesh, points in faces if faces and model.path.suffix.lower() == ".obj" else shapes:
        used = np.zeros(len(points), bool)
        used[mesh.indices] = True
        axes = points.T[:, used]
        corners += [axes.min(axis=1), axes.max(axis=1)]
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)]) if corners else None


def model_report(model: Model) -> dict[str, Any]:
    """Return the figures that `gloam info` reports."""
    meshes = [reference.mesh for part in model.parts if (reference := part.get(MeshRef))]
    bounds = rest_bounds(model)
    return {
        "triangles": sum(
            len(mesh.indices)
            for mesh in meshes
            if isinstance(mesh, Mesh) and mesh.mode == "triangles"
        ),
        "bbox": None if bounds is None else dict(zip(("min", "max"), bounds.tolist(), strict=True)),
        "entities": len(model.parts),
        **{name: model.counts.get(name, 0) for name in ("lights", "cameras", "skins")},
        "light_nodes": sum(part.get(LightComponent) is not None for part in model.parts),
        "animations": len(model.clips.lengths),
        "clips": model.clips.lengths,
    }
