"""The sandbox saves the author's edits into a level's file, and nothing that play did."""

import dataclasses
import json
import random
import threading
from pathlib import Path

import esper
import numpy as np
import pytest

from engine import (
    Animator,
    App,
    Entity,
    LightComponent,
    Material,
    MeshRef,
    RigidBody,
    Transform,
    Transient,
)
from engine.components.mesh_ref import model_of
from engine.sandbox import clipboard, grouping
from engine.sandbox.placing.poses import Poses
from engine.sandbox.selection import movable
from engine.testing import MockGL
from gltf_builder import skinned_arm
from sandbox_driver import SandboxDriver, track_widgets

BALL = {"id": "ball", "Transform": {"position": [0, 5, 0]}, "MeshRef": {}, "RigidBody": {}}
ARM = {"id": "arm", "MeshRef": {"mesh": "arm.glb"}, "Animator": {"clip": "lift"}}
LAMP = {"id": "lamp", "Transform": {"position": [4, 0, 0]}, "LightComponent": {"color": "#ffeedd"}}


@dataclasses.dataclass
class Switch:
    lamps: list[Entity]
    presses: int = 0
    delay: float = 1


class Level:
    """A scene file that has been played for a while, with the sandbox open on it."""

    def __init__(self, game, places, file, entities, script=None):
        self.game, self.file = game, file
        file.write_text(json.dumps({"version": 2, "entities": entities}))
        game.register(Switch)
        if script:
            (main := file.with_name("main.py")).write_text(script)
        self.ids = game.load(main if script else file)
        game.advance(0.6)
        self.hand = SandboxDriver(game, places)
        self.edits = self.hand.editor.state.edits

    def assign(self, name, kind, field, value):
        self.edits.assign(self.game.get(self.ids[name], kind), field, value)
        self.edits.history.seal()

    def saved(self):
        self.hand.press("lctrl", "s")
        return json.loads(self.file.read_text())["entities"]


