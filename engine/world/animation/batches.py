"""Keeps each Animator, and each AnimationLayer, in the batch for its model and its clips."""

from typing import NamedTuple

import numpy as np

from engine.components import AnimationLayer, Animator, Transform
from engine.components.animation import library_of
from engine.components.clip_library import ClipLibrary
from engine.components.model import Model
from engine.components.record import table_of
from engine.core.errors import WorldError
from engine.maths.arrays import Ints
from engine.world.animation.batch import AnimationBatch, Playback
from engine.world.animation.clip_set import ClipSet
from engine.world.changes import WriteCursor
from engine.world.instances import Instance, Instanced, instance_of
from engine.world.scene import Scene

_SPREAD = np.array([0x2545F4914F6CDD1D, 0x1B873593CC9E2D51])  # odd, so no two values collide


class _Choice(NamedTuple):
    """All that a `ClipSet` is made from."""

    model: Model
    library: ClipLibrary | None
    root_motion: str | bool


class _Member(NamedTuple):
    instance: Instance  # held, so that no other takes the same hash
    slot: int
    choice: _Choice


class Batches:
    """Follows the Animators and layers that come, go, or change their library or root motion."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._batches: dict[_Choice, AnimationBatch] = {}
        self._clip_sets: dict[_Choice, ClipSet] = {}  # kept for as long as their model is animated
        self._members: dict[int, _Member] = {}  # by a key made of the instance and the choice
        self._keys: Ints = np.zeros(0, np.int64)
        self._layers: Ints | None = None  # the layers' entities, over those of their Animators
        self._edits = WriteCursor(Animator)
        self._revision: int | None = None  # the scene's, when every Animator was in its batch

    def sync(self, *, is_strict: bool) -> list[AnimationBatch]:
        """Return the batches. What is wrong raises if `is_strict`, and is otherwise left out."""
        if self._revision != self._scene.revision or self._edits.has_writes():
            self._follow_animators(is_strict=is_strict)
        if len(self._scene.slots_with(AnimationLayer)) or self._layers is not None:
            self._assign_layers(is_strict=is_strict)
        return list(self._batches.values())

    def _follow_animators(self, *, is_strict: bool) -> None:
        scene, slots = self._scene, self._scene.slots_with(Animator)
        self._revision = None
        self._edits.skip()
        if len(slots) or self._batches:
            for batch in self._batches.values():
                batch.forget_fields()
            rows, columns = scene.rows(Animator)[slots], table_of(Animator).columns
            keys = scene.values(Instanced, slots)["instance"]
            keys += columns["library"][rows] * _SPREAD[:1]
            keys += columns["root_motion"][rows] * _SPREAD[1:]
            if keys.tobytes() != self._keys.tobytes():
                self._regroup(slots, keys, is_strict=is_strict)
        if len(self._keys) == len(slots):
            self._revision = scene.revision

    def _regroup(self, slots: Ints, keys: Ints, *, is_strict: bool) -> None:
        joining, is_valid = dict[int, _Member](), np.ones(len(keys), bool)
        for at in np.flatnonzero(~np.isin(keys, self._keys)).tolist():
            instance = instance_of(int(self._scene.entities[slots[at]]))
            if instance and instance.model.is_missing:  # which the editor has said
                is_valid[at] = False
                continue
            try:
                joining[int(keys[at])] = self._member(int(slots[at]))
            except WorldError:
                if is_strict:
                    raise
                is_valid[at] = False
        keys = keys[is_valid]
        leaving = {key: self._members.pop(key) for key in np.setdiff1d(self._keys, keys).tolist()}
        playbacks = self._playbacks_of_movers(leaving, joining)
        left = {it.choice: self._batches[it.choice] for it in leaving.values()}
        layers = {at: it for old in left.values() for at, it in old.layers.playbacks() if playbacks}
        for batch in left.values():
            batch.keep(keys)
        by_choice: dict[_Choice, list[tuple[int, int, Instance]]] = {}
        for key, (instance, slot, choice) in joining.items():
            by_choice.setdefault(choice, []).append((key, slot, instance))
        for choice, members in by_choice.items():
            if choice not in self._batches:
                self._batches[choice] = AnimationBatch(self._scene, self._clip_sets[choice])
            self._batches[choice].add(members)
        self._batches = {choice: batch for choice, batch in self._batches.items() if batch}
        models = {choice.model for choice in self._batches}
        self._clip_sets = {it: clips for it, clips in self._clip_sets.items() if it.model in models}
        self._members, self._keys = self._members | joining, keys
        if self._layers is not None:
            self._layers = keys[:0]  # the players' rows have moved
            self._assign_layers(is_strict=False)
        for batch in (self._batches[choice] for choice in by_choice if playbacks):
            batch.layers.resume(layers)
            batch.resume(playbacks)

    def _member(self, slot: int) -> _Member:
        entity, animator = int(self._scene.entities[slot]), self._scene.component(slot, Animator)
        if not (animator and (instance := instance_of(entity))):
            raise WorldError(
                f"entity {entity} has an Animator, which belongs on an entity whose MeshRef is "
                "a model file"
            )
        choice = _Choice(instance.model, library_of(animator), animator.root_motion)
        if choice not in self._clip_sets:
            self._clip_sets[choice] = ClipSet(*choice)
        return _Member(instance, slot, choice)

    def _playbacks_of_movers(
        self, leaving: dict[int, _Member], joining: dict[int, _Member]
    ) -> dict[int, Playback]:
        """Return, by slot, the playbacks of the instances that only change batch."""
        new = {it.instance: it.choice for it in joining.values()}
        moves: dict[tuple[_Choice, bool], set[int]] = {}
        for key, (instance, _, old) in leaving.items():
            if instance in new:  # with another root, the same time in a clip is another pose
                moves.setdefault((old, old[2] != new[instance][2]), set()).add(key)
        return {
            slot: playback
            for (choice, jumps), keys in moves.items()
            for slot, playback in self._batches[choice].playbacks(keys, as_held_pose=jumps)
        }

    def _assign_layers(self, *, is_strict: bool) -> None:
        scene, slots = self._scene, self._scene.slots_with(AnimationLayer)
        entities = scene.entities[slots]
        parents = table_of(Transform).columns["parent"][scene.rows(Transform)[slots]]
        layers = np.array([entities, np.where(scene.rows(Animator)[slots], entities, parents)])
        if self._layers is not None and np.array_equal(layers, self._layers):
            return
        members: dict[AnimationBatch, list[tuple[int, int]]] = {}
        players = {
            owner: (batch, player)
            for batch in self._batches.values()
            for player, owner in enumerate(scene.entities[batch.slots].tolist())
        }
        for entity, owner in sorted(layers.T.tolist()):
            if owner in players:
                members.setdefault(players[owner][0], []).append((entity, players[owner][1]))
            elif is_strict:
                raise WorldError(
                    f"entity {entity} has an AnimationLayer, which belongs beside an Animator or "
                    "on a child of its entity"
                )
            else:
                layers = layers[:0]  # so that the next frame looks again
        for batch in self._batches.values():
            batch.layers.assign(members.get(batch, []))
        self._layers = layers if len(slots) else None
