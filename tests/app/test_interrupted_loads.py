"""What the loading screen may do to the code that it interrupts. The window is a fake."""

import ctypes
import os
import sys
import threading
import time
from unittest.mock import Mock

import pytest

from engine.app import loading_screen, window_loop
from engine.core import progress
from engine.platform.heartbeat import Heartbeat

ANSWERS = "def setup(app):\n    app._window_loop.loading_screen.answer()\n"
SAVES = """
def setup(app):
    with (app.user_folder / "save.txt").open("w") as file:
        app._window_loop.loading_screen.answer()
        file.write("whole")
    app._window_loop.loading_screen.answer()
"""


@pytest.fixture
def loop(app, monkeypatch):
    """The loop of a window that is loading, and that the player has asked to close."""
    monkeypatch.setattr(window_loop, "Gamepads", Mock())
    monkeypatch.setattr(loading_screen, "Heartbeat", Mock())
    monkeypatch.setattr(loading_screen, "_GRACE", 0)
    window = Mock(size=app.size, pixel_ratio=1, close_requested=False, title="Game")
    loop = app._window_loop = window_loop.WindowLoop(window, app._runtime)
    app._main_loop._window_loop, window.close_requested = loop, True
    yield loop
    loop.close()


def test_closing_ends_a_load_but_not_a_programs_own_lines_or_steps(app, loop, tmp_path):
    loop.loading_screen.answer()
    app.on("update", lambda dt: loop.loading_screen.answer())
    app.step()
    (tmp_path / "game.py").write_text(ANSWERS)
    loop.loading_screen.begin()
    with pytest.raises(SystemExit):
        app.load(tmp_path / "game.py")


def test_closing_waits_for_a_file_that_is_being_written(app, loop, tmp_path):
    (tmp_path / "game.py").write_text(SAVES)
    with pytest.raises(SystemExit):
        app.load(tmp_path / "game.py")
    assert (app.user_folder / "save.txt").read_text() == "whole"


def test_closing_lets_a_load_in_the_editor_finish(app, loop, tmp_path):
    app.overlay.sandbox = True
    app.step()
    (tmp_path / "game.py").write_text(ANSWERS)
    loop.loading_screen.begin()
    app.load(tmp_path / "game.py")
    assert loop.window.close_requested


def test_a_model_that_another_thread_reads_leaves_the_window_alone(loop):
    loop.window.take_events.reset_mock()
    (thread := threading.Thread(target=progress.watchers[-1], args=[0.5])).start()
    thread.join()
    assert not loop.window.take_events.called


@pytest.mark.parametrize(("module", "beats"), [("game", 1), ("engine.platform.window", 0)])
def test_the_heartbeat_does_not_interrupt_the_windows_own_code(monkeypatch, module, beats):
    monkeypatch.setattr(Heartbeat, "_running", [Heartbeat(beat := Mock())])
    frame = eval("sys._getframe()", {"__name__": module, "sys": sys})
    Heartbeat._handle(0, frame)
    assert beat.call_count == beats


@pytest.mark.skipif(sys.platform == "win32", reason="there the heartbeat sends no real signal")
def test_the_heartbeat_does_not_make_a_native_read_fail():
    def write_late():
        time.sleep(0.3)
        os.write(writing, b"!")

    (reading, writing), heartbeat = os.pipe(), Heartbeat(bool)
    heartbeat.start()
    (thread := threading.Thread(target=write_late)).start()
    try:
        assert ctypes.CDLL(None).read(reading, ctypes.create_string_buffer(1), 1) == 1
    finally:
        heartbeat.stop()
        thread.join()
        os.close(reading)
        os.close(writing)
