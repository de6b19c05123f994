"""Seeded random edits, plays and stops, in a level with models and with prefabs within prefabs."""

import json
import numbers
import random
import shutil
from pathlib import Path

import esper
import numpy as np
import pytest
from PIL import Image

from engine import Camera, LightComponent, Material, Transform
from engine.components import COMPONENTS
from engine.components.entity_field import entity_fields
from engine.components.record import changed_values
from engine.sandbox import progress
from engine.sandbox.commands import Command
from engine.sandbox.document import overrides, prefabs
from engine.world.engine_owned import is_engine_owned
from engine.world.journal import components_of
from gltf_builder import skinned_arm

ARM = {"id": "arm", "MeshRef": {"mesh": "arm.glb"}}
BALL = {"id": "ball", "Name": {"text": "ball"}, "Transform": {}, "MeshRef": {}, "RigidBody": {}}
BALL["Wire"] = {"to": "arm", "volts": 3}  # a component that the editor does not know
KIT = [
    BALL,
    ARM,
    {"part_of": "arm", "part": "elbow", "id": "elbow", "Transform": {"scale": 2, "parent": "ball"}},
    {"id": "ring", "Transform": {"position": [0, 0, 1], "parent": "elbow"}, "MeshRef": {}},
    {
        "id": "bob",
        "Transform": {"position": [1, 1, 1]},
        "RigidBody": {},
        "Joint": {"other": "ball"},
    },
]
CRATE = [
    {"id": "kit", "Transform": {"position": [0, 0, 2]}, "MeshRef": {"mesh": "kit.json"}},
    {"part_of": "kit", "part": "ball", "Transform": {"position": [0, 3, 0]}, "Wire": {"volts": 5}},
]


class Author:
    """Works an editor at random."""

    def __init__(self, hand, seed):
        self.hand, self.app, self.folder = hand, hand.app, hand.file.parent
        self.editor, self.state, self.rng = hand.editor, hand.editor.state, random.Random(seed)
        self._due = due = []  # for the menu bar to run, as it does a command that was clicked
        self.editor._menu_bar._context.show = lambda: [Command("", "", due.pop()) for _ in due[:]]

    def do(self, action):
        self._due.append(action)
        self.hand.settle(2)

    def edit(self):
        placed = _listed()
        count = min(self.rng.choice([1, 1, 3]), len(placed))
        self.state.selection.set(self.rng.sample(placed, count))
        self.app.step()
        kinds = self._of_menus, self._of_families, self._of_files, self._of_fields
        self.do(self.rng.choice(self.rng.choice(kinds)() or self._of_menus()))

    def world(self):
        self.app.save(self.folder / "world.json")
        return (self.folder / "world.json").read_bytes()

    def saved(self):
        self.editor.files.save()
        self.app.step()
        return self.hand.file.read_bytes()

    def _commands(self):
        bar = self.editor._menu_bar
        menus = [*bar._edit.commands(), *bar._add.commands(self.editor.viewport.ray_ahead)]
        return [it for it in menus if it.action]

    def _of_menus(self):
        asking = ("Model", "Scene", "Sound", "Rename")
        return [it.action for it in self._commands() if not it.label.startswith(asking)]

    def _of_families(self):
        labels = ("Cut", "Copy", "Paste", "Duplicate", "Delete", "Group", "Ungroup", "Undo")
        return [it.action for it in self._commands() if it.label.startswith(labels)]

    def _of_files(self):
        state, rng, entity = self.state, self.rng, self.state.selected
        made = sorted(self.folder.glob("made*.json"))
        file = rng.choice([*made, *(self.folder / it for it in ("arm.glb", "crate.json"))])
        actions = [lambda: self.editor._drops.add_ahead(file)]
        if entity and not self.editor.play.is_playing:
            actions += [lambda: prefabs.make_prefab(state, self.folder / f"made {len(made)}.json")]
        if copy := entity and overrides.copy_holding(state, entity):
            actions += [lambda: overrides.revert(state, copy, list(copy.overrides()))]
            actions += [lambda: overrides.place_afresh(state, copy)]
        return actions

    def _of_fields(self):
        edits, rng, entity = self.state.edits, self.rng, self.state.selected
        if not entity:
            return []
        transform, paint = esper.try_component(entity, Transform), self.folder / "paint.png"
        return [
            lambda: edits.assign(self.app.settings, "exposure", rng.uniform(1, 2)),
            lambda: edits.assign(transform, "position", (rng.random(), 2, 0)),
            lambda: edits.write(np.array([entity]), Transform, "scale", rng.uniform(1, 2)),
            lambda: edits.put(entity, LightComponent, rng.choice([None, LightComponent("spot")])),
            lambda: edits.put(entity, Material, Material(roughness=rng.random(), color_map=paint)),
            lambda: _is_moved_by_engine(it := rng.choice(_listed())) or edits.reparent(entity, it),
        ]


