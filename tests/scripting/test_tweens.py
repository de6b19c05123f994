"""Tweens of components' fields and of a game's own."""

import types

import pytest
from pyglm import glm

from engine import HudImage, LightComponent, turned
from scene_helpers import component_of


@pytest.mark.parametrize(
    ("ease", "quarter"), [("linear", 0.25), ("smooth", 5 / 32), ("in", 1 / 16), ("out", 7 / 16)]
)
def test_a_tween_follows_its_ease_and_ends_exactly(game, ease, quarter):
    light = LightComponent(color=(0, 0, 0), intensity=0)
    game.tween(light, 1, ease=ease, color="#ffffff", intensity=8)
    game.step(0.25)
    assert (light.color[0], light.intensity) == pytest.approx((quarter, 8 * quarter))
    game.step(0.9)
    assert (light.color, light.intensity) == ((1, 1, 1), 8)


def test_a_rotation_is_tweened_along_its_arc(game):
    game.tween(door := game.spawn(), 3, ease="linear", rotation=turned(90))
    game.step(1)
    assert component_of(door).forward == pytest.approx((-0.5, 0, -(0.75**0.5)))


def test_a_newer_tween_takes_a_field_over(game):
    door = game.spawn()
    game.tween(door, 2, ease="linear", position=(2, 0, 0), scale=3)
    game.step(1)
    game.tween(door, 0.5, position=(0, 0, 0))
    game.advance(2, dt=0.25)
    assert (component_of(door).position, component_of(door).scale) == ((0, 0, 0), (3, 3, 3))


@pytest.mark.parametrize(
    ("goals", "cause"),
    [({"intensity": -1}, "0 or more"), ({"kind": "spot"}, "no numbers"), ({"colour": 1}, "colour")],
)
def test_a_bad_tween_raises_at_once(game, goals, cause):
    with pytest.raises((AttributeError, TypeError, ValueError), match=cause):
        game.tween(LightComponent(), 1, **goals)


def test_a_games_own_fields_keep_their_types_through_a_tween(game):
    own = types.SimpleNamespace(target=glm.vec3(), seconds=0.0)
    game.tween(own, 1, ease="linear", target=glm.vec3(2, 0, 0), seconds=4)
    game.advance(0.5, dt=0.25)
    assert (type(own.target), own.target.x, own.seconds) == (glm.vec3, 1, 2)


def test_a_hud_images_width_can_be_tweened_to_zero(game):
    game.spawn(bar := HudImage(size=(100, 8)))
    game.tween(bar, 0.1, size=(0, 8))
    game.advance(0.2)
    assert bar.size == (0, 8)
