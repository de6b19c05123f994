"""The maths of one entity at a time, for which PyGLM is far quicker than numpy."""

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats

UP = glm.dvec3(0, 1, 0)


def basis_facing(back: glm.dvec3, up: glm.dvec3 = UP) -> glm.dmat3x3:
    """As `geometry.basis_facing`."""
    back = _unit(back, glm.dvec3(0, 0, 1))
    right = glm.cross(_unit(up, UP), back)
    if glm.length(right) < 1e-6:
        spare = glm.dvec3(1, 0, 0) if abs(back.x) < 0.9 else glm.dvec3(0, 0, 1)
        right = spare - back * glm.dot(spare, back)
    right = right / glm.length(right)
    return glm.dmat3(*right, *glm.cross(back, right), *back)


def orientation(matrix: glm.dmat3x3) -> glm.dmat3x3:
    """Which way a camera or a light points: its matrix without scale, shear or mirroring."""
    return basis_facing(glm.dvec3(matrix[2]), glm.dvec3(matrix[1]))


def undone(matrix: glm.dmat3x3) -> glm.dmat3x3:
    """The inverse; for a matrix that flattens, the nearest thing to one."""
    if glm.determinant(matrix):
        return glm.inverse(matrix)
    return from_array(np.linalg.pinv(np.array(matrix)))


def from_array(matrix: Floats) -> glm.dmat3x3:
    """The first three columns."""
    return glm.dmat3(*matrix[:, :3].T.ravel().tolist())


def _unit(vector: glm.dvec3, fallback: glm.dvec3) -> glm.dvec3:
    length = glm.length(vector)
    return vector / length if length > 1e-30 else fallback
