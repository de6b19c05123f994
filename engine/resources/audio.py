"""Decodes sound files, and shares each result among everything that plays it."""

import collections
import os
import sys
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import BadFileError
from engine.core.paths import require_file, version_of
from engine.resources.resource import Resource

_in_use: "WeakValueDictionary[object, Audio]" = WeakValueDictionary()
# Keeps short sounds alive between plays, so that a footstep is not decoded for each step.
_recent: "collections.deque[Audio]" = collections.deque(maxlen=32)
_SHORT_SOUND = 5  # seconds: a shorter sound is kept in `_recent`
_DECLICK = 0.005  # seconds of the ending that are smoothed


class Audio(Resource):
    """A decoded sound."""

    def __init__(self, samples: NDArray[np.int16], rate: int) -> None:
        """Keep `samples`, which has a column for each of one or two channels."""
        super().__init__()
        self.samples, self.rate = samples, rate
        self.seconds = len(samples) / rate
        self._endings = {loop: _declicked_ending(samples, rate, loop) for loop in (False, True)}

    def window(self, first: int, count: int, *, loop: bool) -> NDArray[np.int16]:
        """Return `count` frames from `first`. Past either end the sound repeats, or is silent."""
        ending, length = self._endings[loop], len(self.samples)
        if 0 <= first <= length - len(ending) - count:
            return self.samples[first : first + count]
        frames = np.arange(first, first + count)
        wrapped = frames % length
        window = self.samples[wrapped]
        is_ending = wrapped >= length - len(ending)
        window[is_ending] = ending[wrapped[is_ending] - length]
        if not loop:
            window[frames != wrapped] = 0
        return window


def _declicked_ending(samples: NDArray[np.int16], rate: int, loop: bool) -> NDArray[np.int16]:
    """Return frames to play in place of the last ones, if those would end in a click.

    A click is a jump to what follows, which is the first frame in a loop and otherwise silence. The
    result is empty if the ending is clean.
    """
    count = max(int(_DECLICK * rate), 2)
    if len(samples) < 10 * count:  # the jump in so short a loop is its timbre, as in a sawtooth
        return samples[:0]
    ending, opening = samples[-count:].astype(float), samples[:count].astype(float) * loop
    jump = opening[0] - ending[-1]
    usual_step = np.abs(np.diff([ending, opening], axis=1)).max(axis=(0, 1))
    if (np.abs(jump) <= 1.5 * usual_step).all():
        return samples[:0]
    ending += jump * np.sin(np.linspace(0, np.pi / 2, count))[:, None] ** 2
    return ending.clip(-32768, 32767).astype(np.int16)


def read_audio(path: Path) -> Audio:
    """Return the sound in a file, which is decoded again only if the file has changed."""
    require_file(path, "sound")
    version = version_of(path)
    if audio := _in_use.get(version):
        return audio
    import soundfile  # slow to import, and many games are silent

    # soundfile's own encoding of a name fails on bytes that are not in the locale's encoding.
    name = path if sys.platform == "win32" else os.fsencode(path)
    try:
        header = soundfile.info(name)
        limits.SAMPLE_RATE.check(header.samplerate, str(path))
        limits.SAMPLES.check(header.frames * header.channels, str(path))
        # Read floats, because libsndfile does not scale a float file when asked for integers.
        levels, rate = soundfile.read(name, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        reason = error.error_string.rstrip(".")
        raise BadFileError(
            f"{path} cannot be read as a sound ({reason}): save it as WAV, Ogg, FLAC or MP3"
        ) from None
    if not len(levels):
        raise BadFileError(f"{path} holds no sound")
    if levels.shape[1] > 2:
        levels = levels.mean(axis=1, keepdims=True)
    samples = (np.nan_to_num(levels) * 32768).clip(-32768, 32767).astype(np.int16)
    audio = _in_use[version] = Audio(samples, rate)
    _recent.extend([audio] * (audio.seconds < _SHORT_SOUND))
    return audio
