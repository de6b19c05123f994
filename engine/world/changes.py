"""Tells each reader of the scene what has changed since that reader last asked.

```python
follower = scene.follow(Material, (Sound, "playing"))
...
changes = follower.take()  # once a frame
if changes.reset:
    ...  # drop all that was kept by slot
for slot in np.flatnonzero(changes.added | changes.written[Material]):
    ...
```

Every follower has a record of its own, so the order in which readers run does not matter.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.components import Record
from engine.components.record import table_of
from engine.maths.arrays import Ints, Mask, grown

if TYPE_CHECKING:
    from engine.world.scene import Scene

# A component class, or a class and the name of one field. A field with `has_own_ticks` is followed
# only by name. All the other fields of a class share their ticks, and are reported together.
WriteKey = type[Record] | tuple[type[Record], str]

_RARE = 8  # a component is rare if the scene has this many slots for each row of its table


@dataclass(slots=True)
class Changes:
    """What changed between two calls of `Follower.take`.

    Each mask has an element for every slot. Followers share masks, so a reader must not edit one.
    An entity that gains, loses or replaces a component counts as removed and then added again.
    """

    # This is the first call, or the esper world was switched or cleared. Slots mean other entities
    # now, so the reader must drop what it kept. Every entity is reported as added and moved, and
    # every followed component as written.
    reset: bool
    added: Mask  # an entity came into the slot; it may have left since
    removed: Mask  # an entity left the slot, which is now free or has been filled again
    removed_entities: Sequence[int]  # the entities that left, if `Scene.follow` was asked for them
    moved: Mask  # the world matrix was updated, as it is for every added or removed slot
    reshaped: Mask  # the moved slots in which more than the translation may have changed
    written: Mapping[WriteKey, Mask]  # a field was assigned, even if to the value that it had
    only_moves: bool = False  # if so, `added`, `removed` and `written` are known to be all false

    def written_to_any(self, keys: Iterable[WriteKey]) -> Mask:
        """Return the slots in which at least one of these components or fields was written."""
        return functools.reduce(np.logical_or, [self.written[key] for key in keys])


class WriteCursor:
    """One reader's place in the change ticks of a component or a field."""

    def __init__(self, key: WriteKey) -> None:
        if isinstance(key, tuple):
            self.kind, self._ticks = key[0], table_of(key[0]).ticks_of[key[1]]
        else:
            self.kind, self._ticks = key, table_of(key).ticks
        self._last_seen_tick = self._ticks.advance()

    def has_writes(self) -> bool:
        """Return whether any row of the table was written since the last `take` or `skip`."""
        return self._ticks.latest >= self._last_seen_tick

    def take(self, rows: Ints) -> Mask:
        """Return which of `rows` were written since the last `take` or `skip`."""
        since, ticks = self._last_seen_tick, self._ticks
        had_writes, self._last_seen_tick = ticks.latest >= since, ticks.advance()
        return ticks.written_since(since, rows) if had_writes else np.zeros(len(rows), bool)

    def signature(self) -> object:
        """Return a value that stands for the rows which `take` would find. It takes nothing."""
        if not self.has_writes():
            return None
        self._ticks.advance()
        return self._ticks.signature_since(self._last_seen_tick)

    def skip(self) -> None:
        """Pass over all that has been written so far."""
        self._last_seen_tick = self._ticks.advance()


