"""Test tones, and measurements of the mixer's stream."""

import numpy as np
import soundfile

from engine.audio.mixer import RATE, Mixer
from engine.resources.audio import Audio


def sine(hertz=400, seconds=1, level=0.5, rate=RATE):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def audio_of(*channels, rate=RATE):
    return Audio(np.round(32767 * np.column_stack(channels)).astype(np.int16), rate)


def write_sound(path, *channels, rate=RATE):
    soundfile.write(path, np.column_stack(channels), rate)
    return path


def amplitudes(stream):
    """Of a sine in each channel."""
    return (2**0.5 * stream.std(axis=0, dtype=float)).tolist()


def frequency(channel):
    spectrum = np.abs(np.fft.rfft(channel * np.hanning(len(channel)), 1 << 18))
    return spectrum.argmax() * RATE / (1 << 18)


def largest_step(stream):
    """A click is a step between two samples that is larger than the tone's own."""
    return np.abs(np.diff(stream, axis=0)).max()


def clean_step(hertz=400, level=0.5):
    """The largest step of a clean sine, and a tenth more."""
    return 1.1 * level * 2 * np.pi * hertz / RATE


class FakeSpeakers:
    """Takes the place of an App's speakers, and reads the stream in step with its frames."""

    def __init__(self, app):
        self.app, self.device = app, Mixer()
        app._runtime.sound._speakers = self

    def mixer(self):
        return self.device

    def hear(self, seconds):
        frames = []
        for _ in range(round(60 * seconds)):
            self.app.step()
            frames.append(self.device.read(RATE // 60))
        return np.concatenate(frames)

    def levels(self):
        """Left and right, once any change has faded in."""
        self.hear(0.05)
        return amplitudes(self.hear(0.05))
