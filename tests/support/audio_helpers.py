"""Test tones, and measurements of the mixer's stream."""

import numpy as np
import soundfile

from engine.audio.mixer import RATE, Mixer
from engine.resources.audio import Audio


def sine(hertz=400, seconds=1, level=0.5, rate=RATE):
    """Return the samples of a sine tone, as floats."""
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def audio_of(*channels, rate=RATE):
    """Return an Audio of 16-bit samples from one array of floats for each channel."""
    return Audio(np.round(32767 * np.column_stack(channels)).astype(np.int16), rate)


def write_sound(path, *channels, rate=RATE):
    """Write a sound file, and return its path."""
    soundfile.write(path, np.column_stack(channels), rate)
    return path


def amplitudes(stream):
    """Return the amplitude of each channel, which must hold a sine."""
    return (2**0.5 * stream.std(axis=0, dtype=float)).tolist()


def frequency(channel):
    """Return the strongest frequency in one channel, in hertz."""
    spectrum = np.abs(np.fft.rfft(channel * np.hanning(len(channel)), 1 << 18))
    return spectrum.argmax() * RATE / (1 << 18)


def largest_step(stream):
    """Return the largest step between two samples. One over `clean_step` is heard as a click."""
    return np.abs(np.diff(stream, axis=0)).max()


def clean_step(hertz=400, level=0.5):
    """Return the largest step between two samples of a sine, and a tenth more."""
    return 1.1 * level * 2 * np.pi * hertz / RATE


class FakeSpeakers:
    """Takes the place of an App's speakers, and reads the stream in step with its frames."""

    def __init__(self, app):
        self.app, self.device = app, Mixer()
        app._runtime.sound._speakers = self

    def mixer(self):
        return self.device

    def hear(self, seconds):
        """Run frames for this long, and return the stereo samples that were mixed."""
        frames = []
        for _ in range(round(60 * seconds)):
            self.app.step()
            frames.append(self.device.read(RATE // 60))
        return np.concatenate(frames)

    def levels(self):
        """Return the left and the right amplitude, once any change has faded in."""
        self.hear(0.05)
        return amplitudes(self.hear(0.05))
