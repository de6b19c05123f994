"""Turns Rapier's collision events into the pairs of entities that met and parted."""

from collections.abc import Mapping
from typing import NamedTuple

import rapier3d as rapier

from engine.core.saved_state import EntityRef
from engine.physics.solver.handles import EntityPair, Handle, Key, Part
from engine.physics.solver.snapshot import TouchesSnapshot, to_collider_key, to_number


class Touches(NamedTuple):
    """The pairs of entities whose colliders met or parted in a step."""

    changes: list[tuple[EntityPair, bool]]  # True for a meeting
    crossings: list[EntityPair]  # that did both


class _Touch(NamedTuple):
    entities: EntityPair
    is_reported: bool
    bodies: list[Handle]  # whose `contacts` count it
    since: int  # the step that it began in


class TouchTracker:
    """Collects Rapier's collision events, and knows which colliders are touching."""

    def __init__(self, parts: dict[Key, Part]) -> None:
        self.collector, self._parts = rapier.ChannelEventCollector(), parts
        self._steps = 0
        self._unread: list[tuple[Key, Key, bool]] = []  # True for a meeting
        self._touching: dict[frozenset[Key], _Touch] = {}

    def drain(self) -> Touches:
        """Return what happened since the last call, and keep each body's `contacts` up to date."""
        self._collect()
        self._steps += 1
        touches, started, events, self._unread = Touches([], []), set(), self._unread, []
        for one, other, met in events:
            key = frozenset((one, other))
            if met == (key in self._touching):
                continue
            if not met:
                touch = self._touching.pop(key)
                touches.crossings.extend([touch.entities] if key in started else [])
            elif one in self._parts and other in self._parts:
                touch = self._touching[key] = _touch(
                    self._parts[one], self._parts[other], self._steps
                )
                started.add(key)
            else:
                continue
            for body in touch.bodies:
                body.contacts += 1 if met else -1
            if touch.is_reported:
                touches.changes.append((touch.entities, met))
        return touches

    def is_new(self, colliders: frozenset[Key]) -> bool:
        """Return whether two colliders were apart until the last step, or the one before."""
        return colliders not in self._touching or self._steps - self._touching[colliders].since < 2

    def snapshot(self) -> TouchesSnapshot:
        self._collect()
        saved = TouchesSnapshot(
            [], self._steps, [(to_number(a), to_number(b), it) for a, b, it in self._unread]
        )
        for keys, ((one, other), is_reported, bodies, since) in self._touching.items():
            rows = [it.row for it in bodies if not it.is_removed]
            numbers = sorted(map(to_number, keys))
            saved.touching.append(
                (numbers, EntityRef(one), EntityRef(other), is_reported, rows, since)
            )
        return saved

    def restore(self, saved: TouchesSnapshot, bodies: Mapping[int, Handle]) -> None:
        self.collector.drain_collision_events()
        self._steps = saved.steps
        self._unread = [(to_collider_key(a), to_collider_key(b), it) for a, b, it in saved.unread]
        self._touching = {
            frozenset(map(to_collider_key, numbers)): _Touch(
                (one.entity, other.entity), is_reported, [bodies[it] for it in rows], since
            )
            for numbers, one, other, is_reported, rows, since in saved.touching
        }

    def _collect(self) -> None:
        events = self.collector.drain_collision_events()
        self._unread += [(it.collider1, it.collider2, it.started) for it in events]


def _touch(one: Part, other: Part, step: int) -> _Touch:
    entities = one.entity, other.entity
    if not (one.trigger or other.trigger):
        return _Touch(entities, True, [one.body, other.body], step)
    # A Character finds its own triggers, a step or two before its capsule does.
    return _Touch(entities, "character" not in (one.body.kind, other.body.kind), [], step)
