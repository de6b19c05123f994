"""Blends, layers, events and root motion."""

import copy

import esper
import numpy as np
import pytest

from engine import (
    AnimationLayer,
    Animator,
    Character,
    Collider,
    GloamError,
    Name,
    Transform,
    turned,
)
from walker import angle_of, pose_of, walker

GAITS = {"idle": 0, "walk": 2, "run": 6}


@pytest.fixture
def spawn(game, tmp_path):
    path = walker().save(tmp_path / "walker.glb")
    return lambda *components, **options: game.spawn(path, *components, **options)


def play(game, seconds, frames=1):
    for _ in range(frames):
        game.step(seconds / frames, only=["physics", "animation"])


def near(value, within=1e-3):
    return pytest.approx(value, abs=within)


# Blends


@pytest.mark.parametrize(
    ("blend", "cycle", "swing"),
    [(-1, 2, 0), (1, 1.5, 10), (2, 1, 20), (3, 0.875, 30), (6, 0.5, 60), (99, 0.5, 60)],
)
def test_blended_clips_reach_the_middle_of_their_cycles_together(game, spawn, blend, cycle, swing):
    root = spawn(animator := Animator(GAITS, blend=blend))
    play(game, 2.5 * cycle, frames=3)
    assert (animator.time, angle_of(game, root, "leg")) == near((2.5, swing))


def test_each_instance_keeps_its_phase_as_its_number_changes(game, spawn):
    animators = [Animator(GAITS, time=0.5, speed=0) for _ in range(2)]
    roots = [spawn(it) for it in animators]
    for blend, swings in {4: (40, 20), 1: (10, 50), 6: (60, 0)}.items():
        animators[0].blend, animators[1].blend = blend, 6 - blend
        play(game, 0.1)
        assert [angle_of(game, it, "leg") for it in roots] == near(swings)
    assert [angle_of(game, it, "chest") for it in roots] == near((0, 4))


def test_a_blend_plays_on_while_it_fades_out(game, spawn):
    root = spawn(animator := Animator(GAITS, blend=4, fade=0.75))
    play(game, 0)
    animator.clip = None
    play(game, 0.375)
    assert angle_of(game, root, "leg") == near(20)


def test_a_dict_of_clips_is_checked_and_cannot_change_unseen():
    for wrong in ({}, {"a": 1, "b": 1}, {"a": "fast"}, {1: 1}):
        with pytest.raises(ValueError, match=r"Animator\.clip must be"):
            Animator(wrong)
    with pytest.raises(TypeError, match="assign a new dict"):
        Animator(GAITS).clip["run"] = 9
    assert copy.deepcopy(Animator(GAITS)).clip == GAITS


# Layers


def test_a_layer_moves_only_its_bones_and_by_its_weight(game, spawn):
    root = spawn(Animator(["walk", "point"]), layer := AnimationLayer("wave", "chest", 0.25))
    play(game, 0.25)
    assert (angle_of(game, root, "leg"), angle_of(game, root, "arm")) == near((10, 35))
    layer.speed = 0
    play(game, 0.1, frames=5)
    assert angle_of(game, root, "arm") == near(35)
    esper.remove_component(root, AnimationLayer)
    play(game, 0)
    assert angle_of(game, root, "arm") == near(40)


def test_a_layer_fades_in_across_and_out_with_no_jump(game, spawn):
    root = spawn(Animator("walk"), layer := AnimationLayer(bone="arm", fade=1))
    play(game, 0.1)
    angles = []
    for clip, seconds in [("point", 0.5), ("wave", 0), ("wave", 0.5), (None, 0.5), (None, 0.5)]:
        layer.clip = clip
        play(game, seconds)
        angles.append(angle_of(game, root, "arm"))
    assert angles == near([20, 20, 30, 5, 0])  # at the fourth, the wave has begun again


def test_a_layer_that_does_not_loop_fades_out_and_can_be_played_again(game, spawn):
    root = spawn(Animator("idle"), layer := AnimationLayer(bone="arm"))
    for _ in range(2):
        layer.play("wave", loop=False)
        play(game, 1)
        assert (angle_of(game, root, "arm"), layer.finished) == (near(80), True)
        play(game, 0.1)
        assert angle_of(game, root, "arm") == near(40)
        play(game, 0.1)
        assert angle_of(game, root, "arm") == near(0)


