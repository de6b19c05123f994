"""Turns Rapier's collision events into the pairs of entities that met and parted."""

from typing import Any, NamedTuple

import rapier3d as rapier

from engine.physics.solver.handles import EntityPair, Key, Part


class Touches(NamedTuple):
    """The pairs of entities whose colliders met or parted in a step."""

    changes: list[tuple[EntityPair, bool]]  # True for a meeting
    crossings: list[EntityPair]  # that did both


class TouchTracker:
    """Collects Rapier's collision events, and knows which colliders are touching."""

    def __init__(self, world: Any, parts: dict[Key, Part]) -> None:
        world.event_handler = self._events = rapier.ChannelEventCollector()
        self._parts = parts
        self._touching: dict[frozenset[Key], tuple[Part, Part]] = {}

    def drain(self) -> Touches:
        """Return what happened since the last call, and keep each body's `contacts` up to date."""
        touches, started = Touches([], []), set()
        for event in self._events.drain_collision_events():
            key = frozenset((event.collider1, event.collider2))
            if event.started == (key in self._touching):
                continue
            if not event.started:
                one, other = self._touching.pop(key)
                touches.crossings.extend([(one.entity, other.entity)] if key in started else [])
            elif all(it in self._parts for it in key):
                one, other = self._parts[event.collider1], self._parts[event.collider2]
                self._touching[key] = one, other
                started.add(key)
            else:
                continue
            if not (one.trigger or other.trigger):
                for body in (one.body, other.body):
                    body.contacts += 1 if event.started else -1
            elif "character" in (one.body.kind, other.body.kind):
                continue  # it finds its own triggers, a step or two before its capsule does
            touches.changes.append(((one.entity, other.entity), event.started))
        return touches
