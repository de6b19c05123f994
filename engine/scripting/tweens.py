"""Tweens, which move fields smoothly from their values to a goal."""

import copy
import functools
import itertools
import math
import operator
from collections.abc import Hashable
from typing import Any

import esper
import numpy as np
from pyglm import glm

from engine.components import Record, Transform
from engine.components.record import Field, fields_of, owners_of, table_of
from engine.components.vector import Vector
from engine.core.errors import unknown
from engine.resources.shader_params import ParamAttributes, Params, owner_of
from engine.scripting.tasks import Pause, StandIns, Task, Tasks, Wake
from engine.scripting.timers import ROUNDING, SHORTEST, Cancel
from engine.scripting.tween_tracks import EASES, Ease, Track, trackable_field

_numbers = itertools.count()


class _Tween:
    """One call of `App.tween`."""

    task: Task  # once it has started

    def __init__(
        self, target: Any, start: float, seconds: float, ease: Ease, goals: dict[str, Any]
    ) -> None:
        self.number = next(_numbers)
        self.target, self.start, self.seconds, self.ease = target, start, seconds, ease
        self.goals = goals  # of the fields that no newer tween has taken over
        self.ends = {name: _ends(target, name, goal) for name, goal in goals.items()}
        self.tracks: dict[str, Track[_Tween]] = {}  # by field. With none, it assigns in Python
        self.progress = math.nan  # what a game's own ease gave for this frame, if it is on tracks
        self.error: Exception | None = None  # or what that raised
        self.wake: Wake | None = None

    def sleep(self, wake: Wake) -> Cancel:
        self.wake = wake
        return functools.partial(setattr, self, "wake", None)


class Tweens:
    """One level's running tweens. A new tween of a field takes it over from an older one.

    Each is a task. While `Track`s write its fields, that task sleeps until its end.
    """

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._owners: dict[tuple[Hashable, str], _Tween] = {}  # the newest, by target and field
        self._tracks: dict[Field[Any, Any], Track[_Tween]] = {}
        self._with_own_ease: dict[_Tween, None] = {}  # of those on tracks
        self._new: list[tuple[_Tween, int]] = []  # since the last frame, with their entities
        self._awake: set[_Tween] = set()  # those whose tasks run in each frame
        self.moved: set[Transform] = set()  # tweened since the physics last cleared this set

    def start(
        self,
        target: object,
        seconds: float,
        ease: str | Ease,
        goals: dict[str, Any],
        entity: int | None,
    ) -> Task:
        """Start a task that tweens the fields in `goals`. It ends with `entity`, if given."""
        if not goals:
            raise TypeError("a tween needs a field and its goal, such as position=(0, 1, 0)")
        if not callable(ease) and ease not in EASES:
            raise ValueError(unknown("ease", str(ease), EASES))
        identity: Hashable = id(target)
        if isinstance(target, Params):
            identity, target = ("params", id(owner_of(target))), ParamAttributes(target)
        curve = ease if callable(ease) else EASES[ease]
        tween = _Tween(target, self._tasks.timers.start_of(seconds), seconds, curve, goals)
        if entity is not None:
            self._new.append((tween, entity))
        tween.task = self._tasks.start(self._run(tween, identity), entity)
        return tween.task

    def copies_in(self, others: "Tweens") -> StandIns:
        """Return a coroutine for each running tween, which does the rest of it among `others`."""
        identities = {tween: identity for (identity, _), tween in self._owners.items()}
        copies = {}
        for tween, identity in identities.items():
            twin = copy.copy(tween)
            twin.goals, twin.tracks, twin.wake = dict(tween.goals), {}, None
            copies[tween.task] = others._run(twin, identity)  # noqa: SLF001
        return copies

    def advance(self) -> None:
        """Bring the fields up to the level's time. A tween whose time is up ends as a timer."""
        if not (self._tracks or self._awake or self._new):
            return
        time, due = self._tasks.time, set(self._awake)
        # The scene reports the end of an entity only if it has seen that entity.
        due.update(tween for tween, entity in self._new if not esper.entity_exists(entity))
        self._new.clear()
        for tween in list(self._with_own_ease):
            if ROUNDING < (elapsed := time - tween.start) < tween.seconds - ROUNDING:
                try:
                    tween.progress = float(tween.ease(elapsed / tween.seconds))
                except Exception as error:
                    tween.progress, tween.error = math.nan, error
        for field, track in list(self._tracks.items()):
            if not track:
                del self._tracks[field]
                continue
            written, left = track.write(time, operator.attrgetter("progress"))
            due.update(left)
            if field.table is table_of(Transform):
                self.moved.update(written)
        for tween in sorted(due, key=operator.attrgetter("number")):
            wake, tween.wake = tween.wake, None
            if wake:
                wake(None)

    async def _run(self, tween: _Tween, identity: Hashable) -> None:
        tasks, start, seconds = self._tasks, tween.start, tween.seconds
        self._take_fields(tween, identity)
        try:
            while tween.goals and (elapsed := tasks.time - start) < seconds - ROUNDING:
                if tween.error:
                    raise tween.error
                for name in list(tween.goals) if elapsed > ROUNDING else ():
                    progress = tween.ease(elapsed / seconds)
                    self._assign(tween, name, _between(*tween.ends[name], progress))
                await Pause(tween.sleep)
            if tween.goals and seconds >= SHORTEST:
                # That time is already past. Resuming at it lets the next wait count from there.
                await tasks.sleep_until(start + seconds)
            for name, goal in list(tween.goals.items()):
                self._assign(tween, name, goal)
        finally:
            for name in list(tween.goals):
                self._release(tween, identity, name)
            self._awake.discard(tween)
            self._with_own_ease.pop(tween, None)

    def _take_fields(self, tween: _Tween, identity: Hashable) -> None:
        """Take a tween's fields from older ones, and put it on tracks if they all allow it."""
        target, fields = tween.target, {}
        for name in tween.goals:
            if older := self._owners.get((identity, name)):
                self._release(older, identity, name)
                if not older.goals:
                    self._awake.add(older)  # to end
            self._owners[identity, name] = tween
            if field := trackable_field(target, name):
                fields[name] = field
        if len(fields) < len(tween.goals) or tween.seconds < SHORTEST:
            self._awake.add(tween)
            return
        for name, field in fields.items():
            if field not in self._tracks:
                self._tracks[field] = Track(field)
            first, last = tween.ends[name]
            ends = [first, last] if isinstance(first, float) else [*first, *last]
            tween.tracks[name] = self._tracks[field]
            tween.tracks[name].add(tween, tween.start, tween.seconds, tween.ease, target, ends)
        if tween.ease not in EASES.values():
            self._with_own_ease[tween] = None

    def _release(self, tween: _Tween, identity: Hashable, name: str) -> None:
        del tween.goals[name], self._owners[identity, name]
        if name in tween.tracks:
            tween.tracks.pop(name).remove(tween)

    def _assign(self, tween: _Tween, name: str, value: object) -> None:
        setattr(tween.target, name, value)
        if isinstance(tween.target, Transform) and tween.seconds >= SHORTEST:
            self.moved.add(tween.target)


