"""Chooses which of the playing sounds get a voice in the mixer."""

from collections.abc import Callable

import numpy as np

from engine.audio.mixer import Controls, Mixer, Voice
from engine.maths.arrays import Floats, Ints

MAX_VOICES = 64
_TAIL = 0.5  # seconds that a voice may go on after its sound's end, since the device lags the game


class VoicePool:
    """Keeps a voice for each of the loudest sounds, by the caller's own keys."""

    def __init__(self) -> None:
        self._mixer: Mixer | None = None
        self._voices: dict[int, Voice] = {}
        self._tails: list[tuple[float, Voice]] = []  # with the seconds that each has left

    def update(
        self,
        mixer: Mixer,
        keys: Ints,
        loudness: Floats,
        controls_of: Callable[[int], Controls],
        new_voice: Callable[[int, Controls], Voice],
    ) -> None:
        """Start, adjust and stop voices. Both functions take an index into `keys`."""
        if mixer is not self._mixer:
            self.stop_all()
            self._mixer = mixer
        loudest = np.argsort(-loudness, kind="stable")[:MAX_VOICES]
        chosen = dict(zip(keys[loudest].tolist(), loudest.tolist(), strict=True))
        for key in self._voices.keys() - chosen.keys():
            self.stop(key)
        started = []
        for key, index in chosen.items():
            voice, controls = self._voices.get(key), controls_of(index)
            # After a stall the device is ahead, and may have ended a sound that now is to loop.
            if voice and not (voice.has_ended and controls.loop):
                voice.controls = controls
            else:
                started.append(voice := new_voice(index, controls))
                self._voices[key] = voice
        mixer.play(started)

    def stop(self, key: int) -> None:
        if voice := self._voices.pop(key, None):
            voice.stop()

    def let_finish(self, key: int) -> None:
        """Free a key whose sound has reached its end, and let the device play what is left."""
        if voice := self._voices.pop(key, None):
            self._tails.append((_TAIL, voice))

    def advance(self, dt: float) -> None:
        """Count down the finishing voices by `dt` seconds, and stop those whose time is up."""
        for left, voice in self._tails:
            if left <= dt:
                voice.stop()
        self._tails = [(left - dt, voice) for left, voice in self._tails if left > dt]

    def stop_all(self) -> None:
        for key in list(self._voices):
            self.stop(key)
        self.advance(_TAIL)
