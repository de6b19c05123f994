"""A Flashlight follows the camera, and has a key."""

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    Character,
    Collider,
    FirstPerson,
    Flashlight,
    GloamError,
    LightComponent,
    Transform,
)
from frame_helpers import tap
from scene_helpers import component_of, spawn_box, spawn_camera, spawn_light, turned


@pytest.fixture
def torch(app):
    torch = spawn_light("spot", (9, 9, 9))
    esper.add_component(torch, Flashlight(offset=(0.5, -0.25, 0)))
    return torch


def test_a_flashlight_is_held_at_its_offset_from_a_camera_that_rides_a_parent(app, torch):
    cart = esper.create_entity(Transform((10, 0, 0), turned(90)))
    component_of(spawn_camera((0, 2, 0), (0, 2, -1))).parent = cart
    app.step()
    assert list(component_of(torch).world_position) == pytest.approx((10, 1.75, -0.5), abs=1e-6)
    assert list(component_of(torch).forward) == pytest.approx((-1, 0, 0), abs=1e-6)


def test_a_flashlight_does_not_lag_the_keys_or_the_mouse(app, torch):
    app.input.press("w")
    app.input.move_mouse(200, 50)
    app.step(1)
    assert list(component_of(torch).forward) == pytest.approx(
        list(component_of(app.camera).forward)
    )
    apart = component_of(torch).position - component_of(app.camera).position
    assert sum(apart * apart) == pytest.approx(0.5**2 + 0.25**2)


def test_f_switches_a_flashlight(app, torch):
    tap(app, "f")
    assert (component_of(torch, LightComponent).enabled, app.stats.lights) == (False, 0)
    tap(app, "f")
    assert (component_of(torch, LightComponent).enabled, app.stats.lights) == (True, 1)


def test_a_flashlight_with_no_light_is_an_error(app):
    entity = esper.create_entity(Transform(), Flashlight())
    with pytest.raises(GloamError, match=f"entity {entity} has a Flashlight"):
        app.step()


@pytest.fixture
def player(game):
    game.spawn("plane", Collider(), scale=200)
    entity = game.spawn(Camera(), FirstPerson(), Character(), position=(0, 1.7, 0))
    game.step()
    return component_of(entity)


def test_the_beam_starts_on_the_players_side_of_a_wall(game, player):
    torch = game.spawn(LightComponent("spot"), Flashlight((0.5, -0.25, 0)))
    spawn_box(game, (0.35, 0, -5), (0.4, 3, 5))
    for angle in np.arange(0, 6.3, 0.4):
        game.aim(np.add(player.position, (np.cos(angle), np.sin(3 * angle), np.sin(angle))))
        assert component_of(torch).position.x < 0.33
    game.aim((0, 1.7, 9))
    assert component_of(torch).position == pytest.approx((-0.5, 1.45, 0), abs=0.02)