def test_a_childs_layer_goes_on_top_whoever_else_leaves(game, spawn):
    other = spawn(Animator("run"), AnimationLayer("wave"))
    root = spawn(Animator(), AnimationLayer("wave"))
    game.spawn(AnimationLayer("point", "arm", weight=0.5), parent=root)
    play(game, 0.5)
    game.destroy(other)
    play(game, 0.25)
    assert (angle_of(game, root, "leg"), angle_of(game, root, "arm")) == near((50, 50))


def test_a_pause_writes_no_bone(game, spawn):
    root = spawn(Animator(GAITS, blend=3), AnimationLayer("wave", "arm"))
    play(game, 0.3)
    game.get(game.find("arm", under=root), Transform).rotation = turned(7)
    play(game, 0)
    assert angle_of(game, root, "arm") == near(7)


# Events


def listen(game, *names):
    heard = []
    for name in names:
        game.on(name, lambda entity, name=name: heard.append(name))
    return heard


MARKS = [("walk", 0, "a"), ("walk", 0.5, "b"), ("walk", 1, "c"), ("run", 0.1, "other")]


@pytest.mark.parametrize("frames", [1, 7, 60])
@pytest.mark.parametrize(
    ("speed", "loop", "expected"),
    [
        (1, True, "ab ac b ac b"),
        (1, False, "a b c"),
        (-1, True, "ac b ac b ac b"),
        (-1, False, "cba"),
    ],
)
def test_an_event_happens_once_a_lap_at_any_frame_rate(game, spawn, frames, speed, loop, expected):
    spawn(animator := Animator(speed=speed, events=MARKS))
    animator.play("walk", loop=loop)
    heard = listen(game, "a", "b", "c", "other")
    play(game, 0)
    play(game, 2.5, frames)
    assert "".join(heard) == expected.replace(" ", "")


def test_seeking_skips_events_and_turning_round_repeats_none(game, spawn):
    spawn(animator := Animator("walk", events=MARKS[1:2]))
    heard = listen(game, "b")
    play(game, 0.25)
    animator.time = 1.25
    play(game, 0.25)
    animator.speed = -1
    play(game, 0.25)
    assert heard == ["b"]


def test_a_blend_has_its_stronger_clips_events_and_a_layer_has_its_own(game, spawn):
    events = [("walk", 0.5, "step"), ("run", 0.25, "stride"), ("wave", 0.9, "hello")]
    root = spawn(Animator(GAITS, blend=5, events=events), AnimationLayer("wave", "arm", loop=False))
    heard = listen(game, "step", "stride")
    game.on("hello", heard.append, root)
    play(game, 1.25, frames=25)
    assert heard == ["stride", root, "stride"]


def test_a_handler_may_destroy_its_entity(game, spawn):
    spawn(Animator("walk", events=MARKS))
    game.on("a", game.destroy)
    heard = listen(game, "b")
    play(game, 0.9)
    play(game, 0.9)
    assert heard == []


# Root motion


@pytest.mark.parametrize("frames", [1, 37])
@pytest.mark.parametrize(
    ("fields", "distance"),
    [
        ({"clip": "walk"}, 6.5),
        ({"clip": "walk", "speed": -1}, -6.5),
        ({"clip": "walk", "loop": False}, 2),
        ({"clip": GAITS, "blend": 4}, 3.25 / 0.75 * 2.5),
    ],
)
def test_root_motion_moves_the_entity_and_not_the_bone(game, spawn, frames, fields, distance):
    root = spawn(Animator(**fields, root_motion=True), rotation=turned(90), scale=2)
    play(game, 3.25, frames)
    assert game.get(root, Transform).position == near((2 * distance, 0, 0))
    assert game.get(game.find("hips"), Transform).position[::2] == near((0, 0))


@pytest.mark.parametrize("export", [{}, {"z_up": True, "unit": 0.01}])
@pytest.mark.parametrize("frames", [1, 10])
def test_a_clip_that_turns_goes_round_a_corner_in_each_lap(game, tmp_path, export, frames):
    path = walker(**export).save(tmp_path / "walker.glb")
    root = game.spawn(path, Animator("veer", root_motion="hips"))
    plain = game.spawn(path, Animator("veer"))
    play(game, 0.6)
    assert pose_of(game, root) == near(pose_of(game, plain))
    play(game, 2.4, frames)
    body = game.get(root, Transform)
    assert (*body.position, *body.forward) == near((1, 0, -1, 1, 0, 0))


@pytest.mark.parametrize("frames", [1, 3, 50])
def test_a_cross_fade_mixes_the_speeds(game, spawn, frames):
    root = spawn(animator := Animator("walk", root_motion=True, fade=0.5))
    play(game, 0)
    animator.clip = "run"
    play(game, 1, frames)
    assert game.get(root, Transform).position.z == near(0.5 * 4 + 0.5 * 6)


