"""A HUD that is kept up to date piece by piece is the same as one that is laid out afresh."""

import random

import esper
import pytest

from engine import Camera, HudBox, HudButton, HudText, MeshRef, Transform
from engine.hud.layout import HudLayout
from engine.hud.placing import Placer


def described(placed):
    if placed is None:
        return None
    numbers = *placed.rect, *placed.clip, *(placed.scrolling or [0] * 5)[3:]
    return placed.entity, placed.order, [round(it, 6) for it in numbers]


def new_widget(rng):
    kind = rng.choice([HudBox, HudBox, HudButton, HudText])
    if kind is not HudBox:
        return kind("word " * rng.randint(1, 5), offset=(rng.randint(0, 9), 0))
    direction, align = rng.choice(["row", "column"]), rng.choice(["stretch", "end"])
    return HudBox(direction=direction, align=align, modal=rng.random() < 0.1)


def change_one(game, rng, entities):
    entity, choice = rng.choice(entities), rng.random()
    widgets = [it for it in esper.components_for_entity(entity) if hasattr(it, "layer")]
    if choice < 0.45 or len(entities) < 4:
        parts = [new_widget(rng)] if rng.random() < 0.8 else []
        entities.append(game.spawn(*parts, Transform(), parent=rng.choice([entity, entity, None])))
    elif choice < 0.52:
        game.destroy(entity)
    elif choice < 0.67:  # an older entity cannot be under it
        game.get(entity, Transform).parent = rng.choice(
            [None, *(e for e in entities if e < entity)]
        )
    elif choice < 0.74:
        esper.add_component(entity, rng.choice([new_widget(rng), MeshRef("cube")]))
    elif widgets and choice < 0.8:
        esper.remove_component(entity, type(widgets[0]))
    elif widgets:
        field = "scroll" if isinstance(widgets[0], HudBox) else "size"
        name, value = rng.choice([("visible", choice < 0.93), ("width", 70), (field, 30)])
        setattr(widgets[0], name, value)
    entities[:] = filter(esper.entity_exists, entities)


@pytest.mark.parametrize("seed", range(3))
def test_one_widget_is_found_where_a_fresh_layout_has_it(game, seed):
    game.spawn(Camera(), position=(0, 0, 5))
    rng, runtime, entities = random.Random(seed), game._active(), [game.spawn()]
    layout, cameras = runtime.hud_layout, runtime.visibility.cameras_now()
    view = cameras.origin, cameras.main
    for turn in range(90):
        change_one(game, rng, entities)
        (fresh := HudLayout(runtime.scene, runtime.display, lambda *_: True)).update(view)
        if turn % 15 == 0:
            layout.update(view)
            assert list(map(described, layout.placed)) == list(map(described, fresh.placed))
        for entity in entities:
            lowest = next((it for it in fresh.placed if it.entity == entity), None)
            assert described(layout.find(entity, view)) == described(lowest)
        for entity in entities:
            assert described(layout.control(entity)) == described(fresh.controls.get(entity))
        assert described(layout.modal) == described(fresh.modal)
        assert layout.has_controls == bool(fresh.controls)


def test_the_focus_scrolls_to_each_new_button_without_measuring_the_others(game, monkeypatch):
    column, measured, measure = game.spawn(HudBox(height=100)), [], Placer._measure
    monkeypatch.setattr(Placer, "_measure", lambda *it: measured.append(it[1]) or measure(*it))
    for _ in range(12):
        measured.clear()
        game.focus = button = game.spawn(HudButton("Go"), parent=column)
        assert game.focus == button
        assert abs(game.screen_position(button)[1] - game.screen_position(column)[1]) < 50
    assert set(measured) == {column, button}
