"""Rows and columns lay out their children, and an unchanged HUD costs nothing for each widget."""

import sys

import numpy as np
import pytest

from engine import (
    Camera,
    GloamError,
    HudBar,
    HudBox,
    HudButton,
    HudImage,
    HudText,
    MeshRef,
    Transform,
)


def fill(game, box, *widgets):
    parent = game.spawn(box)
    return parent, [game.spawn(widget, parent=parent) for widget in widgets]


@pytest.mark.parametrize("ratio", [1, 2])
@pytest.mark.parametrize(("align", "x"), [("start", 5), ("center", 25), ("end", 45)])
def test_a_column_has_its_gap_padding_and_alignment(game, rect, ratio, align, x):
    game.resize((640, 480), ratio)
    box = HudBox(anchor="bottom-left", gap=4, padding=5, align=align)
    column, (wide, narrow) = fill(game, box, HudImage(size=(60, 10)), HudImage(size=20))
    assert rect(column) == (0, 0, 70, 44)
    assert (rect(wide), rect(narrow)) == ((5, 29, 60, 10), (x, 5, 20, 20))
    assert game.size_in_points == (640, 480)


def test_a_nested_row_shares_its_spare_width_and_a_hidden_child_takes_none(game, rect):
    _, [row] = fill(game, HudBox(anchor="bottom-left", width=400), HudBox("row", gap=10))
    bars = HudBar(width=60), HudBar(), HudBar()
    fixed, first, second = (game.spawn(bar, parent=row) for bar in bars)
    assert [rect(it)[::2] for it in (fixed, first, second)] == [(0, 60), (70, 160), (240, 160)]
    bars[1].visible = False
    assert (rect(first), rect(second)[::2]) == (None, (70, 330))


def test_children_hide_and_go_with_their_parent(game, rect):
    clicks = []
    column, [button] = fill(game, box := HudBox(), HudButton("Go", lambda: clicks.append(1)))
    game.aim(button)
    box.visible = False
    game.tap("mouse_left", "enter")
    assert (rect(button), clicks) == (None, [])
    box.visible = True
    game.click("Go")
    game.destroy(column)
    game.tap("mouse_left", "enter")
    assert (rect(button), clicks, game.focus) == (None, [1], None)


@pytest.mark.parametrize("ratio", [1, 2])
def test_text_wraps_to_the_window_or_to_its_box(game, rect, ratio):
    words = "The stairs are gone. Push a crate here, and jump. " * 2
    loose = game.spawn(HudText(words, "top-left", (28, 0), wrap=True))
    unwrapped = game.spawn(HudText(words))
    _, [boxed] = fill(game, HudBox(width=200), HudText(words))
    for width in 480, 300:
        game.resize((width, 480), ratio)
        assert width - 110 < 28 + rect(loose)[2] <= width
    assert 130 < rect(boxed)[2] <= 200
    assert rect(unwrapped)[2] > 640


@pytest.mark.parametrize(("direction", "key"), [("column", "pad_down"), ("row", "right")])
def test_every_button_of_a_long_list_is_reached_by_keys(game, direction, key):
    _, buttons = fill(game, HudBox(direction), *(HudButton(f"Save {n}") for n in range(30)))
    for button in buttons[1:]:
        game.tap(key)
        game.aim(button)
        assert game.focus == game.hud_under_mouse() == button


def test_the_wheel_and_the_scroll_bar_scroll_and_what_is_clipped_takes_no_click(game, rect):
    clicks = []
    widgets = (HudButton(str(n), lambda n=n: clicks.append(n)) for n in range(10))
    column, buttons = fill(game, box := HudBox(height=100, gap=8), *widgets)
    game.aim(buttons[3])
    game.tap("mouse_left")
    game.aim(buttons[0])
    game.input.scroll(-2)
    game.tap("mouse_left")
    assert (box.scroll, game.input.wheel, clicks) == (96, 0, [2])
    x, y, width, height = rect(column)
    game.input.point_mouse(x + width - 2, y + height / 2)
    game.input.press("mouse_left")
    game.step()
    game.input.point_mouse(0, 0)
    assert rect(buttons[-1])[1] == y


def test_a_label_follows_a_point_above_any_entity_and_hides_with_it(game, rect):
    game.spawn(Camera(), position=(0, 0, 5))
    walker = game.spawn(position=(1, 0, 0))
    label = game.spawn(HudBar(above=1.5), parent=walker)
    assert game.screen_position(label) == pytest.approx(game.screen_position((1, 1.5, 0)))
    game.get(walker, Transform).position = 0, 0, 9
    assert rect(label) is None
    name = game.spawn(HudText("Crate"), parent=game.spawn(mesh := MeshRef("cube")))
    assert rect(name)
    mesh.visible = False
    assert rect(name) is None


def test_boxes_nested_too_deeply_are_refused(game):
    parent = None
    for _ in range(70):
        parent = game.spawn(HudBox(), parent=parent)
    with pytest.raises(GloamError, match="limit is 64"):
        game.step()


def test_an_unchanged_hud_runs_no_more_python_for_more_widgets(game):
    cube, score = game.spawn("cube"), HudText("0")
    game.spawn(score)

    def calls_with(count):
        for index in range(count):
            game.spawn(HudButton("Go", offset=(index, 0)))
            game.spawn(HudBar(), parent=cube)
        game.advance(0.05)
        calls = []
        sys.setprofile(lambda *_: calls.append(1))
        try:
            score.text = "0"
            game.input.move_mouse(0, 0)
            game.step()
        finally:
            sys.setprofile(None)
        return len(calls)

    assert calls_with(10) + 20 > calls_with(100)


def test_a_kept_hud_looks_as_it_did_when_it_was_drawn_part_by_part(headless_app):
    app = headless_app
    app.resize((160, 120))
    box = HudBox(padding=6, background="#4060a0", opacity=0.5)
    fill(
        app,
        box,
        HudBar(0.5, width=100, color="#00ff00"),
        *(HudButton(it, size=9) for it in "abcdefg"),
    )
    app.step()
    first, draws = np.asarray(app.screenshot(), int), app.stats.draw_calls
    app.advance(2 / 60)
    assert app.stats.draw_calls < draws - 9
    assert np.abs(app.screenshot() - first).max() <= 2
    full, empty = (tuple(first[12, x]) for x in (50, 100))
    assert (full, empty[1] < 90) == ((0, 255, 0), True)
