"""A game that is loaded goes on as the one that was saved does."""

import base64
import collections
import functools
import itertools
import json
import zlib
from pathlib import Path

import esper
import numpy as np
import pytest

import scene_helpers
from engine import (
    Animator,
    Camera,
    Character,
    Collider,
    GloamError,
    GloamWarning,
    Mesh,
    Name,
    RigidBody,
    Transform,
    turned,
)
from engine.physics import packing
from engine.physics.solver import Solver, snapshot
from engine.testing import MockGL, PuppetApp
from gltf_builder import CORNERS, Gltf, skinned_arm
from scene_helpers import component_of, spawn_box


def named():
    return {name.text: entity for entity, name in esper.get_component(Name)}


def play_on(game, rules, dt):
    """Returns every named entity's pose and velocity in each frame, and the events by name."""
    entities, frames, events = dict(sorted(named().items())), [], []
    names = {entity: name for name, entity in entities.items()}
    for event in ("touch", "separate"):
        game.on(
            event, lambda *pair, it=event: events.append((len(frames), it, *map(names.get, pair)))
        )
    if rules:
        rules(game)
    for _ in range(12):
        game.step(dt)
        frames.append([measure(it) for it in entities.values()])
    among_the_living = [it for it in events if None not in it]
    return np.array(frames), sorted(among_the_living)


def measure(entity):
    mover = esper.try_component(entity, RigidBody) or esper.try_component(entity, Character)
    place = component_of(entity, Transform)
    return [*place.position, *place.forward, *(mover.velocity if mover else (0, 0, 0))]


def edit_json(file, edit):
    saved = json.loads(file.read_text(encoding="utf-8"))
    edit(saved)
    file.write_text(json.dumps(saved), encoding="utf-8")


def entry_named(saved, name):
    return next(it for it in saved["entities"] if it.get("Name") == {"text": name})


def spawn_leaning_pile(game, floor="plane"):
    game.spawn(floor, Collider(), Name("floor"), scale=50)
    for y in range(4):
        game.spawn("cube", RigidBody(), Name(f"{y}"), position=(0.45 * y, y + 0.5, 0))


@pytest.fixture(params=["whole", "without the solver's snapshot"])
def assert_resumes(request, assert_saved_game_resumes):
    """The same for a save as it was written, which is exact, and for its readable part alone."""
    if request.param == "whole":
        return assert_saved_game_resumes
    return functools.partial(
        assert_saved_game_resumes, within=1e-3, edit=lambda it: it["state"]["physics"].pop("solver")
    )


@pytest.fixture
def assert_saved_game_resumes(game, tmp_path):
    """Save the game, play on, and assert that the loaded save moves and touches in the same way."""

    def assert_resumes(*, within=0, rules=None, dt=0.07, edit=None):
        game.save(tmp_path / "save.json")
        expected, expected_events = play_on(game, None, dt)
        if edit:
            edit_json(tmp_path / "save.json", edit)
        with PuppetApp((32, 18), gl=MockGL(record=False)) as loaded:
            loaded.resize((0, 0))
            loaded.load(tmp_path / "save.json")
            frames, events = play_on(loaded, rules, dt)
        np.testing.assert_allclose(frames, expected, rtol=0, atol=within)
        assert events == expected_events
        return events

    return assert_resumes


@pytest.mark.parametrize("away", [0, 20000])
def test_bodies_in_flight_go_on_from_between_two_steps(game, assert_resumes, away):
    parent = game.spawn(position=(away, 1, 0), rotation=turned(30), scale=2)
    for index, above in enumerate([None, parent]):
        body = RigidBody(velocity=(1, 5, 0), spin=(90, 200, 30), damping=0.2)
        at = (0 if above else away, 0, 9 * index)
        game.spawn("cube", body, Name(f"{index}"), position=at, scale=(1, 2, 3), parent=above)
    game.step(0.107)
    body.push((5, 0, 0), at=(away, 2, 17))
    assert_resumes()


def test_a_push_before_the_first_frame_is_saved(game, assert_resumes):
    game.spawn("cube", body := RigidBody(), Name("crate"))
    body.push((50, 0, 0))
    assert_resumes()


