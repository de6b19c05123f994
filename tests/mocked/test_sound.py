import esper
import numpy as np
import pytest
import soundfile

from engine import GloamError, Sound, turned
from engine.resources.audio import read_audio
from staging import part


@pytest.fixture
def beep(tmp_path):
    """Half a second, in stereo."""
    tone = 0.5 * np.sin(np.arange(4000) * 0.3)
    soundfile.write(tmp_path / "beep.wav", np.column_stack([tone, tone]), 8000)
    return tmp_path / "beep.wav"


class Voice:
    def __init__(self, audio):
        self.channels, self.stopped = audio.samples.shape[1], False

    def adjust(self, gain, pitch, direction, *, loop, held):
        self.gain, self.direction, self.held = gain, direction, held

    def stop(self):
        self.stopped = True


@pytest.fixture
def voices(game):
    made = []
    game._wiring._sound._speakers = lambda audio: made.append(Voice(audio)) or made[-1]
    return made


@pytest.mark.parametrize(
    ("ending", "subtype"),
    [("wav", "PCM_24"), ("wav", "FLOAT"), ("flac", None), ("ogg", None), ("mp3", None)],
)
def test_common_files_are_read_at_their_level(tmp_path, ending, subtype):
    path = tmp_path / f"tone.{ending}"
    soundfile.write(path, 0.5 * np.sin(np.arange(22050) * 0.1), 22050, subtype)
    audio = read_audio(path)
    assert (audio.seconds, audio.samples.std()) == pytest.approx((1, 32768 / 8**0.5), rel=0.06)


def test_a_file_that_is_no_sound_is_named(tmp_path):
    (tmp_path / "tone.wav").write_text("no")
    with pytest.raises(GloamError, match=r"tone\.wav cannot be read as a sound"):
        Sound(tmp_path / "tone.wav")


def test_a_played_sound_lasts_its_length_with_no_speakers_and_then_its_entity_goes(game, beep):
    normal, quick = game.play(beep), game.play(beep, at=(1, 2, 3), pitch=2)
    game.advance(0.4)
    assert (esper.entity_exists(normal), esper.entity_exists(quick)) == (True, False)
    game.advance(0.2)
    assert not esper.entity_exists(normal)


def test_a_sound_ends_or_loops_and_can_be_started_again(game, beep, voices):
    game.spawn(once := Sound(beep))
    hum = game.spawn(looped := Sound(beep, loop=True))
    game.advance(1)
    assert (once.playing, looped.playing) == (False, True)
    once.playing = True
    game.destroy(hum)
    game.step()
    assert [voice.stopped for voice in voices] == [True, True, False]


def test_a_placed_sound_is_mono_and_heard_by_distance_and_direction(game, beep, voices):
    game.play(beep, at=(6, 1.7, 4), volume=0.9)
    game.step()
    game.play(beep)
    game.step()
    placed, music = voices
    assert (placed.channels, placed.gain, placed.direction) == (1, pytest.approx(0.3), [1, 0, 0])
    assert (music.channels, music.gain, music.direction) == (2, 1, [0, 0, 0])
    part(game.camera).rotation = turned(-90)
    game.step()
    assert placed.direction == pytest.approx([0, 0, -1], abs=1e-6)


def test_a_pause_holds_what_was_playing_but_not_a_menus_click(game, beep, voices):
    speech = game.play(beep)
    game.step()
    game.paused = True
    click = game.play(beep)
    game.advance(1)
    assert [voice.held for voice in voices] == [True, False]
    assert (esper.entity_exists(speech), esper.entity_exists(click)) == (True, False)
    game.close()
    assert all(voice.stopped for voice in voices)
