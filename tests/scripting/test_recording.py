"""Recording input, and replaying it."""

import esper
import numpy as np
import pytest

from engine import GloamError, Transform
from engine.components.record import fields_of
from engine.core import paths
from engine.testing import MockGL, PuppetApp


def state(app):
    return [
        fields_of(Transform)[name].exact(it)
        for _, it in esper.get_component(Transform)
        for name in ("position", "rotation")
    ]


def test_a_saved_recording_leads_to_the_same_state(game, tmp_path):
    rng = np.random.default_rng(2)
    game.resize((0, 0))  # minimised, since drawing changes no state
    game.load(paths.TEMPLATE / "main.py")
    start = state(game)
    game.input.press("w")
    recording = game.record()
    for _ in range(300):
        key = rng.choice(["a", "d", "space", "e", "c", "lshift"]).item()
        (game.input.press if rng.random() < 0.3 else game.input.release)(key)
        game.input.move_mouse(*rng.normal(0, 20, 2))
        game.input.tilt("pad_rstick_left", rng.random() / 3)
        game.step(rng.uniform(0.002, 0.05))
    recording.save(tmp_path / "run.json")
    end = state(game)
    with PuppetApp(gl=MockGL(record=False)) as again:
        again.resize((0, 0))
        again.load(paths.TEMPLATE / "main.py")
        again.replay(tmp_path / "run.json")
        assert (state(again), len(recording)) == (end, 300)
    assert end != start


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "is no recording"),
        ('{"recording": 1, "frames": [[0.1, []], [0.1, [["press", "ww"]]]]}', r"frames\[1\].*key"),
        ('{"recording": 1, "frames": [[0.1, [["bind", "jump"]]]]}', "must start with one of"),
    ],
)
def test_a_bad_recording_is_refused_before_any_frame_is_played(game, tmp_path, text, cause):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(GloamError, match=cause):
        game.replay(tmp_path / "run.json")
    assert game.time == 0


def test_a_key_that_was_down_before_the_recording_is_held_and_not_pressed(game):
    game.input.press("e")
    game.step()
    recording = game.record()
    game.step()
    with PuppetApp(gl=MockGL(record=False)) as again:
        again.replay(recording)
        assert (again.input.held("e"), again.input.pressed("e")) == (True, False)
