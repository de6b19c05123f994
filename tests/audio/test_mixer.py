"""The samples that come out of the mixer."""

import numpy as np
import pytest

from audio_helpers import amplitudes, audio_of, clean_step, frequency, largest_step, sine
from engine.audio.limiter import LOOK_AHEAD
from engine.audio.mixer import BLOCK, RATE, Controls, Mixer, Voice


def playing(*voices):
    mixer = Mixer()
    mixer.play(voices)
    mixer.read(LOOK_AHEAD)
    return mixer


def test_a_file_at_the_streams_rate_comes_out_sample_for_sample_and_then_silence():
    noise = np.random.default_rng(1).uniform(-1, 1, (2, 3000))
    noise[:, -1] = 0
    audio = audio_of(*noise)
    stream = playing(voice := Voice(audio, Controls())).read(5000)
    assert np.array_equal(stream[:3000], audio.samples / 32768)
    assert (stream[3000:].any(), voice.has_ended) == (False, True)


def test_the_stream_is_the_same_however_it_is_read():
    audio = audio_of(sine(rate=44100), rate=44100)
    whole, pieces = (playing(Voice(audio, Controls(pitch=1.3))) for _ in range(2))
    sizes = [1, 0, 441, BLOCK, 2000, 7]
    assert np.array_equal(whole.read(sum(sizes)), np.concatenate([*map(pieces.read, sizes)]))


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 96000])
@pytest.mark.parametrize("pitch", [0.1, 0.7, 1, 1.6, 10])
def test_any_rate_and_pitch_gives_the_right_tone_through_the_ends_of_a_loop(rate, pitch):
    audio = audio_of(sine(400, 0.1, rate=rate), rate=rate)
    stream = playing(Voice(audio, Controls(pitch=pitch, loop=True))).read(RATE // 4)
    assert np.abs(stream - sine(400 * pitch, 0.25)[:, None]).max() < 0.0005


def test_a_loop_that_is_shorter_than_a_block_repeats_exactly():
    sawtooth = audio_of(np.linspace(-0.5, 0.5, 100))
    stream = playing(Voice(sawtooth, Controls(loop=True))).read(2000)
    assert np.array_equal(stream[:, :1], np.tile(sawtooth.samples / 32768, (20, 1)))


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("pitch", [1, 0.8])
def test_a_file_that_is_cut_off_in_mid_wave_ends_or_repeats_with_no_click(loop, pitch):
    cut = sine(400, 0.1 + 1 / 1600)
    assert cut[-1] > 0.49
    stream = playing(Voice(audio_of(cut), Controls(pitch=pitch, loop=loop))).read(RATE // 2)
    assert largest_step(stream) < 1.1 * clean_step()
    assert stream[-1000:].any() == loop


@pytest.mark.parametrize(
    ("change", "levels"),
    [
        ({"gains": (0, 1)}, [0, 0.5]),
        ({"gains": (0.2, 0.2)}, [0.1, 0.1]),
        ({"paused": True}, [0, 0]),
        ({"pitch": 0.5}, [0.5, 0.5]),
        (None, [0, 0]),
    ],
)
def test_a_change_or_a_stop_makes_no_click(change, levels):
    mixer = playing(voice := Voice(audio_of(sine()), Controls()))
    before = mixer.read(BLOCK)
    assert abs(sine()[2 * BLOCK]) > 0.45  # where the change begins
    if change:
        voice.controls = Controls(**change)
    else:
        voice.stop()
    after = mixer.read(6 * BLOCK)
    assert largest_step(np.concatenate([before, after])) < clean_step()
    assert amplitudes(after[-2400:]) == pytest.approx(levels, abs=0.001)
    assert voice.has_ended == (not change)


def test_a_pause_keeps_the_place_and_a_muted_voice_goes_on():
    audio = audio_of(np.concatenate([sine(400, 0.5), sine(900, 0.5)]))
    for silent, hertz in ((Controls(paused=True), 400), (Controls(gains=(0, 0)), 900)):
        mixer = playing(voice := Voice(audio, silent))
        assert not mixer.read(RATE * 6 // 10).any()
        voice.controls = Controls()
        assert frequency(mixer.read(RATE // 5)[:, 0]) == pytest.approx(hertz, abs=1)


def test_a_voice_that_starts_in_mid_wave_fades_in():
    stream = playing(Voice(audio_of(sine()), Controls(), seconds=1 / 1600)).read(3 * BLOCK)
    assert largest_step(np.concatenate([[[0, 0]], stream])) < clean_step()
    assert stream[BLOCK:, 0] == pytest.approx(sine()[30 + BLOCK : 30 + 3 * BLOCK], abs=1e-4)


@pytest.mark.parametrize("hertz", [60, 400, 3000])
def test_a_mix_far_over_full_scale_is_turned_down_and_not_distorted(hertz):
    audio = audio_of(sine(hertz, level=0.9))
    stream = playing(*(Voice(audio, Controls(gains=(1, 0.5))) for _ in range(20))).read(RATE // 2)
    assert 0.95 < np.abs(stream).max() <= 1 + 1e-6
    left, right = stream[RATE // 4 :].T
    assert right == pytest.approx(left / 2, abs=1e-5)
    tone = sine(hertz)[RATE // 4 : RATE // 2]
    distortion = left - tone * (left @ tone) / (tone @ tone)
    assert distortion.std() < 0.01 * left.std()  # clipping would give 0.44


def test_the_level_comes_back_after_a_loud_bang():
    bang = Voice(audio_of(sine(100, 0.1, level=1)), Controls(gains=(4, 4)))
    stream = playing(bang, Voice(audio_of(sine()), Controls())).read(RATE * 9 // 10)
    assert np.abs(stream).max() <= 1 + 1e-6
    assert amplitudes(stream[-2400:]) == pytest.approx([0.5, 0.5], abs=0.001)
