"""Fast things hit what is in their way, and nothing limits their speed or their spin."""

import math

import pytest

from engine import Character, Collider, RigidBody, Transform, turned
from scene_helpers import component_of, spawn_box


@pytest.fixture
def space(game):
    game.settings.gravity = 0, 0, 0
    return game


def volley(game, speed, mesh="sphere", shape="auto", mass=0.05):
    """Five shots along X at the origin, whose distances are spread over one step's travel."""
    places = [(-3 - speed * (n + 0.3) / 300, n - 2, 0) for n in range(5)]
    return [
        game.spawn(
            mesh,
            RigidBody(mass=mass, velocity=(speed, 0, 0)),
            Collider(shape),
            position=at,
            scale=0.1,
        )
        for at in places
    ]


def events_of(game, entity):
    log = []
    for event in ("touch", "separate"):
        game.on(event, lambda _, other, event=event: log.append((event, other)), entity)
    return log


def move(game, entity, velocity):
    def drive(dt):
        component_of(entity).position += [it * dt for it in velocity]

    game.on("fixed_update", drive)


@pytest.mark.parametrize(
    ("mesh", "shape"),
    [("sphere", "auto"), ("cube", "auto"), ("cylinder", "auto"), ("cube", "mesh")],
)
@pytest.mark.parametrize(
    ("speed", "board_speed"), [(20, 0), (900, 0), (40, -30), (60, 20), (0, -40)]
)
def test_shots_hit_a_loose_board(space, mesh, shape, speed, board_speed):
    board = space.spawn(
        "cube", RigidBody(mass=1000, velocity=(board_speed, 0, 0)), scale=(0.1, 8, 8)
    )
    shots, log = volley(space, speed, mesh, shape), events_of(space, board)
    space.step(0.5)
    assert max(component_of(it).position.x for it in shots) < component_of(board).position.x
    assert {other for _, other in log} == set(shots)


def test_a_triangle_mesh_that_is_thrown_hits_a_fixed_wall(space):
    log = events_of(space, space.spawn("cube", Collider(), scale=(0.1, 8, 8)))
    shots = volley(space, 50, "cube", "mesh")
    space.step(0.5)
    assert max(component_of(it).position.x for it in shots) < 0
    assert {other for _, other in log} == set(shots)


@pytest.mark.parametrize("gap", [3, 3.4, 3.9])
def test_two_shots_that_meet_head_on_rebound(space, gap):
    bodies = [RigidBody(velocity=(-40 * side, 0, 0)) for side in (-1, 1)]
    for side, body in zip((-1, 1), bodies, strict=True):
        space.spawn("sphere", body, Collider(bounce=1), position=(side * gap / 2, 0, 0), scale=0.1)
    space.step(0.25)
    assert [it.velocity.x for it in bodies] == pytest.approx([-40, 40], rel=0.02)


def test_a_blow_is_passed_down_a_row_of_balls(space):
    balls = [
        space.spawn("sphere", RigidBody(), Collider(bounce=1), position=(x, 0, 0), scale=0.057)
        for x in (-1, 0, 0.1, 0.2)
    ]
    component_of(balls[0], RigidBody).velocity = 20, 0, 0
    space.step(0.25)
    assert [component_of(it, RigidBody).velocity.x for it in balls] == pytest.approx(
        [0, 0, 0, 20], abs=1
    )


@pytest.mark.parametrize("speed", [20, 90])
def test_a_paddle_that_a_script_moves_hits_a_ball(space, speed):
    paddle = space.spawn("cube", Collider(), scale=(0.05, 1, 1))
    space.spawn("sphere", body := RigidBody(), position=(3.2, 0, 0), scale=0.1)
    move(space, paddle, (speed, 0, 0))
    space.step(0.3)
    assert body.velocity.x == pytest.approx(speed, rel=0.05)


def test_a_bat_that_a_script_swings_hits_a_ball(space):
    bat = component_of(space.spawn("cube", Collider(), scale=(3, 0.2, 0.04)))
    space.spawn("sphere", body := RigidBody(), position=(0, 0, -1.2), scale=0.07)
    space.on("fixed_update", lambda _: setattr(bat, "rotation", turned(20) * bat.rotation))
    space.step(7 / 60)
    assert body.velocity.x == pytest.approx(-1.2 * math.radians(1200), rel=0.2)


