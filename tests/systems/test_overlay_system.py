"""The overlay system shows the list of keys, the statistics and the debug views."""

import pytest

from engine.components.settings import VIEWS
from engine.render.overlay import texts
from frame_helpers import draws_of, next_draws, tap
from scene_helpers import spawn_light, spawn_mesh


@pytest.fixture(autouse=True)
def scene(app):
    spawn_mesh()
    spawn_light("point", (0, 2, 0))


@pytest.mark.parametrize(
    ("key", "program", "count"),
    [
        ("f1", "panel.frag", 1),
        ("f3", "panel.frag", 1),
        ("f5", "shadow_tile.frag", 6),
        ("f6", "lines.frag", 1),
    ],
)
def test_a_key_shows_and_hides_each_part(app, gl, key, program, count):
    for expected in (count, 0):
        gl.forget()
        tap(app, key)
        assert len(draws_of(gl, program)) == expected


def test_a_key_steps_through_every_view(app, gl):
    seen = []
    for _ in VIEWS:
        tap(app, "f4")
        last = next(it for it in reversed(gl.draws) if it.system != "overlay")
        seen.append((app.settings.view, last.program))
    inspected = [(view, "inspect.frag") for view in VIEWS[1:-1]]
    assert seen == [*inspected, ("bounce", "post.frag"), ("lit", "post.frag")]


def test_the_statistics_are_the_last_frames(app):
    app.step()
    rows = dict(texts.stat_rows(app.stats, app.settings, 0.02))
    assert rows["frame"] == "20.0 ms, 50 fps"
    assert rows["entities"] == "3, 1 meshes in view"
    assert rows["lights"] == "1, 1 in view"
    assert rows["shadow maps"] == "6, 6 redrawn"
    assert rows["draws"].startswith(f"{app.stats.draw_calls}, ")
    assert rows["   shadows"].endswith(" ms")


def test_the_keys_listed_are_those_bound(app):
    app.input.bind("forward", "z", "up")
    app.input.on_press("e", print, "open the door")
    rows = texts.key_rows(
        app._runtime.controls, walking=True, flying=False, jumping=False, flashlight=False
    )
    assert {("E", "open the door"), ("Z A S D, arrows", "move")} <= set(rows)


def test_with_a_free_mouse_escape_is_said_to_quit(app):
    rows = texts.key_rows(
        app._runtime.controls, walking=False, flying=False, jumping=False, flashlight=False
    )
    assert rows[-1] == ("Esc", "quit")


def test_a_panel_is_uploaded_only_when_its_text_changes(app, gl):
    app.overlay.caption = "one"
    first, again = (next_draws(app, gl, "panel.frag")[0].textures["panel"] for _ in range(2))
    app.overlay.caption = "and another"
    assert first is again
    assert next_draws(app, gl, "panel.frag")[0].textures["panel"].size[0] > first.size[0]
