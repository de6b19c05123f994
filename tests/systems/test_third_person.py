"""The orbit camera, and the Character that it steers."""

import itertools
import math
import random

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import (
    Camera,
    Character,
    Collider,
    FirstPerson,
    Flashlight,
    GloamError,
    LightComponent,
    Name,
    RigidBody,
    ThirdPerson,
    Transform,
    turned,
)
from gltf_builder import skinned_arm

NECK = 0.85 * 1.8


def near(value, within=0.03):
    return pytest.approx(value, abs=within)


class Stage:
    def __init__(self, app):
        self.app, self.body, self.eye, self.lens = app, Transform(), Transform(), Camera()
        self.box((0, -0.5, 0), (80, 1, 80))
        self.hero = app.spawn(Character(), self.body, Name("hero"))
        self.rig = ThirdPerson(self.hero)
        self.camera = app.spawn(self.lens, self.rig, self.eye)

    def box(self, position, scale, **fields):
        return self.app.spawn("cube", Collider(**fields), position=position, scale=scale)

    def step(self, dt=1 / 60, frames=1):
        for _ in range(frames):
            self.app.step(dt, only=["input", "physics", "third_person", "flashlight"])
        return np.array(self.eye.position)

    def near_plane(self):
        width, height = self.app.size
        half = self.lens.near * math.tan(math.radians(self.lens.fov) / 2)
        for x, y in itertools.product((-1, 1), repeat=2):
            corner = glm.vec3(x * half * width / height, y * half, -self.lens.near)
            yield np.add(self.eye.position, self.eye.rotation * corner)


@pytest.fixture
def stage(game):
    return Stage(game)


def test_it_orbits_as_a_first_person_camera_turns(game, stage):
    def look():
        game.input.move_mouse(300, -100)
        game.input.tilt("pad_rstick_right", 0.5)
        stage.step(0.1)
        return list(game.get(game.camera, Transform).forward)

    forward = look()
    assert stage.eye.position == near(np.subtract((0, NECK, 0), np.multiply(forward, 4)))
    assert game.input.mouse_captured
    game.spawn(Camera(), FirstPerson())
    assert look() == near(forward, 1e-9)


@pytest.mark.parametrize(("key", "way"), {"w": (-1, 0, 0), "d": (0, 0, -1), "s": (1, 0, 0)}.items())
def test_the_target_walks_relative_to_the_view_and_faces_its_way(game, stage, key, way):
    stage.eye.rotation = turned(90) * turned(-60, (1, 0, 0))
    game.input.press(key)
    stage.step(0.1, 10)
    assert (stage.body.position, stage.body.forward) == (near(np.multiply(way, 3), 0.06), near(way))


def test_it_sprints_jumps_and_stops_when_the_camera_lets_go(game, stage):
    character = game.get(stage.hero, Character)
    stage.step(0.1)
    for key in ("w", "lshift", "space"):
        game.input.press(key)
    stage.step(0.1, 2)
    assert (character.velocity.z, stage.body.position.y > 0.5) == (near(-6), True)
    stage.rig.target = None
    assert (stage.step(0.1) == stage.step(0.1)).all()
    assert character.walk == (0, 0, 0)


def test_a_model_faces_its_way_with_its_front(game, stage, tmp_path):
    arm = skinned_arm().save(tmp_path / "arm.glb")
    stage.rig.target = game.spawn(arm, Character(), place := Transform((5, 0, 0)))
    game.input.press("d")
    stage.step(0.1, 3)
    assert place.forward == near((-1, 0, 0))


@pytest.mark.parametrize(("near_plane", "shoulder"), [(0.1, 0), (0.1, 0.6), (0.4, 0)])
def test_no_corner_of_the_near_plane_leaves_a_room_however_it_is_flung(
    game, stage, near_plane, shoulder
):
    for at in (-1.55, 1.55):
        stage.box((at, 1, 0), (0.1, 4, 4))
        stage.box((0, 1, at), (4, 4, 0.1))
    game.spawn("plane", Collider(), position=(0, 2.2, 0), scale=4)
    stage.lens.near, stage.rig.shoulder, rng = near_plane, shoulder, random.Random(1)
    game.input.press("w")
    for frame in range(120):
        game.input.move_mouse(rng.uniform(-1500, 1500) * (frame % 8 < 3), rng.uniform(-600, 600))
        (game.input.press if frame % 20 == 0 else game.input.release)("space")
        stage.step(1 / 20)
        for x, y, z in stage.near_plane():
            assert max(abs(x), abs(z)) < 1.5
            assert 0 < y < 2.2


