"""Sounds in mid-play go on after a save is loaded, as they do in the game that was saved."""

import esper
import numpy as np
import pytest

from audio_helpers import FakeSpeakers, frequency, sine, write_sound
from engine import Sound
from engine.testing import MockGL, PuppetApp


@pytest.fixture
def melody(tmp_path):
    """A second long: 300 Hz, and then 900."""
    return write_sound(tmp_path / "melody.wav", np.append(sine(300, 0.5), sine(900, 0.5)))


@pytest.fixture
def save(tmp_path):
    return tmp_path / "save.json"


@pytest.fixture
def loaded():
    with PuppetApp((64, 64), gl=MockGL(record=False)) as app:
        yield app


def sounds_playing(app, frames):
    """In each frame, how many Sounds there are and how many of them play."""
    counts = []
    for _ in range(frames):
        app.step(0.05)
        sounds = [it for entity, it in esper.get_component(Sound) if app.has(entity, Sound)]
        counts.append((len(sounds), sum(sound.playing for sound in sounds)))
    return counts


@pytest.mark.parametrize("seconds", [0, 0.3, 0.7, 1.2])
def test_each_sound_ends_in_the_same_frame_as_in_the_saved_game(
    game, loaded, melody, save, seconds
):
    game.spawn(Sound(melody))
    game.spawn(Sound(melody, pitch=1.7), position=(1, 2, 3))
    game.spawn(Sound(melody, playing=False))
    game.play(melody, pitch=0.8)
    game.play(melody, at=(1, 2, 3), pitch=2.5)
    game.play(melody, loop=True)
    game.advance(seconds, 0.05)
    game.save(save)
    right = sounds_playing(game, 28)
    loaded.load(save)
    assert sounds_playing(loaded, 28) == right
    assert right[-1] == (4, 1)


@pytest.mark.parametrize("at", [None, (2, 1.7, 4)])
def test_a_played_sound_is_heard_from_where_it_was_through_two_saves(
    game, loaded, melody, save, at
):
    game.play(melody, at, loop=True, volume=0.5)
    game.advance(1.6, 0.1)
    game.save(save)
    game.switch_level(save)
    game.step(0)
    game.save(save)
    loaded.load(save)
    loaded.save(save)  # before any frame
    loaded.switch_level(save)
    speakers = FakeSpeakers(loaded)
    assert frequency(speakers.hear(0.1)[:, 1]) == pytest.approx(900, abs=1)
    assert speakers.levels() == pytest.approx([0 if at else 0.25, 0.25], abs=0.001)


@pytest.mark.parametrize("plays_first", [False, True])
def test_music_that_the_game_starts_again_goes_on_once(game, loaded, melody, save, plays_first):
    game.play(melody, loop=True)
    game.advance(0.6, 0.1)
    game.save(save)
    if plays_first:
        music = loaded.play(melody, loop=True)
    loaded.load(save)
    if not plays_first:
        music = loaded.play(melody, loop=True)
    speakers = FakeSpeakers(loaded)
    assert frequency(speakers.hear(0.1)[:, 0]) == pytest.approx(900, abs=1)
    assert speakers.levels() == pytest.approx([0.5, 0.5], abs=0.001)
    loaded.destroy(music)
    assert speakers.levels() == [0, 0]


@pytest.mark.parametrize("when", ["before the save", "after the load"])
def test_a_sound_that_is_started_again_plays_from_its_beginning(game, loaded, melody, save, when):
    game.spawn(sound := Sound(melody), name="speech")
    game.advance(0.6, 0.1)
    if when == "before the save":
        sound.playing = True
    game.save(save)
    loaded.load(save)
    if when == "after the load":
        loaded.get(loaded.find("speech"), Sound).playing = True
    assert frequency(FakeSpeakers(loaded).hear(0.1)[:, 0]) == pytest.approx(300, abs=1)


def test_a_save_that_is_loaded_in_a_pause_is_held_until_it_ends(game, loaded, melody, save):
    game.spawn(Sound(melody))
    game.advance(0.6, 0.1)
    game.save(save)
    loaded.paused = True
    loaded.load(save)
    speakers = FakeSpeakers(loaded)
    assert not speakers.hear(0.5).any()
    loaded.paused = False
    assert frequency(speakers.hear(0.1)[:, 0]) == pytest.approx(900, abs=1)


def test_a_sound_whose_file_has_become_shorter_has_ended(game, loaded, melody, save):
    game.play(melody)
    game.advance(0.6, 0.1)
    game.save(save)
    write_sound(melody, sine(300, 0.2))
    loaded.load(save)
    assert sounds_playing(loaded, 1) == [(0, 0)]
