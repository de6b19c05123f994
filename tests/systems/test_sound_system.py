"""Sound components, and what is heard of them."""

import esper
import numpy as np
import pytest
import soundfile

from audio_helpers import (
    FakeSpeakers,
    amplitudes,
    clean_step,
    frequency,
    largest_step,
    sine,
    write_sound,
)
from engine import Sound, Transform, turned
from engine.audio.mixer import RATE, Mixer
from engine.audio.voices import MAX_VOICES
from engine.resources.audio import read_audio
from scene_helpers import component_of

LISTENER = np.array([0, 1.7, 4])
MIDDLE = 0.5**0.5  # each ear's share of a sound straight ahead


@pytest.fixture
def beep(tmp_path):
    """Half a second of 400 Hz, at half of full scale."""
    return write_sound(tmp_path / "beep.wav", sine(400, 0.5, rate=22000), rate=22000)


@pytest.fixture
def speakers(game):
    return FakeSpeakers(game)


@pytest.mark.parametrize(
    ("ending", "subtype"),
    [("wav", "PCM_24"), ("wav", "FLOAT"), ("flac", None), ("ogg", None), ("mp3", None)],
)
def test_common_files_are_read_at_their_level(tmp_path, ending, subtype):
    path = tmp_path / f"tone.{ending}"
    soundfile.write(path, 0.5 * np.sin(np.arange(22050) * 0.1), 22050, subtype)
    audio = read_audio(path)
    assert (audio.seconds, audio.samples.std()) == pytest.approx((1, 32768 / 8**0.5), rel=0.06)


def test_a_played_sound_lasts_its_length_with_no_speakers_and_then_its_entity_goes(game, beep):
    normal, quick = game.play(beep), game.play(beep, at=(1, 2, 3), pitch=2)
    game.advance(0.4)
    assert (esper.entity_exists(normal), esper.entity_exists(quick)) == (True, False)
    game.advance(0.2)
    assert not esper.entity_exists(normal)


def test_a_sound_ends_or_loops_and_can_be_started_again(game, beep, speakers):
    game.spawn(once := Sound(beep, volume=0.2))
    hum = game.spawn(looped := Sound(beep, loop=True))
    assert speakers.levels() == pytest.approx([0.6, 0.6], abs=0.001)
    speakers.hear(0.5)
    assert (once.playing, looped.playing) == (False, True)
    assert speakers.levels() == pytest.approx([0.5, 0.5], abs=0.001)
    once.playing = True
    game.destroy(hum)
    assert speakers.levels() == pytest.approx([0.1, 0.1], abs=0.001)


@pytest.mark.parametrize(
    ("offset", "gains"),
    [
        ((2, 0, 0), (0, 1)),
        ((-1.5, 0, 0), (1, 0)),
        ((4, 0, 0), (0, 0.5)),
        ((0, 0, -2), (MIDDLE, MIDDLE)),
        ((0, 0, 20), (MIDDLE / 10, MIDDLE / 10)),
        ((0, 0, 0), (MIDDLE, MIDDLE)),
        ((1, 0, -(3**0.5)), (0.3827, 0.9239)),
    ],
)
def test_a_placed_sound_is_heard_by_its_direction_and_distance(game, beep, speakers, offset, gains):
    game.play(beep, at=LISTENER + offset, volume=0.8)
    assert speakers.levels() == pytest.approx(0.4 * np.array(gains), abs=0.001)


def test_the_ears_turn_with_the_camera_and_a_sound_moves_with_its_parent(game, beep, speakers):
    cart = game.spawn(position=np.add(LISTENER, (0, 0, -2)))
    game.spawn(Sound(beep, loop=True), parent=cart)
    component_of(game.camera).rotation = turned(90)
    assert speakers.levels() == pytest.approx([0, 0.5], abs=0.001)
    component_of(cart).position.z += 10
    assert speakers.levels() == pytest.approx([0.125, 0], abs=0.001)


def test_a_stereo_file_keeps_its_sides_until_it_is_placed(game, speakers, tmp_path):
    music = game.spawn(Sound(write_sound(tmp_path / "left.wav", sine(), 0 * sine())))
    assert speakers.levels() == pytest.approx([0.5, 0], abs=0.001)
    esper.add_component(music, Transform(np.add(LISTENER, (2, 0, 0))))
    assert speakers.levels() == pytest.approx([0, 0.25], abs=0.001)


