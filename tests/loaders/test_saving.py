"""Whole worlds, saved and opened again."""

import contextlib
import dataclasses
import enum
import json
import random
import shutil
from pathlib import Path

import esper
import numpy as np
import pytest
from PIL import Image
from pyglm import glm

from engine import (
    App,
    Camera,
    Entity,
    GloamError,
    Material,
    Mesh,
    Name,
    TextureMap,
    Transform,
    Transient,
)
from engine.components import COMPONENTS, Record
from engine.components.entity_field import entity_fields
from engine.components.record import fields_of
from engine.resources.texture_map import state_of
from engine.testing import MockGL
from engine.world.journal import components_of
from gltf_builder import Gltf, skinned_arm
from host import ROOT, make_link


class Side(enum.Enum):
    OURS, THEIRS = "ours", "theirs"


@dataclasses.dataclass
class Patrol:
    speed: float = 1.0
    side: Side = Side.OURS
    home: glm.vec3 = dataclasses.field(default_factory=glm.vec3)
    chief: Entity | None = None
    posts: list[Entity] = dataclasses.field(default_factory=list)
    orders: Path | None = None
    loot: dict[str, int] = dataclasses.field(default_factory=dict)


def candidates(rng, folder):
    """For any field. It is offered these until it takes one."""
    art = Image.fromarray(
        np.random.default_rng(rng.randrange(9)).integers(0, 256, (2, 3, 4), np.uint8)
    )
    numbers = [tuple(rng.random() for _ in range(count)) for count in (2, 3, 4)]
    return [
        *(rng.random(), rng.uniform(1, 80), rng.randrange(16, 99), None, rng.random() < 0.5),
        *(*numbers, "tëxt ##\n", ("a", "b"), "sphere", Mesh(np.eye(3) * rng.random()), art),
        *(folder / "art.jpg", folder / "arm.glb", folder / "step.flac"),
        TextureMap(rng.choice([art, folder / "art.jpg"]), wrap="clamp", rotation=rng.random()),
    ]


def scramble(record, rng, folder):
    for name, field in fields_of(record).items():
        if name != "parent" and rng.random() < 0.5:
            options = list(getattr(field, "options", ())) or candidates(rng, folder)
            for value in rng.sample(options, len(options)):
                with contextlib.suppress(ValueError, TypeError, GloamError):
                    setattr(record, name, value)
                    break
    return record


def random_world(app, rng, folder):
    scramble(app.settings, rng, folder)
    for _ in range(25):
        kinds = {Transform, *rng.sample(COMPONENTS, rng.randrange(5))} - {Name, Transient}
        parts = [scramble(kind(), rng, folder) for kind in COMPONENTS if kind in kinds]
        parent = rng.choice([None, *esper.get_entities()])
        app.spawn(*parts, parent=parent, shadow=False)
    app.spawn(folder / "arm.glb")
    scramble(app.get(app.find("elbow"), Transform), rng, folder)
    app.destroy(rng.choice(list(esper.get_entities())))
    app.tagged("")  # so that the delete is carried out
    everyone = list(esper.get_entities())
    for entity in rng.sample(everyone, 3):
        home, links = glm.vec3(rng.random()), rng.sample(everyone, 3)
        patrol = Patrol(
            rng.random(), Side.THEIRS, home, links[0], links[1:], folder / "art.jpg", {"ä": 1}
        )
        esper.add_component(entity, patrol)


def described(app, folder):
    """With entities as their rank, and resources as their content."""
    ranks = {entity: rank for rank, entity in enumerate(sorted(esper.get_entities()))}

    def plain(name, value):
        if isinstance(value, TextureMap):
            return state_of(value).binding.picture.pixels.tolist(), state_of(
                value
            ).binding.changed_options()
        if isinstance(value, Mesh | Image.Image):
            return np.asarray(getattr(value, "positions", value)).tolist()
        if name == "library":
            return [file.relative_to(folder) for file in value]
        if name in ("parent", "chief", "posts"):
            return [ranks.get(it) for it in np.ravel(value)]
        return value.relative_to(folder) if isinstance(value, Path) else value

    def fields(component):
        is_record = isinstance(component, Record)
        values = (
            {n: f.exact(component) for n, f in fields_of(component).items()}
            if is_record
            else vars(component)
        )
        links = entity_fields(component) if is_record else ()
        ranked = {name: ranks.get(values[name]) for name in links if type(values[name]) is int}
        return {name: plain(name, value) for name, value in values.items()} | ranked

    kept = (*COMPONENTS, Patrol)
    return fields(app.settings), [
        {kind: fields(it) for kind, it in components_of(entity).items() if kind in kept}
        for entity in ranks
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_world_comes_back_whole_from_a_moved_folder(tmp_path, seed):
    here, there = tmp_path / "here", tmp_path / "thére"
    here.mkdir()
    Image.new("RGB", (2, 2), "red").save(here / "art.jpg")
    shutil.copy(ROOT / "assets/sounds/step_on_wood.flac", here / "step.flac")
    skinned_arm().save(here / "arm.glb")
    with App(gl=MockGL()) as app:
        app.register(Patrol)
        random_world(app, random.Random(seed), here)
        app.save(here / "world.json")
        before = described(app, here)
    here.rename(there)
    with App(gl=MockGL()) as app:
        app.register(Patrol)
        app.load(there / "world.json")
        app.tagged("")
        assert described(app, there) == before
        app.save(there / "again.json")
    assert (there / "again.json").read_bytes() == (there / "world.json").read_bytes()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sped": 1}, "did you mean 'speed'"),
        ({"speed": "fast"}, "Patrol.speed must be float, not 'fast'"),
        ({"chief": "nobody"}, "unknown id 'nobody'"),
        ({"posts": [1]}, "named by its id"),
        ({"home": [1, 2]}, "Patrol.home"),
        ({"side": "mine"}, "Patrol.side: 'mine' is not a valid Side"),
        ({"loot": {"$ref": 3}}, "no earlier value"),
        ({"loot": {"$type": "Popen", "$value": []}}, "Popen, which needs app.register"),
    ],
)
def test_a_bad_value_in_a_games_component_is_named_and_adds_nothing(app, tmp_path, fields, message):
    file = tmp_path / "level.json"
    file.write_text(json.dumps({"version": 2, "entities": [{"id": "a"}, {"Patrol": fields}]}))
    with pytest.raises(GloamError, match=r"needs app\.register first"):
        app.load(file)
    app.register(Patrol)
    with pytest.raises(GloamError, match=rf"entities\[1\]: .*{message}"):
        app.load(file)
    assert not list(esper.get_entities())


