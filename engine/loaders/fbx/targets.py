"""Turns FBX lights and cameras to face their targets, as 3ds Max's target spots and cameras do."""

from collections.abc import Sequence

from pyglm import glm

from engine.components import Transform
from engine.components.model import TOP, Model
from engine.loaders.fbx.document import Document
from engine.loaders.fbx.hierarchy import NodeHierarchy
from engine.loaders.fbx.nodes import Node
from engine.loaders.fbx.poses import Poses
from engine.loaders.rest_pose import rest_matrices
from engine.maths import glm_helpers

_SAME_WAY = 0.99999  # the cosine of a quarter of a degree


def face_targets(
    model: Model, hierarchy: NodeHierarchy, takes: Sequence[Poses], document: Document
) -> None:
    """Turn each in the rest pose. One that faces its target already keeps its roll."""
    if not hierarchy.targets:
        return
    matrices = rest_matrices(model)
    for index, (_, target) in hierarchy.targets.items():
        part, own = model.parts[index], matrices[index]
        back = glm.dvec3(*(own[:, 3] - matrices[hierarchy.part_of[target], :, 3]))
        if glm.length(back) < 1e-9 or _is_along(glm.dvec3(*own[:, 2]), back):
            continue
        up = glm_helpers.UP
        if part.parent != TOP:
            to_parent = glm_helpers.safe_inverse(glm_helpers.from_array(matrices[part.parent]))
            back, up = glm.dvec3(to_parent * back), glm.dvec3(to_parent * up)
        transform = part.get(Transform)
        assert transform is not None
        back *= -1 if transform.scale.z < 0 else 1
        transform.rotation = list(glm.quat_cast(glm_helpers.basis_facing(back, up)))
    moved = _moved_by(takes, list(hierarchy.part_of))
    names = (it.model.name for it, target in hierarchy.targets.values() if {it, target} & moved)
    document.warn_of("in its clips, these do not follow their targets:", names)


def _is_along(a: glm.dvec3, b: glm.dvec3) -> bool:
    return glm.dot(a, b) > _SAME_WAY * glm.length(a) * glm.length(b)


def _moved_by(takes: Sequence[Poses], nodes: list[Node]) -> set[Node]:
    """Return the nodes that any take moves, with all below them. Parents come first in `nodes`."""
    moved = {node for poses in takes for node in poses}
    for node in nodes:
        if node.parent in moved:
            moved.add(node)
    return moved