def _ends(target: object, name: str, goal: object) -> tuple[Any, Any]:
    """Return what a field reads as now, and what it will read as at `goal`.

    The goal is assigned once and the old value put back, so that the field validates and converts
    it now.
    """
    if not hasattr(target, name):
        raise AttributeError(_no_such_field(target, name))
    start = getattr(target, name)
    setattr(target, name, goal)
    end = getattr(target, name)
    setattr(target, name, start)
    if not (_is_numeric(start) and _is_numeric(end)):
        raise TypeError(f"{name} cannot be tweened from {start!r} to {goal!r}: they are no numbers")
    # The game may change its own list in place meanwhile.
    return (start[:], end[:]) if type(start) is type(end) is list else (start, end)


def _is_numeric(value: object) -> bool:
    return isinstance(value, float | Vector | glm.quat) or np.asarray(value).dtype.kind in "if"


def _between(start: Any, end: Any, progress: float) -> object:
    """Return the value at an eased progress, which is 0 at `start` and 1 at `end`."""
    if isinstance(start, glm.quat):
        return glm.slerp(start, end, progress)
    first, last = np.asarray(start), np.asarray(end)
    value = first + (last - first) * progress
    # Rounding must not carry a colour past 1; an ease of the game's own may overshoot.
    if 0 <= progress <= 1:
        value = value.clip(np.minimum(first, last), np.maximum(first, last))
    parts = value.tolist()
    return parts if isinstance(start, int | float) or not first.ndim else _as_type_of(start, parts)


def _no_such_field(target: object, name: str) -> str:
    kind = type(target).__name__
    if isinstance(target, Transform) and (owners := owners_of(name)):
        return f"a {kind} has no {name}: tween the entity's {' or '.join(owners)}, from app.get"
    known = [it for it in dir(target) if it[0] != "_" and not callable(getattr(target, it))]
    return unknown(
        f"{kind} field", name, fields_of(target) if isinstance(target, Record) else known
    )


def _as_type_of(sample: object, parts: list[float]) -> object:
    """Return `parts` as the same type as `sample`, so that a game's own field keeps its type."""
    if isinstance(sample, np.ndarray):
        return np.array(parts)
    kind: Any = type(sample)
    return kind(*parts) if hasattr(sample, "_fields") else kind(parts)
