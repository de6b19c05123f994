"""Stop puts back all that play changed, and what was tuned in play can be kept."""

import json
import random

import esper
import numpy as np
import pytest

from engine import Animator, LightComponent, Material, RigidBody, Script, Sound, Transform
from host import ROOT

FLOOR = {"MeshRef": {"mesh": "plane"}, "Transform": {"scale": 20}, "Collider": {}}
BALL = {
    "Name": {"text": "ball"},
    "Transform": {"position": [0, 5, 0]},
    "MeshRef": {},
    "Material": {},
    "RigidBody": {},
}
SCRIPT = """
from dataclasses import dataclass
from engine import *

@dataclass
class Coin:
    worth: int = 1

frames = []

async def setup(app):
    app.register(Coin)
    app.load("a.json")
    lamp = app.spawn(light := LightComponent(), Coin(), name="lamp")
    app.memory["balls"] = len(app.tagged("ball"))
    await app.wait(0.25)
    light.intensity += app.get(lamp, Coin).worth
    app.memory["seen"] = len(frames)
    app.spawn("cone", name="late")
    await app.wait(1)
    app.switch_level("next.json")

def update(app, dt):
    frames.append(dt)
"""


def of(game, name, kind):
    return game.get(game.find(name), kind)


def saved_world(game, tmp_path):
    game.save(tmp_path / "world.json")
    return (tmp_path / "world.json").read_bytes()


def test_stop_puts_back_the_world_the_time_the_selection_the_history_and_the_camera(
    edit, game, tmp_path
):
    hand = edit(FLOOR, BALL, {"Name": {"text": "doomed"}, "LightComponent": {}})
    ball = hand.select(game.find("ball"))
    hand.assign(game.get(ball, RigidBody), "mass", 3)
    hand.assign(game.get(ball, Material), "metallic", 1)
    hand.press("lctrl", "z")
    before, camera = saved_world(game, tmp_path), game._runtime.overrides.camera
    assert (game.time, "Editing" in hand.words) == (0, True)
    heights = []
    for _ in range(2):
        hand.click("Play")
        assert "Playing" in hand.words
        game.hold("w", seconds=0.3)
        heights.append(game.get(ball, Transform).position.y)
        game.destroy(game.find("doomed"))
        game.play(ROOT / "assets/sounds/chime.flac")
        game.on("update", lambda dt: game.spawn("cone"))
        game.settings.exposure, game.time_scale, game.memory["score"] = 4, 2, 1
        hand.editor.state.selected = None
        hand.click("Stop")
        assert (saved_world(game, tmp_path), game.time, game.time_scale) == (before, 0, 1)
        assert (hand.selected, game.memory, esper.get_component(Sound)) == (ball, {}, [])
        assert (game._runtime.overrides.camera.position == camera.position).all()
    assert heights[0] == heights[1] < 4.9
    hand.press("lctrl", "y")
    assert game.get(ball, Material).metallic == 1
    hand.press("lctrl", "z")
    hand.press("lctrl", "z")
    assert game.get(ball, RigidBody).mass is None


def test_a_joint_holds_its_bodies_as_they_stand_at_play_and_not_before_an_edit(edit, game):
    post = {"id": "post", "Name": {"text": "post"}, "Transform": {}, "Collider": {}}
    hand = edit(post, BALL | {"Joint": {"kind": "fixed", "other": "post"}})
    hand.assign(of(game, "post", Transform), "position", (3, 0, 0))
    hand.assign(of(game, "ball", Transform), "position", (0, 7, 0))
    hand.press("space")
    game.advance(0.3, 0.1)
    assert of(game, "ball", Transform).position == pytest.approx((0, 7, 0), abs=0.01)


def test_what_was_tuned_in_play_is_taken_back_until_it_is_kept(edit, game):
    hand = edit(FLOOR, BALL)
    hand.press("space")
    game.advance(0.5, 0.1)
    place = of(game, "ball", Transform)
    hand.assign(place, "position", (2, *place.position[1:]))
    hand.assign(game.settings, "exposure", 2)
    hand.click("Add", "Cone")
    hand.press("f8")
    assert (place.position, game.settings.exposure) == ((0, 5, 0), 1)
    assert hand.saved() == [FLOOR, BALL]
    hand.click("Keep")
    assert (place.position, game.settings.exposure) == ((2, 5, 0), 2)
    _, ball, cone = hand.saved()
    assert (ball["Transform"], cone["MeshRef"]) == ({"position": [2, 5, 0]}, {"mesh": "cone"})
    hand.press("lctrl", "z")
    assert hand.saved() == [FLOOR, BALL]


