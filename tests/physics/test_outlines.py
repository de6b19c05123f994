"""The lines that `overlay.colliders` draws."""

import numpy as np
import pytest

from engine import Character, Collider, Joint, RigidBody, turned


def line_ends(game):
    game.step(0)
    return game._active().physics.outlines(np.zeros(3))[:, :3]


@pytest.mark.parametrize(
    ("mesh", "shape"),
    [(it, "auto") for it in ("cube", "sphere", "cylinder", "cone")]
    + [("cube", "hull"), ("cube", "mesh")],
)
def test_an_outline_spans_its_collider(game, mesh, shape):
    game.spawn(mesh, Collider(shape), position=(5, 1, 0), rotation=turned(90), scale=2)
    ends = line_ends(game)
    assert [*ends.min(axis=0), *ends.max(axis=0)] == pytest.approx([4, 0, -1, 6, 2, 1], abs=1e-5)


def test_characters_and_joints_are_outlined(game):
    walker = game.spawn(Character(), position=(0, 1, 0))
    assert line_ends(game)[:, 1].max() == pytest.approx(2.8)
    game.destroy(walker)
    game.spawn("cube", RigidBody(), Joint("rope", other_anchor=(0, 7, 0)))
    assert [[0, 0, 0], [0, 7, 0]] in line_ends(game).reshape(-1, 2, 3).tolist()


def test_the_overlay_draws_them_in_one_call(mock_app):
    game = mock_app
    game.spawn("plane", Collider())
    for is_on in (False, True):
        game.overlay.colliders = is_on
        game.step()
        assert sum(draw.system == "overlay" for draw in game.draws) == is_on
