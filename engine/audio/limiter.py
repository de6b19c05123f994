"""A look-ahead peak limiter, which turns a loud mix down so that it does not clip."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]  # (frames, channels), with full scale at 1

LOOK_AHEAD = 128  # frames
_RELEASE = 30  # decibels a second: slow enough not to follow the waves of a bass note


class Limiter:
    """Keeps a stereo stream within full scale, and delays it by `LOOK_AHEAD` frames.

    A stream that is within full scale passes unchanged.
    """

    def __init__(self, rate: int) -> None:
        self._release = 10 ** (_RELEASE / 20 * LOOK_AHEAD / rate)
        self._delayed: Samples = np.zeros((LOOK_AHEAD, 2), np.float32)
        self._gain = 1.0

    def process(self, block: Samples) -> Samples:
        """Limit the next block, whose length is a multiple of `LOOK_AHEAD`."""
        stream = np.concatenate([self._delayed, block])
        output, self._delayed = stream[:-LOOK_AHEAD], stream[-LOOK_AHEAD:]
        peaks = np.abs(stream).reshape(-1, 2 * LOOK_AHEAD).max(axis=1)
        # The gain between two segments must suit both, so that the ramp across each is safe.
        gains = [self._gain]
        for peak in np.maximum(peaks[:-1], peaks[1:]).tolist():
            gains.append(min(1 / max(peak, 1), gains[-1] * self._release))
        self._gain = gains[-1]
        if min(gains) < 1:
            segments = np.arange(len(output)) / LOOK_AHEAD
            output *= np.interp(segments, np.arange(len(gains)), gains)[:, None]
        return output
