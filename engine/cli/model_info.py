"""Measures a loaded model: its counts, its clips and its bounds in the rest pose."""

from typing import Any

import numpy as np

from engine.components import LightComponent, MeshRef
from engine.components.model import Model
from engine.loaders.rest_pose import rest_shapes
from engine.maths.arrays import Floats
from engine.resources.mesh import Mesh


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
