import sys

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    Character,
    Collider,
    FirstPerson,
    GloamError,
    GloamWarning,
    LightComponent,
    Mesh,
    MeshRef,
    RigidBody,
    Transform,
    physics,
    turned,
)
from engine.physics.character_controller import CharacterController
from engine.physics.solver import Solver
from gltf_builder import skinned_arm
from scene_helpers import component_of, spawn_box

DOWN = (0, -1, 0)
WEDGE = Mesh(
    [(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (0, 1, 0)],
    [(0, 1, 2), (0, 2, 3), (0, 4, 1), (1, 4, 2), (2, 4, 3), (3, 4, 0)],
)


@pytest.fixture
def ground(game):
    return game.spawn("plane", Collider(), scale=100)


def touches(game):
    log = []
    for event in ("touch", "separate"):
        game.on(event, lambda *pair, event=event: log.append((event, *pair)))
    return log


def test_a_body_falls_as_gravity_says(game):
    ball = game.spawn("sphere", RigidBody(), position=(0, 100, 0))
    game.advance(1)
    assert component_of(ball).position.y == pytest.approx(100 - 9.81 / 2, abs=0.05)
    assert component_of(ball, RigidBody).velocity == pytest.approx((0, -9.81, 0), abs=0.01)


@pytest.mark.parametrize(
    ("mesh", "scale", "height"),
    [
        ("cube", (1, 0.4, 2), 0.2),
        ("cube", (-1, -0.4, 2), 0.2),
        ("sphere", 0.6, 0.3),
        ("sphere", (1, 0.4, 1), 0.2),
        ("cylinder", (2, 0.5, 2), 0.25),
        ("cone", 1, 0.5),
        (WEDGE, 1, 0),
    ],
)
def test_with_no_arguments_a_body_rests_on_its_meshes_shape(game, ground, mesh, scale, height):
    body = game.spawn(mesh, Collider(), RigidBody(), position=(0, 2, 0), scale=scale)
    game.advance(3)
    assert component_of(body).position.y == pytest.approx(height, abs=0.015)


@pytest.mark.parametrize(
    ("fields", "top"),
    [
        ({}, 0.5),
        ({"shape": "mesh"}, 0.5),
        ({"shape": "hull"}, 0.5),
        ({"shape": "box"}, 1),
        ({"shape": "sphere"}, 0.5 + np.sqrt(0.75)),
        ({"shape": "capsule", "size": (2, 6, 2)}, 2 + np.sqrt(0.75)),
        ({"size": (2, 4, 2), "offset": (0, 1, 0)}, 3),
    ],
)
def test_each_shape_is_fitted_to_the_mesh_or_to_a_size(game, fields, top):
    solid = game.spawn(WEDGE, Collider(**fields), position=(10, 0, 0))
    hit = game.raycast((10.5, 9, 0), DOWN)
    assert (hit.entity, hit.point.y) == (solid, pytest.approx(top, abs=1e-3))


def test_a_model_is_solid_in_the_shape_of_its_parts(game, tmp_path):
    (tmp_path / "slab.obj").write_text("v -1 2 -1\nv -1 2 1\nv 1 2 1\nv 1 2 -1\nf 1 2 3 4\n")
    root = game.spawn(tmp_path / "slab.obj", Collider(), position=(0, 1, 0), scale=2)
    hit = game.raycast((1.5, 9, 0), DOWN)
    assert (hit.entity, hit.distance, hit.normal) == (root, pytest.approx(4), (0, 1, 0))


def test_a_flat_model_can_fall(game, ground, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = game.spawn(tmp_path / "arm.glb", RigidBody(), position=(0, 3, 0))
    game.advance(4)
    assert -1 < component_of(root).position.y < 2.5


def test_the_colliders_under_a_body_are_its_shape(game, ground):
    table = game.spawn(RigidBody(), position=(0, 3, 0))
    top = game.spawn("cube", Collider(), scale=(2, 0.1, 2), parent=table)
    for x, z in np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.9:
        spawn_box(game, (x - 0.1, -1, z - 0.1), (x + 0.1, 0, z + 0.1), parent=table)
    game.advance(3)
    assert component_of(table).position.y == pytest.approx(1, abs=0.02)
    assert game.raycast((0, 5, 0), DOWN).entity == top


def test_a_body_under_a_turned_and_scaled_parent_falls_straight_down(game, ground):
    parent = game.spawn(position=(3, 2, 0), rotation=turned(50, (1, 0, 1)), scale=2)
    ball = game.spawn("sphere", RigidBody(), parent=parent)
    game.advance(3)
    assert component_of(ball).world_position == pytest.approx((3, 1, 0), abs=0.02)


def test_a_ray_ignores_triggers_what_it_starts_in_and_what_it_is_told_to(game, ground):
    around, trigger, roof = (
        game.spawn("cube", Collider(trigger=y == 6), position=(0, y, 0)) for y in (8, 6, 4)
    )
    assert game.raycast((0, 8, 0), DOWN).entity == roof
    assert game.raycast((0, 8, 0), DOWN, triggers=True).entity == trigger
    assert game.raycast((0, 9, 0), (0, -7, 0), ignore=[around, roof]).distance == pytest.approx(9)
    assert game.raycast((0, 8, 0), DOWN, reach=3) is None
    with pytest.raises(ValueError, match="needs a direction"):
        game.raycast((0, 0, 0), (0, 0, 0))


def test_a_ray_sees_changes_made_since_the_last_frame(game, ground):
    game.step()
    crate = game.spawn("cube", Collider(), position=(0, 1, 0))
    assert game.raycast((0, 9, 0), DOWN).entity == crate
    component_of(crate).scale = 4
    assert game.raycast((0, 9, 0), DOWN).point.y == pytest.approx(3)
    component_of(crate).position.y = 2
    assert game.raycast((0, 9, 0), DOWN).point.y == pytest.approx(4)
    game.destroy(crate)
    assert game.raycast((0, 9, 0), DOWN).entity == ground


def test_impulses_and_assigned_motion(game):
    game.settings.gravity = 0, 0, 0
    crate = game.spawn("cube", body := RigidBody(mass=4, spin=(0, 90, 0)))
    body.push((8, 0, 0))
    game.raycast((0, 9, 0), DOWN)
    body.push((4, 0, 0))
    game.advance(1)
    assert component_of(crate).position == pytest.approx((3, 0, 0), abs=1e-3)
    assert component_of(crate).forward == pytest.approx((-1, 0, 0), abs=1e-3)
    body.velocity = body.spin = 0, 0, 0
    body.push((0, 0, 4), at=(3.5, 0, 0))
    game.step()
    assert body.velocity == pytest.approx((0, 0, 1))
    assert body.spin[1] == pytest.approx(-np.degrees(3), rel=1e-3)


def test_bounce_and_friction(game, ground):
    ball = game.spawn("sphere", Collider(bounce=0.8), RigidBody(), position=(0, 3.5, 0))
    skids = [
        game.spawn(
            "cube", Collider(friction=f), RigidBody(velocity=(4, 0, 0)), position=(0, 0.5, z)
        )
        for f, z in ((0, 3), (1, 6))
    ]
    game.advance(1.4)
    assert component_of(ball).position.y == pytest.approx(0.5 + 3 * 0.8**2, abs=0.25)
    assert component_of(skids[0]).position.x > 2 * component_of(skids[1]).position.x


def test_a_touch_is_told_to_both_sides_once_and_so_is_the_parting(game, ground):
    log, ball = touches(game), game.spawn("sphere", RigidBody(), position=(0, 1, 0))
    game.advance(4)
    assert log == [("touch", ground, ball), ("touch", ball, ground)]
    game.destroy(ball)
    game.step()
    assert log[2:] == [("separate", ground, ball)]


def test_a_trigger_reports_what_falls_through_it_but_not_the_floor_it_stands_in(game, ground):
    log = touches(game)
    zone = spawn_box(game, (-1, 2, -1), (1, 3, 1), Collider(trigger=True))
    spawn_box(game, (5, -1, 5), (6, 1, 6), Collider(trigger=True))
    ball = game.spawn("sphere", RigidBody(), position=(0, 5, 0))
    game.advance(2)
    assert [(it[0], it[2]) for it in log if it[1] == ball] == [
        ("touch", zone),
        ("separate", zone),
        ("touch", ground),
    ]
    assert len(log) == 6


def test_a_trigger_that_a_script_moves_finds_a_fixed_wall(game):
    log, wall = touches(game), game.spawn("cube", Collider(), position=(3, 0, 0))
    game.tween(shot := game.spawn(Collider(trigger=True), scale=0.2), 1, position=(3, 0, 0))
    game.advance(1.1)
    assert ("touch", shot, wall) in log


@pytest.mark.parametrize("parts", [[Collider], [lambda: RigidBody("kinematic")]])
@pytest.mark.parametrize("dt", [1 / 144, 1 / 20])
def test_a_moved_platform_carries_what_is_on_it(game, parts, dt):
    platform = spawn_box(game, (-1, -0.2, -1), (1, 0, 1), *(make() for make in parts))
    crate = game.spawn("cube", RigidBody(), position=(0, 0.25, 0), scale=0.5)
    game.advance(3)  # it sleeps
    game.tween(platform, 3, position=(3, 0.9, 0))
    game.advance(3.5, dt)
    assert component_of(crate).position == pytest.approx((3, 1.25, 0), abs=0.1)


def test_taking_the_floor_away_wakes_what_slept_on_it(game, ground):
    crate = game.spawn("cube", RigidBody(), position=(0, 0.5, 0))
    game.advance(4)
    esper.remove_component(ground, Collider)
    game.advance(1)
    assert component_of(crate).position.y < -3


def test_assigning_a_position_moves_a_body_and_removing_its_component_stops_it(game, ground):
    crate = game.spawn("cube", Collider(), RigidBody(), position=(0, 0.5, 0))
    game.advance(4)
    component_of(crate).position = 7, 30, 0
    game.advance(1)
    esper.remove_component(crate, RigidBody)
    game.advance(1)
    assert component_of(crate).position == pytest.approx((7, 30 - 4.9, 0), abs=0.1)


def test_between_steps_a_body_is_shown_part_of_the_way(game):
    game.settings.gravity = 0, 0, 0
    ball = game.spawn("sphere", RigidBody(velocity=(1, 0, 0)))
    for frame in range(1, 30):
        game.step(1 / 144)
        assert component_of(ball).position.x == pytest.approx(frame / 144, abs=1e-5)


def test_the_outcome_does_not_depend_on_the_frame_rate(game):
    outcomes = []
    for dt in (1 / 30, 1 / 120):
        esper.clear_database()
        game.spawn("plane", Collider(), scale=100)
        pile = [game.spawn("cube", RigidBody(), position=(y / 3, 1 + y * 1.1, 0)) for y in range(6)]
        game.advance(2, dt)
        outcomes.append([component_of(crate).position for crate in pile])
    np.testing.assert_allclose(*outcomes, atol=1e-6)


def test_a_frame_of_two_seconds_takes_every_step_and_drops_nothing_through_the_floor(game, ground):
    steps = []
    game.on("fixed_update", steps.append)
    shot = game.spawn("sphere", RigidBody(velocity=(0, -200, 0)), position=(0, 5, 0), scale=0.1)
    game.step(2)
    game.step(1 / 60)
    assert steps == [1 / 60] * 121
    assert component_of(shot).position.y == pytest.approx(0.05, abs=0.02)


def python_calls(game):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(event))
    game.step()
    sys.setprofile(None)
    return len(calls)


def test_sleeping_bodies_and_resting_characters_cost_no_python(game, ground):
    counts = []
    for start, end in ((0, 5), (5, 300)):
        for index in range(start, end):
            x, z = divmod(index, 20)
            game.spawn(
                "cube", RigidBody() if index % 4 else Character(), position=(2 * x, 0.5, -2 * z)
            )
        game.advance(5)
        counts.append(python_calls(game))
    assert counts[1] < counts[0] + 100
    assert game.stats.shadow_views_drawn == 0


def test_destroying_a_parent_frees_the_bodies_under_it(game, ground, monkeypatch):
    removed = []
    monkeypatch.setattr(
        Solver, "remove", lambda _, body, real=Solver.remove: removed.append(real(_, body))
    )
    parent = game.spawn()
    for x in range(3):
        game.spawn("cube", RigidBody(), position=(2 * x, 1, 0), parent=parent)
    game.step()
    for _ in range(2):
        game.destroy(parent)
        game.step()
    assert len(removed) == 3
    assert game.raycast((0, 9, 0), DOWN).entity == ground


def test_a_scale_through_zero_is_harmless(game, ground):
    crate = game.spawn("cube", RigidBody(), position=(0, 3, 0))
    for scale in (0.5, 0, (1, 0, 1), -0.5, *[1] * 200):
        component_of(crate).scale = scale
        game.step()
    assert component_of(crate).position.y == pytest.approx(0.5, abs=0.02)


def test_components_that_do_not_fit_together_are_named(game):
    entity = esper.create_entity(MeshRef(), RigidBody())
    with pytest.raises(
        GloamError, match=f"entity {entity} has a RigidBody, so it needs a Transform"
    ):
        game.step()
    esper.add_component(entity, Transform())
    esper.add_component(entity, Character())
    with pytest.raises(GloamError, match="a Character and a RigidBody"):
        game.step()


def test_with_no_rapier_the_camera_flies_and_one_message_says_why(game, ground, monkeypatch):
    monkeypatch.setattr(physics, "is_available", lambda: False)
    player = game.spawn(Camera(), FirstPerson(), Character(), position=(0, 2, 0))
    with pytest.warns(GloamWarning, match="no wheel for Intel Macs") as warnings:
        game.hold("rise", seconds=1)
    assert (len(warnings), component_of(player).position.y) == (1, pytest.approx(5))
    assert game.raycast((0, 1, 0), DOWN) is None


def test_a_player_stops_when_another_camera_takes_over(game, ground):
    player = game.spawn(Camera(), FirstPerson(), Character(), position=(0, 1.7, 0))
    game.input.press("w")
    game.advance(0.2)
    game.spawn(Camera())
    game.advance(1)
    assert component_of(player).position.z == pytest.approx(-0.6, abs=0.06)


def test_rays_follow_a_collider_that_is_moved_in_a_pause(game):
    crate, game.paused = game.spawn("cube", Collider()), True
    for x in (2, 4, 6):
        component_of(crate).position.x = x
        game.step()
        assert game.raycast((x, 5, 0), DOWN).entity == crate


def test_a_body_paused_in_mid_air_redraws_no_shadow(game):
    game.spawn(Camera(), position=(0, 0, 5))
    game.spawn(LightComponent("point"), position=(0, 3, 0))
    game.spawn("cube", RigidBody())
    game.advance(0.2)
    assert game.stats.shadow_views_drawn > 0
    game.paused = True
    game.step()
    assert game.stats.shadow_views_drawn == 0


def test_a_body_stands_for_the_colliders_under_it(game, ground):
    cart, met = game.spawn(RigidBody(), position=(0, 0.6, 0)), []
    wheel = game.spawn("cube", Collider(), parent=cart)
    game.on("touch", lambda *pair: met.append(pair), cart)
    game.advance(0.5)
    hit = game.raycast((0, 5, 0), DOWN)
    assert (met, hit.entity, hit.body) == ([(cart, ground)], wheel, cart)
    hit = game.raycast((0, 5, 0), DOWN, ignore=[cart])
    assert (hit.entity, hit.body) == (ground, None)
    game.on("separate", lambda *pair: met.remove(pair), cart)
    game.spawn("cube", Collider(), parent=cart, position=(0, 3, 0))
    game.destroy(wheel)
    game.advance(0.1)
    assert met == []


@pytest.mark.parametrize("kind", [RigidBody, Character])
def test_two_entities_cannot_share_what_moves_them(game, kind):
    shared = kind()
    game.spawn(shared), game.spawn(shared)
    with pytest.raises(GloamError, match=f"entities 1 and 2 share a {kind.__name__}"):
        game.step()


def test_a_body_that_is_made_kinematic_stops_and_says_that_it_takes_no_velocity(game):
    game.spawn("cube", body := RigidBody())
    game.advance(0.2)
    body.kind = "kinematic"
    game.step()
    assert body.velocity == (0, 0, 0)
    body.velocity = 1, 0, 0
    with pytest.warns(GloamWarning, match="move its Transform"):
        game.step()


def test_the_mouse_points_at_things_before_the_first_frame(game):
    game.spawn(Camera(), position=(0, 0, 5))
    crate = game.spawn("cube", Collider())
    game.input.point_mouse(160, 90)
    assert game.pointing_at().entity == crate


def test_a_character_at_rest_sleeps_while_another_walks(game, ground, monkeypatch):
    game.spawn(Character(), position=(5, 0, 0))
    walker, stepped, step = game.spawn(Character(walk=(0, 0, 1))), set(), CharacterController.step
    game.advance(0.5)
    monkeypatch.setattr(
        CharacterController, "step", lambda it, *rest: stepped.add(it.entity) or step(it, *rest)
    )
    game.advance(0.2)
    assert stepped == {walker}


@pytest.mark.parametrize(("length", "turn"), [(200, 0), (200, 250), (2000, 0), (2000, 120)])
def test_a_hull_as_slender_as_a_wire_is_solid_where_it_lies(game, length, turn):
    along = np.array([np.cos(np.radians(turn)), 0, np.sin(np.radians(turn))])
    section = [(0, 0, 0), (0, 0.02, 0), np.cross(along, (0, 0.02, 0))]
    points = [(0, 5, 0) + end * along + corner for end in (0, length) for corner in section]
    wire = game.spawn(Mesh(points, [(0, 1, 2), (3, 4, 5)]), Collider("hull"))
    hit = game.raycast(150 * along + (0, 6, 0) + section[2] / 4, (0, -1, 0))
    assert (hit.entity, hit.point.y) == (wire, pytest.approx(5.02, abs=0.02))
    for beside in ((length + 1) * along, 150 * along + 5 * section[2]):
        miss = game.raycast(np.add(beside, (0, 6, 0)), (0, -1, 0))
        assert miss is None or miss.entity != wire


@pytest.mark.parametrize("thickness", [0, 1e-9, 1e-3])
def test_a_wide_thin_hull_falls(game, thickness):
    sliver = Mesh(WEDGE.positions * (1e5, thickness, 1e5), WEDGE.indices)
    body = game.spawn(sliver, RigidBody())
    game.advance(0.2)
    assert component_of(body).position.y == pytest.approx(-0.2, abs=0.03)


def test_looking_and_pointing_pass_through_what_is_ignored(game):
    game.spawn(Camera(), position=(0, 0, 5))
    far, near = (game.spawn("cube", Collider(), position=(0, 0, z)) for z in (0, 2))
    game.aim(far)
    for sense in (game.looking_at, game.pointing_at):
        assert [sense(ignore=ignored).entity for ignored in ([], [near])] == [near, far]


@pytest.mark.parametrize("height", [None, 8])
@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_a_free_mouse_is_aimed_at_a_point_in_the_picture(game, height, pixel_ratio):
    game.resize((320, 180), pixel_ratio)
    game.spawn(Camera(height=height), position=(1000, 6, 5), look_at=(1000, 0, 0))
    game.spawn("plane", Collider(), position=(1000, 0, 0), scale=30)
    game.aim((1002, 0, -1))
    assert game.pointing_at().point == pytest.approx((1002, 0, -1), abs=1e-3)
    for hidden in ((1030, 0, 0), (970, 0, 0), (1000, 12, 10)):
        with pytest.raises(ValueError, match="out of the picture"):
            game.aim(hidden)


def test_a_frame_of_many_steps_shows_a_body_between_the_last_two(game):
    body = game.spawn("cube", RigidBody(velocity=(6, 0, 0), gravity_scale=0))
    game.step(5.5 / 60)
    assert game.get(body, Transform).position.x == pytest.approx(0.55, abs=1e-5)