class Follower:
    """Collects the scene's changes for one reader. `Scene.follow` makes it.

    Its memory is bounded by the number of slots however long the reader waits, except for
    `removed_entities`.
    """

    def __init__(self, scene: "Scene", keys: Iterable[WriteKey], *, list_removed: bool) -> None:
        self._scene, self._lists_removed = scene, list_removed
        self._cursors = {key: WriteCursor(key) for key in keys}
        self._is_reset, self._has_notes = True, False
        self._removed_entities: list[int] = []
        self._last_moved: Mask | None = None  # as noted since the last `take`
        # While nothing changes, `take` returns this object, and every mask is its all-false one.
        self._no_changes = self._empty_changes(0)
        self._added = self._removed = self._moved = self._reshaped = self._no_changes.moved

    def has_changes(self) -> bool:
        """Return whether `take` may have anything to report. This reads no array."""
        if self._is_reset or self._has_notes:
            return True
        return any(map(WriteCursor.has_writes, self._cursors.values()))

    def take(self) -> Changes:
        """Return what changed since the last call.

        An entity is reported once `Scene.sync` has seen it, and a move once
        `Scene.propagate_transforms` has. This calls neither.
        """
        if self._is_reset:
            return self._take_everything()
        written = self._no_changes.written
        for key, cursor in self._cursors.items():
            if cursor.has_writes():
                written = {**written, key: self._take_writes(cursor)}
        if not self._has_notes and written is self._no_changes.written:
            return self._no_changes
        added, removed, removed_entities = self._added, self._removed, self._removed_entities
        moved, reshaped = self._moved, self._reshaped
        only_moves = added is self._no_changes.added and written is self._no_changes.written
        self._clear()
        return Changes(
            False, added, removed, removed_entities, moved, reshaped, written, only_moves
        )

    # The scene calls the four that follow. Until a reset is taken there is nothing to note, since
    # it reports everything. So a follower that is never read costs next to nothing.

    def note_reset(self) -> None:
        """Record that the scene was emptied."""
        self._is_reset, self._no_changes = True, self._empty_changes(0)
        self._clear()

    def note_growth(self, length: int) -> None:
        """Lengthen the masks to the scene's new number of slots."""
        if self._is_reset:
            return
        self._no_changes = self._empty_changes(length)
        self._added, self._removed = grown(self._added, length), grown(self._removed, length)
        self._moved, self._reshaped = grown(self._moved, length), grown(self._reshaped, length)

    def note_entities(self, added: Ints, removed: Ints, removed_entities: Ints) -> None:
        """Record the slots that entities came into, the slots that they left, and which left."""
        if self._is_reset:
            return
        if self._added is self._no_changes.added:
            self._added, self._removed = np.zeros((2, len(self._added)), bool)
        self._added[added] = self._removed[removed] = True
        self._has_notes = True
        if self._lists_removed:
            self._removed_entities += removed_entities.tolist()

    def note_moves(self, moved: Mask, reshaped: Mask) -> None:
        """Record the slots whose world matrices were updated. The masks are kept, not copied."""
        if self._is_reset:
            return
        if moved is self._last_moved:  # as for a reader that is idle while the same things move
            return
        self._last_moved = moved
        if self._moved is not self._no_changes.moved:
            moved, reshaped = moved | self._moved, reshaped | self._reshaped
        self._moved, self._reshaped, self._has_notes = moved, reshaped, True

    def _clear(self) -> None:
        self._has_notes, self._removed_entities, self._last_moved = False, [], None
        self._added = self._removed = self._moved = self._reshaped = self._no_changes.moved

    def _take_everything(self) -> Changes:
        scene, written = self._scene, {}
        for key, cursor in self._cursors.items():
            written[key] = scene.rows(cursor.kind) > 0
            cursor.skip()
        self._is_reset, self._no_changes = False, self._empty_changes(len(scene))
        self._clear()
        in_use = scene.entities > 0
        return Changes(True, in_use, self._no_changes.removed, (), in_use, in_use, written)

    def _take_writes(self, cursor: WriteCursor) -> Mask:
        rows = self._scene.rows(cursor.kind)
        if _RARE * len(table_of(cursor.kind).ticks.times) >= len(rows):
            return cursor.take(rows)
        slots, written = self._scene.slots_with(cursor.kind), np.zeros(len(rows), bool)
        written[slots] = cursor.take(rows[slots])
        return written

    def _empty_changes(self, length: int) -> Changes:
        nothing = np.zeros(length, bool)
        nothing.flags.writeable = False
        written = dict.fromkeys(self._cursors, nothing)
        return Changes(False, nothing, nothing, (), nothing, nothing, written, only_moves=True)
