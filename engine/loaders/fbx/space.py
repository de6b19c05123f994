"""Converts FBX poses to Gloam's space: metres, +Y up, and scale inherited in the usual way."""

from collections.abc import Sequence

import numpy as np
from pyglm import glm

from engine.loaders.fbx.document import Object
from engine.loaders.fbx.nodes import SCALE_AS_USUAL, Node
from engine.loaders.fbx.poses import Pose, Poses, from_euler, product
from engine.maths import glm_helpers
from engine.maths.arrays import Floats

Fields = dict[str, Floats]  # a Transform's, by name, with a row for each time

_AXES = (("CoordAxis", 0), ("UpAxis", 1), ("FrontAxis", 2))  # each with its default
# An FBX light points along -Y, and a camera along +X. Each has the turn that points -Z that way,
# and the order that the turn puts the axes in.
AIMS = {
    "Light": (from_euler(np.array([(-90.0, 0, 0)])), [0, 2, 1]),
    "Camera": (from_euler(np.array([(0, -90.0, 0)])), [2, 1, 0]),
}
_UNEVEN = 1e-4  # the relative difference between axes above which a scale is not uniform


class Space:
    """Converts the poses of one file's nodes.

    `units` has the metres in one unit inside each node. Lengths are converted, rather than the
    whole model scaled, so that whatever is attached to a bone keeps its size.
    """

    def __init__(self, settings: Object, rest: Poses, takes: Sequence[Poses]) -> None:
        self.unit = settings.number("UnitScaleFactor", 1) / 100
        if not self.unit > 0:
            raise ValueError(f"its UnitScaleFactor is {100 * self.unit:g}, and must be above 0")
        self._axes = _axes(settings)
        self._mirroring = float(np.linalg.det(self._axes))
        turn = glm.quat_cast(glm_helpers.from_array(self._axes * self._mirroring))
        self._turn = np.array([list(turn)])
        self.units: dict[Node, float] = {}
        for node, pose in rest.items():
            self.units[node] = self.units[node.parent] if node.parent else self._unit_under(pose)
        self._sheared = {
            node
            for poses in (rest, *takes)
            for node, pose in poses.items()
            if node.inherit_type != SCALE_AS_USUAL and _is_uneven(pose.parent_scale)
        }

    def transforms(self, node: Node, pose: Pose) -> list[Fields]:
        """Return a node's transform. If it undoes an uneven scale, return a parent's before it."""
        _, position, rotation, scale, parent_scale = pose
        if node.parent:
            position = position * self.units[node]
        else:
            position, rotation = position @ self._axes.T * self.unit, product(self._turn, rotation)
            scale = scale * (self._mirroring * self.unit / self.units[node])
        undone = 1 / np.where(np.abs(parent_scale) > 1e-9, parent_scale, 1)
        found = []
        if node in self._sheared:
            found.append({"position": position, "scale": undone})
            own = {"rotation": rotation, "scale": scale}
        else:
            own = {"position": position, "rotation": rotation, "scale": scale * undone}
        if aim := aimed_as(node):
            turn, axes = AIMS[aim]
            own |= {"rotation": product(rotation, turn), "scale": own["scale"][:, axes]}
        return [*found, own]

    def _unit_under(self, top: Pose) -> float:
        """Return the unit that leaves a top node's scale nearest to 1.

        Blender writes centimetres by scaling its top nodes by 100, so all below them is in metres.
        """
        size = float(np.abs(top.scale).mean())
        return 1 if size and abs(np.log(size * self.unit)) < abs(np.log(size)) else self.unit


def aimed_as(node: Node) -> str | None:
    """Return "Light" or "Camera" if a node has only that, so that it may be turned to aim it."""
    kinds = [kind for kind in AIMS if node.attribute(kind)]
    return kinds[0] if len(kinds) == 1 and node.is_leaf and not node.attribute("Mesh") else None


def _axes(settings: Object) -> Floats:
    """Return the matrix from the file's axes to Gloam's."""
    chosen = [settings.number(name, default) for name, default in _AXES]
    if sorted(chosen) != [0, 1, 2]:
        raise ValueError(f"its right, up and front axes are {chosen}, and must be 0, 1 and 2")
    signs = [[-1 if settings.number(f"{name}Sign", 1) < 0 else 1] for name, _ in _AXES]
    return np.asarray(np.eye(3)[np.array(chosen, np.intp)] * signs)


def _is_uneven(scales: Floats) -> bool:
    return bool((np.abs(scales - scales[:, :1]) > _UNEVEN * np.abs(scales[:, :1])).any())
