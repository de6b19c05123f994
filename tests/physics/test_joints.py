"""What each kind of Joint lets a body do, and how it follows the game's changes."""

import itertools
import math

import esper
import pytest
from pyglm import glm

from engine import (
    Character,
    Collider,
    GloamWarning,
    Joint,
    Mesh,
    RigidBody,
    Transform,
    Transient,
    turned,
)

KINDS = ("fixed", "hinge", "slider", "ball", "rope", "spring")


def play(game, seconds):
    for _ in range(round(seconds * 4)):
        game.step(0.25)


def place_of(game, entity):
    return game.get(entity, Transform).world_position


def near(value, tolerance=0.01):
    return pytest.approx(value, abs=tolerance)


def door(game, *, parent=None, **fields):
    """A door that is 1 m wide, with its hinge at x = 0."""
    hinge = Joint("hinge", anchor=(-0.5, 0, 0), **fields)
    entity = game.spawn(
        "cube", RigidBody(), hinge, position=(0.5, 1.02, 0), scale=(1, 2, 0.1), parent=parent
    )
    return entity, hinge


def test_a_fixed_joint_holds_a_body_as_it_stood(game):
    post = game.spawn("cube", Collider(), position=(0, 3, 0), rotation=turned(30))
    sign = game.spawn(
        "cube", RigidBody(), Joint("fixed", post), position=(2, 3, 1), rotation=turned(70)
    )
    play(game, 1)
    assert place_of(game, sign) == near((2, 3, 1))
    assert tuple(game.get(sign, Transform).rotation) == near(tuple(turned(70)))


@pytest.mark.parametrize("x", [0, 10_000])
def test_a_ball_joint_swings_with_the_period_of_a_pendulum(game, x):
    bob = game.spawn(
        "sphere",
        RigidBody(velocity=(0.3, 0, 0)),
        Joint("ball", anchor=(0, 10, 0)),
        position=(x, 0, 0),
        scale=0.1,
    )
    game.step(math.tau / math.sqrt(9.81) * 1.25)
    assert place_of(game, bob) == near((x + 0.3 / math.sqrt(9.81), 0.005, 0), 0.003)


def test_a_ball_joint_swings_only_as_far_as_its_limits(game):
    joint = Joint("ball", anchor=(0, 1, 0), limits=(-20, 20))
    bob = game.spawn("sphere", RigidBody(velocity=(2, 0, 2)), joint)
    heights = [game.step() or place_of(game, bob).y for _ in range(40)]
    assert max(heights) == near(1 - math.cos(math.radians(20)), 0.005)


@pytest.mark.parametrize(("motor", "limits"), [(90, (-10, 60)), (-200, (-270, 0)), (1, (0, 2))])
def test_a_motor_turns_a_hinge_at_its_speed_as_far_as_its_limit(game, motor, limits):
    entity, hinge = door(game, motor=motor, limits=limits)
    play(game, 0.5)
    assert hinge.angle == pytest.approx(motor / 2, rel=0.02)
    play(game, 2)
    assert hinge.angle == near(limits[motor > 0], 0.2)
    angle = math.radians(hinge.angle)
    assert place_of(game, entity) == near((math.cos(angle) / 2, 1.02, -math.sin(angle) / 2))


def test_a_slider_lifts_only_what_its_motor_is_strong_enough_for(game):
    slider = Joint("slider", limits=(-0.5, 2), motor=1, motor_force=90)
    lift = game.spawn("cube", RigidBody(mass=10), slider)
    play(game, 1.5)
    assert slider.offset == near(-0.5)
    slider.motor_force = None
    play(game, 1)
    assert slider.offset == near(0.5, 0.02)
    slider.motor = 0
    play(game, 1)
    assert place_of(game, lift) == near((0, 0.5, 0), 0.02)


def test_a_rope_goes_slack_holds_at_its_length_and_is_wound_by_its_motor(game):
    hook = game.spawn(position=(0, 5, 0))
    rope = Joint("rope", hook)
    ball = game.spawn("sphere", RigidBody(velocity=(0, 3, 0)), rope, position=(0, 3, 0))
    play(game, 0.25)
    assert rope.offset < 1.6
    play(game, 2)
    assert rope.offset == near(2)
    rope.length = 3
    play(game, 2)
    assert place_of(game, ball) == near((0, 2, 0))
    rope.motor, rope.limits = -1, (1.5, 4)
    play(game, 1)
    assert rope.length == near(2)
    play(game, 1.5)
    assert place_of(game, ball) == near((0, 3.5, 0))