def test_closing_the_sandbox_plays_and_a_save_then_holds_nothing_of_play(edit, game):
    hand = edit(FLOOR, BALL)
    game.tap("f2")
    game.advance(0.5, 0.1)
    game.tap("f2")
    assert of(game, "ball", Transform).position.y < 4
    assert hand.saved() == [FLOOR, BALL]
    game.quit()  # which only stops
    hand.settle()
    assert (of(game, "ball", Transform).position.y, game.time) == (5, 0)


def test_a_script_starts_afresh_at_each_play_and_sees_the_unsaved_edits(edit, game, tmp_path):
    (tmp_path / "next.json").write_text('{"version": 2}')
    hand = edit(BALL | {"Tags": {"names": ["ball"]}}, script=SCRIPT)
    light, coin = of(game, "lamp", LightComponent), hand.own(game.find("lamp"), "Coin")
    hand.editor.state.edits.duplicate(game.find("ball"))
    hand.assign(light, "intensity", 10)
    hand.assign(coin, "worth", 5)
    for seconds in (0.5, 2):
        hand.press("space")
        game.advance(0.4)
        assert game.memory == {"balls": 2, "seen": pytest.approx(15, abs=1)}
        assert of(game, "lamp", LightComponent).intensity == 15
        game.advance(seconds, 0.1)
        assert len(game.tagged("ball")) == (2 if seconds < 1 else 0)
        hand.press("f8")
        assert (game.memory, game.time, light.intensity) == ({"balls": 1}, 0, 10)
        assert of(game, "lamp", LightComponent) is light
    hand.press("space")
    hand.assign(hand.own(game.find("lamp"), "Coin"), "worth", 7)
    hand.assign(of(game, "ball", RigidBody), "mass", 4)
    hand.click("Keep")
    assert coin.worth == 7
    assert [it["RigidBody"] for it in hand.saved()] == [{"mass": 4}, {}]


def test_a_script_that_cannot_start_leaves_the_editor_as_it_was(edit, game):
    script = "def setup(app):\n app.load('gone.json' if app.memory else 'a.json')"
    hand = edit(BALL, script=script)
    game.memory["again"] = True
    hand.assign(of(game, "ball", RigidBody), "mass", 4)
    hand.press("space")
    assert "gone.json" in hand.words
    assert (game.time, of(game, "ball", RigidBody).mass) == (0, 4)


def test_a_level_that_a_script_made_is_never_saved_as_play_left_it(edit, game, tmp_path):
    hand = edit(script="from engine import *\ndef setup(app): app.spawn('cube', RigidBody())")
    hand.press("space")
    game.advance(0.5, 0.1)
    hand.press("lctrl", "s")
    hand.type("b.json")
    assert json.loads((tmp_path / "b.json").read_text())["entities"][0]["Transform"] == {}


def test_in_a_running_game_stop_goes_back_to_where_play_was_pressed(ui, game):
    ball, woken = game.get(game.spawn("sphere", RigidBody(), position=(0, 9, 0)), Transform), []

    async def later():
        await game.wait(5)
        woken.append(game.time)

    game.tap("f2")
    game.start(later())
    game.advance(0.3, 0.1)
    game.tap("f2")
    ui.settle()
    start, ends = (game.time, ball.position.y), []
    for _ in range(2):
        ui.press("space")
        game.advance(0.3, 0.1)
        ends.append(ball.position.y)
        ui.press("f8")
        assert (game.time, ball.position.y) == start
    assert ends[0] == pytest.approx(ends[1])
    game.tap("f2")
    game.advance(5, 0.1)
    assert woken == [pytest.approx(5, abs=0.1)]


