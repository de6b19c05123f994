"""No edit and no file is lost: not to a crash, another program, New, play or undo."""

import dataclasses
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import esper
import pytest

from editor_driver import EditorDriver
from engine import (
    Entity,
    GloamWarning,
    LightComponent,
    MeshRef,
    Transform,
)
from engine.loaders.scene.format import UNTITLED
from engine.sandbox.document import recovery
from engine.sandbox.document.user_folder import StoredFiles
from engine.sandbox.document.user_folder import user_folder as find_user_folder
from engine.testing import MockGL, PuppetApp
from gltf_builder import skinned_arm
from host import ROOT
from window_driver import wait_until

CUBE = {"id": "cube", "Name": {"text": "cube"}, "Transform": {}, "MeshRef": {}}
EDITOR = f"""
import sys, time
from pathlib import Path
sys.path.append({str(ROOT / "tests/support")!r})
from editor_driver import EditorDriver
from engine.testing import MockGL, PuppetApp
from sandbox_driver import track_widgets
app = PuppetApp((1200, 900), gl=MockGL(record=False))
EditorDriver(app, track_widgets(setattr), Path(sys.argv[1]), None).click("Add", "Cone")
app.advance(0.5, 0.1)
time.sleep(600)
"""


def meshes():
    return sorted(str(it.mesh) for _, it in esper.get_component(MeshRef))


def copies(folder):
    return list(folder.glob("recovery/[!.]*.edits"))


def abandoned(folder):
    return recovery.abandoned(folder / "recovery", StoredFiles())


@pytest.mark.parametrize("name", ["a.json", UNTITLED])
def test_edits_are_offered_back_once_their_editor_is_killed(
    game, places, tmp_path, user_folder, name
):
    file, had = tmp_path / name, [] if name == UNTITLED else ["cube"]
    if had:
        file.write_text(json.dumps({"version": 2, "entities": [CUBE]}))
    with subprocess.Popen([sys.executable, "-c", EDITOR, file], env=os.environ) as other:
        try:
            wait_until(lambda: copies(user_folder))
            assert abandoned(user_folder) == []
        finally:
            other.kill()
    game.resize((1200, 900))
    hand = EditorDriver(game, places, file, tmp_path / "a.json")
    assert ("unsaved edits" in hand.words, meshes()) == (True, had)
    hand.click("Restore")
    assert (meshes(), hand.editor.files.is_saved) == (["cone", *had], False)
    hand.press("lctrl", "s")
    if not had:
        hand.type("a.json")
    assert len(hand.saved()) == len(had) + 1
    wait_until(lambda: not copies(user_folder))


@pytest.mark.parametrize(("answer", "left"), [("Cancel", 1), ("Discard", 0)])
def test_an_editor_that_ends_at_once_leaves_a_copy_unless_it_was_told_not_to(
    edit, game, user_folder, answer, left
):
    hand = edit(script="def setup(app): app.spawn('cube', name='made')")
    hand.editor.state.edits.assign(game.get(game.find("made"), Transform), "scale", 3)
    assert not game._runtime.sandbox.allows("Closing", print)
    hand.editor.files._question.answers[answer]()
    game.close()
    assert [b"[3.0, 3.0, 3.0]" in it.read_bytes() for it in copies(user_folder)] == [True] * left


def test_edits_that_were_discarded_for_a_broken_file_are_still_copied(edit, game, user_folder):
    hand = edit(CUBE)
    hand.assign(game.get(game.find("cube"), Transform), "scale", 3)
    (broken := hand.file.with_name("broken.json")).write_text("{")
    hand.editor.files.open(broken)
    hand.settle()
    hand.click("Discard")
    game.close()
    assert [b"[3.0, 3.0, 3.0]" in it.read_bytes() for it in copies(user_folder)] == [True]