def test_what_was_touching_is_not_announced_again_and_still_parts(game, assert_resumes):
    game.spawn("plane", Collider(friction=0), Name("floor"), scale=50)
    spawn_box(game, (-1, 0, -9), (1, 2, 9), Collider(trigger=True), Name("zone"))
    cart = game.spawn(RigidBody(velocity=(3, 0, 0)), Name("cart"), position=(0, 0.5, 0))
    game.spawn("cube", Collider(friction=0), Name("wheel"), parent=cart)
    game.spawn(Character(walk=(-2, 0, 0)), Name("walker"), position=(0, 0, 3))
    game.step(0.21)
    assert {event for _, event, *_ in assert_resumes()} == {"separate"}


def test_a_sleeping_pile_sleeps_on(game, assert_resumes, monkeypatch):
    game.spawn("plane", Collider(), Name("floor"), scale=50)
    for y in range(3):
        game.spawn("cube", RigidBody(), Name(f"{y}"), position=(0.1 * y, y + 0.5, 0))
    game.spawn(Character(), Name("walker"), position=(0.2, 3, 0))
    game.step(5)
    awake, step = [], Solver.step
    monkeypatch.setattr(Solver, "step", lambda it: (step(it), awake.extend(it.awake))[0])
    assert assert_resumes() == []
    assert [it for it in awake if it.kind == "dynamic"] == []


def test_a_sleeping_body_whose_floor_has_just_gone_falls(game, assert_resumes):
    floor = game.spawn("plane", Collider(), scale=50)
    game.spawn("cube", RigidBody(), Name("crate"), position=(0, 0.5, 0))
    game.step(2)
    game.destroy(floor)
    assert_resumes()


def test_a_pile_that_is_toppling_goes_the_same_way(game, assert_saved_game_resumes):
    spawn_leaning_pile(game)
    game.step(0.31)
    assert {event for _, event, *_ in assert_saved_game_resumes(dt=0.4)} == {"touch", "separate"}


def test_a_pile_goes_the_same_way_in_another_process(game, python, tmp_path):
    spawn_leaning_pile(game, Mesh(CORNERS[:, [0, 2, 1]], [(0, 2, 1), (0, 3, 2)]))
    game.spawn("sphere", RigidBody(), Name("egg"), position=(1, 5, 0), scale=(1, 1.3, 1))
    game.step(0.31)
    game.save(tmp_path / "save.json")
    script = f"""
import sys
sys.path += {[str(Path(__file__).parent), str(Path(scene_helpers.__file__).parent)]}
from test_saved_physics import MockGL, PuppetApp, play_on
with PuppetApp((32, 18), gl=MockGL(record=False)) as app:
    app.load("save.json")
    print(play_on(app, None, 0.4)[0].tolist())
"""
    assert json.loads(python("-c", script).stdout) == play_on(game, None, 0.4)[0].tolist()


@pytest.mark.parametrize("seconds", [0.31, 9], ids=["toppling", "asleep"])
def test_a_pile_on_a_large_mesh_goes_the_same_way(
    game, assert_saved_game_resumes, monkeypatch, tmp_path, seconds
):
    monkeypatch.setattr(snapshot, "_MANY_TRIANGLES", 1)
    monkeypatch.setattr(snapshot, "_extents", {})
    spawn_leaning_pile(game, Mesh(CORNERS[:, [0, 2, 1]] - (0.5, 0, 0.5), [(0, 2, 1), (0, 3, 2)]))
    game.spawn("sphere", RigidBody(damping=2), Name("egg"), position=(1, 5, 0), scale=(1, 1.3, 1))
    game.spawn(Character(), Name("walker"), position=(-5, 0, 0))
    game.step(seconds)
    game.save(tmp_path / "first.json")
    assert snapshot._extents
    assert_saved_game_resumes(dt=0.2)
    assert component_of(game.find("0")).position.y == pytest.approx(0.5, abs=0.02)


def test_a_sleeping_pile_wakes_in_the_same_way(game, assert_saved_game_resumes):
    game.spawn("plane", Collider(), Name("floor"), scale=50)
    for y in range(3):
        game.spawn("cube", RigidBody(), Name(f"{y}"), position=(0.1 * y, y + 0.5, 0))
    game.step(5)
    game.spawn("sphere", RigidBody(velocity=(9, 2, 0)), Name("ball"), position=(-4, 2, 0.2))
    assert assert_saved_game_resumes(dt=0.2)


def test_bodies_spawned_after_the_last_one_was_destroyed_go_the_same_way(game, tmp_path):
    def new_pile(app):
        spawn_leaning_pile(app)
        return play_on(app, None, 0.2)[0].tolist()

    spawn_leaning_pile(game)
    game.step(0.31)
    for entity in named().values():
        game.destroy(entity)
    game.spawn("cube", Collider(), position=(2, 0, 0))
    game.save(tmp_path / "save.json")
    expected = new_pile(game)
    with PuppetApp((32, 18), gl=MockGL(record=False)) as loaded:
        loaded.load(tmp_path / "save.json")
        assert new_pile(loaded) == expected


