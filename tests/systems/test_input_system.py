"""The input system calls key handlers and steers a FirstPerson camera."""

import gc

import esper
import numpy as np
import pytest

from engine import Camera, FirstPerson
from scene_helpers import component_of, spawn_camera


@pytest.fixture
def player(app):
    """The camera that a world with none is given, at the origin and looking along -Z."""
    component_of(app.camera).position = 0, 0, 0
    return component_of(app.camera)


def hold(app, *keys, seconds=1, frames=4):
    for key in keys:
        app.input.press(key)
    for _ in range(frames):
        app.step(seconds / frames)
    app.input.release_all()


@pytest.mark.parametrize(
    ("keys", "end"),
    [
        (("w",), (0, 0, -3)),
        (("up",), (0, 0, -3)),
        (("s",), (0, 0, 3)),
        (("down",), (0, 0, 3)),
        (("a",), (-3, 0, 0)),
        (("left",), (-3, 0, 0)),
        (("d",), (3, 0, 0)),
        (("right",), (3, 0, 0)),
        (("w", "s"), (0, 0, 0)),
        (("w", "d"), (3 / 2**0.5, 0, -3 / 2**0.5)),
        (("w", "lshift"), (0, 0, -6)),
    ],
)
def test_keys_move_the_player(app, player, keys, end):
    hold(app, *keys)
    assert list(player.position) == pytest.approx(end)


@pytest.mark.parametrize("frames", [1, 144])
def test_speed_does_not_depend_on_the_frame_rate(app, player, frames):
    hold(app, "w", frames=frames)
    assert player.position.z == pytest.approx(-3)


def test_the_mouse_turns_the_player_who_walks_level_but_flies_where_they_look(app, player):
    app.input.move_mouse(90 / 0.12, 30 / 0.12)
    hold(app, "w")
    assert list(player.forward) == pytest.approx((0.75**0.5, 0.5, 0))
    assert list(player.position) == pytest.approx((3, 0, 0))
    component_of(app.camera, FirstPerson).fly = True
    hold(app, "w")
    assert player.position.y == pytest.approx(1.5)


def test_looking_up_stops_short_of_turning_over(app, player):
    app.input.move_mouse(0, 1e4)
    app.step()
    assert player.forward.y > 0.999
    assert player.forward.z < 0


def test_the_wheel_zooms_within_limits(app, player):
    fovs = []
    for notches in (1, 100, -200):
        app.input.scroll(notches)
        app.step()
        fovs.append(component_of(app.camera, Camera).fov)
    assert fovs == pytest.approx([54, 10, 100])


def test_a_scripts_own_camera_stays_put_until_it_is_first_person(app):
    camera = spawn_camera((0, 0, 0), (0, 0, -1))
    hold(app, "w")
    assert component_of(camera).position == (0, 0, 0)
    esper.add_component(camera, FirstPerson(speed=1))
    hold(app, "w")
    assert component_of(camera).position.z == pytest.approx(-1)


def test_a_handler_survives_a_collection_and_leaves_the_key_its_other_job(app, player):
    presses = []
    app.input.on_press("w", lambda: presses.append("w"))
    gc.collect()
    hold(app, "w")
    assert presses == ["w"]
    assert player.position.z == pytest.approx(-3)


def test_keys_can_be_rebound_for_azerty(app, player):
    app.input.bind("forward", "z", "up")
    hold(app, "w")
    assert player.position.z == 0
    hold(app, "z")
    hold(app, "up")
    assert player.position.z == pytest.approx(-6)


@pytest.mark.parametrize(("invert", "sign"), [(False, 1), (True, -1)])
def test_the_right_stick_looks_and_can_be_inverted(app, invert, sign):
    component_of(app.camera, FirstPerson).invert = invert
    app.input.tilt("pad_rstick_up", 1)
    app.step(0.1)
    assert sign * component_of(app.camera).forward.y == pytest.approx(np.sin(np.radians(16.8)))
