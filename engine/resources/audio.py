"""Sounds, decoded once for all that play them."""

import collections
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from engine import limits
from engine.errors import BadFileError
from engine.paths import require_file, version_of
from engine.resources.resource import Resource

_in_use: "WeakValueDictionary[object, Audio]" = WeakValueDictionary()
# Nothing holds a footstep between two steps, and it should not be decoded for each.
_recent: "collections.deque[Audio]" = collections.deque(maxlen=32)
_BRIEF = 5  # seconds


class Audio(Resource):
    def __init__(self, samples: NDArray[np.int16], rate: int) -> None:
        """`samples` has a column for each of one or two channels."""
        super().__init__()
        self.samples, self.rate = samples, rate
        self.seconds = len(samples) / rate

    @cached_property
    def mono(self) -> "Audio":
        """Only one channel can come from a place."""
        return Audio(self.samples.mean(axis=1, keepdims=True).astype(np.int16), self.rate)

    @cached_property
    def data(self) -> bytes:
        return self.samples.tobytes()


def read_audio(path: Path) -> Audio:
    require_file(path, "sound")
    version = version_of(path)
    if audio := _in_use.get(version):
        return audio
    import soundfile  # slow to import, and many games are silent

    try:
        header = soundfile.info(path)
        limits.SAMPLES.check(header.frames * header.channels, str(path))
        # As floats: asked for whole numbers, libsndfile does not scale a file of floats.
        levels, rate = soundfile.read(path, dtype="float32", always_2d=True)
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
    _recent.extend([audio] * (audio.seconds < _BRIEF))
    return audio