@pytest.mark.parametrize("solid", ["arm", "elbow"])
def test_a_collider_that_a_clip_moves_pushes_in_the_same_way(
    game, assert_saved_game_resumes, tmp_path, solid
):
    game.spawn("plane", Collider(), Name("floor"), scale=50)
    game.spawn(skinned_arm().save(tmp_path / "arm.glb"), Animator("bend"), Name("arm"))
    esper.add_component(game.find(solid), Collider("hull" if solid == "arm" else "box"))
    game.spawn("cube", RigidBody(), Name("crate"), position=(-0.6, 2.1, 0))
    game.advance(0.3, 0.05)
    assert assert_saved_game_resumes()


def test_a_loaded_game_saves_the_same_file(game, tmp_path):
    spawn_leaning_pile(game)
    game.spawn(Character(walk=(1, 0, 0)), position=(-1, 0, 0))
    game.step(0.2)
    game.destroy(game.find("1"))
    game.step(0.11)
    game.save(first := tmp_path / "first.json")
    esper.clear_database()
    game.load(first)
    game.save(second := tmp_path / "second.json")
    assert second.read_bytes() == first.read_bytes()


def test_a_save_does_not_hold_a_mesh_collider(game, tmp_path):
    def unpacked_size(quads):
        points = [(x / quads, 0.1 * (x % 2), z) for x in range(quads + 1) for z in (0, 1)]
        esper.clear_database()
        game.spawn(Mesh(points, [(n, n + 1, n + 2) for n in range(2 * quads)]), Collider())
        game.spawn("cube", RigidBody(), position=(0, 9, 0))
        game.step(0.1)
        game.save(file := tmp_path / "save.json")
        data = json.loads(file.read_text(encoding="utf-8"))["state"]["physics"]["solver"]["data"]
        return len(zlib.decompress(base64.b64decode(data)))

    assert unpacked_size(500) == pytest.approx(unpacked_size(2), abs=20)


@pytest.mark.parametrize("event", ["update", "fixed_update"])
@pytest.mark.parametrize("jumps", [False, True])
def test_a_player_on_a_moving_turntable_is_carried_or_flies_on(game, assert_resumes, event, jumps):
    def rules(app):
        deck = component_of(named()["deck"])

        def drive(dt):
            deck.position.x += 3 * dt
            deck.rotation = turned(20 * dt) * deck.rotation

        app.on(event, drive)

    spawn_box(game, (-5, -1, -5), (5, 0, 5), Collider(), Name("deck"))
    game.spawn(Camera(), legs := Character(walk=(0, 0, 1)), Name("player"), position=(2, 1.7, 0))
    rules(game)
    game.advance(0.21, 0.07)
    legs.jump, legs.crouch = jumps, True
    game.step(0.07)
    assert_resumes(rules=rules)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda state: state.update(ahead=-1e9), "ahead"),
        (lambda state: state["bodies"][0].update(velocity=[1e40, 0, 0]), "velocity"),
        (lambda state: state["bodies"][0].update(steps=[[0] * 7] * 2), "length of 1"),
        (lambda state: state["characters"][0]["ground"].update(normal=[1, 0, 0]), "point up"),
    ],
)
def test_a_damaged_state_is_refused(game, tmp_path, damage, cause):
    game.spawn("plane", Collider())
    game.spawn("cube", RigidBody(), position=(5, 0, 0))
    game.spawn(Character())
    game.step(0.1)
    game.save(file := tmp_path / "save.json")
    edit_json(file, lambda saved: damage(saved["state"]["physics"]))
    with pytest.raises(GloamError, match=cause):
        game.load(file)


@pytest.mark.parametrize("mover", [RigidBody, Character])
def test_a_position_that_was_edited_in_the_file_is_kept(game, tmp_path, mover):
    game.spawn("cube", mover(), Name("mover"))
    game.step(0.11)
    game.save(file := tmp_path / "save.json")
    edit_json(file, lambda saved: saved["entities"][0]["Transform"].update(position=[7, 0, 0]))
    esper.clear_database()
    game.load(file)
    game.step(0.1)
    assert component_of(game.find("mover")).position.x == pytest.approx(7)


def changing(name, component, **fields):
    return lambda saved: entry_named(saved, name)[component].update(fields)


