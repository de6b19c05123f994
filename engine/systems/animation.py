"""Plays the animation clips that Animators ask for."""

import contextlib
from collections.abc import Callable

import esper

from engine import physics
from engine.components import Animator, Character, Record
from engine.components.record import table_of
from engine.components.stride import set_stride, stride_of
from engine.core.errors import WorldError
from engine.core.saved_state import EntityRef
from engine.loaders.scene.parts import Labels
from engine.loaders.scene.playbacks import AnimationState, SavedLayer, read_playback, saved_playback
from engine.world.animation.batch import AnimationBatch
from engine.world.animation.batches import Batches
from engine.world.animation.layers import LayerPlayback
from engine.world.animation.movers import Movers
from engine.world.journal import component_of, live_processors
from engine.world.scene import Scene


class AnimationSystem(esper.Processor):
    """Writes the Transforms and Morphs of models' parts. A later processor may adjust the pose.

    It then applies root motion, and gives `emit` the name and the entity of each clip's event.
    """

    state_type = AnimationState

    def __init__(self, scene: Scene, emit: Callable[[str, int], object] | None = None) -> None:
        self._scene, self._follower, self._emit = scene, scene.follow(moves=False), emit
        self.forget()

    def forget(self) -> None:
        """Drop all that is kept about the current world."""
        self._batches, self._movers = Batches(self._scene), Movers(self._scene)

    def process(self, dt: float) -> None:
        batches = self._sync()
        if not (batches or self._movers.driven):
            return
        fields = [batch.read() for batch in batches]  # first, since models may share an Animator
        played = [batch.play(dt, *now) for batch, now in zip(batches, fields, strict=True)]
        if (motions := [it.motion for it in played if it.motion]) or self._movers.driven:
            self._movers.move(motions, has_physics=physics.is_available())
        entities = self._scene.entities
        events = [(at, int(entities[slot]), name) for it in played for at, slot, name in it.events]
        for _, entity, name in sorted(events, key=lambda event: event[:2]):
            if self._emit and esper.entity_exists(entity):  # a handler may have destroyed it
                self._emit(name, entity)

    def plan_walks(self, ahead: float, seconds: float) -> None:
        """Give Characters their root motion, for physics steps that end `ahead` of the last frame.

        Those steps last for `seconds`.
        """
        if self._movers.driven or table_of(Animator).columns["root_motion"].any():
            is_in_use = any(it is self for it in live_processors())
            batches = self._sync(is_strict=False) if is_in_use else []
            with contextlib.suppress(WorldError):  # `process` reports it
                self._movers.plan([it.foresee(ahead) for it in batches if it.clips.paths], seconds)

    def posed_fields(self) -> set[tuple[Record, str]]:
        """Return each component and field name that still has the value that a clip gave it."""
        return {field for batch in self._sync(is_strict=False) for field in batch.posed_fields()}

    def snapshot(self) -> AnimationState | None:
        """Return the playback state that the Animators do not hold, or None if there is none."""
        state = AnimationState([])
        for batch in self._sync(is_strict=False):
            labels = Labels(batch.clips.model)
            for slot, playback in batch.playbacks():
                entity = int(self._scene.entities[slot])
                state.playbacks.append(saved_playback(entity, playback, labels))
            state.layers += [SavedLayer(EntityRef(at), *it) for at, it in batch.layers.playbacks()]
        state.playbacks.sort(key=lambda it: it.entity.entity)
        state.layers.sort(key=lambda it: it.entity.entity)
        for entity, character in sorted(self._movers.driven.items()):
            if stride := stride_of(character):
                state.strides.append((EntityRef(entity), stride))
        return state if state.playbacks else None

    def restore(self, state: AnimationState) -> None:
        """Resume the saved playbacks, once their entities have been loaded."""
        batches, scene = self._sync(is_strict=False), self._scene
        saved = {scene.slot_of(it.entity.entity): it for it in state.playbacks}
        layers = {it.entity.entity: LayerPlayback(it.voices, it.is_fresh) for it in state.layers}
        for batch in batches:
            labels, slots = Labels(batch.clips.model), saved.keys() & batch.slots.tolist()
            batch.layers.resume(layers)
            batch.resume(
                {it: read_playback(saved[it], labels) for it in batch.slots.tolist() if it in slots}
            )
        for reference, stride in state.strides:
            if character := component_of(reference.entity, Character):
                set_stride(character, stride)
                self._movers.driven[reference.entity] = character

    def _sync(self, *, is_strict: bool = True) -> list[AnimationBatch]:
        self._scene.sync()
        if self._follower.take().reset:
            self.forget()
        return self._batches.sync(is_strict=is_strict)
