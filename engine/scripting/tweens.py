"""Tweens, which move fields smoothly from their values to a goal."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from pyglm import glm

from engine.components import Record, Transform
from engine.components.record import fields_of, owners_of
from engine.core.errors import unknown
from engine.resources.shader_params import ParamAttributes, Params, owner_of
from engine.scripting.tasks import Task, Tasks
from engine.scripting.timers import ROUNDING, SHORTEST

Ease = Callable[[float], float]
EASES: dict[str, Ease] = {
    "smooth": lambda t: t * t * (3 - 2 * t),
    "linear": lambda t: t,
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
}


class Tweens:
    """One level's running tweens. A new tween of a field takes it over from an older one."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._owners: dict[Hashable, object] = {}  # by target and field: the newest tween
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
        interpolators = {name: _interpolator(target, name, goal) for name, goal in goals.items()}
        curve = ease if callable(ease) else EASES[ease]
        run = self._run(target, identity, seconds, curve, interpolators, goals)
        return self._tasks.start(run, entity)

    async def _run(
        self,
        target: object,
        identity: Hashable,
        seconds: float,
        ease: Ease,
        interpolators: dict[str, Callable[[float], object]],
        goals: dict[str, Any],
    ) -> None:
        start = self._tasks.timers.start_of(seconds)
        keys = {name: (identity, name) for name in interpolators}
        self._owners |= dict.fromkeys(keys.values(), interpolators)

        def owned() -> list[str]:
            return [name for name, key in keys.items() if self._owners.get(key) is interpolators]

        try:
            while owned() and (elapsed := self._tasks.time - start) < seconds - ROUNDING:
                for name in owned() if elapsed > ROUNDING else ():
                    self._assign(
                        target, name, interpolators[name](ease(elapsed / seconds)), seconds
                    )
                await self._tasks.sleep(0)
            if owned() and seconds >= SHORTEST:
                # That time is already past. Resuming at it lets the next wait count from there.
                await self._tasks.sleep_until(start + seconds)
            for name in owned():
                self._assign(target, name, goals[name], seconds)
        finally:
            for name in owned():
                del self._owners[keys[name]]

    def _assign(self, target: object, name: str, value: object, seconds: float) -> None:
        setattr(target, name, value)
        if isinstance(target, Transform) and seconds >= SHORTEST:
            self.moved.add(target)


def _interpolator(target: object, name: str, goal: object) -> Callable[[float], object]:
    """Return a function from eased progress (0 to 1) to a field's value on its way to `goal`.

    The goal is assigned once and the old value put back, so that the field validates and converts
    it now.
    """
    if not hasattr(target, name):
        raise AttributeError(_no_such_field(target, name))
    start = getattr(target, name)
    setattr(target, name, goal)
    end = getattr(target, name)
    setattr(target, name, start)
    if isinstance(start, glm.quat):
        return lambda progress: glm.slerp(start, end, progress)
    first, last = np.asarray(start), np.asarray(end)
    if not {first.dtype.kind, last.dtype.kind} <= set("if"):
        raise TypeError(f"{name} cannot be tweened from {start!r} to {goal!r}: they are no numbers")
    low, high = np.minimum(first, last), np.maximum(first, last)

    def at(progress: float) -> object:
        value = first + (last - first) * progress
        # Rounding must not carry a colour past 1; an ease of the game's own may overshoot.
        parts = (value.clip(low, high) if 0 <= progress <= 1 else value).tolist()
        return (
            parts if isinstance(start, int | float) or not first.ndim else _as_type_of(start, parts)
        )

    return at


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
