"""The pause menu changes the player's settings, and keeps them in the user's folder."""

import contextlib
import json
import sys
import warnings

import esper
import platformdirs
import pytest

from audio_helpers import FakeSpeakers, sine, write_sound
from engine import (
    Camera,
    FirstPerson,
    GloamWarning,
    HudButton,
    HudSlider,
    HudText,
    PauseMenu,
    Sound,
    Transform,
)
from engine.app.app import runtime_of
from engine.core.user_folder import UserFolder
from engine.testing import MockGL, PuppetApp


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOAM_USER_FOLDER", str(tmp_path))
    return tmp_path / "settings.json"


@contextlib.contextmanager
def started(**options):
    with PuppetApp((640, 480), gl=MockGL(record=False)) as game:
        game.spawn(Camera(), FirstPerson())
        PauseMenu(game, **options)
        game.input.bind("use", "e", "pad_x")
        yield game


def texts():
    return "\n".join(it.text for _, it in esper.get_component(HudText))


def open_keys(game):
    game.tap("escape")
    game.click("Settings")
    game.click("Controls")


@pytest.mark.parametrize(
    ("pause", "down", "accept", "back"),
    [("escape", "down", "enter", "escape"), ("pad_start", "pad_down", "pad_a", "pad_b")],
)
def test_it_pauses_has_the_games_buttons_and_goes_back_a_page_at_a_time(
    game, pause, down, accept, back
):
    log = []
    game.input.on_press("leave", lambda: log.append("left"))
    menu = PauseMenu(game, buttons={"Save": lambda: log.append("saved"), "Quit": None})
    game.tap(pause, down, accept)
    assert (game.paused, texts()) == (True, "Settings")
    game.tap(back, down, accept, down)
    assert (log, game.get(game.focus, HudButton).text) == (["saved"], "Resume")
    game.tap(back)
    game.step()
    assert (game.paused, menu.is_open, texts()) == (False, False, "")


def test_the_list_of_keys_does_not_cover_the_menu(mock_app):
    PauseMenu(mock_app)
    mock_app.overlay.keys = True
    for is_listed in False, True:
        mock_app.tap("escape")
        assert any(draw.system == "overlay" for draw in mock_app.draws) == is_listed


def test_a_title_menu_opens_only_the_settings_in_the_games_words(game):
    menu = PauseMenu(game, enabled=False, words={"Back": "Zurück"})
    game.spawn(HudButton("Options", menu.open_settings))
    game.tap("escape")
    assert not menu.is_open
    game.click("Options")
    assert (menu.is_open, game.paused) == (True, False)
    game.click("Zurück")
    game.tap("enter")
    assert menu.is_open


def test_choices_hold_at_the_next_start_and_in_other_levels_and_stay_out_of_saves(file):
    def turn(game):
        place = game.get(game.camera, Transform)
        place.rotation = 1, 0, 0, 0
        game.input.move_mouse(0, 10)
        game.step()
        return place.forward[1]

    views, save = [], file.with_name("save.json")
    with started(options={"view": HudSlider("View", 60, low=40, high=90, step=5)}) as game:
        usual = turn(game)
        game.tap("escape", "down", "enter", *["left"] * 4, "down", *["right"] * 10)
        game.tap("down", "enter", "down", "enter", "down", "enter", "down", "right")
        game.save(save)
    assert json.loads(file.read_text()) == {
        "volume": 0.8,
        "sensitivity": 2,
        "invert": True,
        "quality": "low",
        "fullscreen": True,
        "game": {"view": 65},
    }
    assert not any(word in save.read_text() for word in ("Hud", "quality"))
    save.write_text('{"version": 2, "settings": {"quality": "high"}}')
    with started(options={"view": HudSlider("View", 60, views.append, 40, 90)}) as game:
        game.switch_level(save)
        game.step()
        assert turn(game) == pytest.approx(-2 * usual, rel=0.01)
        assert (views, game.settings.quality, runtime_of(game).sound.volume) == ([65], "low", 0.8)


def test_half_the_volume_is_a_quarter_of_the_amplitude(game, tmp_path):
    speakers, beep = FakeSpeakers(game), tmp_path / "beep.wav"
    game.spawn(Sound(write_sound(beep, sine(400, 0.5, rate=22000), rate=22000), loop=True))
    PauseMenu(game).open_settings()
    game.tap(*["left"] * 10)
    assert speakers.levels() == pytest.approx([0.125, 0.125], abs=0.001)


