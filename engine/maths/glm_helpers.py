"""Maths on a single matrix or vector, for which PyGLM is far quicker than numpy.

Always write `glm.dvec3(*numbers)`: given a list or a tuple whole, PyGLM rounds it to 32 bits.
Use `to_list`, since `to_tuple` leaks its numbers.
"""

from typing import Any

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats

UP, _BACK = glm.dvec3(0, 1, 0), glm.dvec3(0, 0, 1)
# The type stubs lack the constructors from columns, and from a matrix of another size.
_dmat3: Any = glm.dmat3
dmat4: Any = glm.dmat4


def basis_facing(back: glm.dvec3, up: glm.dvec3 = UP) -> glm.dmat3x3:
    """Return the basis whose +Z is along `back` and whose +Y is as near to `up` as it can be."""
    back = _unit(back, _BACK)
    right = glm.cross(_unit(up, UP), back)
    if glm.length(right) < 1e-6:
        fallback_axis = glm.dvec3(1, 0, 0) if abs(back.x) < 0.9 else glm.dvec3(0, 0, 1)
        right = fallback_axis - back * glm.dot(fallback_axis, back)
    right = right / glm.length(right)
    basis: glm.dmat3x3 = _dmat3(right, glm.cross(back, right), back)
    return basis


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


def as_array(matrix: glm.dmat4x4) -> Floats:
    """Return a PyGLM matrix as a numpy one, which is read-only."""
    return np.ndarray((4, 4), float, glm.transpose(matrix).to_bytes())


def array_of_rows(x: glm.dvec4, y: glm.dvec4, z: glm.dvec4, w: glm.dvec4) -> Floats:
    """Return a 4x4 numpy matrix, which is read-only."""
    return np.ndarray((4, 4), float, dmat4(x, y, z, w).to_bytes())


def _unit(vector: glm.dvec3, fallback: glm.dvec3) -> glm.dvec3:
    length = glm.length(vector)
    return vector / length if length > 1e-30 else fallback