def test_edits_that_never_pause_are_copied_all_the_same(edit, game, user_folder, monkeypatch):
    monkeypatch.setattr(recovery, "_MOST_SLICE", -1)  # as if the scene were too large for a slice
    hand = edit(CUBE)
    for scale in range(2, 7):
        hand.editor.state.edits.assign(game.get(game.find("cube"), Transform), "scale", scale)
        hand.editor.state.edits.history.seal()
        hand.editor.files.recovery.update(7)
    wait_until(lambda: copies(user_folder))
    assert b"[6.0, 6.0, 6.0]" in copies(user_folder)[0].read_bytes()


def test_edits_to_a_scripts_own_entities_are_copied_beside_its_scenes(edit, game, user_folder):
    hand = edit(CUBE, script="def setup(app): app.load('a.json'); app.spawn('cone', name='made')")
    for name, scale in (("cube", 2), ("made", 3)):
        hand.assign(game.get(game.find(name), Transform), "scale", scale)
    game.close()
    found = {it.level: path.read_bytes() for path, it in abandoned(user_folder)}
    scene, whole = found[str(hand.file.with_name("main.py"))], found[""]
    assert (b"[2.0, 2.0, 2.0]" in scene, b"cone" in scene) == (True, False)
    assert (b"[2.0, 2.0, 2.0]" in whole, b"[3.0, 3.0, 3.0]" in whole) == (True, True)


@dataclasses.dataclass
class Talker:
    lines: Path
    says: list[str]
    extra: object


def test_saving_elsewhere_keeps_the_paths_and_the_text_of_unknown_components(edit, tmp_path):
    (tmp_path / "other").mkdir()
    (lines := tmp_path / "lines.txt").touch()
    says = ["lines.txt", "example.org", "\0.txt", "x" * 300 + ".txt"]
    talker = {"lines": "lines.txt", "says": says, "extra": {"$type": "Path", "$value": "lines.txt"}}
    hand = edit(entity := CUBE | {"Talker": talker})
    hand.editor.state.edits.duplicate(hand.app.find("cube"))
    hand.press("lctrl", "lshift", "s")
    hand.type("other/b.json")
    hand.editor.files.open(moved := tmp_path / "other/b.json")
    hand.settle()
    hand.press("lctrl", "lshift", "s")
    hand.type(str(back := tmp_path / "c.json"))
    assert json.loads(back.read_text())["entities"][0] == entity
    with PuppetApp(gl=MockGL()) as app:
        app.register(Talker)
        app.load(moved)
        assert [it for _, it in esper.get_component(Talker)] == [Talker(lines, says, lines)] * 2


def test_a_level_is_opened_with_its_last_view_and_what_was_hidden_and_locked(
    edit, game, user_folder
):
    lamp = {"Name": {"text": "lamp"}, "Transform": {}, "LightComponent": {"kind": "spot"}}
    hand = edit({"MeshRef": {"mesh": "cone"}}, CUBE, lamp, lamp)
    state, overrides = hand.editor.state, game._runtime.overrides
    first, *_, second = sorted(state.level.documents[hand.file].entries)
    state.hidden.set([second])
    state.locked.set([game.find("cube")])
    state.edits.delete([first])
    hand.press("8")
    assert game.stats.lights == 1
    view = overrides.camera
    hand.saved()
    hand.editor.files.open(hand.file)
    hand.settle()
    reopened = hand.editor.state
    assert reopened is not state
    assert reopened.hidden.entities.tolist() == [max(reopened.level.documents[hand.file].entries)]
    assert reopened.locked.entities.tolist() == [game.find("cube")]
    assert (*overrides.camera.position, overrides.camera.height) == (*view.position, view.height)


def test_changes_from_play_are_not_lost_unasked_after_stop(edit, game):
    hand = edit(CUBE)
    hand.press("space")
    hand.assign(game.get(game.find("cube"), Transform), "scale", 3)
    hand.press("f8")
    assert (hand.saved(), "without your changes in play" in hand.words) == ([CUBE], True)
    hand.press("lctrl", "n")
    assert "would lose the changes that you made in play" in hand.words
    hand.choose("Keep")
    assert hand.saved()[0]["Transform"] == {"scale": [3, 3, 3]}


