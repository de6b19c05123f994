"""Sprites and labels on the mock."""

import json

import esper
import pytest
from PIL import Image

from engine import (
    GloamError,
    GloamWarning,
    Label,
    LightComponent,
    MeshRef,
    ShadowCaster,
    Sprite,
    Transform,
)
from frame_helpers import next_draws


def drawn(app, gl):
    return {entity for draw in next_draws(app, gl, "lit.frag") for entity in draw.entities}


def test_they_are_drawn_until_they_are_removed_or_their_parent_is_hidden(app, gl):
    parent = app.spawn("cube")
    sprite, label = app.spawn(Sprite()), app.spawn(Label("Door"), parent=parent)
    assert drawn(app, gl) == {parent, sprite, label}
    app.get(parent, MeshRef).visible = False
    assert drawn(app, gl) == {sprite}
    esper.remove_component(sprite, Sprite)
    assert drawn(app, gl) == set()


def test_sprites_that_look_alike_share_a_draw(app, gl):
    image = Image.new("RGB", (4, 4))
    for x in range(-2, 3):
        app.spawn(Sprite(image, 0.2, color=(abs(x) / 2, 1, 1)), position=(x, 1, 0))
    assert {it.instances for it in next_draws(app, gl, "lit.frag")} == {5}


def test_a_wide_billboard_is_not_culled_while_a_part_of_it_may_show(app, gl):
    entity = app.spawn(Sprite(), position=(-5, 1.7, 12), scale=(20, 1, 1))
    app.get(app.camera, Transform).look_at((-5, 1.7, 4))
    assert drawn(app, gl) == {entity}


def test_a_sheet_loops_in_game_time(game):
    game.spawn(sprite := Sprite(sheet=(3, 2), fps=10))
    game.time_scale = 0.5
    game.advance(1.5)
    assert sprite.frame == pytest.approx(1.5)


def test_a_save_has_only_their_own_fields(app, gl, tmp_path):
    text = "<b>{0}</b> %s שלום"
    app.spawn(Label(text, billboard="upright"), name="sign")
    app.spawn(Sprite(Image.new("RGB", (4, 2)), billboard=False))
    app.step()
    app.save(path := tmp_path / "save.json")
    saved = json.loads(path.read_text("utf-8"))["entities"]
    assert not {"MeshRef", "Material"} & {name for entity in saved for name in entity}
    esper.clear_database()
    app.load(path)
    assert app.get(app.find("sign"), Label).text == text
    assert len(drawn(app, gl)) == 2


def test_a_label_beside_a_mesh_is_refused_and_the_others_are_drawn(app, gl):
    cube, sprite = app.spawn("cube", Label("Crate")), app.spawn(Sprite())
    with pytest.raises(GloamError, match="both a Label and a MeshRef: put the Label on a child"):
        app.step()
    assert drawn(app, gl) == {cube, sprite}


def test_a_label_warns_of_a_character_that_no_font_has(game):
    game.spawn(Label("\U0010fffd"))
    with pytest.warns(GloamWarning, match="give the Label a font"):
        game.step()


@pytest.mark.parametrize(
    ("billboard", "shaded"),
    [(True, [True, True]), ("upright", [True, False]), (False, [False] * 2)],
)
def test_light_at_finds_a_billboard_turned_to_the_light(game, billboard, shaded):
    game.spawn(Sprite(size=2, billboard=billboard), ShadowCaster())
    lights = [
        game.spawn(LightComponent(), ShadowCaster(), position=it)
        for it in ((4, 0.2, 0.3), (0.2, 4, 0.3))
    ]
    game.step()
    points = (-4, 0.2, 0.3), (0.2, -4, 0.3)
    found = [it in game.light_at(at).blocked for it, at in zip(lights, points, strict=True)]
    assert found == shaded