def test_rebinding_swaps_refuses_clears_is_kept_and_resets(file):
    with started() as game:
        keys = game.input.keys
        open_keys(game)
        game.tap("enter", "e")
        assert (keys("forward")[0], keys("use")) == ("e", ("w", "pad_x"))
        assert "Use now has W." in texts()
        game.tap("enter", "f11")
        assert "F11 has another job." in texts()
        game.tap("enter", "escape", "right", "enter", "mouse_right", "right", "pad_a", "pad_a")
        assert keys("forward") == ("e", "mouse_right", "pad_a")
        assert keys("jump") == keys("rise") == ("space", "pad_lstick_up")
        game.tap("enter", "delete")
    with started() as game:
        keys = game.input.keys
        assert (keys("forward"), keys("use")) == (("e", "mouse_right"), ("w", "pad_x"))
        open_keys(game)
        game.click("Reset all")
        assert (keys("forward")[0], keys("use")[0]) == ("w", "e")
    assert json.loads(file.read_text()) == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_is_read(file, encoding):
    file.write_bytes('{\r\n"quality": "low",\r\n"game": {"név": "é"}}\r\n'.encode(encoding))
    with started() as game:
        assert game.settings.quality == "low"
        game.tap("escape", "down", "enter", "left")
    assert json.loads(file.read_bytes())["game"] == {"név": "é"}


@pytest.mark.parametrize(
    ("text", "message", "quality"),
    [
        ('{"quality": "low",\n}', "damaged.*line", "high"),
        ("[1]", "damaged", "high"),
        ('{"quality": "low", "volume": 7}', '"volume" is ignored.*from 0 to 1, not 7', "low"),
        ('{"quality": "low", "keys": {"jump": ["spcae"]}}', "did you mean 'space'", "low"),
        ('{"quality": "low", "game": {"view": "wide"}}', "a number from 0 to 1", "low"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_the_file_is_kept(file, text, message, quality):
    file.write_text(text)
    with contextlib.ExitStack() as stack:
        with pytest.warns(GloamWarning, match=message):
            game = stack.enter_context(started(options={"view": HudSlider()}))
        assert game.settings.quality == quality
        game.tap("escape", "down", "enter")
        assert str(file) in texts()
        assert file.read_text() == text
        game.tap("left")
    assert file.with_name("settings.old-1.json").read_text() == text
    assert json.loads(file.read_text())["volume"] == 0.95


def test_a_folder_that_cannot_be_written_gives_a_warning_and_play_goes_on(tmp_path, monkeypatch):
    (tmp_path / "taken").touch()
    monkeypatch.setenv("GLOAM_USER_FOLDER", str(tmp_path / "taken"))
    with started() as game:
        with pytest.warns(GloamWarning, match="settings are not kept"):
            game.tap("escape", "down", "enter", "left")
        with warnings.catch_warnings(action="error"):
            game.tap("escape", "escape")


def test_wrong_arguments_are_named(game):
    with pytest.raises(TypeError, match="options is a dict"):
        PauseMenu(game, options=[HudSlider()])
    with pytest.raises(ValueError, match="on_click must be"):
        PauseMenu(game, buttons={"Save": 3})
    PauseMenu(game, actions={"jmup": "Jump"})
    with pytest.raises(RuntimeError, match="already"):
        PauseMenu(game)
    with pytest.raises(ValueError, match="did you mean 'jump'"):
        game.step()


def test_only_a_window_outside_pytest_gets_the_real_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_data_path", lambda roaming: tmp_path)
    with contextlib.closing(UserFolder("Vault", has_window=True)) as tested:
        assert not tested.path().is_relative_to(tmp_path)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    with started() as game:
        (folder := game.user_folder).joinpath("save.json").touch()
    assert not folder.exists()
    assert not folder.is_relative_to(tmp_path)
    titles = "Vault: é/2", "..", "CON"
    names = [UserFolder(it, has_window=True).path().relative_to(tmp_path) for it in titles]
    assert list(map(str, names)) == ["Vault_ é_2", "_", "_CON"]
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    untitled = set()
    for program in "one/main", "other/main":
        monkeypatch.setattr(sys, "executable", str(tmp_path / program))
        untitled.add(UserFolder("Gloam", has_window=True).path())
    assert len(untitled) == 2