@pytest.mark.parametrize("frames", [3, 30])
def test_a_wall_draws_it_in_at_once_and_it_eases_out_at_any_frame_rate(game, stage, frames):
    stage.step()
    wall = stage.box((0, 1, 1.5), (4, 4, 1))
    close = stage.step()[2]
    assert close == near(0.8)
    game.destroy(wall)
    assert stage.step(0.2 / frames, frames)[2] == near(4 - (4 - close) / math.e, 1e-3)


def test_it_passes_through_triggers_ignored_layers_and_what_the_target_carries(game, stage):
    stage.rig.ignores, game.get(stage.hero, Character).ignores = "props", ["ghosts"]
    for at, fields in enumerate([{"trigger": True}, {"layer": "props"}, {"layer": "ghosts"}]):
        stage.box((0, 1.5, 2 + at / 2), 0.3, **fields)
    for at, extra in enumerate([[], [RigidBody("kinematic")]]):
        place = Transform((0, 1.5, 0.8 + at / 2), scale=0.3, parent=stage.hero)
        game.spawn("cube", Collider(), place, *extra)
    assert stage.step()[2] == near(4)


@pytest.mark.parametrize("far", [0, 10_000])
def test_it_follows_at_an_even_pace_through_uneven_frames(game, stage, far):
    stage.box((far, -0.5, 0), (80, 1, 80))
    stage.body.position, rng = (far, 0, 0), random.Random(2)
    game.input.press("w")
    last = stage.step(0.2, 10)
    for dt in (rng.choice([1 / 240, 1 / 144, 1 / 50, 1 / 23]) for _ in range(40)):
        now = stage.step(dt)
        assert (now - last) / dt == near((0, 0, -3), 0.05)
        last = now


def test_stairs_that_jolt_the_target_do_not_jolt_it(game, stage):
    for stair in range(14):
        stage.box((0, stair * 0.1 + 0.1, -1 - 0.4 * stair), (2, 0.2 * stair + 0.2, 0.4))
    game.input.press("w")
    heights = np.array([(stage.step()[1], stage.body.position.y) for _ in range(100)])
    camera, target = np.abs(np.diff(heights, 2, axis=0)).max(axis=0)
    assert heights[-1, 1] > 2
    assert camera < target / 8


def test_it_keeps_up_with_a_teleport(stage):
    stage.step()
    stage.body.position = 0, 50, 0
    assert stage.step(0)[1] == near(50 + NECK)


def test_the_target_carries_the_flashlight_and_does_not_block_it(game, stage):
    game.spawn("sphere", position=(0, 1.3, -0.5), parent=stage.hero)
    light = game.spawn(LightComponent("spot"), Flashlight(), beam := Transform())
    stage.step()
    assert (beam.position, beam.forward) == (near((0.25, NECK - 0.25, 0)), near((0, 0, -1)))
    assert light not in game.light_at((0.25, 1.3, -3)).blocked
    beam.parent, beam.position, stage.eye.rotation = stage.hero, (0, 1, 0), turned(90)
    stage.step()
    assert (beam.position, beam.forward) == ((0, 1, 0), near((-1, 0, 0)))


def test_a_test_can_aim_it(game, stage):
    stage.rig.shoulder = 0.5
    game.aim(point := (4, 0.5, -2))
    way = np.subtract(point, stage.eye.position)
    assert stage.eye.forward == near(way / np.linalg.norm(way), 0.01)


def test_a_loaded_game_goes_on_easing(game, stage, tmp_path):
    wall = stage.box((0, 1, 1.5), (4, 4, 1))
    stage.step(0.1)
    game.destroy(wall)
    game.get(stage.hero, Character).jump = True
    stage.step(0.1, 2)
    game.save(tmp_path / "save.json")
    expected = stage.step(0.1, 2)
    esper.clear_database()
    game.load(tmp_path / "save.json")
    stage.eye = game.get(game.camera, Transform)
    assert game.get(game.camera, ThirdPerson).target == game.find("hero")
    assert stage.step(0.1, 2) == near(expected, 1e-9)


def test_a_camera_under_its_own_target_is_refused(stage):
    stage.eye.parent = stage.hero
    with pytest.raises(GloamError, match="neither its target nor a child"):
        stage.step()


def test_a_camera_that_is_pressed_against_its_target_draws_only_its_shadow(app, gl):
    stage = Stage(app)
    head = app.spawn("sphere", parent=stage.hero, position=(0, NECK, 0), scale=0.6)
    app.spawn(LightComponent("directional"), look_at=(0, -1, -1))
    app.settings.shadow_cache = False

    def drawn_by():
        gl.forget()
        app.step()
        return {it.system for it in gl.draws if head in it.entities} & {"lit", "shadows"}

    assert drawn_by() == {"lit", "shadows"}
    stage.box((0, 2, 0.6), (9, 4, 0.2))
    assert drawn_by() == {"shadows"}
    stage.rig.hide_distance = 0
    assert drawn_by() == {"lit", "shadows"}
