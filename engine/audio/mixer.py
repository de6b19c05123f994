"""The mixer: it resamples the voices that are playing and sums them into one stereo stream."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.audio.limiter import Limiter, Samples
from engine.maths.arrays import Floats
from engine.resources.audio import Audio

RATE = 48_000  # frames a second
BLOCK = 768  # frames mixed at a time. A change of gain is ramped over one block: 16 ms

_TRACKS_AT_ONCE = 16  # few enough for the arrays to stay in the processor's cache
_FRAMES = np.arange(BLOCK)
_RAMP = ((_FRAMES + 1) / BLOCK).astype(np.float32)[:, None]


class Controls(NamedTuple):
    """How a voice is played."""

    gains: tuple[float, float] = (1, 1)  # left and right
    pitch: float = 1
    loop: bool = False
    paused: bool = False
    downmix: bool = False  # a stereo file is heard as one channel


class Voice:
    """One playback of an Audio, from `seconds` into it. Assign `controls` at any time."""

    def __init__(self, audio: Audio, controls: Controls, seconds: float = 0) -> None:
        self.audio, self.controls = audio, controls
        self.is_stopped = False
        # The rest is written by the thread that mixes.
        self.has_ended = False
        self.position = seconds * audio.rate  # in the Audio's frames
        # From its beginning a sound keeps its attack. From anywhere else it fades in.
        self.routing = _routing(audio, controls, is_muted=seconds > 0)

    def stop(self) -> None:
        """Fade out over the next block, and leave the mixer."""
        self.is_stopped = True


class Mixer:
    """Mixes on demand. One thread may `play` and control voices while another calls `read`."""

    def __init__(self) -> None:
        self._voices: list[Voice] = []
        self._lock = threading.Lock()  # for that list
        self._limiter = Limiter(RATE)
        self._unread: Samples = np.zeros((0, 2), np.float32)

    def play(self, voices: Iterable[Voice]) -> None:
        """Start these voices on the same frame of the stream."""
        with self._lock:
            self._voices += voices

    def read(self, frames: int) -> Samples:
        """Return the next frames of the stream, as left and right columns."""
        blocks = [self._unread]
        for _ in range(len(self._unread), frames, BLOCK):
            blocks.append(self._limiter.process(self._mix_block()))
        stream = np.concatenate(blocks)
        self._unread = stream[frames:]
        return stream[:frames]

    def _mix_block(self) -> Samples:
        with self._lock:
            voices = self._voices = [voice for voice in self._voices if not voice.has_ended]
            voices = voices.copy()
        # Each channel of each audible voice is one track. They are resampled in batches.
        windows, starts, steps, gains, length = [], [], [], [], 0
        for voice in voices:
            controls, audio, is_stopped = voice.controls, voice.audio, voice.is_stopped
            before, after = voice.routing, _routing(audio, controls, is_muted=is_stopped)
            step = controls.pitch * audio.rate / RATE
            is_audible = any(map(any, before + after))
            if is_audible:
                first, fraction = divmod(voice.position, 1)
                # Interpolation reads one frame before each position and two after it.
                count = int(fraction + step * BLOCK) + 4
                window = audio.window(int(first) - 1, count, loop=controls.loop)
                for channel, old, new in zip(window.T, before, after, strict=True):
                    windows.append(channel)
                    starts.append(length + fraction)
                    steps.append(step)
                    gains.append((*old, *new))
                    length += count
            voice.routing = after
            if is_audible or not controls.paused:
                voice.position += step * BLOCK
            if controls.loop:
                voice.position %= len(audio.samples)
            voice.has_ended = is_stopped or voice.position > len(audio.samples)
        if not windows:
            return np.zeros((BLOCK, 2), np.float32)
        samples = np.concatenate(windows, dtype=np.float32)
        weights = np.array(gains, np.float32) / 32768
        sums = np.zeros((BLOCK, 4), np.float32)  # left and right, with the old gains and the new
        for track in range(0, len(windows), _TRACKS_AT_ONCE):
            part = slice(track, track + _TRACKS_AT_ONCE)
            positions = np.multiply.outer(steps[part], _FRAMES) + np.array(starts[part])[:, None]
            sums += np.einsum("tg,tf->gf", weights[part], _interpolate(samples, positions)).T
        mixed: Samples = sums[:, :2] + (sums[:, 2:] - sums[:, :2]) * _RAMP
        return mixed


def _routing(audio: Audio, controls: Controls, *, is_muted: bool) -> list[tuple[float, float]]:
    """Return the left and right gains of each of the Audio's channels."""
    left, right = (0, 0) if controls.paused or is_muted else controls.gains
    if audio.samples.shape[1] == 1:
        return [(left, right)]
    return [(left / 2, right / 2)] * 2 if controls.downmix else [(left, 0), (0, right)]


def _interpolate(samples: Samples, positions: Floats) -> Samples:
    """Return the samples at `positions`, by Catmull-Rom interpolation. 0 is `samples[1]`."""
    whole = positions.astype(np.intp)
    t = (positions - whole).astype(np.float32)
    a, b, c, d = (samples[tap:].take(whole) for tap in range(4))
    cubic, square = 3 * (b - c) + d - a, 2 * a - 5 * b + 4 * c - d
    curve: Samples = b + 0.5 * t * (c - a + t * (square + t * cubic))
    return curve
