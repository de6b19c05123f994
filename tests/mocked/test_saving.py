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

from engine import App, Entity, GloamError, GloamWarning, Mesh, Name, TextureMap, Transform
from engine.components import COMPONENTS, Record
from engine.testing import MockGL
from engine.world.journal import components_of
from modelling import arm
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
    app.register(Patrol)
    app.spawn(Patrol(speed=print), name="odd")
    app.spawn(Patrol(chief=99))
    with pytest.warns(
        GloamWarning, match="on entity 1 .*builtin_function.*on entity 2 .*99, which is gone"
    ):
        app.save(tmp_path / "level.json")
    assert "odd" in (tmp_path / "level.json").read_text()
