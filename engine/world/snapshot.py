"""Copies the world, so that it can be put back with the same entities and component objects."""

import copy
import weakref
from collections.abc import Iterator

import esper
import numpy as np

from engine.components import Record
from engine.components.record import table_of
from engine.maths.arrays import Ints
from engine.world import journal
from engine.world.scene import Scene


class WorldSnapshot:
    """Which components each entity has, and the fields of those that are the engine's."""

    def __init__(self, scene: Scene) -> None:
        scene.sync()
        self._scene, self._entities = scene, journal.copy_entities()
        used = ((kind, scene.rows(kind)[scene.slots_with(kind)]) for kind in scene.kinds)
        self._tables = [_Rows(kind, rows) for kind, rows in used if len(rows)]

    def own_components(self) -> Iterator[object]:
        """Yield the components that may have attributes, which the snapshot does not hold."""
        for kind, entities in journal.entities_by_type().items():
            if kind not in self._scene.kinds:
                yield from (journal.components_of(entity)[kind] for entity in entities)

    def restore(self) -> None:
        """Put the world back. It takes Python only for what has changed."""
        journal.finish_deletions()
        for entity in journal.entities_unlike(self._entities):
            wanted = self._entities.get(entity)
            if journal.is_stored(entity):
                esper.delete_entity(entity, immediate=True)
            if wanted is not None:
                journal.restore_entity(entity, wanted)
        for rows in self._tables:
            rows.restore()
        self._scene.sync()
        self._scene.propagate_transforms()


class _Rows:
    """Some rows of one table. The snapshot holds their components, so none is given to another."""

    def __init__(self, kind: type[Record], rows: Ints) -> None:
        self._table, self._rows = table_of(kind), rows
        self._columns = self._table.take(rows)
        self._held = {name: dict(objects) for name, objects in self._table.held.items()}
        for name, objects in self._held.items():
            if name not in self._columns:  # it is no field, and may be changed in place
                rows_held = [row for row, it in objects.items() if not isinstance(it, weakref.ref)]
                objects.update({row: copy.copy(objects[row]) for row in rows_held})

    def restore(self) -> None:
        table, rows = self._table, self._rows
        for name, saved in self._columns.items():
            now = table.columns[name].take(rows, axis=0)
            differs = (now != saved) & ((now == now) | (saved == saved))
            changed = np.flatnonzero(differs.reshape(len(rows), -1).any(axis=1))
            if len(changed):
                table.write(name, rows[changed], saved[changed])
        for name, objects in table.held.items():
            held = self._held.get(name, {})
            suspects = [row for row, it in objects.items() if held.get(row) is not it]
            suspects += held.keys() - objects.keys()
            for row in np.intersect1d(np.array(suspects, rows.dtype), rows).tolist():
                if row in held:
                    objects[row] = held[row]
                else:
                    del objects[row]
