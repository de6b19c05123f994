"""Makes noted edits again, in a world whose entities and classes may be other ones."""

import contextlib
import copy
import dataclasses
import enum
from collections.abc import Callable, Container, Iterable
from typing import Any

import esper
import numpy as np

from engine.components import Record, Transform
from engine.components.entity_field import entity_fields
from engine.components.fields import LiveVector
from engine.components.record import clones, fields_of, row_of, table_of
from engine.components.transform import write_parents
from engine.core.errors import GloamError
from engine.loaders.scene import hints
from engine.loaders.scene.entity_fields import links_of, remapped_copy, remapped_field
from engine.loaders.scene.format import SceneId
from engine.sandbox.document.edit_log import Note
from engine.sandbox.document_edit import Cells
from engine.sandbox.editor_state import EditorState
from engine.sandbox.edits import is_frozen, read
from engine.sandbox.selection import find_rows
from engine.world import instances, journal


class EntityMap(dict[int, int]):
    """This world's entity for each of the other's. One that has none gets a number of none."""

    def __init__(self, pairs: Iterable[tuple[int, int]] = (), *, same: bool = False) -> None:
        super().__init__(pairs)
        self._same = same  # whether the numbers are the same but for those listed

    def get(self, entity: int, default: object = None) -> int:
        return super().get(entity, entity if self._same else 2**62 + entity)

    def living(self, entity: int | None) -> int | None:
        return twin if entity and esper.entity_exists(twin := self.get(entity)) else None


class Replay:
    """Makes edits through `state`. Those to the other world's `finished` entities are skipped."""

    def __init__(self, state: EditorState, twins: EntityMap, finished: Container[int] = ()) -> None:
        self._state, self._edits = state, state.edits
        self._twins, self._finished = twins, finished
        self._classes: dict[type, type] = {}
        self.left_out = 0  # edits whose entity or component this world lacks, or that it refused

    def run(self, notes: Iterable[Note]) -> None:
        for note in notes:
            try:
                note(self)
            except (GloamError, ValueError, TypeError):
                self.left_out += 1

    def set_setting(self, name: str, value: object) -> None:
        self._edits.assign(self._state.host.settings_sources.settings, name, value)

    def set_field(self, entity: int, kind: type, name: str, value: Any, was: Any) -> None:
        """Set a field. Of a vector that `was` another, set only the numbers that differ."""
        if (twin := self._twin(entity)) is None:
            return
        if (component := journal.components_of(twin).get(self._class(kind))) is None:
            raise ValueError(kind)
        if was is not None:
            value = np.where(
                np.isclose(value, was, 1e-9, 1e-9), read(component, name), value
            ).tolist()
        elif not isinstance(component, Record):
            value = self._converted(remapped_field(kind, name, value, self._twins))
        elif type(value) is int and name in ("parent", *entity_fields(component)):
            value = self._twins.get(value)
        if is_frozen(component):
            self._edits.assign_frozen(twin, component, name, value)
        else:
            self._edits.assign(component, name, value)

    def set_cells(self, kind: type[Record], name: str, cells: Cells) -> None:
        twins = np.array([self._twin(it) or 0 for it in cells.entities.tolist()], np.int64)
        rows = find_rows(self._state.scene, twins, kind) * (twins > 0)
        new, old = cells.new[rows > 0], cells.old[rows > 0]
        if isinstance(fields_of(kind)[name], LiveVector):
            now = table_of(kind).columns[name][rows[rows > 0]]
            new = np.where(np.isclose(new, old, 1e-9, 1e-9), now, new)
        if len(new):
            self._edits.write(twins[rows > 0], kind, name, new)

    def put(self, entity: int, kind: type, component: object) -> None:
        if (twin := self._twin(entity)) is not None:
            self._edits.put(twin, self._class(kind), self._translated(component))

    def reparent(self, entity: int, parent: int | None) -> None:
        if (twin := self._twin(entity)) is not None:
            if parent and not self._twins.living(parent):
                raise ValueError(parent)
            self._edits.reparent(twin, self._twins.living(parent))

    def delete(self, entities: list[int]) -> None:
        if twins := list(filter(None, map(self._twins.living, entities))):
            self._edits.delete(twins)

    def create(self, family: dict[int, dict[type, Any]], parts: dict[int, list[int]]) -> None:
        """Make entities with copies of these components. `parts` are those of their models."""
        if not any(member in self._finished for member in family):
            self._edits.create_all("add", lambda: self._create(family, parts))

    def _create(self, family: dict[int, dict[type, Any]], parts: dict[int, list[int]]) -> list[int]:
        twins, modelled = self._twins, {part for found in parts.values() for part in found}
        made = {member: esper.create_entity() for member in family if member not in modelled}
        twins.update(made)
        copies: dict[int, object] = {}  # by the original's address, so that sharing is kept

        def fill(member: int, wanted: Callable[[object], bool]) -> None:
            for kind, it in family[member].items():
                if kind is not SceneId and wanted(it):
                    if id(it) not in copies:
                        copies[id(it)] = self._translated(it)
                    esper.add_component(twins[member], copies[id(it)], self._class(kind))

        for member in made:
            fill(member, lambda it: isinstance(it, Record) and not links_of(it))
        for root in (roots := [it for it in made if it in parts]):  # which grows
            instances.sync_parts(twins[root])
            twins.update(zip(parts[root], instances.parts_of(twins[root]), strict=False))
            roots += [part for part in parts[root] if part in parts]
        for member, twin in made.items():
            fill(member, lambda it: not isinstance(it, Record) or bool(links_of(it)))
            if old := next(
                (it for it in family[member].values() if isinstance(it, Transform)), None
            ):
                row = row_of(journal.component_of(twin, Transform) or old)
                write_parents([row], [twins.living(old.parent) or 0])
        return list(made.values())

    def _twin(self, entity: int) -> int | None:
        if entity in self._finished:
            return None
        twin = self._twins.living(entity)
        self.left_out += twin is None
        return twin

    def _translated(self, component: Any) -> Any:
        """Return a copy of a component that refers to this world's entities and classes."""
        if not isinstance(component, Record):
            with contextlib.suppress(TypeError):  # it holds what cannot be copied
                component = remapped_copy(component, self._twins)
            return self._converted(component)
        [clone] = clones([component])
        for name, target in links_of(clone).items():
            setattr(clone, name, self._twins.get(target))
        return clone

    def _converted(self, value: Any) -> Any:
        """Return a value with each instance of a game's class made one of this level's class."""
        cls = self._class(type(value))
        if isinstance(value, enum.Enum):
            return cls[value.name]
        if type(value) in (list, tuple, set):
            return cls(map(self._converted, value))
        if type(value) is dict:
            return {self._converted(key): self._converted(it) for key, it in value.items()}
        if cls is type(value):
            return value
        if hints.is_named_tuple(cls):
            return cls(*map(self._converted, value))
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        values = {it.name: getattr(value, it.name, None) for it in fields}
        converted = object.__new__(cls)
        for name, item in (values | copy.copy(getattr(value, "__dict__", {}))).items():
            object.__setattr__(converted, name, self._converted(item))
        return converted

    def _class(self, kind: type) -> Any:
        """Return the class that this level's modules define in the place of `kind`."""
        if kind not in self._classes:
            self._classes[kind] = self._state.level.imports.own_version_of(kind)
        return self._classes[kind]