@pytest.fixture
def busy_game(ui, game):
    """A game that F2 has held among tasks of each kind. Returns what they have done so far."""
    log, door, guard = [], game.spawn("cube", name="door"), game.spawn("cone", name="guard")

    async def patrol(app, entity):
        log.append("patrol")
        while True:
            await app.wait(0.25)
            app.get(entity, Transform).position += (1, 0, 0)

    async def story():
        try:
            await game.tween(door, 0.5, position=(0, 5, 0), ease="linear")
            log.append("opened")
            log.append(await game.wait_for("rung", door))
        finally:
            log.append("ended")

    async def listen():
        await game.wait_for("rung", door)
        log.append("heard")

    game.tap("f2")
    esper.add_component(guard, Script(patrol))
    game.memory["story"] = game.start(story())
    game.start(listen())
    game.advance(0.4, 0.1)
    game.tap("f2")
    ui.settle()
    return log


def places_of(game):
    return of(game, "door", Transform).position.y, of(game, "guard", Transform).position.x


def test_tasks_that_were_running_go_on_after_stop_as_if_there_had_been_no_play(ui, game, busy_game):
    start, door, story = places_of(game), game.find("door"), game.memory["story"]
    assert (0 < start[0] < 5, start[1]) == (True, 1)
    for _ in range(2):
        ui.press("space")
        game.advance(0.6, 0.1)
        assert (places_of(game), "Tasks that were running wait" in ui.words) == ((5, 3), True)
        game.emit("rung", door)
        story.cancel()
        assert story.done
        game.destroy(door)
        game.destroy(game.find("guard"))
        game.step()
        ui.press("f8")
        assert (places_of(game), story.done) == (start, False)
    assert busy_game == ["patrol"]
    game.tap("f2")
    game.advance(0.3, 0.1)
    game.emit("rung", door)
    assert (places_of(game), busy_game[1:]) == ((5, 2), ["opened", "heard", door, "ended"])


def test_f2_in_play_goes_back_to_the_games_tasks_and_keeps_the_edits(ui, game, busy_game):
    time = game.time
    ui.press("space")
    game.advance(1, 0.1)
    ui.editor.state.edits.assign(of(game, "door", Transform), "scale", 2)
    game.tap("f2")
    game.advance(0.3, 0.1)
    assert (places_of(game), game.time) == ((5, 2), pytest.approx(time + 0.3, abs=0.04))
    assert (of(game, "door", Transform).scale, busy_game[-1]) == ((2, 2, 2), "opened")
    assert (game.overlay.sandbox, game._runtime.overrides.camera) == (False, None)


def test_live_plays_the_game_itself_with_its_tasks(ui, game, busy_game):
    ui.click("Live", "Play")
    game.advance(0.2, 0.1)
    assert (busy_game, "Game running" in ui.words) == (["patrol", "opened"], True)
    assert not ui.editor.play.is_playing


def test_stop_puts_back_a_vector_that_the_game_holds_and_not_its_field(ui, game):
    place = game.get(game.spawn("cube", position=(1, 2, 3)), Transform)
    game.memory["home"] = home = place.position
    game.memory["gaits"] = Animator(clip={"walk": 0, "run": 1}).clip  # which is read-only
    place.position = (4, 5, 6)
    ui.press("space")
    home.x = 9
    ui.press("f8")
    assert (home, place.position, ui.editor.play.is_playing) == ([1, 2, 3], (4, 5, 6), False)


@pytest.mark.parametrize("library", [random, np.random])
def test_a_running_game_gets_the_random_numbers_that_play_took(ui, game, busy_game, library):
    ui.press("space")
    taken = library.random()
    ui.press("f8")
    assert library.random() == taken


def test_each_play_of_a_scene_gets_new_random_numbers(edit):
    hand = edit(FLOOR)
    hand.press("space")
    taken = random.random()
    hand.press("f8")
    assert random.random() != taken


def test_tasks_that_play_holds_end_with_their_level(ui, game, busy_game):
    ui.press("space")
    game.close()
    assert busy_game[-1] == "ended"


def test_an_error_goes_at_the_next_edit(edit, game):
    hand = edit(BALL)
    hand.editor.files.open(hand.file.with_name("nothing.json"))
    hand.settle()
    assert "There is no file" in hand.words
    hand.assign(of(game, "ball", RigidBody), "mass", 4)
    assert "There is no file" not in hand.words
    game.overlay.fault = "main.py, line 3: ZeroDivisionError"
    hand.press("lctrl", "z")
    assert "ZeroDivisionError" not in hand.words


