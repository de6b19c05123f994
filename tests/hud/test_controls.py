"""The mouse, the keys and a gamepad work the controls, and the game does not see what they take."""

import gc
import weakref

import pytest

from engine import (
    Camera,
    FirstPerson,
    GloamWarning,
    HudBar,
    HudBox,
    HudButton,
    HudChoice,
    HudEntry,
    HudSlider,
    HudToggle,
    Transform,
    Transient,
)
from engine.app.app import runtime_of
from engine.components.record import clones
from engine.hud.appearance import parts_of


def column(game, *widgets, **fields):
    box = game.spawn(HudBox(**fields))
    return [game.spawn(widget, parent=box) for widget in widgets]


def buttons(game, log, *names):
    return column(game, *(HudButton(it, lambda it=it: log.append(it)) for it in names))


@pytest.mark.parametrize(("ratio", "paused"), [(1, False), (2, True)])
def test_a_click_acts_when_it_comes_up_over_the_button_and_the_game_never_sees_it(
    game, ratio, paused
):
    game.resize((640, 480), ratio)
    game.paused, log = paused, []
    game.input.on_press("mouse_left", lambda: log.append("shot"))
    game.input.on_release("mouse_left", lambda: log.append("released"))
    [button] = buttons(game, log, "go")
    for leaves in False, True:
        game.aim(button)
        game.input.press("mouse_left")
        game.advance(0.05)
        assert not game.input.held("mouse_left")
        if leaves:
            game.input.point_mouse(5, 5)
        game.input.release("mouse_left")
        game.step()
    game.tap("mouse_left")
    game.step()
    assert log == ["go", "shot", "released"]


def test_clicks_within_one_slow_frame_each_go_where_they_were_made(game):
    log = []
    for entity in buttons(game, log, "a", "b"):
        game.input.point_mouse(*game.screen_position(entity))
        game.input.press("mouse_left")
        game.input.release("mouse_left")
    game.step()
    assert log == ["a", "b"]


@pytest.mark.parametrize(
    ("down", "up", "accept"),
    [("down", "up", "enter"), ("pad_down", "pad_up", "pad_a"), ("tab", "pad_lstick_up", "space")],
)
def test_keys_skip_what_is_disabled_and_wrap_round(game, down, up, accept):
    log = []
    entities = buttons(game, log, "a", "b", "c", "d")
    game.get(entities[1], HudButton).enabled = False
    start = tuple(game.get(game.camera, Transform).position)
    game.tap(accept, down, accept, down, down, accept, up, accept)
    game.aim(entities[1])
    game.tap("mouse_left")
    assert log == ["a", "c", "a", "d"]
    assert game.get(game.camera, Transform).position == start
    assert not game.input.mouse_captured


def test_a_player_who_is_steering_keeps_the_arrows_until_tab(game):
    log = []
    place = game.get(game.spawn(Camera(), FirstPerson()), Transform)
    buttons(game, log, "a")
    game.tap("up", "enter")
    assert (game.focus, log, game.input.mouse_captured) == (None, [], True)
    walked = place.position.z
    game.tap("tab", "up", "enter", "escape")
    assert (game.focus, log) == (None, ["a"])
    assert place.position.z == walked < 0


def test_a_button_that_is_not_focusable_leaves_the_keys_to_the_game(game):
    game.spawn(HudButton("Build", focusable=False))
    game.click("Build")
    game.tap("down")
    assert (game.focus, game.input.pressed("down")) == (None, True)


def test_a_modal_box_shuts_out_other_controls_and_the_focus_comes_back(game):
    log = []
    _, second = buttons(game, log, "a", "b")
    game.focus = second
    column(game, HudButton("ok", lambda: log.append("ok")), anchor="top", modal=True)
    game.aim(second)
    game.tap("mouse_left", "down", "enter")
    assert log == ["ok"]
    with pytest.raises(ValueError, match="no control that is shown"):
        game.focus = second
    game.destroy(game.get(game.focus, Transform).parent)
    assert game.focus == second


def test_a_slider_is_dragged_and_stepped_and_a_held_key_repeats(game, rect):
    log = []
    entity = game.spawn(slider := HudSlider(on_change=log.append, low=-1, high=1, step=0.1))
    game.tap("right", "right", "pad_right")
    assert log == [0.1, 0.2, 0.3]
    game.paused = True
    game.hold("left", seconds=0.7)
    assert -0.3 <= slider.value <= 0
    x, y, *_ = rect(entity)
    game.input.point_mouse(x + 16, y + 20)
    game.input.press("mouse_left")
    game.step()
    assert slider.value == -1
    game.input.point_mouse(639, 0)
    game.step()
    assert slider.value == 1


def test_a_toggle_and_a_choice_tell_each_change(game):
    log = []
    game.on("chosen", lambda *values: log.append(values))
    choice = HudChoice("Mode", ["a", "b", "c"], on_change="chosen", width=500)
    _, entity = column(game, HudToggle("Fog", on_change=log.append), choice)
    assert choice.value == "a"
    game.tap("pad_a", "left", "left", "down", "left")
    game.click("Fog")
    game.click("Mode")
    assert log == [True, False, (entity, "c"), True, (entity, "a")]
    choice.value = "d"
    with pytest.warns(GloamWarning, match="option of the HudChoice 'Mode'"):
        game.step()


