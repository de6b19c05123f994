"""The built-in meshes, and the checks of a Mesh's arrays."""

import math

import numpy as np
import pytest

from engine import (
    Mesh,
)
from engine.resources.primitives import primitive

pytestmark = pytest.mark.usefixtures("app")
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def test_a_mesh_with_no_normals_gets_them():
    assert Mesh(TRIANGLE).normals.tolist() == [[0, 0, 1]] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"positions": []}, "shape"),
        ({"positions": TRIANGLE[:2]}, "three corners"),
        ({"positions": [*TRIANGLE[:2], (0, math.nan, 0)]}, "row 2"),
        ({"positions": TRIANGLE, "indices": [0, 1, 3]}, "from 0 to 2, not 3"),
        ({"positions": TRIANGLE, "indices": [0, 1, 1.5]}, "whole numbers"),
        ({"positions": TRIANGLE, "uvs": [(0, 0)]}, r"\(3, 2\)"),
    ],
)
def test_a_bad_mesh_is_refused_with_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Mesh(**arguments)


@pytest.mark.parametrize(
    ("name", "volume"),
    [
        ("cube", 1),
        ("sphere", np.pi / 6),
        ("cylinder", np.pi / 4),
        ("cone", np.pi / 12),
        ("capsule", np.pi / 32 + np.pi / 48),
    ],
)
def test_a_solid_primitive_has_its_volume_and_faces_outwards(name, volume):
    mesh = primitive(name)
    a, b, c = mesh.positions[mesh.indices.T]
    facing = np.cross(b - a, c - a)
    assert (a * facing).sum() / 6 == pytest.approx(volume, rel=0.015)
    assert ((mesh.normals[mesh.indices.T] * facing).sum(axis=2) > 0).all()
    assert np.abs(mesh.positions).max() == pytest.approx(0.5)