def damaging(field, damage):
    def edit(saved):
        solver = saved["state"]["physics"]["solver"]
        solver[field] = damage(solver[field])

    return edit


EDITS = {
    "moved floor": changing("floor", "Transform", position=[0, -1, 0]),
    "turned body": changing("3", "Transform", rotation=[1, 0, 1, 0]),
    "scaled body": changing("3", "Transform", scale=[2, 2, 2]),
    "friction": changing("floor", "Collider", friction=0),
    "trigger": changing("floor", "Collider", trigger=True),
    "other mesh": changing("3", "MeshRef", mesh="sphere"),
    "mass": changing("3", "RigidBody", mass=900),
    "velocity": changing("3", "RigidBody", velocity=[0, 9, 0]),
    "gravity scale": changing("3", "RigidBody", gravity_scale=-1),
    "gravity": lambda saved: saved["settings"].update(gravity=[3, -9, 0]),
    "no floor": lambda saved: saved["entities"].remove(entry_named(saved, "floor")),
    "no body": lambda saved: saved["entities"].remove(entry_named(saved, "1")),
    "no Character": lambda saved: saved["entities"].remove(entry_named(saved, "walker")),
    "new wall": lambda saved: saved["entities"].append({"Transform": {}, "Collider": {}}),
    "state": lambda saved: saved["state"]["physics"]["bodies"][3].update(velocity=[0, 9, 0]),
    "cut short": damaging("data", lambda it: it[:-99]),
    "not base 64": damaging("data", lambda it: it[:99] + "é" + it[100:]),
    "checksum": damaging("checksum", str.upper),
    "entities cut short": damaging("entities", lambda it: it[:-1]),
    "entities reversed": damaging("entities", lambda it: it[::-1]),
}


def test_a_changed_save_opens_as_its_readable_part_alone_does(game, tmp_path):
    def play_loaded(*edits):
        (file := tmp_path / "edited.json").write_bytes((tmp_path / "save.json").read_bytes())
        for edit in edits:
            edit_json(file, edit)
        esper.clear_database()
        game.load(file)
        game.step(0.1)
        return [measure(it) for _, it in sorted(named().items())]

    def without_snapshot(saved):
        del saved["state"]["physics"]["solver"]

    spawn_leaning_pile(game)
    game.spawn(Character(), Name("walker"), position=(5, 0, 0))
    game.step(0.31)
    game.save(tmp_path / "save.json")
    assert play_loaded() != play_loaded(without_snapshot)
    for name, edit in EDITS.items():
        assert play_loaded(edit) == play_loaded(edit, without_snapshot), name
    assert play_loaded(EDITS["velocity"])[3][1] > play_loaded()[3][1] + 0.5


def with_world(edit):
    def edited(saved):
        world = saved.solver.world._replace(rest=edit(saved.solver.world.rest))
        return saved._replace(solver=saved.solver._replace(world=world))

    return edited


def with_solver(**fields):
    return lambda saved: saved._replace(solver=saved.solver._replace(**fields))


SNAPSHOT_EDITS = {
    "cut short": with_world(lambda it: it[:-99]),
    "endless list": with_world(lambda it: it[:8] + (1 << 50).to_bytes(8, "little") + it[16:]),
    "numbers changed": with_world(
        lambda it: it[:-900] + it[-900:].replace(b"\1\0\0\0", b"\77\7\0\0")
    ),
    "no such body": with_solver(awake=[99]),
    "found only in a step": with_solver(sleep=(0, np.zeros(1), np.zeros(1), np.zeros(1))),
}


@pytest.mark.parametrize("edit", SNAPSHOT_EDITS)
def test_an_edited_snapshot_with_a_right_checksum_is_dropped(game, tmp_path, monkeypatch, edit):
    def pack(saved, state, real=packing.pack):
        return real(SNAPSHOT_EDITS[edit](saved), state)

    spawn_leaning_pile(game)
    game.step(0.31)
    with monkeypatch.context() as patch:  # as another process would write it
        patch.setattr(packing, "pack", pack)
        patch.setattr(packing, "_own_checksums", collections.deque())
        game.save(tmp_path / "save.json")
    esper.clear_database()

    def load_and_play():
        game.load(tmp_path / "save.json")
        game.advance(3, 0.5)

    with pytest.warns(GloamWarning, match="snapshot in the loaded save cannot be used"):
        load_and_play()
    assert component_of(game.find("3")).position.y == pytest.approx(0.5, abs=0.02)


