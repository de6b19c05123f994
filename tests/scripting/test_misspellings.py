"""Hooks and events that would never happen get a warning. Any other warning fails a test."""

import pytest

from engine import GloamWarning


@pytest.fixture
def play(game, tmp_path):
    def play(*lines):
        (tmp_path / "game.py").write_text("\n".join(lines), "utf-8")
        game.load(tmp_path / "game.py")
        game.step()

    return play


@pytest.mark.parametrize(
    ("event", "meant"),
    [
        ("tuoch", "touch"),
        ("Touch", "touch"),
        ("seperate", "separate"),
        ("udpate", "update"),
        ("fixed update", "fixed_update"),
        ("fixedUpdate", "fixed_update"),
    ],
)
@pytest.mark.parametrize("call", ["app.on({!r}, print)", "await app.wait_for({!r})"])
def test_a_misspelt_event_of_the_engines_is_named_once(play, call, event, meant):
    with pytest.warns(GloamWarning, match=f"'{event}': did you mean '{meant}'") as caught:
        play("async def setup(app):", *["    " + call.format(event)] * 2)
    assert len(caught) == 1


@pytest.mark.parametrize("names", [("game ovr", "game over"), ("game over", "game_over")])
def test_a_games_own_event_that_is_spelt_in_two_ways_is_named(play, names):
    heard, emitted = names
    with pytest.warns(GloamWarning, match=f"'{emitted}', and nothing emits '{heard}'"):
        play("def setup(app):", f"    app.on({heard!r}, print)", f"    app.emit({emitted!r})")


@pytest.mark.parametrize(
    ("now", "later"),
    [
        ("app.on('torch', print)", "app.emit('torch')"),
        ("app.on('touched', print)", "pass"),
        ("app.on(EVENT, print)", "app.emit(EVENT)"),
        ("app.on('doors', print); app.emit('door')", "app.emit('doors')"),
        ("app.on('wave 1', print); app.emit('wave 2')", "pass"),
        ("app.on('bat died', print); app.emit('cat' + ' died')", "pass"),
    ],
)
def test_a_games_own_events_may_be_named_like_others(play, recwarn, now, later):
    play("EVENT = 'updated'", f"def setup(app): {now}", f"def later(app): {later}")
    assert [str(warning.message) for warning in recwarn] == []


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("fixed_updte", "fixed_update"),
        ("FixedUpdate", "fixed_update"),
        ("physics_process", "fixed_update"),
        ("udpate", "update"),
        ("Update", "update"),
        ("on_update", "update"),
    ],
)
def test_a_misspelt_hook_is_named(play, name, meant):
    with pytest.warns(GloamWarning, match=f"game.py: nothing calls {name}: did you mean {meant}"):
        play("def setup(app): pass", f"def {name}(app, dt): pass")


def test_a_misspelt_setup_is_named(play):
    with pytest.warns(GloamWarning, match="nothing calls set_up: did you mean setup"):
        play("def set_up(app): pass", "def update(app, dt): pass")


def test_a_scripts_own_functions_may_be_named_like_hooks(play, game):
    play(
        "def setup_ui(app): pass",
        "def start(app): pass",
        "def tick(clock): pass",
        "def updates(app, dt): app.memory['called'] = True",
        "def setup(app): updates(app, 0)",
    )
    assert game.memory["called"]
