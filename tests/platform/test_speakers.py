"""Opening the sound device, and losing it."""

import math
import sys
import threading

import numpy as np
import pytest

from audio_helpers import audio_of, clean_step, largest_step, sine
from engine.audio.mixer import BLOCK, Controls, Mixer, Voice
from engine.platform import speakers
from window_driver import wait_until


@pytest.fixture
def backends(monkeypatch):
    """The machine's backends. miniaudio's null one pulls samples as a sound card does."""
    names = ["NULL"]
    for name, value in {"_BACKENDS": names, "_POLL": 0.02, "_RETRY": 0.01}.items():
        monkeypatch.setattr(speakers, name, value)
    # On a busy machine, a device that is only late must not be taken for lost.
    monkeypatch.setattr(speakers, "_IDLE_POLLS", math.inf)
    return names


@pytest.fixture
def devices(monkeypatch, backends):
    """Those that have been opened."""
    opened, open_device = [], speakers.open_device
    monkeypatch.setattr(speakers, "open_device", lambda: opened.append(open_device()) or opened[-1])
    return opened


def test_the_device_pulls_an_unbroken_stream_with_no_help_from_the_game(backends, monkeypatch):
    heard, read, interval = [], Mixer.read, sys.getswitchinterval()
    monkeypatch.setattr(Mixer, "read", lambda *values: heard.append(read(*values)) or heard[-1])
    monkeypatch.setattr(speakers, "_POLL", 60)
    with speakers.open_speakers() as output:
        output.mixer().play([Voice(audio_of(sine(400, 0.05)), Controls(loop=True))])
        wait_until(lambda: sum(block.any() for block in heard) > 8)
    stream = np.concatenate(heard)
    assert largest_step(stream) < clean_step()
    assert stream[-BLOCK:].max() == pytest.approx(0.5, abs=0.001)
    assert sys.getswitchinterval() == interval
    assert "gloam speakers" not in [thread.name for thread in threading.enumerate()]


def test_a_game_with_no_sounds_opens_no_device(devices):
    with speakers.open_speakers():
        pass
    assert devices == []


def test_with_no_device_that_is_said_once_and_one_that_comes_later_is_used(backends, capsys):
    backends[:] = ["COREAUDIO" if sys.platform == "win32" else "WASAPI"]
    with speakers.open_speakers() as output:
        wait_until(lambda: output.mixer() is None)
        backends[:] = ["NULL"]
        wait_until(output.mixer)
    assert capsys.readouterr().err == "gloam: there is no sound device, so the game is silent\n"


@pytest.mark.parametrize("loss", ["it stops", "it asks for no more"])
def test_a_lost_device_is_closed_and_another_is_opened(devices, monkeypatch, loss):
    with speakers.open_speakers() as output:
        first = output.mixer()
        wait_until(lambda: devices and devices[0].running)
        if loss == "it stops":
            devices[0].stop()
        else:
            devices[0].callback_generator = None
            monkeypatch.setattr(speakers, "_IDLE_POLLS", 4)
        wait_until(lambda: output.mixer() not in (None, first))
    assert len(devices) > 1
    assert not any(device.running for device in devices)