def test_a_handlers_error_is_not_put_down_to_a_snapshot(game, tmp_path, monkeypatch):
    spawn_leaning_pile(game)
    game.step(0.31)
    game.save(tmp_path / "save.json")
    esper.clear_database()
    monkeypatch.setattr(packing, "_own_checksums", collections.deque())
    game.load(tmp_path / "save.json")
    game.on("fixed_update", lambda dt: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        game.step()


def test_a_snapshot_of_another_rapier_is_not_given_to_this_one(game, tmp_path, monkeypatch):
    spawn_leaning_pile(game)
    game.step(0.31)
    game.save(tmp_path / "save.json")
    monkeypatch.setattr("engine.physics.packing.RAPIER_VERSION", "0.99.0")
    monkeypatch.setattr(Solver, "restore", lambda *_: pytest.fail("it was restored"))
    esper.clear_database()
    game.load(tmp_path / "save.json")
    assert game.get(game.find("3"), RigidBody).velocity.y < 0


def test_a_model_that_was_exported_again_has_its_new_shape(game, tmp_path):
    def export(height):
        model = Gltf()
        corners = CORNERS[:, [0, 2, 1]] * 5 + np.float32([0, height, 0])
        model.node(mesh=model.mesh({"POSITION": corners}, [0, 2, 1, 0, 3, 2]))
        return model.save(tmp_path / "floor.glb")

    game.spawn(export(0), Collider())
    game.spawn("cube", RigidBody(), Name("crate"), position=(0, 0.5, 0))
    game.step(0.2)
    game.save(tmp_path / "save.json")
    export(-1)
    with PuppetApp((32, 18), gl=MockGL(record=False)) as loaded:
        loaded.load(tmp_path / "save.json")
        loaded.step(2)
        assert component_of(loaded.find("crate")).position.y == pytest.approx(-0.5, abs=0.01)


def test_a_world_that_has_not_been_played_saves_no_state(game, tmp_path):
    game.spawn("plane", Collider())
    game.save(tmp_path / "level.json")
    assert "state" not in json.loads((tmp_path / "level.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kept", [0, 5, None], ids=["destroyed", "fixed", "never any"])
def test_a_pile_spawned_where_nothing_could_move_goes_the_same_way(game, tmp_path, kept):
    def new_pile(app):
        spawn_leaning_pile(app)
        return play_on(app, None, 0.2)[0].tolist()

    walls = [] if kept is None else [spawn_wall(game, x) for x in range(8)]
    game.step(0.31)
    for wall in walls[kept:]:
        game.destroy(wall)
    game.step(0.013)
    game.save(tmp_path / "save.json")
    expected = new_pile(game)
    with PuppetApp((32, 18), gl=MockGL(record=False)) as loaded:
        loaded.resize((0, 0))
        loaded.load(tmp_path / "save.json")
        assert new_pile(loaded) == expected


def spawn_wall(game, x):
    return game.spawn("cube", Collider(), position=(x - 1, 0, 1))


@pytest.mark.parametrize(
    ("event", "count"), [("fixed_update", 1), ("fixed_update", 23), ("touch", 1), ("touch", 9)]
)
def test_a_save_in_the_middle_of_a_frames_steps_goes_on_exactly(game, tmp_path, event, count):
    def rules(app):
        def push(dt):
            app.get(app.find("3"), RigidBody).velocity += (0.05, 0, 0)
            app.get(app.find("broom"), Transform).position.x += 0.1

        def nudge(dt):
            app.get(app.find("2"), RigidBody).velocity += (0, 0, 0.05)

        app.on("fixed_update", push)
        app.on("update", nudge)
        for name in ("touch", "separate"):
            app.on(name, lambda *pair, it=name: heard.append(it))

    def save_when_due(*_):
        if next(calls) == count:
            game.save(tmp_path / "save.json")
            heard.clear()

    heard, calls = [], itertools.count(1)
    spawn_leaning_pile(game)
    game.spawn("cube", RigidBody("kinematic"), Name("broom"), position=(-3, 0.6, 0))
    rules(game)
    game.on(event, save_when_due)
    while not (tmp_path / "save.json").exists():
        game.step(0.07)
    expected, expected_events = play_on(game, None, 0.07)[0], heard[:]
    heard.clear()
    with PuppetApp((32, 18), gl=MockGL(record=False)) as loaded:
        loaded.resize((0, 0))
        loaded.load(tmp_path / "save.json")
        np.testing.assert_array_equal(play_on(loaded, rules, 0.07)[0], expected)
    assert heard == expected_events
