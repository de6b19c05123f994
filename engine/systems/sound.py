"""Starting, placing and ending Sounds."""

from dataclasses import dataclass

import esper
import numpy as np

from engine import poses
from engine.arrays import Ints
from engine.components import Sound, Transform
from engine.frame import Stage
from engine.platform.speakers import Speakers, Voice
from engine.resources.audio import Audio
from engine.scripting.levels import Levels
from engine.world.changes import Changes
from engine.world.scene import Scene

_LATENCY = 0.3  # seconds that a voice is kept past its end, for the driver to finish


@dataclass
class _Playing:
    sound: Sound
    audio: Audio
    voice: Voice | None
    ignores_pause: bool  # it began in one
    elapsed: float = 0


class SoundSystem(esper.Processor):
    """Keeps time by the frames, so that a Sound ends alike with speakers and with none."""

    def __init__(
        self, scene: Scene, stage: Stage, levels: Levels, speakers: Speakers | None
    ) -> None:
        self._scene, self._stage, self._levels, self._speakers = scene, stage, levels, speakers
        self._playing: dict[int, _Playing] = {}  # by slot
        self._ending: list[tuple[float, Voice]] = []
        self.forget()

    def forget(self) -> None:
        for slot in list(self._playing):
            self._stop(slot)
        while self._ending:
            self._ending.pop()[1].stop()
        self._restarts, self._bookmark = self._scene.restarts, 0
        self._changes: Changes | None = None

    def process(self, dt: float) -> None:
        scene = self._scene
        if self._restarts != scene.restarts:
            self.forget()
        if self._changes or len(scene.having(Sound)):
            self._changes = self._changes or scene.follow(Sound)
            self._advance(self._stage.dt)
            self._take_in(np.flatnonzero(self._changes.take()))
            if self._speakers and self._playing:
                self._place()

    def _advance(self, dt: float) -> None:
        for left, voice in self._ending:
            if left <= dt:
                voice.stop()
        self._ending = [(left - dt, voice) for left, voice in self._ending if left > dt]
        for slot, playing in list(self._playing.items()):
            sound = playing.sound
            playing.elapsed += dt * sound.pitch * (not self._is_held(playing))
            if sound.loop:
                playing.elapsed %= playing.audio.seconds
            elif playing.elapsed >= playing.audio.seconds:
                del self._playing[slot]
                self._ending += [(_LATENCY, playing.voice)] if playing.voice else []
                if Sound._table.stamps_of["playing"].times[sound._row] < self._bookmark:
                    sound.playing = False

    def _let_pass(self, slot: int) -> None:
        """What `app.play` made goes when its sound ends or is stopped."""
        entity, passing = int(self._scene.entities[slot]), self._levels.current.passing_sounds
        if entity in passing:
            passing.remove(entity)
            esper.delete_entity(entity)

    def _take_in(self, changed: Ints) -> None:
        scene, stamps = self._scene, Sound._table.stamps_of["playing"]
        slots = scene.having(Sound)
        restarted = slots[stamps.written_since(self._bookmark, scene.rows(Sound)[slots])].tolist()
        self._bookmark = stamps.bookmark()
        is_relevant = (scene.rows(Sound)[changed] > 0) | np.isin(changed, list(self._playing))
        for slot in {*restarted, *changed[is_relevant].tolist()}:
            sound, playing = scene.component(slot, Sound), self._playing.get(slot)
            audio = sound._audio() if sound and sound.playing else None
            if playing and (slot in restarted or (playing.sound, playing.audio) != (sound, audio)):
                self._stop(slot)
            if sound and not sound.playing:
                self._let_pass(slot)
            if sound and audio and slot not in self._playing:
                heard = audio.mono if scene.rows(Transform)[slot] else audio
                voice = self._speakers(heard) if self._speakers else None
                self._playing[slot] = _Playing(sound, audio, voice, self._levels.current.paused)

    def _place(self) -> None:
        scene, slots = self._scene, np.array(list(self._playing))
        ear = scene.matrices[scene.ensure_camera()]
        basis = np.array(poses.orientation(poses.from_array(ear)))
        ways = (scene.matrices[slots, :, 3] - ear[:, 3]) @ basis
        ways *= scene.rows(Transform)[slots, None] > 0
        fields = scene.values(Sound, slots)
        distances = np.linalg.norm(ways, axis=1)
        gains = fields["volume"] * fields["radius"] / np.maximum(distances, fields["radius"])
        directions = ways / np.maximum(distances, 1)[:, None]  # or the driver would fade it too
        for playing, gain, way in zip(self._playing.values(), gains, directions, strict=True):
            assert playing.voice is not None
            sound, held = playing.sound, self._is_held(playing)
            playing.voice.adjust(float(gain), sound.pitch, way.tolist(), loop=sound.loop, held=held)

    def _stop(self, slot: int) -> None:
        if voice := self._playing.pop(slot).voice:
            voice.stop()

    def _is_held(self, playing: _Playing) -> bool:
        is_paused = self._levels.current.paused and not playing.ignores_pause
        return is_paused or not self._stage.speed
