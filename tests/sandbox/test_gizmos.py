"""Dragging the gizmos of a Transform and of a light."""

import numpy as np
import pytest
from pyglm import glm

from engine import (
    LightComponent,
    Transform,
    turned,
)
from engine.components.record import changed_values
from sandbox_driver import gizmo_positions


def test_the_gizmos_move_turn_and_scale_in_one_step_each(ui, game):
    parent = game.spawn(rotation=turned(70), scale=2)
    cube = game.get(entity := game.spawn("cube", parent=parent), Transform)
    ui.editor.state.selected = entity
    ui.settle()
    shown = {it.name: it.path for it in ui.editor.viewport.gizmos.shown}
    ui.drag(shown["x"][-1], shown["x"][-1] + (1.1, 0, 0))
    assert cube.world_position == pytest.approx((1.1, 0, 0), abs=0.02)
    ui.click("Snap")
    tip = ui.editor.viewport.gizmos.shown[1].path[-1]
    ui.drag(tip, tip + np.array([0, 0.55, 0]))
    assert cube.world_position.y == pytest.approx(0.5)

    ui.click("Turn")
    ring, before = ui.editor.viewport.gizmos.shown[1].path, glm.vec3(*cube.forward)
    ui.drag(ring[6], ring[10])  # 30 degrees
    assert cube.forward == pytest.approx(tuple(turned(30) * before), abs=1e-5)

    ui.click("Scale")
    start, tip = ui.editor.viewport.gizmos.shown[1].path
    ui.drag(tip, tip + (tip - start) * 1.25)
    assert cube.scale == pytest.approx((1, 2, 1))
    for _ in range(4):
        ui.press("lctrl", "z")
    assert changed_values(cube) == {"parent": parent}


def test_a_lights_icon_selects_it_and_its_gizmos_set_its_cone_and_range(ui, game):
    light = LightComponent("spot", range=1.2, inner_angle=10, outer_angle=30)
    lamp = game.spawn(light, position=(0, 1, 0), rotation=turned(-90, (1, 0, 0)))
    ui.settle()
    ui.click((0, 1, 0))
    assert ui.selected == lamp
    ui.drag(gizmo_positions(game)["range"], (0, -0.6, 0))
    assert light.range == pytest.approx(1.6, abs=0.02)
    x, y = gizmo_positions(game)["outer_angle"]
    ui.drag((x, y), (x + 0.4 * (x - gizmo_positions(game)["range"][0]), y))
    assert light.outer_angle == pytest.approx(np.degrees(np.arcsin(0.7)), abs=3)
