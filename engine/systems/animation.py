"""Plays the animation clips that Animators ask for."""

import contextlib
import functools
from typing import Any

import esper
import msgspec
import numpy as np

from engine.components import Animator, Record
from engine.components.model import Model
from engine.components.record import table_of
from engine.core.errors import WorldError
from engine.core.saved_state import EntityRef
from engine.loaders.scene.parts import Labels
from engine.maths.arrays import Ints
from engine.world.animation_batch import AnimationBatch, Playback, clip_names
from engine.world.instances import Instance, Instanced, instance_of
from engine.world.scene import Scene

_Label = str | list[str | int]


class SavedPlayback(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A `Playback` in a scene file, where parts go by their labels."""

    entity: EntityRef
    clip: str | tuple[str, ...] | None
    time: float
    loop: bool
    faded: float | None = None
    old_clip: str | tuple[str, ...] | None = None
    old_time: float = 0
    old_loop: bool = True
    held: tuple[tuple[_Label, str, tuple[float, ...]], ...] = ()
    edited: tuple[tuple[_Label, str], ...] = ()


class AnimationState(msgspec.Struct, forbid_unknown_fields=True):
    """The animation system's part of a save."""

    playbacks: list[SavedPlayback]


class AnimationSystem(esper.Processor):
    """Writes the Transforms and Morphs of models' parts. A later processor may adjust the pose."""

    state_type = AnimationState

    def __init__(self, scene: Scene) -> None:
        self._scene, self._follower = scene, scene.follow()
        self.forget()

    def forget(self) -> None:
        """Drop all that is kept about the current world."""
        self._batches: dict[Model, AnimationBatch] = {}
        self._members: dict[int, Instance] = {}  # held, so that no other takes the same hash
        self._keys: Ints = np.zeros(0, np.int64)

    def process(self, dt: float) -> None:
        slots = self._sync()
        if not len(slots):
            return
        now = self._scene.values(Animator, slots)
        rows = self._scene.rows(Animator)[slots]
        table_of(Animator).write("time", rows, now["time"] + dt * now["speed"])
        for batch in self._batches.values():
            batch.pose(dt)

    def posed_fields(self) -> set[tuple[Record, str]]:
        """Return each component and field name that still has the value that a clip gave it."""
        self._sync(is_strict=False)
        return {field for batch in self._batches.values() for field in batch.posed_fields()}

    def snapshot(self) -> AnimationState | None:
        """Return the playback state that the Animators do not hold, or None if there is none."""
        self._sync(is_strict=False)
        saved, labels = [], functools.cache(Labels)
        for model, batch in self._batches.items():
            for slot, playback in batch.playbacks():
                label = labels(model).of
                held = tuple((label(part), field, it) for part, field, it in playback.held)
                edited = tuple((label(part), field) for part, field in playback.edited)
                entity = EntityRef(int(self._scene.entities[slot]))
                saved.append(SavedPlayback(entity, *playback[:-2], held, edited))
        saved.sort(key=lambda playback: playback.entity.entity)
        return AnimationState(saved) if saved else None

    def restore(self, state: AnimationState) -> None:
        """Resume the saved playbacks, once their entities have been loaded."""
        self._sync(is_strict=False)
        playbacks: dict[Model, dict[int, Playback]] = {}
        labels = functools.cache(Labels)
        for saved in state.playbacks:
            entity = saved.entity.entity
            slot, instance = self._scene.slot_of(entity), instance_of(entity)
            if slot is None or not instance or (model := instance.model) not in self._batches:
                continue
            if {*clip_names(saved.clip), *clip_names(saved.old_clip)} - model.clips.numbers.keys():
                continue  # a new export has lost a clip, so the Animator starts afresh
            held, edited = (_numbered(labels(model), it) for it in (saved.held, saved.edited))
            fields = msgspec.structs.astuple(saved)[1:-2]
            playbacks.setdefault(model, {})[slot] = Playback._make([*fields, held, edited])
        for model, by_slot in playbacks.items():
            self._batches[model].resume(by_slot)

    def _sync(self, *, is_strict: bool = True) -> Ints:
        """Follow the Animators that came and went, and return their slots.

        An Animator with no model raises if `is_strict`, and is otherwise left for the next frame.
        """
        scene = self._scene
        scene.sync()
        if self._follower.take().reset:
            self.forget()
        slots = scene.slots_with(Animator)
        if not is_strict:
            slots = slots[scene.rows(Instanced)[slots] != 0]
        if len(slots) or self._batches:
            keys = scene.values(Instanced, slots)["instance"]
            if not np.array_equal(keys, self._keys):
                self._update_batches(slots, keys)
        return slots

    def _update_batches(self, slots: Ints, keys: Ints) -> None:
        """Move model instances into and out of their models' batches. `keys` are their hashes."""
        joining: dict[Model, list[tuple[int, Instance]]] = {}
        for slot in slots[~np.isin(keys, self._keys)].tolist():
            entity = int(self._scene.entities[slot])
            if not (instance := instance_of(entity)):
                raise WorldError(
                    f"entity {entity} has an Animator, which belongs on an entity whose MeshRef is "
                    "a model file"
                )
            joining.setdefault(instance.model, []).append((slot, instance))
        for model, members in joining.items():
            self._batches.setdefault(model, AnimationBatch(self._scene, model)).add(members)
            self._members |= {hash(instance): instance for _, instance in members}
        leaving = np.setdiff1d(self._keys, keys).tolist()
        for model in {self._members.pop(key).model for key in leaving}:
            self._batches[model].keep(keys)
            if not self._batches[model]:
                del self._batches[model]
        self._keys = keys


def _numbered(labels: Labels, rows: tuple[tuple[Any, ...], ...]) -> tuple[tuple[Any, ...], ...]:
    """Replace the label that starts each row by its part's number."""
    found = []
    for label, *rest in rows:
        with contextlib.suppress(ValueError):  # a new export may have lost the part
            found.append((labels.number(label), *rest))
    return tuple(found)
