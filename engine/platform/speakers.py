"""Playing sounds through pyglet, which has a silent driver for a machine with no audio device."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from engine.platform.context import pyglet_module
from engine.resources.audio import Audio


class Voice:
    """One sound that is playing. It is silent until it is first adjusted."""

    def __init__(self, audio: Audio) -> None:
        media = pyglet_module("media")
        form = media.codecs.AudioFormat(audio.samples.shape[1], 16, audio.rate)
        self._source = _source_type()(audio.data, form)
        self._player = media.Player()
        self._player.queue(self._source)

    def adjust(
        self, gain: float, pitch: float, direction: Sequence[float], *, loop: bool, held: bool
    ) -> None:
        """`direction` is right, up and back from the listener. The driver only pans by it."""
        player, self._source.loops = self._player, loop
        player.volume, player.pitch, player.position = gain, pitch, tuple(direction)
        if held == player.playing and player.source:
            (player.pause if held else player.play)()

    def stop(self) -> None:
        self._player.pause()
        self._player.delete()


Speakers = Callable[[Audio], Voice]


@contextlib.contextmanager
def open_speakers() -> Iterator[Speakers | None]:
    yield Voice


@functools.cache
def _source_type() -> Any:
    base = pyglet_module("media.codecs.base")

    class Repeatable(base.StaticMemorySource):  # type: ignore[misc,name-defined]
        """pyglet's own looping waits for the next frame, which leaves a gap."""

        loops = False

        def get_queue_source(self) -> Any:
            return self

        def get_audio_data(self, num_bytes: int, compensation_time: float = 0) -> Any:
            data = bytearray(self._file.read(num_bytes))
            while self.loops and len(data) < num_bytes:
                self._file.seek(0)
                data += self._file.read(num_bytes - len(data))
            return base.AudioData(bytes(data), len(data)) if data else None

    return Repeatable
