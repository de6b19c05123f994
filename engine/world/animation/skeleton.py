"""Describes a model's parts at rest, for the code that converts clips."""

from collections.abc import Container

import numpy as np
from pyglm import glm

from engine.components import Name, Transform
from engine.components.model import TOP, Model
from engine.components.record import row_of, table_of
from engine.components.transform import Pose, child_pose
from engine.core.errors import WorldError, unknown


class Skeleton:
    """Has each part's rest pose, relative to its parent and in the model. TOP is the model."""

    def __init__(self, model: Model) -> None:
        rows = [row_of(it) for part in model.parts if (it := part.get(Transform))]
        local = table_of(Transform).take(np.array(rows, np.intp))
        self.parents = [part.parent for part in model.parts]
        self.positions, self.scales = local["position"], local["scale"]
        self.rotations = [glm.dquat(*it) for it in local["rotation"].tolist()]
        self.poses: dict[int, Pose] = {TOP: (glm.dmat3(), glm.dvec3())}
        self._turns = {TOP: glm.dquat()}
        for part, parent in enumerate(self.parents):
            fields = (local[name][part].tolist() for name in ("position", "rotation", "scale"))
            self.poses[part] = child_pose(self.poses[parent], *fields)
            self._turns[part] = self._turns[parent] * self.rotations[part]

    def turn(self, part: int) -> glm.dquat:
        """Return a part's rotation in the model."""
        return self._turns[part]

    def unit(self, part: int) -> float:
        """Return the length in the model of one unit inside a part."""
        return float(abs(glm.determinant(self.poses[part][0])) ** (1 / 3)) or 1.0

    def reach(self, start: int, end: int) -> glm.dvec3:
        """Return the vector in the model from one part to another."""
        return self.poses[end][1] - self.poses[start][1]

    def nearest_above(self, part: int, among: Container[int]) -> int:
        """Return a part's nearest ancestor that is among some parts, or TOP."""
        while (part := self.parents[part]) != TOP and part not in among:
            pass
        return part


def bone_named(model: Model, name: str, field: str) -> int:
    """Return the first part with a name. `field` says in an error where the name came from."""
    names = [named.text if (named := part.get(Name)) else None for part in model.parts]
    if name not in names:
        cause = unknown("bone", name, list(filter(None, names)))
        raise WorldError(f"{field} names no bone of {model.path.name}: {cause}")
    return names.index(name)
