"""Turns each line of a mesh into a quad, which shaders/vertex.glsl widens on the screen.

A core profile has no wide lines: glLineWidth above 1 is an error in a forward-compatible context.
"""

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh

_QUAD = np.array([(0, 2, 1), (1, 2, 3)], np.uint32)  # counter-clockwise on the screen


def line_quads(attributes: dict[str, Floats], lines: Ints) -> tuple[dict[str, Floats], Ints]:
    """Return the attributes and triangles of a quad for each line.

    Each end of a line becomes two vertices: the right one, then the left.
    """
    corners, others = lines.ravel().repeat(2), lines[:, ::-1].ravel().repeat(2)
    quads = {name: values.take(corners, axis=0) for name, values in attributes.items()}
    for name in ("uv", "color"):
        if name in attributes:
            quads[f"other_{name}"] = attributes[name].take(others, axis=0)
    firsts = np.arange(0, len(corners), 4, dtype=np.uint32)
    return quads, (firsts[:, None, None] + _QUAD).reshape(-1, 3)


def line_ends(mesh: Mesh) -> Floats:
    """Return one row for each end of each line, from which a shader can place that end.

    A row is a texel of the position and the vertex's index, then for every four joints a texel of
    their indices and one of their weights.
    """
    columns = [mesh.positions, np.arange(len(mesh.positions))[:, None]]
    if isinstance(mesh, DeformingMesh) and mesh.joints is not None:
        assert mesh.joint_weights is not None
        for first in range(0, mesh.joints.shape[1], 4):
            columns += [mesh.joints[:, first : first + 4], mesh.joint_weights[:, first : first + 4]]
    return np.hstack(columns, dtype=np.float32).take(mesh.indices.ravel(), axis=0)