@pytest.mark.parametrize("anchor", [(0, 0, 0), (0, 2, 0)])
def test_a_spring_stretches_by_hookes_law(game, anchor):
    spring = Joint("spring", anchor=anchor, stiffness=200, damping=30)
    weight = game.spawn("cube", RigidBody(mass=2), spring)
    play(game, 2)
    assert place_of(game, weight) == near((0, -2 * 9.81 / 200, 0), 0.002)


def test_a_hinge_with_a_stiffness_closes_by_itself(game):
    entity, hinge = door(game, stiffness=20, damping=12, limits=(0, 170))
    game.get(entity, RigidBody).push((0, 0, -30))
    play(game, 0.5)
    assert hinge.angle > 20
    play(game, 4)
    assert hinge.angle == near(0, 0.5)


def test_the_anchor_and_the_axis_follow_parents_and_scale(game):
    frame = game.spawn(position=(3, 0, 0), rotation=turned(90, (1, 0, 0)), scale=2)
    entity, hinge = door(game, parent=frame, motor=90)
    play(game, 1)
    assert hinge.angle == near(90, 1)
    assert game.get(entity, Transform).position == near((0, 1.02, -0.5), 0.02)


def test_a_joint_is_exact_far_from_the_origin(game):
    post = game.spawn(position=(10_000.3004, 1, 0))
    sign = game.spawn(
        "cube", RigidBody(), Joint("fixed", post, (0.3, 0, 0)), position=(10_001.0003, 1, 0)
    )
    play(game, 0.5)
    assert place_of(game, sign) == near((10_001.0003, 1, 0), 5e-5)


def test_a_joint_is_made_as_the_entities_stand_at_the_first_step(game):
    entity, _ = door(game)
    game.step(0)
    game.get(entity, Transform).position = 5, 5, 5
    play(game, 0.5)
    assert place_of(game, entity) == near((5, 5, 5))


def test_a_sleeping_body_follows_a_plain_entity_that_the_game_moves(game):
    hand = game.spawn(position=(0, 2, 0))
    lamp = game.spawn("cube", RigidBody(), Joint("fixed", hand), position=(0, 1, 0))
    play(game, 2)
    game.tween(hand, 1, position=(3, 2, 0))
    play(game, 1.25)
    assert place_of(game, lamp) == near((3, 1, 0))


@pytest.mark.parametrize("kind", KINDS)
def test_joined_bodies_that_overlap_do_not_push_each_other(game, kind):
    first = game.spawn("cube", RigidBody(gravity_scale=0))
    second = game.spawn(
        "cube", RigidBody(gravity_scale=0), Joint(kind, first), position=(0, 0.5, 0)
    )
    play(game, 0.5)
    assert [*place_of(game, first), *place_of(game, second)] == near([0, 0, 0, 0, 0.5, 0], 1e-4)


def test_the_ends_collide_on_a_rope_or_when_asked_to(game, ground):
    ball = game.spawn("sphere", RigidBody(), Joint("rope", ground), position=(0, 1, 0))
    slider = Joint("slider", ground, collide=True)
    crate = game.spawn("cube", RigidBody(), slider, position=(3, 1, 0))
    play(game, 2)
    assert [place_of(game, it).y for it in (ball, crate)] == near([0.5, 0.5])
    slider.collide = False
    play(game, 0.5)
    assert place_of(game, crate).y < 0


def test_a_fast_blade_passes_through_the_post_that_it_is_hinged_to(game):
    post = game.spawn("cube", Collider(), position=(1, 0, 0), scale=(1, 1, 0.02))
    hinge = Joint("hinge", post, motor=1440)
    game.spawn("cube", RigidBody(), hinge, scale=(0.02, 0.2, 3))
    angles = [game.step() or hinge.angle for _ in range(30)]
    assert all(0 < (b - a) % 360 < 25 for a, b in itertools.pairwise(angles))