@pytest.fixture
def open_level(game, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    game.resize((1200, 700))
    skinned_arm().save(tmp_path / "arm.glb")
    places = track_widgets(monkeypatch.setattr)
    return lambda *entities, **named: Level(game, places, tmp_path / "a.json", entities, **named)


def test_what_play_moved_made_changed_and_destroyed_stays_out(open_level, game):
    switch = {"Switch": {"lamps": ["lamp"], "presses": 0, "delay": 1}}
    level = open_level(BALL, ARM, LAMP, switch)
    game.spawn("sphere", name="bullet")
    game.destroy(level.ids["lamp"])
    game.settings.exposure = 3
    esper.get_component(Switch)[0][1].presses = 9
    assert game.get(level.ids["ball"], Transform).position.y < 4
    assert level.saved() == [BALL, ARM, LAMP, switch]
    assert json.loads(level.file.read_text()) | {"entities": []} == {
        "version": 2,
        "settings": {},
        "entities": [],
    }


def test_an_entity_that_is_made_transient_stays_out_with_its_children(open_level):
    level = open_level(BALL, LAMP, {"Transform": {"parent": "lamp"}, "MeshRef": {}})
    level.edits.put(level.ids["lamp"], Transient, Transient())
    assert level.saved() == [BALL]
    level.edits.history.undo()
    assert len(level.saved()) == 3


def test_an_edit_changes_only_its_own_field_and_axis(open_level, game):
    level = open_level(BALL | {"Switch": {"lamps": []}})
    game.get(ball := level.ids["ball"], Switch).presses = 9
    level.assign("ball", Transform, "position", (3, *game.get(ball, Transform).position[1:]))
    level.assign("ball", RigidBody, "mass", 7)
    level.assign("ball", Switch, "delay", 2.5)
    level.edits.assign(game.settings, "exposure", 2)
    [saved] = level.saved()
    assert (saved["Transform"], saved["RigidBody"]) == ({"position": [3, 5, 0]}, {"mass": 7})
    assert saved["Switch"] == {"lamps": [], "presses": 0, "delay": 2.5}
    assert json.loads(level.file.read_text())["settings"] == {"exposure": 2}


def test_a_copy_and_a_new_child_start_from_where_the_file_has_things(open_level):
    level = open_level(BALL, LAMP)
    level.edits.reparent(level.ids["lamp"], level.ids["ball"])
    level.edits.duplicate(level.ids["ball"])
    ball, lamp, twin, twins_lamp = level.saved()
    assert twin | {"id": "ball"} == ball == BALL
    assert lamp["Transform"]["position"] == twins_lamp["Transform"]["position"] == [4, -5, 0]
    assert (lamp["Transform"]["parent"], twins_lamp["Transform"]["parent"]) == ("ball", twin["id"])


def test_a_copy_refers_to_the_copies_of_its_own_family_and_to_the_same_others(open_level, game):
    child = {"id": "child", "Transform": {"parent": "ball"}}
    level = open_level(BALL | {"Switch": {"lamps": ["child", "lamp"]}}, child, LAMP)
    twin = level.edits.duplicate(level.ids["ball"])
    twins_child, lamp = game.get(twin, Switch).lamps
    assert (game.get(twins_child, Transform).parent, lamp) == (twin, level.ids["lamp"])
    *_, saved_twin, saved_child = level.saved()
    assert saved_twin["Switch"]["lamps"] == [saved_child["id"], "lamp"]


def test_an_edit_to_a_posed_part_is_saved_without_the_pose(open_level, game):
    level = open_level(ARM)
    level.edits.assign(game.get(game.find("shoulder"), Transform), "scale", 2)
    part = {"part_of": "arm", "part": "shoulder", "Transform": {"scale": [2, 2, 2]}}
    assert level.saved() == [ARM, part]


def test_a_scene_that_a_script_loaded_gets_none_of_the_scripts_entities(open_level, game):
    script = (
        "def setup(app):\n app.spawn('cone', name='extra')\n app.memory.update(app.load('a.json'))"
    )
    level = open_level(BALL, script=script)
    level.edits.assign(game.get(game.memory["ball"], RigidBody), "mass", 2)
    level.edits.assign(game.get(game.find("extra"), Transform), "scale", 2)
    level.hand.press("lctrl", "s")
    level.hand.type("a.json")
    assert "without the edits to some entities" in level.hand.words
    assert level.saved() == [BALL | {"RigidBody": {"mass": 2}}]


def test_a_scripts_level_is_saved_once_as_it_is_and_then_gets_only_edits(open_level, game):
    script = "from engine import *\ndef setup(app): app.spawn('cube', RigidBody(), name='box')"
    level = open_level(script=script)
    level.edits.assign(game.get(game.find("box"), RigidBody), "mass", 2)
    level.hand.press("lctrl", "s")
    level.hand.type("b.json")
    level.file = level.file.with_name("b.json")
    [first] = level.saved()
    level.hand.press("space")
    game.advance(0.6)
    level.edits.history.undo()
    assert level.saved() == [first | {"RigidBody": first["RigidBody"] | {"mass": None}}]


def test_many_are_scaled_and_grouped_from_where_the_file_has_them(open_level, game):
    small = {"id": "small", "Transform": {"position": [2, 5, 0], "scale": 0.5}}
    level = open_level(BALL, small)
    state = level.hand.editor.state
    state.selection.set(list(level.ids.values()))
    poses = Poses(state, state.selection.entities)
    for factor in (3, 2):  # as in a drag
        poses.scale(np.zeros(3), np.eye(3), np.array([factor, 1, 1]))
    grouping.group(state)
    ball, small, group = (entity["Transform"] for entity in level.saved())
    assert (ball["scale"], small["scale"]) == ([2, 1, 1], [1, 0.5, 0.5])
    places = [np.add(it["position"], group["position"]) for it in (ball, small)]
    assert np.ravel(places) == pytest.approx([0, 5, 0, 4, 5, 0])


def pasted(state):
    clipboard.copy(state, Path.cwd())
    state.edits.create_all(
        "paste", lambda: clipboard.paste(state, Path.cwd(), clipboard.read(state))
    )


def random_edit(level, rng):
    edits, game = level.edits, level.game
    placed = [entity for entity, _ in esper.get_component(Transform) if entity != game.camera]
    entity, other = rng.choice(placed), rng.choice(placed)
    transform, mesh = game.get(entity, Transform), esper.try_component(entity, MeshRef)
    paint = esper.try_component(entity, Material)
    state = level.hand.editor.state
    state.selection.set([entity, other, rng.choice(placed)])
    several = movable(state.scene, state.selection.entities)
    choices = [
        lambda: edits.assign(transform, "position", (rng.random(), *transform.position[1:])),
        lambda: edits.assign(transform, "scale", rng.uniform(1, 2)),
        lambda: edits.put(entity, LightComponent, rng.choice([None, LightComponent("spot")])),
        lambda: edits.put(entity, Material, Material(color="#102030")),
        lambda: paint and edits.assign(paint, "roughness", rng.random()),
        lambda: edits.put(entity, Switch, Switch([other])),
        lambda: edits.duplicate(entity),
        lambda: len(placed) > 8 and edits.delete(entity),
        lambda: entity < other or edits.reparent(entity, None if entity == other else other),
        lambda: edits.create("add", lambda: game.spawn(level.file.with_name("arm.glb"))),
        lambda: mesh and model_of(mesh) and edits.assign(mesh, "mesh", "cone"),
        lambda: Poses(state, several).move(np.array([rng.random(), 0, 1])),
        lambda: Poses(state, several).turn(np.ones(3), np.array([0, 1.0, 0]), rng.random()),
        lambda: edits.duplicate_all(several),
        lambda: len(placed) > 16 and edits.delete(several[:2]),
        lambda: grouping.group(state),
        lambda: pasted(state),
    ]
    rng.choice(choices)()
    edits.history.seal()
    game.tagged("")  # so that a model's parts follow


def loaded(file):
    """Describe what a file loads as, whatever its ids and the defaults that it spells out."""
    with App(gl=MockGL(record=False)) as app:
        app.register(Switch)
        app.load(file)
        app.tagged("")
        return sorted(
            repr([round(it, 6) + 0 for it in (*transform.world_position, *transform.scale)])
            + repr(esper.try_component(entity, LightComponent))
            + repr((paint := esper.try_component(entity, Material)) and paint.roughness)
            + repr([app.has(entity, it) for it in (MeshRef, Switch, Animator)])
            for entity, transform in esper.get_component(Transform)
        )


@pytest.mark.filterwarnings("ignore:.*the joints and morphs")
@pytest.mark.parametrize("seed", range(25, 40))
def test_random_edits_are_all_saved_and_undoing_them_gives_the_first_bytes(open_level, game, seed):
    level = open_level(LAMP, {"id": "arm", "MeshRef": {"mesh": "arm.glb"}}, {"Transform": {}})
    files, rng = level.hand.editor.files, random.Random(seed)
    files.save()
    first = level.file.read_bytes()
    for _ in range(25):
        random_edit(level, rng)
    game.save(world := level.file.with_name("world.json"))
    files.save()
    edited = level.file.read_bytes()
    for turn, expected in (level.edits.history.undo, first), (level.edits.history.redo, edited):
        for _ in range(25):
            turn()
        files.save()
        assert level.file.read_bytes() == expected
    assert loaded(level.file) == loaded(world)


KEY = {"id": "key", "Transform": {"position": [1, 0, 0], "parent": "lamp"}}


def test_a_parent_can_go_under_a_child_that_play_detached(open_level, game):
    level = open_level(LAMP, KEY)
    game.get(level.ids["key"], Transform).parent = None
    level.edits.reparent(level.ids["lamp"], level.ids["key"])
    lamp, key = (entity["Transform"] for entity in level.saved())
    assert (lamp["parent"], lamp["position"]) == ("key", [-1, 0, 0])
    assert (key["parent"], key["position"]) == (None, [5, 0, 0])


def test_a_parent_that_got_its_transform_in_play_gets_one_in_the_file(open_level, game):
    level = open_level(LAMP, {"id": "bare"})
    esper.add_component(level.ids["bare"], Transform())
    level.edits.reparent(level.ids["lamp"], level.ids["bare"])
    assert level.saved()[1] == {"id": "bare", "Transform": {}}


def test_deleting_a_parent_keeps_a_child_that_play_detached(open_level, game):
    level = open_level(LAMP, KEY)
    game.get(level.ids["key"], Transform).parent = None
    level.edits.delete(level.ids["lamp"])
    [key] = level.saved()
    assert key["Transform"]["position"] == [5, 0, 0]


def test_a_nudge_is_the_same_size_under_the_parent_that_play_gave(open_level, game):
    level = open_level(LAMP, {"id": "hand", "Transform": {"scale": 2}})
    held = game.get(level.ids["lamp"], Transform)
    held.parent, held.position = level.ids["hand"], (0, 0, 0)
    level.assign("lamp", Transform, "position", (0.5, 0, 0))
    assert level.saved()[0]["Transform"] == {"position": [5, 0, 0]}


def test_a_copy_has_the_children_of_the_file_and_not_those_of_play(open_level, game):
    level = open_level(LAMP, KEY)
    game.destroy(level.ids["key"])
    game.spawn("sphere", parent=level.ids["lamp"])
    level.edits.duplicate(level.ids["lamp"])
    _, _, twin, twins_key = level.saved()
    assert twins_key.pop("id").startswith("key-")
    assert twins_key == {"Transform": KEY["Transform"] | {"parent": twin["id"]}}


def test_an_edit_spares_an_entity_that_shared_the_component_only_before_play(open_level, game):
    level = open_level({"id": "a", "Material": {}}, {"id": "b", "Material": {"same_as": "a"}})
    esper.add_component(level.ids["b"], Material())
    level.assign("b", Material, "metallic", 1)
    assert [entity["Material"] for entity in level.saved()] == [{}, {"metallic": 1}]


def test_an_entity_that_an_edit_refers_to_is_saved(open_level, game):
    level = open_level({"id": "switch", "Switch": {"lamps": []}})
    level.assign("switch", Switch, "lamps", [game.spawn(LightComponent())])
    switch, lamp = level.saved()
    assert (switch["Switch"]["lamps"], lamp["LightComponent"]) == ([lamp["id"]], {})


def test_an_edit_to_a_model_that_play_swapped_in_is_named_as_left_out(open_level, game, tmp_path):
    level = open_level({"id": "prop", "Transform": {}, "MeshRef": {}})
    game.get(level.ids["prop"], MeshRef).mesh = tmp_path / "arm.glb"
    level.edits.assign(game.get(game.find("elbow"), Transform), "scale", 2)
    level.saved()
    assert "without the edits to some entities" in level.hand.words


def test_a_component_with_a_lock_can_be_duplicated(open_level, game):
    level = open_level({"id": "switch", "Switch": {"lamps": [], "presses": 4}})
    game.get(level.ids["switch"], Switch).lock = threading.Lock()
    assert game.get(level.edits.duplicate(level.ids["switch"]), Switch).presses == 4