def test_each_state_looks_different(game):
    _, entity = column(game, HudButton("a"), button := HudButton("b"))
    runtime, looks = runtime_of(game), set()

    def look():
        game.step()
        layout, attention = runtime.hud_layout, runtime.interaction.attention()
        looks.add(tuple(parts_of(layout.find(entity), layout, attention)))

    look()
    game.aim(entity)
    look()
    game.focus = entity
    look()
    game.input.press("mouse_left")
    look()
    button.enabled = False
    look()
    assert len(looks) == 5


def test_a_handler_may_be_async_or_raise_and_a_replay_repeats_the_clicks(game):
    log = []

    async def later():
        await game.wait(0.02)
        log.append("later")

    column(game, HudButton("a", later), HudButton("b", lambda: 1 / 0))
    recording = game.record()
    game.click("a")
    game.advance(0.05)
    game.replay(recording)
    assert log == ["later"] * 2
    with pytest.raises(ZeroDivisionError):
        game.tap("down", "enter")
    game.input.release("enter")
    game.tap("up", "w")
    assert game.input.pressed("w")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: HudButton("a", 3), "on_click must be a function"),
        (lambda: HudButton("a", lambda event: None), r"called with \(\), but takes \(event\)"),
        (lambda: HudSlider(on_change=lambda: None), r"called with \(value\)"),
        (lambda: HudChoice("a", "abc"), "several texts"),
        (lambda: HudBox(background="red"), "background must be"),
        (lambda: HudBar(high=0), "high must be"),
    ],
)
def test_a_wrong_field_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_widgets_are_saved_with_their_events_and_a_function_is_reported(game, tmp_path):
    widgets = [
        HudButton("Play", "play"),
        HudSlider("Volume", 0.5, unit="%"),
        HudToggle("Fog", True),
        HudChoice("Mode", ["a", "b"], "b"),
        HudEntry("Name", '<b>"{0}" %s\\', on_submit="named"),
        HudBar(0.2),
    ]
    column(game, *widgets, background="#102030")
    game.spawn(HudButton("Gone", lambda: None, visible=False), Transient())
    game.save(tmp_path / "menu.json")
    game.spawn(HudButton("Code", lambda: None))
    with pytest.warns(GloamWarning, match="without HudButton.on_click .* name an event"):
        game.save(tmp_path / "other.json")
    game.switch_level(tmp_path / "menu.json")
    game.step()
    loaded = runtime_of(game).hud_layout.placed[1:]
    assert [repr(it.widget) for it in loaded] == list(map(repr, widgets))
    log = []
    game.on("play", log.append)
    game.click("Play")
    assert log == [loaded[0].entity]


def test_a_copy_has_the_handler_and_one_that_refers_to_its_button_is_freed():
    def handler():
        return handler.button

    handler.button = HudButton("a", handler)
    assert clones([handler.button])[0].on_click is handler
    gone, handler = weakref.ref(handler), None
    gc.collect()
    assert gone() is None


def test_a_label_too_long_for_its_control_is_cut_short(game):
    game.spawn(HudButton("A very long name for a saved game", width=150))
    game.step()
    layout = runtime_of(game).hud_layout
    face, label = parts_of(layout.placed[0], layout, runtime_of(game).interaction.attention())
    assert label.source.text.endswith("…")
    assert 100 < label.rect.width < face.rect.width == 150


@pytest.mark.parametrize("event", ["update", "fixed_update"])
def test_a_game_with_a_free_mouse_keeps_the_keys_that_it_uses(game, event):
    clicks, steps, jumps = [], [], []
    buttons = (HudButton(it, lambda it=it: clicks.append(it)) for it in "ab")
    first, second = column(game, *buttons)
    game.on(event, lambda dt: steps.extend([1] * game.input.pressed("backward")))
    game.input.on_press("jump", lambda: jumps.append(1))
    game.step()
    game.step(1 / 1000)  # which has no fixed step
    game.tap("down", "space", "pad_a", "enter", "down")
    assert (len(steps), len(jumps), clicks, game.focus) == (2, 2, ["a"], first)
    game.tap("pad_down", "pad_a", "up")
    assert (len(steps), len(jumps), clicks, game.focus) == (2, 2, ["a", "b"], first)
    game.tap("escape", "down")
    assert (len(steps), game.focus) == (3, first)
    game.paused = True
    game.tap("down", "space")
    assert (len(jumps), clicks, game.focus) == (2, ["a", "b", "b"], second)


def test_a_test_is_told_when_its_click_would_land_on_another_control(game):
    game.spawn(HudButton("Play"))
    game.spawn(HudButton("Quit"))
    with pytest.raises(LookupError, match="'Play' is covered by the HudButton"):
        game.click("Play")
