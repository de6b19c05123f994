"""Starts, pans and ends the playback of Sound components."""

import collections
from typing import Annotated

import esper
import msgspec
import numpy as np

from engine.audio.mixer import Controls, Mixer, Voice
from engine.audio.panning import stereo_gains
from engine.audio.voices import VoicePool
from engine.components import Sound, Transform
from engine.components.sound import audio_of
from engine.core.clock import Clock
from engine.core.editor_overrides import EditorOverrides
from engine.core.saved_state import EntityRef
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.platform.speakers import Speakers
from engine.resources.audio import Audio
from engine.scripting.level import CurrentLevel
from engine.world import active_cameras, engine_owned
from engine.world.scene import Scene

_PLAYING = (Sound, "playing")  # a write restarts the sound
_PLAYBACK = np.dtype(
    [
        ("length", float),  # of the file in seconds, or 0 where nothing plays
        ("seconds", float),  # into the file
        ("is_new", bool),  # it starts in this frame
        ("ignores_pause", bool),  # it started during a pause, as a menu's click does
    ]
)


class SavedSound(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The playback position of one Sound, as a save stores it."""

    entity: EntityRef
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0.0
    is_new: bool = False
    ignores_pause: bool = False
    despawn: bool = False  # `app.play` made the entity, which goes when the sound ends


class SoundState(msgspec.Struct, forbid_unknown_fields=True):
    """The sound system's part of a save."""

    playing: list[SavedSound]


class SoundSystem(esper.Processor):
    """Plays each Sound component, and tells the mixer how loud it is in each ear.

    It keeps time by the frames and not by the device, so a game runs the same with no speakers.
    """

    state_type = SoundState

    def __init__(
        self,
        scene: Scene,
        clock: Clock,
        overrides: EditorOverrides,
        current: CurrentLevel,
        speakers: Speakers | None,
    ) -> None:
        self._scene, self._current_level, self._speakers = scene, current, speakers
        self._clock, self._overrides = clock, overrides
        self._voices = VoicePool()
        self.volume = 1.0  # the player's, from 0 to 1
        self._follower = scene.follow(Sound, _PLAYING)
        self.forget()

    def forget(self) -> None:
        """Stop every sound, and drop all that is kept about the current world."""
        self._voices.stop_all()
        self._playing: dict[int, tuple[Sound, Audio]] = {}  # by slot
        self._playback = np.zeros(0, _PLAYBACK)  # by slot
        self._stopped: list[int] = []  # entities, until those of `app.play` are deleted
        self._loaded: set[int] = set()  # entities of `app.play` that a save has just brought

    def process(self, dt: float) -> None:
        if not self._follow_changes():
            return
        if self._loaded:
            self._merge_loaded()
        self._advance(self._clock.dt)
        self._despawn_stopped()
        if self._speakers and self._playing and (mixer := self._speakers.mixer()):
            self._mix(mixer)

    def snapshot(self) -> SoundState | None:
        """Return the state that the components do not hold, or None if there is none."""
        self._catch_up()
        passing, saved = self._current_level.level.one_shot_sounds, []
        for slot in self._playing:
            entity = int(self._scene.entities[slot])
            _, seconds, is_new, ignores_pause = self._playback[slot].item()
            despawn = entity in passing
            if despawn or not is_new:  # otherwise the component alone describes it
                saved.append(SavedSound(EntityRef(entity), seconds, is_new, ignores_pause, despawn))
        saved.sort(key=lambda sound: sound.entity.entity)
        return SoundState(saved) if saved else None

    def restore(self, state: SoundState) -> None:
        """Resume the saved sounds, once their entities have been loaded."""
        self._catch_up()
        scene = self._scene
        for saved in state.playing:
            entity = saved.entity.entity
            if (slot := scene.slot_of(entity)) is None or slot not in self._playing:
                continue
            length = self._playback["length"][slot]
            self._playback[slot] = length, saved.seconds, saved.is_new, saved.ignores_pause
            if saved.despawn:
                parts = (scene.component(slot, kind) for kind in (Sound, Transform))
                engine_owned.add_engine_owned(entity, *filter(None, parts))
                self._current_level.level.one_shot_sounds.add(entity)
                self._loaded.add(entity)

    def _catch_up(self) -> None:
        """Take in what the game has changed since this system last ran."""
        self._scene.sync()
        self._scene.propagate_transforms()
        self._follow_changes()

    def _follow_changes(self) -> bool:
        """Start and stop playback to match the components. Return False if there never were any."""
        scene, has_sounds = self._scene, len(self._scene.slots_with(Sound))
        if not (has_sounds or len(self._playback)):
            return False
        if (changes := self._follower.take()).reset:
            self.forget()
            if not has_sounds:
                return False
        if len(self._playback) < len(scene):
            self._playback = grown(self._playback, len(scene))
        written = changes.written_to_any([Sound, _PLAYING])
        changed = np.flatnonzero(changes.added | changes.removed | written)
        is_relevant = (scene.rows(Sound)[changed] > 0) | (self._playback["length"][changed] > 0)
        for slot in changed[is_relevant].tolist():
            if changes.written[_PLAYING][slot]:
                self._stop(slot)
            sound = scene.component(slot, Sound)
            audio = audio_of(sound) if sound and sound.playing else None
            if self._playing.get(slot) != (sound, audio):
                self._stop(slot)
                if sound and audio:
                    self._playing[slot] = sound, audio
                    self._playback[slot] = audio.seconds, 0, True, False
                elif sound and not sound.playing:
                    self._stopped.append(int(scene.entities[slot]))
        return True

    def _stop(self, slot: int) -> None:
        self._playing.pop(slot, None)
        self._playback["length"][slot] = 0
        self._voices.stop(slot)

    def _merge_loaded(self) -> None:
        """Let a sound that the game has played again take over from the saved one.

        A `setup` that starts its music and also loads a save must not have the music twice.
        """
        scene, passing = self._scene, self._current_level.level.one_shot_sounds
        loaded, own = [], collections.defaultdict(list)
        for slot, (sound, audio) in sorted(self._playing.items(), reverse=True):
            place = scene.component(slot, Transform)
            key = audio, sound.loop, place and tuple(place.position)
            if (entity := int(scene.entities[slot])) in self._loaded:
                loaded.append((key, slot, entity))
            elif entity in passing:
                own[key].append(slot)
        for key, slot, entity in loaded:
            if own[key]:
                self._playback[twin := own[key].pop()] = self._playback[slot]
                self._voices.stop(twin)
                self._stop(slot)
                self._stopped.append(entity)
        self._loaded = set()

    def _advance(self, dt: float) -> None:
        """Move every playback position on, and end the sounds that have finished."""
        self._voices.advance(dt)
        slots = self._playing_slots()
        now, fields = self._playback[slots], self._scene.values(Sound, slots)
        is_running = ~(now["is_new"] | self._are_paused(slots))
        now["seconds"] += dt * fields["pitch"] * is_running
        now["seconds"] %= np.where(fields["loop"], now["length"], np.inf)
        now["ignores_pause"][now["is_new"]] = self._current_level.level.paused
        now["is_new"] = False
        self._playback[slots] = now
        for slot in slots[now["seconds"] >= now["length"]].tolist():
            self._playing[slot][0].playing = False
            self._voices.let_finish(slot)
            self._stop(slot)
            self._stopped.append(int(self._scene.entities[slot]))

    def _despawn_stopped(self) -> None:
        """Delete the entities of `app.play` whose sounds have ended or were stopped."""
        passing = self._current_level.level.one_shot_sounds
        for entity in passing.intersection(self._stopped):
            if self._scene.slot_of(entity) not in self._playing:
                passing.remove(entity)
                if esper.entity_exists(entity):
                    esper.delete_entity(entity)
        self._stopped = []

    def _mix(self, mixer: Mixer) -> None:
        """Give the mixer's voices to the loudest sounds, and set their gains and pitches."""
        slots = self._playing_slots()
        fields, is_paused = self._scene.values(Sound, slots), self._are_paused(slots)
        is_spatial = self._scene.rows(Transform)[slots] > 0
        spatial_gains = stereo_gains(self._offsets_from_camera(slots), fields["radius"])
        gains = np.where(is_spatial[:, None], spatial_gains, 1) * fields["volume"][:, None]
        gains *= self.volume**2  # so that the steps of a slider sound even
        columns = fields["pitch"], fields["loop"], is_paused, is_spatial

        def controls_of(index: int) -> Controls:
            return Controls(tuple(gains[index].tolist()), *(it.item(index) for it in columns))

        def new_voice(index: int, controls: Controls) -> Voice:
            slot = int(slots[index])
            return Voice(self._playing[slot][1], controls, self._playback["seconds"].item(slot))

        loudness = np.linalg.norm(gains, axis=1) * ~is_paused
        self._voices.update(mixer, slots, loudness, controls_of, new_voice)

    def _offsets_from_camera(self, slots: Ints) -> Floats:
        camera = active_cameras.ensure_camera(self._scene)
        listener = self._scene.matrices[camera]
        basis = np.array(glm_helpers.orientation(glm_helpers.from_array(listener)))
        offsets: Floats = (self._scene.matrices[slots, :, 3] - listener[:, 3]) @ basis
        return offsets

    def _playing_slots(self) -> Ints:
        slots = self._scene.slots_with(Sound)
        playing: Ints = slots[self._playback["length"][slots] > 0]
        return playing

    def _are_paused(self, slots: Ints) -> Mask:
        by_game = self._current_level.level.paused & ~self._playback["ignores_pause"][slots]
        paused: Mask = by_game | (not self._overrides.speed)
        return paused