def reopened(app, path):
    app.save(path)
    esper.clear_database()
    for _ in range(5):  # so that every number is another
        esper.delete_entity(esper.create_entity(), immediate=True)
    app.load(path)


@pytest.mark.parametrize(("hint", "cause"), [(Entity | str, "that or None"), ("Ghost", "Ghost")])
def test_a_class_whose_entities_cannot_be_followed_is_refused(app, hint, cause):
    with pytest.raises(TypeError, match=cause):
        app.register(dataclasses.make_dataclass("Aim", [("at", hint)]))


def test_a_nameless_part_is_still_the_same_after_the_model_gains_others(app, tmp_path):
    def export(*names):
        file = Gltf()
        for name in names:
            file.node(name=name, children=[file.node(), file.node()])
        return file.save(tmp_path / "street.gltf")

    def children(name):
        return [
            it for it, place in esper.get_component(Transform) if place.parent == app.find(name)
        ]

    app.spawn(export("car", "van"))
    app.destroy(children("van")[1])
    app.save(tmp_path / "level.json")
    esper.clear_database()
    export("bus", "car", "van")
    app.load(tmp_path / "level.json")
    assert [len(children(name)) for name in ("bus", "car", "van")] == [2, 2, 1]


@pytest.mark.parametrize(("use", "cameras"), [("none", 0), ("moved", 1), ("parent", 1)])
def test_the_stand_in_camera_is_saved_only_once_the_game_has_used_it(app, tmp_path, use, cameras):
    app.spawn("cube", parent=app.camera if use == "parent" else None)
    app.get(app.camera, Transform).position.x += use == "moved"
    app.step()
    reopened(app, tmp_path / "level.json")
    assert len(esper.get_component(Camera)) == cameras


def test_a_link_serves_as_its_file_and_saving_keeps_the_files_mode(app, tmp_path):
    (tmp_path / "blob").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    (tmp_path / "kept").touch(0o600)
    mode = (tmp_path / "kept").stat().st_mode  # Windows keeps only a part of it
    make_link(tmp_path / "prop.obj", "blob")
    make_link(tmp_path / "level.json", "kept")
    app.load(tmp_path / "prop.obj")
    app.save(tmp_path / "level.json")
    assert '"prop.obj"' in (tmp_path / "kept").read_text()
    assert (tmp_path / "kept").stat().st_mode == mode


def test_the_stand_in_camera_still_gives_way_after_a_save(app, tmp_path):
    app.spawn(lens := Camera(fov=30, active=False))
    app.get(app.camera, Transform).position.x = 1
    lens.active = True
    reopened(app, tmp_path / "level.json")
    assert app.get(app.camera, Camera).fov == 30


def test_a_linked_model_finds_the_files_beside_its_target(app, tmp_path):
    (kit := tmp_path / "kit").mkdir()
    (kit / "prop.mtl").write_text("newmtl red\nKd 1 0 0")
    (kit / "prop.obj").write_text("mtllib prop.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    make_link(tmp_path / "prop.obj", kit / "prop.obj")
    app.load(tmp_path / "prop.obj")
    assert [it.color for _, it in esper.get_component(Material)] == [(1, 0, 0)]


def test_a_scene_that_deleted_a_part_opens_once_the_model_has_lost_it(app, tmp_path):
    def export(*names):
        file = Gltf()
        for name in names:
            file.node(name=name, children=[file.node()])
        return file.save(tmp_path / "street.gltf")

    app.spawn(export("car", "van"))
    app.destroy(app.find("van"))
    app.save(tmp_path / "level.json")
    esper.clear_database()
    export("car")
    app.load(tmp_path / "level.json")
    app.step()
    assert [name.text for _, name in esper.get_component(Name)] == ["car"]


def test_materials_that_shared_a_texture_map_still_do(app, tmp_path):
    water = TextureMap(Image.new("RGB", (2, 2)), wrap="mirror")
    for name in "ab":
        app.spawn("plane", Material(color_map=water), name=name)
    reopened(app, tmp_path / "level.json")
    app.get(app.find("a"), Material).color_map.offset = (0.5, 0)
    assert app.get(app.find("b"), Material).color_map.offset == (0.5, 0)


def test_a_change_to_a_models_own_texture_map_is_saved(app, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "belt.png")
    (tmp_path / "belt.mtl").write_text("newmtl belt\nmap_Kd -s 2 2 belt.png")
    faces = "usemtl belt\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1"
    (tmp_path / "belt.obj").write_text(f"mtllib belt.mtl\n{faces}")
    app.spawn(tmp_path / "belt.obj")
    esper.get_component(Material)[0][1].color_map.offset = (0.25, 0)
    app.save(tmp_path / "level.json")
    assert '"offset": [0.25, 0' in (tmp_path / "level.json").read_text()
