"""Transient entities stay out of files."""

import dataclasses
import json

import esper
import pytest

import engine
from engine import (
    Character,
    Collider,
    Entity,
    HudImage,
    HudText,
    Joint,
    Name,
    RigidBody,
    Script,
    Sound,
    Transform,
    Transient,
)


@dataclasses.dataclass
class Watching:
    other: Entity


def reopened(app, path):
    app.save(path)
    for entity in list(esper.get_entities()):
        app.destroy(entity)
    app.step()
    app.load(path)
    return {name.text: entity for entity, name in esper.get_component(Name)}


@pytest.mark.filterwarnings("error")
def test_an_entity_and_all_under_it_are_left_out(mock_app, tmp_path):
    app = mock_app
    kept = app.spawn("cube", Name("kept"))
    spark = app.spawn("cube", Name("spark"), Transient(), Transform(parent=kept))
    trail = app.spawn(Name("trail"), Transform(parent=spark))
    app.spawn("cube", Name("tip"), Transform(parent=trail), Script())
    panel = app.spawn(HudImage(size=50), Name("panel"), Transient(), Transform())
    app.spawn(HudText("Paused"), Name("label"), Transform(parent=panel))
    assert reopened(app, tmp_path / "save.json").keys() == {"kept"}


def test_what_refers_to_one_finds_it_gone_and_keeps_what_they_shared(mock_app, tmp_path):
    app, red = mock_app, engine.Material(color="#ff0000")
    app.register(Watching)
    spark = app.spawn("cube", red, Transient())
    app.spawn("cube", red, Name("eye"), Watching(spark))
    eye = reopened(app, tmp_path / "save.json")["eye"]
    assert not esper.entity_exists(esper.component_for_entity(eye, Watching).other)
    assert esper.component_for_entity(eye, engine.Material).color == red.color


def test_an_entity_is_saved_again_once_it_has_lost_the_component(mock_app, tmp_path):
    esper.remove_component(mock_app.spawn(Name("ghost"), Transient()), Transient)
    assert reopened(mock_app, tmp_path / "save.json").keys() == {"ghost"}


def test_a_game_keeps_its_own_class_with_the_name_of_a_newer_component(mock_app, tmp_path):
    own = dataclasses.make_dataclass("Transient", [("seconds", float)])
    mock_app.register(own)
    mock_app.spawn(Name("mine"), own(2.0))
    mine = reopened(mock_app, path := tmp_path / "save.json")["mine"]
    assert esper.component_for_entity(mine, own) == own(2.0)

    path.write_text(json.dumps({"version": 2, "entities": [{"id": "it", "engine.Transient": {}}]}))
    assert esper.has_component(mock_app.load(path)["it"], Transient)


def test_a_toppling_pile_lands_in_the_same_place_without_the_transient_bodies(game, tmp_path):
    def landed():
        for _ in range(20):
            game.step(0.1, only=["physics"])
        return [list(game.get(it, Transform).position) for it in game.tagged("pile")]

    def build():
        esper.clear_database()
        game.step(0)
        game.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(99, 1, 99))
        debris = game.spawn(Transient(), position=(20, 0, 0))
        ball = game.spawn("sphere", RigidBody(), position=(0, 1, 0), parent=debris)
        game.spawn("cube", RigidBody(), Joint("rope", ball), position=(20, 1, 2))
        game.spawn(
            "cube", RigidBody(), Joint("ball", anchor=(1, 0, 0)), position=(4, 3, 0), parent=debris
        )
        game.spawn(Character(walk=(1, 0, 0)), position=(0, 0, 5), parent=debris)
        game.spawn(Character(walk=(0, 0, -1)), position=(0, 0, 2), tags=["pile"])
        for at in range(8):
            place = 0.25 * at, 0.5 + 1.01 * at, 0.1 * (at % 3)
            game.spawn("cube", RigidBody(), position=place, tags=["pile"])
        game.step(0.71)

    build()
    expected = landed()
    build()
    game.save(tmp_path / "save.json")
    assert landed() == expected
    esper.clear_database()
    game.load(tmp_path / "save.json")
    assert len(esper.get_component(RigidBody)) == 9
    assert landed() == expected


def test_it_does_not_give_a_sound_a_place_in_the_world(mock_app):
    assert not mock_app.has(mock_app.spawn(Sound(), Transient()), Transform)