def test_switching_root_motion_off_makes_no_jump(game, spawn):
    root = spawn(animator := Animator("walk", root_motion=True))
    play(game, 0.9)
    before = pose_of(game, root)
    animator.clip, animator.root_motion = "idle", False
    play(game, 0.001)
    assert pose_of(game, root) == near(before, 0.01)


@pytest.mark.parametrize("rate", [24, 60, 144])
def test_root_motion_walks_a_character_up_to_a_wall(game, spawn, rate):
    game.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(20, 1, 20))
    game.spawn("cube", Collider(), position=(0, 1, 3.5), scale=(4, 2, 1))
    body = game.spawn(Character(), place := Transform())
    spawn(animator := Animator("walk", loop=False, root_motion=True), parent=body)
    for expected in (2, 2.7):
        animator.play("walk", loop=False)
        play(game, 1.25, int(rate * 1.25))
        assert place.position.z == near(expected, 0.02)
    animator.root_motion, game.get(body, Character).walk = False, (1, 0, 0)
    play(game, 0.5, 10)
    assert place.position.x > 0.4


@pytest.mark.parametrize("rate", [24, 60, 144])
def test_root_motion_moves_a_character_in_the_frame_that_it_moves_a_free_model(game, spawn, rate):
    game.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(20, 1, 20))
    animator = Animator("idle", root_motion=True, fade=0.1)
    free, body = spawn(animator), game.spawn(Character(), place := Transform())
    spawn(animator, parent=body)
    play(game, 0.1, 3)
    animator.play("walk")
    for _ in range(rate // 3):
        game.step(1 / rate)
        assert place.position.z == near(game.get(free, Transform).position.z, 0.005)
    assert place.position.z > 0.4


def test_a_character_walks_by_itself_once_the_animation_system_is_removed(game, spawn):
    game.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(20, 1, 20))
    body = game.spawn(Character(walk=(1, 0, 0)), place := Transform())
    spawn(Animator("walk", root_motion=True), parent=body)
    game.step(0.1)
    game.replace_system("animation", None)
    game.step(0.5)
    assert tuple(place.position) == near((0.5, 0, 0.2), 0.02)


# All together


@pytest.mark.parametrize("frames_after_the_change", [0, 1])
def test_a_loaded_game_goes_on_as_the_saved_one(game, spawn, tmp_path, frames_after_the_change):
    game.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(50, 1, 50))
    animator = Animator(GAITS, blend=3, fade=1, events=MARKS, root_motion=True)
    root = spawn(animator, layer := AnimationLayer("wave", "arm", fade=1), Character(), Name("it"))
    game.spawn("cube", Name("torch"), parent=game.find("hand", under=root), position=(0, 0.1, 0))
    heard = listen(game, "a", "b", "c")
    play(game, 0.31, 2)
    animator.clip, layer.clip = "walk", "point"
    play(game, 0.21, frames_after_the_change)

    def future():
        heard.clear()
        torch, seen = game.get(game.find("torch"), Transform), []
        for _ in range(12):
            seen.append([*pose_of(game, game.find("it")), list(torch.world_position)])
            play(game, 0.11)
        return np.array(seen), heard.copy()

    game.save(save := tmp_path / "save.json")
    assert '"rotation"' not in save.read_text().split('"state"')[0]
    poses, events = future()
    esper.clear_database()
    game.load(save)
    assert future() == (near(poses, 1e-5), events)


@pytest.mark.parametrize(
    ("components", "message"),
    [
        (lambda: [Animator(root_motion="hip")], r"root_motion names no bone.*'hips'"),
        (lambda: [Animator(events=[("wlak", 0, "a")])], r"Animator.events.*'walk'"),
        (lambda: [Animator(events=[("run", 0.6, "a")])], "lasts only 0.5 s"),
        (lambda: [Animator(), AnimationLayer("wave", "chets")], r"AnimationLayer.bone.*'chest'"),
        (lambda: [Animator(), AnimationLayer("wve")], r"AnimationLayer cannot play.*'wave'"),
        (lambda: [AnimationLayer()], "belongs beside an Animator"),
    ],
)
def test_mistakes_are_named_and_do_not_stop_a_save(game, spawn, tmp_path, components, message):
    spawn(*components())
    for _ in range(2):
        game.save(tmp_path / "save.json")
        with pytest.raises(GloamError, match=message):
            game.step()