def test_pitch_changes_the_tone_at_once_and_in_mid_play(game, beep, speakers):
    game.spawn(hum := Sound(beep, pitch=1.6, loop=True))
    assert frequency(speakers.hear(0.2)[:, 0]) == pytest.approx(640, abs=1)
    hum.pitch = 0.7
    assert frequency(speakers.hear(0.2)[:, 0]) == pytest.approx(280, abs=1)


@pytest.mark.parametrize(
    "change",
    [
        lambda app, hum: setattr(component_of(hum, Sound), "volume", 0),
        lambda app, hum: setattr(component_of(hum, Sound), "playing", False),
        lambda app, hum: setattr(component_of(hum), "position", np.add(LISTENER, (-2, 0, 0))),
        lambda app, hum: setattr(app, "paused", True),
        lambda app, hum: app.destroy(hum),
        lambda app, hum: esper.clear_database(),
    ],
)
def test_whatever_silences_an_ear_makes_no_click(game, beep, speakers, change):
    hum = game.spawn(Sound(beep, loop=True), position=np.add(LISTENER, (2, 0, 0)))
    before = speakers.hear(0.1)
    change(game, hum)
    after = speakers.hear(0.1)
    assert largest_step(np.concatenate([before, after])) < clean_step()
    assert (before[-100:, 1].max() > 0.4, np.abs(after[-100:, 1]).max() < 1e-6) == (True, True)


def test_a_loop_has_no_gap_while_a_frame_stalls(game, beep, speakers):
    game.play(beep, loop=True)
    before, during = speakers.hear(0.1), speakers.device.read(2 * RATE)
    game.step(0.25)
    stream = np.concatenate([before, during, speakers.hear(0.1)])[128:, 0]
    assert np.abs(stream - sine(400, 3)[: len(stream)]).max() < 0.001


def test_a_sound_that_the_device_has_finished_is_not_repeated_but_can_still_loop(
    game, beep, speakers
):
    game.spawn(sound := Sound(beep))
    game.step()
    speakers.device.read(RATE)
    assert speakers.levels() == [0, 0]
    sound.loop = True
    assert speakers.levels() == pytest.approx([0.5, 0.5], abs=0.001)


def test_a_device_that_lags_the_game_plays_a_sound_to_its_end(game, beep, speakers):
    game.play(beep)
    game.step()
    game.step(0.25)
    assert np.count_nonzero(np.abs(speakers.hear(0.6)[:, 0]) > 1e-4) / RATE > 0.48


def test_a_pause_holds_what_was_playing_but_not_a_menus_click(game, beep, speakers):
    speech = game.play(beep)
    game.step()
    game.paused = True
    click = game.play(beep, volume=0.2)
    assert speakers.levels() == pytest.approx([0.1, 0.1], abs=0.001)
    speakers.hear(0.6)
    assert (esper.entity_exists(speech), esper.entity_exists(click)) == (True, False)
    game.paused = False
    assert speakers.levels() == pytest.approx([0.5, 0.5], abs=0.001)
    game.close()
    assert not speakers.device.read(3000)[-1000:].any()


def test_of_too_many_sounds_the_loudest_are_heard_and_all_keep_time(game, beep, speakers, tmp_path):
    melody = write_sound(tmp_path / "melody.wav", np.append(sine(300, 0.2), sine(900, 0.3)))
    game.spawn(faint := Sound(melody, volume=0.001))
    for _ in range(MAX_VOICES + 10):
        game.spawn(Sound(beep, volume=0.01))
    stream = speakers.hear(0.2)
    assert amplitudes(stream[-2400:]) == pytest.approx([0.005 * MAX_VOICES] * 2, abs=0.001)
    faint.volume = 1
    assert frequency(speakers.hear(0.1)[:, 0]) == pytest.approx(900, abs=1)


def test_a_device_that_comes_back_hears_each_sound_from_where_it_has_got_to(
    game, speakers, tmp_path
):
    game.play(write_sound(tmp_path / "melody.wav", np.append(sine(300, 0.3), sine(900, 0.3))))
    speakers.hear(0.1)
    speakers.device = None
    game.advance(0.25)
    speakers.device = Mixer()
    assert frequency(speakers.hear(0.1)[:, 0]) == pytest.approx(900, abs=1)
