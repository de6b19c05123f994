"""A Vector is three numbers that write through to their component."""

import numpy as np
import pytest

from engine import (
    RigidBody,
    Vector,
)


def test_a_vector_has_a_length_and_stays_three_numbers():
    body = RigidBody(velocity=(3, 0, 0))
    body.velocity += (0, 2, 0)
    body.velocity.y *= 2
    assert (body.velocity.length, body.velocity.normalized()) == (5, (0.6, 0.8, 0))
    body.velocity.copy().x = 9
    assert body.velocity.x == 3
    with pytest.raises(TypeError, match="always x, y and z"):
        body.velocity.append(1)


def test_a_vector_is_made_of_three_numbers_or_of_what_holds_them():
    assert Vector(1, 2, 3) == Vector((1, 2, 3)) == Vector(np.arange(1, 4)) == (1, 2, 3)
    for wrong in ((1, 2), (1,), ("123",), ((1, 2, 3, 4),), (1, 2, None)):
        with pytest.raises(ValueError, match="three numbers"):
            Vector(*wrong)
