"""Whole worlds, saved and opened again."""

import contextlib
import dataclasses
import enum
import json
import random
import shutil
import typing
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
    GloamWarning,
    Material,
    Mesh,
    Name,
    Sound,
    TextureMap,
    Transform,
    Vector,
)
from engine.components import COMPONENTS, Record
from engine.testing import MockGL
from engine.world.journal import components_of
from modelling import Gltf, arm
from staging import ROOT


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


@dataclasses.dataclass
class Slot:
    item: Entity
    count: int = 1


@dataclasses.dataclass
class Bag:
    slots: list[Slot]
    prices: list[tuple[Entity, int]]
    owed: dict[Entity, Entity | None]
    grid: np.ndarray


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
    for name, field in record._fields.items():
        if name != "parent" and rng.random() < 0.5:
            options = list(getattr(field, "_options", ())) or candidates(rng, folder)
            for value in rng.sample(options, len(options)):
                with contextlib.suppress(ValueError, TypeError, GloamError):
                    setattr(record, name, value)
                    break
    return record


def random_world(app, rng, folder):
    scramble(app.settings, rng, folder)
    for _ in range(25):
        kinds = {Transform, *rng.sample(COMPONENTS, rng.randrange(5))} - {Name}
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
            return value._binding.picture.pixels.tolist(), value._options()
        if isinstance(value, Mesh | Image.Image):
            return np.asarray(getattr(value, "positions", value)).tolist()
        if name in ("parent", "chief", "posts"):
            return [ranks.get(it) for it in np.ravel(value)]
        return value.relative_to(folder) if isinstance(value, Path) else value

    def fields(component):
        is_record = isinstance(component, Record)
        values = (
            {n: f.exact(component) for n, f in component._fields.items()}
            if is_record
            else vars(component)
        )
        return {name: plain(name, value) for name, value in values.items()}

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
    arm().save(here / "arm.glb")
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
        ({"speed": "fast"}, r"Patrol: Expected `float`, got `str` - at `\$.speed`"),
        ({"chief": "nobody"}, "unknown id 'nobody'"),
        ({"posts": [1]}, "named by its id"),
        ({"home": [1, 2]}, r"\$.home"),
    ],
)
def test_a_bad_value_in_a_games_component_is_named_and_adds_nothing(app, tmp_path, fields, message):
    file = tmp_path / "level.json"
    file.write_text(json.dumps({"version": 1, "entities": [{"id": "a"}, {"Patrol": fields}]}))
    with pytest.raises(GloamError, match=r"needs app\.register first"):
        app.load(file)
    app.register(Patrol)
    with pytest.raises(GloamError, match=rf"entities\[1\]: .*{message}"):
        app.load(file)
    assert not list(esper.get_entities())


def test_a_registered_component_that_cannot_be_saved_is_named_with_the_reason(app, tmp_path):
    app.register(Patrol, Slot)
    app.spawn(Patrol(speed=print), name="odd")
    app.spawn(Slot(item=99))
    with pytest.warns(
        GloamWarning, match="on entity 1 .*builtin_function.*on entity 2 .*99, which is gone"
    ):
        app.save(tmp_path / "level.json")
    assert "odd" in (tmp_path / "level.json").read_text()


def reopened(app, path):
    app.save(path)
    esper.clear_database()
    for _ in range(5):  # so that every number is another
        esper.delete_entity(esper.create_entity(), immediate=True)
    app.load(path)


def test_entities_are_followed_at_any_depth_and_the_dead_are_left_out(app, tmp_path):
    app.register(Bag)
    sword, gone = app.spawn(name="sword"), app.spawn()
    slots, grid = [Slot(sword, 6 / 2), Slot(gone)], np.zeros((0, 3), np.uint8)
    app.spawn(Bag(slots, [(sword, 2), (gone, 1)], {sword: gone, gone: sword}, grid), name="hero")
    app.destroy(gone)
    reopened(app, tmp_path / "level.json")
    sword, bag = app.find("sword"), app.get(app.find("hero"), Bag)
    assert (bag.slots, bag.prices, bag.owed) == ([Slot(sword, 3)], [(sword, 2)], {sword: None})
    assert (bag.grid.dtype, bag.grid.shape) == (np.uint8, (0, 3))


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
    app.play(ROOT / "tests/scenes/beep.wav")
    app.step()
    reopened(app, tmp_path / "level.json")
    assert (len(esper.get_component(Camera)), esper.get_component(Sound)) == (cameras, [])


def test_a_link_serves_as_its_file_and_saving_keeps_the_files_mode(app, tmp_path):
    (tmp_path / "blob").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    (tmp_path / "kept").touch(0o600)
    (tmp_path / "prop.obj").symlink_to("blob")
    (tmp_path / "level.json").symlink_to("kept")
    app.load(tmp_path / "prop.obj")
    app.save(tmp_path / "level.json")
    assert '"prop.obj"' in (tmp_path / "kept").read_text()
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o600


def test_arrays_and_vectors_are_saved_as_their_fields_annotations_say(app, tmp_path):
    class Orders(typing.TypedDict):
        chief: typing.Annotated[Entity, "who gave them"]

    hints = [("way", tuple[float, float]), ("home", Vector), ("orders", typing.Final[Orders])]
    app.register(mover := dataclasses.make_dataclass("Mover", hints))
    app.spawn(mover(np.ones(2), Vector((1, 2, 3)), {"chief": app.spawn(name="chief")}))
    reopened(app, tmp_path / "level.json")
    [(_, read)] = esper.get_component(mover)
    assert (read.way, read.home.z, read.orders) == ((1, 1), 3, {"chief": app.find("chief")})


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
    (tmp_path / "prop.obj").symlink_to(kit / "prop.obj")
    app.load(tmp_path / "prop.obj")
    assert [it.color for _, it in esper.get_component(Material)] == [(1, 0, 0)]
