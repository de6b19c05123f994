"""A game that is loaded goes on as the one that was saved does."""

import json

import esper
import numpy as np
import pytest

from engine import Camera, Character, Collider, GloamError, Name, RigidBody, Transform, turned
from engine.physics.solver import Solver
from engine.testing import MockGL, PuppetApp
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


@pytest.fixture
def assert_resumes(game, tmp_path):
    """Save the game, play on, and assert that the loaded save moves and touches in the same way."""

    def assert_resumes(*, within, rules=None, dt=0.07, columns=slice(None)):
        game.save(tmp_path / "save.json")
        expected, expected_events = play_on(game, None, dt)
        with PuppetApp((32, 18), gl=MockGL(record=False)) as loaded:
            loaded.load(tmp_path / "save.json")
            frames, events = play_on(loaded, rules, dt)
        np.testing.assert_allclose(
            frames[..., columns], expected[..., columns], rtol=0, atol=within
        )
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
    assert_resumes(within=1e-4)


def test_a_push_before_the_first_frame_is_saved(game, assert_resumes):
    game.spawn("cube", body := RigidBody(), Name("crate"))
    body.push((50, 0, 0))
    assert_resumes(within=1e-5)


def test_what_was_touching_is_not_announced_again_and_still_parts(game, assert_resumes):
    game.spawn("plane", Collider(friction=0), Name("floor"), scale=50)
    spawn_box(game, (-1, 0, -9), (1, 2, 9), Collider(trigger=True), Name("zone"))
    cart = game.spawn(RigidBody(velocity=(3, 0, 0)), Name("cart"), position=(0, 0.5, 0))
    game.spawn("cube", Collider(friction=0), Name("wheel"), parent=cart)
    game.spawn(Character(walk=(-2, 0, 0)), Name("walker"), position=(0, 0, 3))
    game.step(0.21)
    assert {event for _, event, *_ in assert_resumes(within=1e-3)} == {"separate"}


def test_a_sleeping_pile_sleeps_on(game, assert_resumes, monkeypatch):
    game.spawn("plane", Collider(), Name("floor"), scale=50)
    for y in range(3):
        game.spawn("cube", RigidBody(), Name(f"{y}"), position=(0.1 * y, y + 0.5, 0))
    game.spawn(Character(), Name("walker"), position=(0.2, 3, 0))
    game.step(5)
    awake, step = [], Solver.step
    monkeypatch.setattr(Solver, "step", lambda it: (step(it), awake.extend(it.awake))[0])
    assert assert_resumes(within=1e-6) == []
    assert [it for it in awake if it.kind == "dynamic"] == []


def test_a_sleeping_body_whose_floor_has_just_gone_falls(game, assert_resumes):
    floor = game.spawn("plane", Collider(), scale=50)
    game.spawn("cube", RigidBody(), Name("crate"), position=(0, 0.5, 0))
    game.step(2)
    game.destroy(floor)
    assert_resumes(within=1e-4)


def test_a_pile_that_is_toppling_goes_the_same_way(game, assert_resumes):
    """Only its positions are compared: the solver's last contact forces are not saved."""
    game.spawn("plane", Collider(), Name("floor"), scale=50)
    for y in range(3):
        game.spawn("cube", RigidBody(), Name(f"{y}"), position=(0.45 * y, y + 0.5, 0))
    game.step(0.31)
    assert_resumes(within=0.03, dt=0.04, columns=slice(3))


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
    assert_resumes(within=1e-3, rules=rules)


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
    saved = json.loads(file.read_text(encoding="utf-8"))
    damage(saved["state"]["physics"])
    file.write_text(json.dumps(saved), encoding="utf-8")
    with pytest.raises(GloamError, match=cause):
        game.load(file)


@pytest.mark.parametrize("mover", [RigidBody, Character])
def test_a_position_that_was_edited_in_the_file_is_kept(game, tmp_path, mover):
    game.spawn("cube", mover(), Name("mover"))
    game.step(0.11)
    game.save(file := tmp_path / "save.json")
    saved = json.loads(file.read_text(encoding="utf-8"))
    saved["entities"][0]["Transform"]["position"] = [7, 0, 0]
    file.write_text(json.dumps(saved), encoding="utf-8")
    esper.clear_database()
    game.load(file)
    game.step(0.1)
    assert component_of(game.find("mover")).position.x == pytest.approx(7)


def test_a_world_in_which_nothing_moves_saves_no_state(game, tmp_path):
    game.spawn("plane", Collider())
    game.step(0.01)
    game.spawn("cube", Collider())
    game.save(tmp_path / "level.json")
    assert "state" not in json.loads((tmp_path / "level.json").read_text(encoding="utf-8"))