@pytest.mark.parametrize("how", ["other", "component", "broken", "child"])
def test_a_sleeping_body_falls_when_its_joint_goes(game, how):
    hook = game.spawn("cube", Collider(), position=(0, 2, 0))
    lamp, joint = game.spawn("cube", RigidBody()), Joint("fixed", hook)
    esper.add_component(holder := game.spawn(parent=lamp) if how == "child" else lamp, joint)
    play(game, 2)
    assert place_of(game, lamp) == near((0, 0, 0))
    if how == "component":
        esper.remove_component(lamp, Joint)
    elif how == "broken":
        joint.broken = True
    else:
        game.destroy(hook if how == "other" else holder)
    play(game, 0.5)
    assert place_of(game, lamp).y == near(-9.81 / 8, 0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_a_joint_breaks_once_under_more_than_its_force(game, kind):
    broke, hook = [], game.spawn(position=(0, 2, 0))
    game.on("joint_broke", lambda *ends: broke.append(ends))
    joint = Joint(kind, hook, axis=(1, 0, 0), break_force=170)
    weight = game.spawn("cube", RigidBody(mass=10), joint)
    play(game, 4)
    joint.break_force = 105
    play(game, 0.5)
    assert not joint.broken
    joint.break_force = 92
    play(game, 1)
    assert joint.broken
    assert broke == [(weight, hook)]
    assert place_of(game, weight).y < -4
    joint.break_force, joint.broken, game.get(weight, RigidBody).velocity = None, False, (0, 0, 0)
    held = place_of(game, weight)
    play(game, 1)
    assert place_of(game, weight) == near(held, 0.3)


@pytest.mark.parametrize(("speed", "breaks"), [(0.5, False), (10, True)])
def test_a_blow_breaks_a_joint_and_goes_on_through(game, speed, breaks):
    joint = Joint("fixed", break_force=2000)
    game.spawn("cube", RigidBody(mass=2), joint)
    ram = RigidBody(mass=30, velocity=(speed, 0, 0), gravity_scale=0)
    game.spawn("sphere", ram, position=(-1.2, 0, 0))
    play(game, 0.75)
    assert joint.broken == breaks
    assert (ram.velocity.x > 0.7 * speed) == breaks


def beam(game, joint, x=2, mass=10):
    """Spawn a beam 4 m long, with the joint at its left end."""
    joint.anchor = -0.5, 0, 0
    return game.spawn("cube", RigidBody(mass=mass), joint, position=(x, 0, 0), scale=(4, 0.2, 0.6))


@pytest.mark.parametrize(("kind", "axis"), [("fixed", 0), ("slider", 2), ("hinge", 1)])
@pytest.mark.parametrize(
    ("limits", "breaks"),
    [
        ({"break_torque": 205}, False),
        ({"break_torque": 187}, True),
        ({"break_force": 105}, False),
        ({"break_force": 92}, True),
    ],
)
def test_a_beam_breaks_its_joint_by_the_torque_of_its_weight(game, kind, axis, limits, breaks):
    beam(game, joint := Joint(kind, axis=[int(it == axis) for it in range(3)], **limits))
    play(game, 0.25)
    assert joint.broken == breaks


@pytest.mark.parametrize("load", ["crate", "walker", "hung"])
@pytest.mark.parametrize(("x", "breaks"), [(1, False), (3.5, True)])
def test_a_load_breaks_a_beam_only_far_from_the_wall(game, load, x, breaks):
    plank = beam(game, joint := Joint("fixed"))
    if load == "walker":
        game.spawn(Character(mass=50), position=(x, 0.1, 0))
    elif load == "crate":
        game.spawn("cube", RigidBody(mass=50), position=(x, 0.3, 0), scale=0.4)
    else:
        game.spawn("cube", RigidBody(mass=50), Joint("ball", plank), position=(x, -1, 0))
    play(game, 0.3)
    torque = 9.81 * (10 * 2 + 50 * x)
    joint.break_torque = 1.05 * torque
    play(game, 0.25)
    assert not joint.broken
    joint.break_torque = 0.9 * 9.81 * (10 * 2 + 50 * 3.5)
    play(game, 0.25)
    assert joint.broken == breaks


@pytest.mark.parametrize("x", [3.41, 3.51, 3.53, 3.58])
def test_a_loaded_joint_that_is_given_its_first_limit_holds_what_is_under_that(game, x):
    beam(game, joint := Joint("fixed"))
    game.spawn("cube", RigidBody(mass=50), position=(x, 0.3, 0), scale=0.4)
    play(game, 0.3)
    joint.break_torque = 1.02 * 9.81 * (10 * 2 + 50 * x)
    play(game, 0.25)
    assert not joint.broken


def test_a_row_of_beams_breaks_at_the_wall_unless_its_far_end_is_held(game):
    joints = [Joint("fixed", break_torque=500)]
    first = beam(game, joints[0])
    joints.append(Joint("fixed", first, break_torque=500))
    prop = game.spawn(Joint("ball"), parent=beam(game, joints[1], x=6), position=(0.5, 0, 0))
    play(game, 0.25)
    assert [it.broken for it in joints] == [False, False]
    game.destroy(prop)
    play(game, 0.25)
    assert [it.broken for it in joints] == [True, False]


@pytest.mark.parametrize("floor", ["plane", "mesh"])
def test_a_beam_that_lies_on_the_floor_bears_no_torque(game, floor):
    corners = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]
    mesh = Mesh(corners, [(0, 1, 2), (0, 2, 3)]) if floor == "mesh" else floor
    game.spawn(mesh, Collider(), position=(0, -0.1, 0), scale=20)
    beam(game, slider := Joint("slider", axis=(0, 1, 0), break_torque=50))
    play(game, 0.5)
    assert not slider.broken