@pytest.mark.parametrize("mesh", ["sphere", "cylinder"])
@pytest.mark.parametrize("speed", [40, 900])
def test_shots_report_a_thin_trigger_once_each(space, mesh, speed):
    log = events_of(space, space.spawn("cube", Collider(trigger=True), scale=(0.2, 8, 8)))
    shots = volley(space, speed, mesh)
    space.step(0.5)
    for shot in shots:
        assert [event for event, other in log if other == shot] == ["touch", "separate"]


@pytest.mark.parametrize(
    ("mover", "target"),
    [
        (lambda: [Collider(trigger=True)], lambda: [Collider()]),
        (lambda: [Collider(trigger=True)], lambda: [RigidBody()]),
        (lambda: [Collider(trigger=True)], lambda: [Character()]),
        (lambda: [Collider()], lambda: [Collider(trigger=True)]),
    ],
)
@pytest.mark.parametrize("start", [-3, -3.25, -3.5, -3.75])
def test_a_shot_that_a_script_moves_reports_what_it_crosses(space, mover, target, start):
    shot = space.spawn("sphere", *mover(), position=(start, 0, 0), scale=0.1)
    crossed, log = space.spawn("cube", *target(), scale=(0.1, 1, 1)), events_of(space, shot)
    move(space, shot, (55, 0, 0))
    space.step(0.2)
    assert log == [("touch", crossed), ("separate", crossed)]


@pytest.mark.parametrize("height", [50, 51, 52])
def test_a_character_that_falls_fast_reports_a_thin_trigger_once(game, height):
    zone = spawn_box(game, (-2, 0, -2), (2, 0.05, 2), Collider(trigger=True))
    log = events_of(game, game.spawn(Character(velocity=(0, -200, 0)), position=(0, height, 0)))
    game.step(0.5)
    assert log == [("touch", zone), ("separate", zone)]


def test_nothing_limits_a_speed_or_a_fall(game):
    shot = game.spawn("sphere", RigidBody(velocity=(3000, 0, 0), gravity_scale=0))
    faller = game.spawn(Character(), position=(0, 0, 9))
    game.step(8)
    assert component_of(shot).position.x == pytest.approx(24000, rel=1e-5)
    assert component_of(faller).position.y == pytest.approx(-9.81 * 8**2 / 2, rel=1e-3)


@pytest.mark.parametrize("mesh", ["cube", "sphere", "cylinder"])
@pytest.mark.parametrize("turns", [10, -100])
def test_nothing_limits_a_spin(space, mesh, turns):
    top = space.spawn(mesh, body := RigidBody(spin=(0, 360 * turns + 90, 0)))
    space.step(1)
    assert body.spin.y == pytest.approx(360 * turns + 90, rel=1e-4)
    assert component_of(top, Transform).forward == pytest.approx((-1, 0, 0), abs=0.02)


@pytest.mark.parametrize(
    ("mesh", "width", "speed"),
    [
        ("sphere", 0.016, 3),
        ("sphere", 0.057, 12),
        ("sphere", 0.22, 30),
        ("cylinder", 0.057, 3),
        ("cylinder", 0.7, 30),
    ],
)
def test_a_ball_or_a_wheel_rolls_on_at_any_speed(game, mesh, width, speed):
    game.spawn("plane", Collider(), scale=4 * speed)
    spin, on_its_side = math.degrees(2 * speed / width), turned(90, (1, 0, 0))
    body = RigidBody(velocity=(speed, 0, 0), spin=(0, 0, -spin))
    ball = game.spawn(mesh, body, position=(0, width / 2, 0), rotation=on_its_side, scale=width)
    game.step(1.5)
    assert (body.velocity.x, body.spin.z) == pytest.approx((speed, -spin), rel=0.02)
    assert component_of(ball).position.y == pytest.approx(width / 2, abs=0.004)


def test_a_spinning_ball_that_is_set_down_rolls_off_at_two_sevenths_of_its_rim_speed(game):
    game.spawn("plane", Collider(), scale=200)
    body = RigidBody(spin=(0, 0, -math.degrees(140)))
    game.spawn("sphere", body, position=(0, 0.1, 0), scale=0.2)
    game.step(1.5)
    assert body.velocity.x == pytest.approx(4, rel=0.02)
