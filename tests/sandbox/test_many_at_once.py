"""What the editor does when there are too many entities for one frame, or for their icons."""

import gc
import itertools
import json
import signal
from unittest.mock import Mock

import esper
import pytest

from engine import MeshRef, Transform
from engine.core.counting import counted
from engine.sandbox import progress
from engine.sandbox.viewport import icons

CUBES = [{"Transform": {"position": [0, 9 - 2 * n, 0]}, "MeshRef": {}} for n in range(4)]


class Window:
    """Counts the pictures that it is given. The user presses `key` while one of them is shown."""

    size, pixel_ratio, is_current = (1200, 900), 1, True

    def __init__(self, app):
        self._app, self.flips, self.key, self.at_flip = app, 0, None, 0

    def take_events(self):
        if self.key and self.flips >= self.at_flip:
            self._app.input.press(self.key)
            self._app.input.release(self.key)
            self.key = None

    def flip(self):
        self.flips += 1


@pytest.fixture
def hand(edit, monkeypatch):
    """An editor with four cubes selected and copied, to which four entities are very many."""
    hand = edit(*CUBES)
    hand.press("lctrl", "a")
    hand.press("lctrl", "c")
    for name, value in (("MANY", 0.1), ("_DELAY", 0), ("_PERIOD", 0)):
        monkeypatch.setattr(progress, name, value)
    monkeypatch.setattr(progress.Heartbeat, "start", lambda _: None)
    return hand


@pytest.fixture
def window(hand, game, monkeypatch):
    window, original = Window(game), progress.Progress._begin

    def begin(self, *arguments, **named):
        with monkeypatch.context() as patch:  # the rest of the editor has no use for a stand-in
            patch.setitem(vars(self._host), "window", window)
            original(self, *arguments, **named)

    monkeypatch.setattr(progress.Progress, "_begin", begin)
    return window


def heights():
    return [esper.component_for_entity(it, Transform).position.y for it, _ in cubes()]


def cubes():
    return sorted(esper.get_component(MeshRef))


@pytest.mark.parametrize(
    ("keys", "after"),
    [
        (["delete"], []),
        (["lctrl", "x"], []),
        (["lctrl", "d"], [9, 7, 5, 3] * 2),
        (["lctrl", "v"], [9, 7, 5, 3] * 2),
        (["end"], [3.5, 2.5, 1.5, 0.5]),
    ],
)
def test_a_long_command_paints_the_window_and_is_one_step_unless_escape_cancels_it(
    hand, window, keys, after
):
    history, chosen = hand.editor.state.edits.history, hand.selection
    window.key, window.at_flip = "h", 1  # which would hide them
    hand.press(*keys)
    flips = window.flips
    assert (heights(), len(hand.editor.state.hidden)) == (pytest.approx(after), 0)
    hand.press("lctrl", "z")
    assert (flips > 4, heights(), history.undoable) == (True, [9, 7, 5, 3], None)
    for at_flip in (1, flips - 1):  # before it has changed anything, and after
        hand.editor.state.selection.set(chosen)
        window.flips, window.key, window.at_flip = 0, "escape", at_flip
        hand.press(*keys)
        assert (heights(), hand.selection, history.undoable) == ([9, 7, 5, 3], chosen, None)
        assert "Cancelled" in hand.words
    assert hand.saved() == CUBES
    hand.press("lctrl", "y")
    assert (heights(), gc.isenabled()) == (pytest.approx(after), True)


def test_a_long_undo_save_or_open_can_be_cancelled_too(hand, window, game):
    hand.press("delete")
    for keys in (("lctrl", "z"), ("lctrl", "s")):
        window.key = "escape"
        hand.press(*keys)
        assert (heights(), "Cancelled" in hand.words) == ([], True)
    assert json.loads(hand.file.read_text())["entities"] == CUBES
    assert hand.saved() == []
    hand.file.write_text(json.dumps({"version": 2, "entities": CUBES}))
    for key, after in (("escape", []), ("x", [9, 7, 5, 3])):
        hand.editor.files.open(hand.file)
        game.input.press(key)
        hand.settle()
        assert (heights(), "Cancelled" in hand.words) == (after, key == "escape")


def test_a_large_level_is_played_stopped_and_keeps_its_changes(hand, window, game):
    hand.press("space")
    hand.press("delete")
    assert (game.time > 0, heights()) == (True, [])
    hand.press("f8")
    assert (game.time, heights()) == (0, [9, 7, 5, 3])
    hand.press("k")
    assert hand.saved() == []


def test_what_is_too_far_for_an_icon_has_a_dot_that_selects_it(ui, game, monkeypatch):
    monkeypatch.setattr(icons, "MOST_ICONS", 1)
    _, far = (game.spawn(position=(0, 0, z)) for z in (2, -3))
    ui.click((0, 0, -3))
    assert ui.selected == far


def test_escape_still_cancels_while_the_commands_first_frame_is_drawn(hand, window, monkeypatch):
    def slow_frame():
        window.key = None if heights() else "escape"
        list(counted([0]))

    monkeypatch.setattr(hand.editor, "_drop_old_errors", slow_frame)
    hand.press("delete")
    hand.settle()
    assert (heights(), "Cancelled" in hand.words) == ([9, 7, 5, 3], True)


def fail_at(monkeypatch, number, fail):
    """Call `fail` at one item of the counted loops."""
    numbers, count = itertools.count(1), progress._Job._count
    monkeypatch.setattr(
        progress._Job, "_count", lambda job: fail() if next(numbers) == number else count(job)
    )


@pytest.mark.parametrize(("key", "number"), [("x", 22), ("x", 26), ("d", 14), ("v", 18)])
def test_an_error_leaves_no_half_of_an_edit(hand, monkeypatch, key, number):
    fail_at(monkeypatch, number, Mock(side_effect=ValueError("half way")))
    hand.press("lctrl", key)
    assert ("half way" in hand.words, hand.editor.state.edits.history.undoable) == (True, None)
    assert (heights(), hand.saved()) == ([9, 7, 5, 3], CUBES)


def test_ctrl_c_and_an_error_in_the_window_wait_for_the_command(hand, window, game, monkeypatch):
    window.flip = Mock(side_effect=OSError)
    with pytest.raises(OSError):  # noqa: PT011
        hand.press("delete")
    assert heights() == []
    fail_at(monkeypatch, 2, lambda: signal.raise_signal(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            hand.press("lctrl", "z")
    finally:
        signal.signal(signal.SIGINT, before)
    assert heights() == [9, 7, 5, 3]
