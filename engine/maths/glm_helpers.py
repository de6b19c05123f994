"""Maths on a single matrix or vector, for which PyGLM is far quicker than numpy."""

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats

UP, _BACK = glm.dvec3(0, 1, 0), glm.dvec3(0, 0, 1)


def basis_facing(back: glm.dvec3, up: glm.dvec3 = UP) -> glm.dmat3x3:
    """Return the basis whose +Z is along `back` and whose +Y is as near to `up` as it can be."""
    back = _unit(back, _BACK)
    right = glm.cross(_unit(up, UP), back)
    if glm.length(right) < 1e-6:
        fallback_axis = glm.dvec3(1, 0, 0) if abs(back.x) < 0.9 else glm.dvec3(0, 0, 1)
        right = fallback_axis - back * glm.dot(fallback_axis, back)
    right = right / glm.length(right)
    return glm.dmat3(right, glm.cross(back, right), back)


def orientation(matrix: glm.dmat3x3) -> glm.dmat3x3:
    """Return a matrix's rotation alone, without scale, shear or mirroring."""
    return basis_facing(glm.dvec3(matrix[2]), glm.dvec3(matrix[1]))


def safe_inverse(matrix: glm.dmat3x3) -> glm.dmat3x3:
    """Return a matrix's inverse, or its pseudo-inverse if it is singular."""
    if glm.determinant(matrix):
        return glm.inverse(matrix)
    return from_array(np.linalg.pinv(np.array(matrix)))


def from_array(matrix: Floats) -> glm.dmat3x3:
    """Return the first three columns of a numpy matrix as a PyGLM one."""
    return glm.dmat3(*matrix[:, :3].T.ravel().tolist())


def _unit(vector: glm.dvec3, fallback: glm.dvec3) -> glm.dvec3:
    length = glm.length(vector)
    return vector / length if length > 1e-30 else fallback
