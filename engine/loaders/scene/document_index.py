"""Finds an entry's children, and who shares its components, without a search of the document."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from engine.components import Record
from engine.loaders.scene.format import Fields


class _Entry(Protocol):
    components: dict[type[Record], Fields | None]

    @property
    def parent(self) -> int | None: ...


class DocumentIndex:
    """Lists every child and every holder that an entry has had, and checks them when it is asked.

    Whoever changes an entry calls `note`. Each table is built when it is first needed.
    """

    def __init__(self, entries: Mapping[int, _Entry]) -> None:
        self._entries = entries
        self._children: dict[int, dict[int, None]] | None = None
        # By the address of a component's fields: its one holder so far, or all of them.
        self._holders: dict[type[Record], dict[int, int | set[int]]] = {}
        self._changed: set[int] = set()

    def note(self, entities: Iterable[int]) -> None:
        """Note that these entries are new, or may have another parent or other components."""
        self._changed.update(entities)

    def children(self, parent: int) -> list[int]:
        """Return the entities whose entries have this parent, deleted or not, oldest first."""
        self._catch_up()
        if self._children is None:
            self._children = {}
            self._add_children(self._entries)
        entries, known = self._entries, self._children.get(parent, ())
        return sorted(it for it in known if it in entries and entries[it].parent == parent)

    def sharers(self, kind: type[Record], fields: Fields) -> list[int]:
        """Return the entities whose entries hold this very dict, or none if only one ever did."""
        self._catch_up()
        if kind not in self._holders:
            self._holders[kind] = {}
            self._add_holders(kind, self._entries)
        entries, known = self._entries, self._holders[kind].get(id(fields))
        if not isinstance(known, set):
            return []
        return [it for it in known if it in entries and entries[it].components.get(kind) is fields]

    def maybe_shared(self, kind: type[Record]) -> set[int]:
        """Return the addresses of such fields that more than one entry has held."""
        self.sharers(kind, {})
        return {address for address, it in self._holders[kind].items() if isinstance(it, set)}

    def _catch_up(self) -> None:
        if self._changed:
            changed, self._changed = self._changed & self._entries.keys(), set()
            self._add_children(changed)
            for kind in self._holders:
                self._add_holders(kind, changed)

    def _add_children(self, entities: Iterable[int]) -> None:
        if (children := self._children) is not None:
            for entity in entities:
                if (parent := self._entries[entity].parent) is not None:
                    children.setdefault(parent, {})[entity] = None

    def _add_holders(self, kind: type[Record], entities: Iterable[int]) -> None:
        holders, entries = self._holders[kind], self._entries
        for entity in entities:
            if (fields := entries[entity].components.get(kind)) is not None:
                known = holders.setdefault(id(fields), entity)
                if isinstance(known, set):
                    known.add(entity)
                elif known != entity:
                    holders[id(fields)] = {known, entity}
