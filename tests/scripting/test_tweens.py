"""Tweens of components' fields and of a game's own."""

import math
import types

import pytest
from pyglm import glm

from engine import HudImage, LightComponent, Transform, turned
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


def overshoot(fraction):
    return 1.5 * fraction


@pytest.mark.parametrize("ease", ["smooth", "linear", "in", "out", overshoot])
def test_a_components_fields_take_the_values_that_a_games_own_would(game, ease):
    pairs = []
    for index in range(8):
        pose = {"position": (index, 0, 1), "rotation": turned(40 * index), "scale": (1, 2, 3)}
        goals = {"position": (0, index, 5), "rotation": turned(200, (1, index, 0))}
        goals |= {"rotation": pose["rotation"]} if index == 7 else {"scale": (2, 2, index)}
        pairs.append((Transform(**pose), types.SimpleNamespace(**pose)))
        for target in pairs[-1]:
            game.tween(target, 0.3 + index / 10, ease=ease if index % 2 else "out", **goals)
    for _ in range(10):
        game.step(0.11)
        for ours, own in pairs:
            assert (ours.position, ours.scale) == (own.position, own.scale)
            assert list(ours.rotation) == pytest.approx(list(own.rotation), abs=1e-5)


def test_a_frame_runs_no_python_for_each_tween_of_a_component(game, monkeypatch):
    lights = [LightComponent(intensity=0) for _ in range(20)]
    for light in lights:
        game.tween(light, 1, ease="linear", intensity=4, color=(0, 0, 1))
    monkeypatch.setattr("engine.scripting.tweens._between", None)
    game.step(0.25)
    assert {(light.intensity, light.color) for light in lights} == {(1, (0.75, 0.75, 1))}


def test_tweens_that_end_together_end_in_the_order_in_which_they_began(game):
    ended = []

    async def move(index):
        own = types.SimpleNamespace(scale=1.0)
        await game.tween(own if index % 3 == 1 else Transform(), 0.5, scale=2)
        ended.append(index)

    tasks = [game.start(move(index)) for index in range(9)]
    game.tween(Transform(), 0.1, scale=2)
    game.advance(0.6, dt=0.1)
    assert ended == list(range(len(tasks)))


def test_a_cancelled_tween_stays_where_it_was_and_the_others_go_on(game):
    places = [Transform() for _ in range(3)]
    tasks = [game.tween(it, 1, ease="linear", position=(4, y, 0)) for y, it in enumerate(places)]
    game.step(0.25)
    tasks[0].cancel()
    game.step(0.25)
    assert [it.position for it in places] == [(1, 0, 0), (2, 0.5, 0), (2, 1, 0)]


@pytest.mark.parametrize("frames_before", [0, 2])
def test_a_tween_ends_in_the_frame_after_its_entity_or_its_last_field_goes(game, frames_before):
    for _ in range(20):
        game.tween(game.spawn(), 9, scale=2)
    game.step(0.1)
    doors = game.spawn(), game.spawn()
    tasks = [game.tween(door, 9, scale=2) for door in doors]
    for _ in range(frames_before):
        game.step(0.1)
    game.destroy(doors[0])
    game.tween(doors[1], 9, scale=3)
    game.step(0.1)
    assert [task.done for task in tasks] == [True, True]


@pytest.mark.parametrize(
    ("ease", "error", "cause"),
    [
        (overshoot, ValueError, "color must be three numbers from 0 to 1"),
        (lambda fraction: math.nan, ValueError, "color must be"),
        (lambda fraction: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_an_error_from_a_games_ease_ends_only_its_tween(game, ease, error, cause):
    bad, good = LightComponent(color=(0, 0, 0)), LightComponent(color=(0, 0, 0))
    task = game.tween(bad, 1, ease=ease, color=(1, 1, 1))
    game.tween(good, 1, ease=overshoot, color=(0.5, 0.5, 0.5))
    with pytest.raises(error, match=cause):
        game.step(0.75)
    game.step(0.125)
    assert (task.done, bad.color, good.color[0]) == (True, (0, 0, 0), 0.65625)