def test_a_motor_does_not_break_its_own_hinge(game):
    hinge = Joint("hinge", axis=(0, 0, 1), motor=360, break_force=150, break_torque=150)
    game.spawn("cube", RigidBody(mass=10), hinge, scale=(6, 0.2, 0.2))
    play(game, 0.3)
    assert not hinge.broken
    assert hinge.angle > 80


def test_a_blow_that_breaks_a_latch_swings_the_door_open(game):
    leaf, hinge = door(game, limits=(-90, 90))
    game.spawn(latch := Joint("fixed", break_force=1000), parent=leaf)
    ram = RigidBody(mass=30, velocity=(0, 0, -5), gravity_scale=0)
    game.spawn("sphere", ram, position=(0.7, 1, 1), scale=0.4)
    play(game, 1)
    assert latch.broken
    assert hinge.angle > 45


def test_a_character_pushes_a_door_open_and_walks_through(game, ground):
    wall, _ = (
        game.spawn("cube", Collider(), position=(x, 1, 0), scale=(4, 2, 0.1)) for x in (-2, 3.02)
    )
    _, hinge = door(game, other=wall, limits=(-100, 100))
    walker = game.spawn(Character(walk=(0, 0, -2)), position=(0.55, 0, 1))
    play(game, 2)
    assert place_of(game, walker).z < -2
    assert 70 < hinge.angle < 100.5


def hang_chain(game, weight):
    links = []
    for index in range(30):
        joint = Joint("ball", links[-1] if links else None, anchor=(-1, 0, 0))
        body = RigidBody(mass=weight if index == 29 else 0.05)
        links.append(game.spawn("sphere", body, joint, position=(0.2 * index, 0, 0), scale=0.1))
    return links


@pytest.mark.parametrize("weight", [0.05, 100])
def test_a_chain_neither_stretches_nor_gains_energy(game, weight):
    links = hang_chain(game, weight)
    bodies = [game.get(it, RigidBody) for it in links]
    for _ in range(12):
        game.step(0.25)
        places = [place_of(game, it) for it in links]
        assert sum(map(glm.distance, places, places[1:])) < 29 * 0.2 * 1.02
        energies = (
            9.81 * at.y + glm.length2(it.velocity) / 2
            for at, it in zip(places, bodies, strict=True)
        )
        assert (
            sum(it.mass * energy for it, energy in zip(bodies, energies, strict=True))
            < 0.5 * weight
        )


@pytest.mark.parametrize("is_body", [False, True])
def test_a_chain_comes_along_with_what_it_hangs_on_when_that_is_teleported(game, is_body):
    top = link = game.spawn("cube", *[RigidBody(mass=1e6, gravity_scale=0)] * is_body, scale=0.1)
    for index in range(1, 6):
        joint = Joint("ball", link, anchor=(0, 1, 0))
        link = game.spawn("sphere", RigidBody(), joint, position=(0, -0.6 * index, 0), scale=0.3)
    play(game, 0.25)
    game.get(top, Transform).position.x = 50
    game.step()
    assert place_of(game, link) == near((50, -3, 0))
    assert game.get(link, RigidBody).velocity == near((0, 0, 0), 0.1)