def test_hiding_is_undone_before_the_edit_that_came_first_and_needs_no_saving(edit):
    hand = edit()
    hand.choose("Add", "Cone")
    hand.saved()
    hand.press("h")
    assert (len(hand.editor.state.hidden), hand.editor.files.is_saved) == (1, True)
    hand.press("lctrl", "z")
    assert (len(hand.editor.state.hidden), meshes()) == (0, ["cone"])


def test_the_status_line_names_changes_to_a_part_that_a_prefab_has_lost(edit, tmp_path):
    (tmp_path / "kit.json").write_text(json.dumps({"version": 2, "entities": [CUBE]}))
    change = {"part_of": "kit", "part": "lid", "Transform": {"scale": 2}}
    with pytest.warns(GloamWarning):
        hand = edit({"id": "kit", "MeshRef": {"mesh": "kit.json"}}, change)
    assert "a.json: 'kit' no longer has the part 'lid'" in hand.words


@pytest.mark.parametrize("script", [None, "def setup(app): app.load('a.json')"])
def test_a_changed_part_deep_in_a_model_is_played_and_saved_with_no_edit(
    edit, game, tmp_path, script
):
    skinned_arm().save(tmp_path / "arm.glb")
    entities = [
        {"id": "arm", "MeshRef": {"mesh": "arm.glb"}},
        {"part_of": "arm", "part": "elbow", "id": "elbow", "Transform": {"scale": [2, 2, 2]}},
        {"Name": {"text": "ring"}, "Transform": {"parent": "elbow"}},
    ]
    hand = edit(*entities, script=script)
    hand.press("space")
    assert game.get(game.find("ring"), Transform).parent == game.find("elbow")
    hand.press("f8")
    assert hand.saved() == entities


def test_with_no_window_the_users_own_folder_is_left_alone(monkeypatch):
    for name in ("GLOAM_USER_FOLDER", "PYTEST_CURRENT_TEST"):
        monkeypatch.delenv(name, raising=False)
    assert find_user_folder(has_window=True).is_absolute()
    assert find_user_folder(has_window=False) is None


def test_a_file_that_another_program_wrote_is_not_overwritten_unasked(edit, game):
    hand = edit(CUBE)
    hand.click("Add", "Cone")
    hand.file.write_text(theirs := '{"version": 2}')
    for answer in ("Cancel", "Overwrite"):
        hand.press("lctrl", "s")
        assert ("changed on disk" in hand.words, hand.file.read_text()) == (True, theirs)
        hand.click(answer)
    assert len(hand.saved()) == 2


def test_a_changed_file_is_reloaded_only_after_play_and_with_leave(places, tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps({"version": 2, "entities": [CUBE]}))
    with PuppetApp((1200, 900), gl=MockGL(record=False), reload=True) as app:
        hand = EditorDriver(app, places, file, file)
        hand.click("Add", "Cone", "Play")

        def is_noticed():
            file.write_text('{"version": 2, "entities": [{"MeshRef": {"mesh": "plane"}}]}')
            app.step()
            return app._level_switcher._reload_after_play

        wait_until(is_noticed)
        hand.click("Stop")
        assert ("Reloading would lose" in hand.words, meshes()) == (True, ["cone", "cube"])
        hand.click("Discard")
        assert meshes() == ["plane"]


def test_a_new_name_is_a_scene_with_a_preview_light_that_nothing_else_sees(edit, game):
    hand = edit()
    assert (game.stats.lights, esper.get_component(LightComponent)) == (1, [])
    assert (hand.file.exists(), "Grid" in game.systems, hand.saved()) == (False, True, [])
    hand.click("Play")
    assert (game.stats.lights, "Grid" in game.systems) == (0, False)
    hand.click("Stop", "Add", "Point light")
    assert (game.stats.lights, len(hand.saved())) == (1, 1)


