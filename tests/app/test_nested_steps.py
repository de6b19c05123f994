"""A frame cannot start inside another, where it would use up that frame's input."""

import pytest

from engine import Script


@pytest.mark.parametrize("caller", ["key handler", "update", "fixed_update", "script"])
def test_a_step_inside_a_frame_is_refused_and_later_frames_run(app, caller):
    calls = [lambda: app.step(0)]

    def nest(*_):
        if calls:
            calls.pop()()

    if caller == "key handler":
        app.input.on_press("e", nest)
    elif caller == "script":
        app.spawn(Script(nest))
    else:
        app.on(caller, nest)
    app.input.press("e")
    with pytest.raises(RuntimeError, match="inside another frame"):
        app.step()
    before = app.time
    app.step(0.5)
    assert app.time == pytest.approx(before + 0.5)


def test_the_next_levels_setup_may_step(app, tmp_path):
    (tmp_path / "level.py").write_text("def setup(app):\n    app.step(0.5)\n")
    app.switch_level(tmp_path / "level.py")
    app.step(0.25)
    assert app.time == pytest.approx(0.75)