def test_a_walking_character_drags_a_ball_on_a_rope(game, ground):
    walker = game.spawn(Character(walk=(2, 0, 0)))
    ball = game.spawn("sphere", RigidBody(), Joint("rope", walker), position=(-2, 0.5, 0))
    game.advance(1)
    assert place_of(game, ball) == near((0, 0.5, 0), 0.3)


def test_a_character_crosses_a_bridge_whose_last_plank_has_two_joints(game):
    for x in (-5, 11):
        game.spawn("cube", Collider(), position=(x, -1, 0), scale=(10, 2, 4))
    plank = None
    for index in range(12):
        hinge = Joint("hinge", plank, anchor=(-0.55, 0, 0), axis=(0, 0, 1))
        place = 0.5 * index + 0.25, -0.03, 0
        plank = game.spawn("cube", RigidBody(), hinge, position=place, scale=(0.45, 0.06, 1))
    game.spawn(Joint("hinge", axis=(0, 0, 1)), parent=plank, position=(0.55, 0, 0))
    walker = game.spawn(Character(walk=(3, 0, 0)), position=(-1, 0, 0))
    heights = [game.step(0.1) or place_of(game, walker).y for _ in range(30)]
    assert -0.5 < min(heights) < -0.02
    assert place_of(game, walker) == near((8, 0, 0), 0.1)


@pytest.mark.parametrize("keeps_snapshot", [True, False])
def test_a_door_that_is_saved_half_open_keeps_its_limits(game, tmp_path, keeps_snapshot):
    post = game.spawn(position=(0, 1, 0), name="post")
    door(game, other=post, limits=(0, 90), motor=90)
    play(game, 0.5)
    game.save(file := tmp_path / "half.json")
    esper.clear_database()
    if not keeps_snapshot:
        game.spawn("cube", Collider(), position=(9, 9, 9))
    game.load(file)
    [(_, hinge)] = esper.get_component(Joint)
    assert (hinge.other, hinge.angle) == (game.find("post"), near(45, 1))
    play(game, 1.5)
    assert hinge.angle == near(90, 0.2)


def test_a_joint_can_still_be_read_after_a_save_that_leaves_a_collider_out(game, tmp_path):
    game.spawn("cube", Collider(), Transient(), position=(9, 0, 0))
    _, hinge = door(game, motor=90)
    play(game, 0.25)
    game.save(tmp_path / "save.json")
    play(game, 0.25)
    assert hinge.angle == near(45, 1)


def test_loaded_joints_go_on_exactly_as_the_saved_ones_do(game, tmp_path):
    def carry_on():
        seen = []
        remove = game.on("joint_broke", lambda *ends: seen.append(ends))
        game.step(0.3)
        game.get(game.find("winch"), Joint).motor = 2
        game.destroy(game.find("cut"))
        game.step(1.3)
        remove()
        places = [tuple(place_of(game, it)) for it, _ in sorted(esper.get_component(RigidBody))]
        return len(seen), places

    links = hang_chain(game, 5)
    game.spawn("cube", RigidBody(), Joint("rope", links[3], motor=-1), scale=0.2, name="winch")
    game.spawn("cube", RigidBody(), Joint("spring"), position=(0, 0, 3), name="cut")
    game.step(0.21)
    game.get(links[20], Joint).break_force = 200
    game.save(file := tmp_path / "swinging.json")
    expected = carry_on()
    esper.clear_database()
    game.load(file)
    assert carry_on() == expected
    assert expected[0] == 1


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (lambda: [Joint("hinge")], "no RigidBody at either end"),
        (lambda: [RigidBody(), Joint("fixed", motor=3)], "no use for motor"),
        (lambda: [RigidBody(), Joint("hinge", limits=(0, 720))], "more than a turn"),
        (lambda: [RigidBody(), Joint("ball", esper.create_entity())], "needs a Transform"),
    ],
)
def test_a_joint_that_cannot_work_is_reported(game, parts, message):
    game.spawn("cube", *parts())
    with pytest.warns(GloamWarning, match=message):
        game.step()


@pytest.mark.parametrize(
    "fields",
    [{"kind": "weld"}, {"other": "post"}, {"axis": (0, 0, 0)}, {"limits": (5, 1)}, {"length": -1}],
)
def test_a_wrong_field_is_refused(fields):
    with pytest.raises(ValueError, match=f"Joint.{next(iter(fields))} must be"):
        Joint(**fields)
