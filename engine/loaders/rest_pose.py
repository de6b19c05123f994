"""Works out where a model's parts and vertices are when no clip plays."""

from collections.abc import Iterator

import numpy as np

from engine.components import MeshRef, Morph, Transform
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