@pytest.mark.filterwarnings("ignore:.*the joints and morphs")
@pytest.mark.parametrize("seed", [15, 76])
def test_random_edits_undo_to_the_first_bytes_and_are_recovered_and_reopened(
    edit, game, tmp_path, user_folder, monkeypatch, seed
):
    if seed % 2:  # each command is a long one
        monkeypatch.setattr(progress, "MANY", 0.1)
    skinned_arm().save(tmp_path / "arm.glb")
    Image.new("RGB", (4, 4)).save(tmp_path / "paint.png")
    for name, entities in (("kit", KIT), ("crate", CRATE)):
        (tmp_path / f"{name}.json").write_text(json.dumps({"version": 2, "entities": entities}))
    hand = edit(
        BALL, ARM, {"Transform": {"position": [3, 0, 0]}, "MeshRef": {"mesh": "crate.json"}}
    )
    author, files, play = Author(hand, seed), hand.editor.files, hand.editor.play
    author.state.selected, history = game.find("ball"), author.state.edits.history
    hand.press("lctrl", "c")
    first = author.saved(), author.world()

    for _ in range(20):
        author.edit()
        if author.rng.random() < 0.15:
            before = author.saved(), author.world()
            author.do(play.play)
            author.edit()
            author.edit()
            author.do(play.stop)
            assert (author.saved(), author.world()) == before
            if author.rng.random() < 0.7:
                author.do(play.keep)

    while history.redoable:
        history.redo()
    edited, edited_world = author.saved(), _described()
    while history.undoable:
        history.undo()
    assert (author.saved(), author.world()) == first
    while history.redoable:
        history.redo()
    game.step()
    assert _described() == edited_world

    history.mark_unsaved()
    files.recovery.update(dt=60)
    game.step()
    files.recovery._last_write.result()
    [copy] = user_folder.glob("recovery/*.edits")
    left = shutil.copy(copy, copy.with_stem("left"))  # as an editor that was killed leaves it
    assert left.read_bytes().partition(b"\n")[2] == edited
    assert author.saved() == edited
    hand.file.write_bytes(first[0])
    files.recovery.restore(left, files._request)
    hand.settle(2)
    assert _described() == edited_world

    (elsewhere := tmp_path / "elsewhere/b.json").parent.mkdir()
    files._write(elsewhere, then=lambda: files.open(elsewhere))
    hand.settle(2)
    assert (hand.editor.state.level.file, _described()) == (elsewhere, edited_world)


def _listed():
    """Return the entities with a Transform, less the default camera, which the tree leaves out."""
    return sorted(it for it, _ in esper.get_component(Transform) if not is_engine_owned(it, Camera))


def _described():
    """Describe each entity's components. A place in the world stands for an entity's number."""
    rows = []
    for entity, transform in esper.get_component(Transform):
        row, held = (
            {"at": _place_of(entity), "scale": _plain(transform.scale)},
            components_of(entity),
        )
        for kind, it in held.items():
            if kind is Transform:
                row["parent"] = _place_of(it.parent)
            elif issubclass(kind, COMPONENTS):
                values = {name: _plain(value) for name, value in changed_values(it).items()}
                links = {name: getattr(it, name) for name in entity_fields(kind)}
                row[kind.__name__] = values | {name: _place_of(to) for name, to in links.items()}
            elif kind.__name__ == "Wire":
                row["Wire"] = it.volts
        if not _is_moved_by_engine(entity):
            rows.append(json.dumps(row, sort_keys=True))
    return sorted(rows)


def _is_moved_by_engine(entity):
    names = {kind.__name__ for kind in components_of(entity)}
    return bool(names & {"EngineOwned", "Flashlight", "ThirdPerson"})


def _place_of(entity):
    transform = components_of(entity).get(Transform) if isinstance(entity, int) else None
    return transform and _plain(transform.world_position)


def _plain(value):
    if isinstance(value, Path):
        return str(value.resolve())
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, numbers.Real):
        return round(float(value), 4) + 0
    return [_plain(it) for it in value] if hasattr(value, "__iter__") else "a resource"