def test_new_asks_first_and_the_last_file_is_among_the_recent(edit, game, tmp_path):
    hand = edit(CUBE)
    hand.click("Add", "Cone")
    hand.press("lctrl", "n")
    hand.click("Save")
    assert (meshes(), hand.editor.files.path) == ([], None)
    hand.click("File", "Open recent", next(iter(_labels(hand, "Open recent"))))
    assert (meshes(), game.time) == (["cone", "cube"], 0)


HEADER = {"level": "", "opens": "", "time": 0, "scenes": [{"path": "", "size": 9, "digests": {}}]}
FLAT_CAMERA = {"camera": [[0, 0, 0], [[0, 0, 0]] * 3, 0], "hidden": [], "locked": []}


@pytest.mark.parametrize(
    ("name", "text", "what"),
    [
        ("recent.json", '["a.json",]', "The list of recent files"),
        ("recent.json", "[1]", "The list of recent files"),
        ("recovery/1.edits", "", "A copy of unsaved edits"),
        ("recovery/1.edits", json.dumps(HEADER) + "\n{", "A copy of unsaved edits"),
        ("views/{}.json", json.dumps(FLAT_CAMERA), "This level's view"),
    ],
)
def test_a_damaged_file_of_the_editors_own_is_reported_and_kept(
    edit, game, tmp_path, user_folder, name, text, what
):
    digest = hashlib.sha256(os.fsencode((tmp_path / "a.json").resolve())).hexdigest()[:24]
    (file := user_folder / name.format(digest)).parent.mkdir(parents=True)
    file.write_text(text)
    kept = file.with_name(f"{file.name}.damaged-1")
    assert f"{what} is damaged" in edit(CUBE).words
    game.close()
    assert kept.read_text() == text


def test_a_recent_file_that_is_missing_for_now_stays_in_the_list(edit, tmp_path, user_folder):
    user_folder.mkdir(parents=True)
    (file := user_folder / "recent.json").write_text(json.dumps(["away.json"]), "utf-8-sig")
    hand = edit(CUBE)
    assert len(_labels(hand, "Open recent")) == 1
    assert json.loads(file.read_text()) == [str(hand.file), "away.json"]


def test_a_user_folder_that_cannot_be_written_is_reported(edit, user_folder):
    user_folder.parent.touch()
    assert "The list of recent files is not kept" in edit(CUBE).words


def _labels(hand, menu):
    return [
        it.label for top in hand.editor.files.commands() if top.label == menu for it in top.items
    ]


@dataclasses.dataclass
class Lock:
    door: Entity
    word: str
    keys: dict[Entity, int]
    spare: list[int]
    again: list[int]


def test_unknown_components_are_shown_and_come_whole_through_edits(edit, game):
    lock = {"door": "door", "word": "door", "keys": {"door": 1, "key": 2}}
    lock |= {"spare": {"$id": 1, "$value": [7]}, "again": {"$ref": 1}}
    entities = [
        {"id": "door", "Name": {"text": "door"}, "Transform": {}, "Lock": lock},
        {"id": "key", "Name": {"text": "key"}, "Transform": {}},
    ]
    hand = edit(*entities)
    door = hand.select(game.find("door"))
    assert {"Lock", "word"} <= hand.places.keys()
    assert hand.saved() == entities
    hand.press("lctrl", "d")
    hand.editor.state.edits.delete([door, game.find("key")])
    hand.saved()
    with PuppetApp(gl=MockGL()) as app:
        app.register(Lock)
        app.load(hand.file)
        [(twin, loaded)] = esper.get_component(Lock)
        assert (loaded.door, loaded.word, loaded.spare) == (twin, "door", [7])
        assert loaded.again is loaded.spare
        assert [(esper.entity_exists(it), n) for it, n in loaded.keys.items()] == [
            (True, 1),
            (False, 2),
        ]