OWN_OBJECTS = """
import array, collections

class Foe:
    born = 0
    def __init__(self): self.health = 3

class Boss(Foe): pass

class Bag(dict):
    gold = 0

def hit(seen=[]):
    seen.append(1)
    hit.calls += 1

hit.calls, bag, threats = 0, Bag(), {Boss(): 1}
cells, queue = array.array("i"), collections.UserList()

def setup(app):
    app.memory["state"] = lambda: repr(
        [*map(vars, [Foe, bag, *threats, hit]), hit.__defaults__, cells, queue]
    )

def update(app, dt):
    Foe.born += 1
    setattr(Foe, f"at_{Foe.born}", True)
    bag.gold += 1
    next(iter(threats)).health -= 1
    hit(), cells.append(1), queue.append(1)
"""


def test_stop_puts_back_the_games_classes_functions_and_containers(ui, game, tmp_path):
    (tmp_path / "own.py").write_text(OWN_OBJECTS)
    game.switch_level(tmp_path / "own.py")
    ui.settle()
    before = game.memory["state"]()
    ui.press("space")
    assert game.memory["state"]() != before
    ui.press("f8")
    assert game.memory["state"]() == before


def test_stop_is_finished_though_a_task_raises_as_it_is_cancelled(ui, game):
    place, woken = game.get(game.spawn("cube"), Transform), []

    async def careless():
        try:
            await game.wait(0.2)
            woken.append(True)
        finally:
            raise KeyError

    ui.press("space")
    game.start(careless())
    game.start(careless())
    ui.editor.state.edits.assign(place, "scale", 2)
    with pytest.raises(KeyError):
        ui.press("f8")
    ui.click("Keep", "Play")
    game.advance(0.3, 0.1)
    assert (place.scale, woken) == ((2, 2, 2), [])


def test_what_was_tuned_in_play_is_kept_after_a_switch_of_level(edit, game, tmp_path):
    (tmp_path / "next.json").write_text('{"version": 2}')
    hand = edit(BALL, script=SCRIPT)
    hand.press("space")
    hand.assign(of(game, "ball", RigidBody), "mass", 4)
    game.advance(1.5, 0.25)
    assert esper.get_component(RigidBody) == []
    hand.press("k")
    assert hand.saved()[0]["RigidBody"] == {"mass": 4}


def test_a_switch_in_play_asks_and_the_game_is_still_a_running_one(ui, game, tmp_path):
    (tmp_path / "next.py").write_text("def setup(app): app.memory['runs'] += 1")
    game.memory["runs"] = 0
    ui.press("space")
    ui.editor.state.edits.assign(game.settings, "exposure", 2)
    game.switch_level(tmp_path / "next.py")
    ui.settle()
    time = game.time
    ui.settle()
    assert ("would lose your edits" in ui.words, game.time) == (True, time)
    ui.click("Discard")
    assert "there is no Stop" in ui.words
    ui.press("space")
    assert "Game running" in ui.words
    ui.press("f2")
    assert (game.memory["runs"], ui.editor.play.is_playing) == (1, False)


def test_stop_drops_a_switch_that_play_had_just_asked_for(ui, game, tmp_path):
    (tmp_path / "next.json").write_text('{"version": 2}')
    cube = game.spawn("cube")
    ui.press("space")
    game.switch_level(tmp_path / "next.json")
    ui.editor.play.stop()
    ui.settle()
    assert esper.entity_exists(cube)


def test_a_switch_of_esper_world_loses_no_task_and_no_edit(ui, game, busy_game):
    ui.editor.state.edits.assign(of(game, "door", Transform), "scale", 2)
    ui.press("space")
    home = esper.current_world
    esper.switch_world("cellar")
    ui.settle()
    assert (esper.current_world, "another esper world" in ui.words) == (home, True)
    ui.press("f2")
    game.advance(0.3, 0.1)
    assert busy_game == ["patrol", "opened"]
    for world in ("cellar", home):
        esper.switch_world(world)
        game.step()
    esper.delete_world("cellar")
    assert not ui.editor.files.is_saved
