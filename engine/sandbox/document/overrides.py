"""Lists what a copy of a prefab has changed, and takes such changes back."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import esper
import numpy as np
from slimgui import imgui

from engine.components import COMPONENTS, MeshRef, Record, Transform
from engine.components.entity_field import entity_fields
from engine.components.model import Prefab
from engine.components.record import clones
from engine.components.transform import transform_of
from engine.loaders.scene.document import Entry
from engine.loaders.scene.entity_fields import remapped_copy
from engine.loaders.scene.parts import modelled_values
from engine.sandbox import theme
from engine.sandbox.document_edit import DocumentEdit
from engine.sandbox.editor_state import EditorState
from engine.sandbox.edits import is_frozen
from engine.sandbox.gui import printable
from engine.sandbox.outliner_rows import label_of
from engine.sandbox.selection import family
from engine.world import instances, journal

_MOST_SHOWN = 12


class Override(NamedTuple):
    """One change to a part: to a field, or with no `name`, a component added or removed."""

    entity: int
    kind: type
    name: str | None


class Copy(NamedTuple):
    """One placed prefab, with the entries of its parts and of the parts of those."""

    root: int
    path: Path
    entries: dict[int, Entry]

    def overrides(self, only: int | None = None) -> Iterator[Override]:
        for entity, entry in self.entries.items():
            if only not in (None, entity) or not esper.entity_exists(entity):
                continue
            for kind, fields in entry.components.items():
                names = fields if fields is not None and entry.is_modelled(kind) else [None]
                yield from (Override(entity, kind, name) for name in names)
            for own in entry.own | entry.overridden:
                changed = entry.overridden.get(own)
                yield from (
                    Override(entity, own, it) for it in ([None] if changed is None else changed)
                )


def copy_holding(state: EditorState, entity: int) -> Copy | None:
    """Return the outermost copy of a prefab that an entity is the root or a part of."""
    roots = journal.entities_by_type().get(instances.Instanced, ())
    found, member = None, entity
    for above in _roots_over(state, entity):
        instance = instances.instance_of(above) if above in roots else None
        if instance and (above == entity or member in instance.entities):
            member = above
            found = (above, instance.model.path) if isinstance(instance.model, Prefab) else found
    if found is None:
        return None
    root, path = found
    document = next((it for it in state.authoring.documents() if root in it.entries), None)
    if document:
        document.add_missing_parts([root])
    known = document.entries if document else state.capture().entities([root])
    members = [root]
    for member in members:  # which grows
        parts = known[member].parts
        members += [it for it in parts.entities.tolist() if it in known] if parts else []
    return Copy(root, path, {it: known[it] for it in members[1:]})


def revert(state: EditorState, copy: Copy, overrides: list[Override]) -> None:
    """Make parts follow the prefab again, as one undo step."""

    def subject(override: Override) -> object:
        component = journal.component_of(override.entity, override.kind)
        return (id(component), override.name) if override.name else override

    chosen = set(map(subject, overrides))  # parts that share a component go back together
    overrides = [it for it in copy.overrides() if subject(it) in chosen]

    def drop(edit: DocumentEdit) -> None:
        for override in overrides:
            edit.drop_override(*override)

    reverted = set(overrides)
    with state.edits.history.group("revert"):
        for it in overrides:
            if not esper.entity_exists(it.entity):  # it went with a mesh that was reverted
                continue
            if issubclass(it.kind, COMPONENTS):
                _revert_engines(state, copy.entries[it.entity], it, reverted)
            else:
                _revert_own(state, it)
        state.edits.history.do("revert", lambda: None, lambda: None, drop)


def place_afresh(state: EditorState, copy: Copy) -> None:
    """Give a copy new parts, the deleted ones too. What was put under the old ones stays."""
    with state.edits.history.group("place afresh"):
        for entity in family(state.scene, np.array([copy.root, *copy.entries])).tolist():
            transform = transform_of(entity)
            if transform and entity not in copy.entries and transform.parent in copy.entries:
                state.edits.reparent(entity, copy.root)
        state.edits.put(copy.root, MeshRef, MeshRef(copy.path))
    state.selected = copy.root


class OverridePanel:
    """Heads the inspector with the selection's prefab and its changes. `open_file` opens that."""

    def __init__(self, state: EditorState, open_file: Callable[[Path], object]) -> None:
        self._state, self._open_file = state, open_file
        self._copy: Copy | None = None
        self._overrides: list[Override] = []
        self._has_deletions = False
        self._made_for: object = None

    def show(self) -> None:
        state, entity = self._state, self._state.selected
        if self._made_for != (made_for := (entity, state.authoring.revision)):
            self._made_for, self._copy = made_for, copy_holding(state, entity) if entity else None
            if copy := self._copy:
                self._overrides = list(copy.overrides(None if entity == copy.root else entity))
                self._has_deletions = not all(map(esper.entity_exists, copy.entries))
        if not (copy := self._copy):
            return
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("A copy of" if entity == copy.root else "A part of")
        imgui.same_line()
        imgui.text_colored(theme.GUIDE, printable(copy.path.name))
        with state.showing_errors():
            if _button_after("Open"):
                self._open_file(copy.path)
            if self._overrides and _button_after("Revert all"):
                revert(state, copy, self._overrides)
            self._show_overrides(copy, is_root=entity == copy.root)
            if self._has_deletions and entity == copy.root:
                imgui.align_text_to_frame_padding()
                imgui.text("Some parts are deleted")
                if _button_after("Place afresh"):
                    place_afresh(state, copy)
        imgui.separator()

    def _show_overrides(self, copy: Copy, *, is_root: bool) -> None:
        for index, it in enumerate(itertools.islice(self._overrides, _MOST_SHOWN)):
            if imgui.button(f"Revert##{index}"):
                revert(self._state, copy, [it])
            imgui.same_line()
            is_there = journal.component_of(it.entity, it.kind) is not None
            change = f".{it.name}" if it.name else " added" if is_there else " removed"
            imgui.text(f"{label_of(it.entity)}: " * is_root + printable(it.kind.__name__ + change))
        if (more := len(self._overrides) - _MOST_SHOWN) > 0:
            imgui.text_disabled(f"and {more:,} more")


def _button_after(label: str) -> bool:
    imgui.same_line()
    return imgui.button(f"{label}##prefab")


def _roots_over(state: EditorState, entity: int) -> Iterator[int]:
    """Yield an entity, and those whose models may hold it. It may have been moved out of them."""
    known = next((it.entries for it in state.authoring.documents() if entity in it.entries), None)
    if known is None:
        yield from _ancestry(entity)
        return
    yield entity
    while entity in known and (part_of := known[entity].part_of):
        yield (entity := part_of.root)


def _ancestry(entity: int | None) -> Iterator[int]:
    while entity is not None:
        yield entity
        entity = transform.parent if (transform := transform_of(entity)) else None


def _revert_engines(
    state: EditorState, entry: Entry, override: Override, reverted: set[Override]
) -> None:
    entity, kind, name = override
    if not (entry.part_of and (instance := instances.instance_of(entry.part_of.root))):
        return
    root, _, number = entry.part_of
    part, live = instance.model.parts[number], journal.component_of(entity, kind)
    values = modelled_values(instance, root, number, kind) or {}
    given = instance.given(part, kind)
    changed = {Override(entity, kind, it) for it in entry.components.get(kind) or ()}
    is_last = not name or changed <= reverted
    if is_last and given and given is instance.inherited.get(kind):
        state.edits.put(entity, kind, given)
        return
    if name and live:
        state.edits.assign(live, name, values[name])
        return
    pattern: Record | None = part.get(kind)
    fresh = clones([pattern])[0] if pattern else None
    for field in ("parent",) if kind is Transform else entity_fields(kind) if fresh else ():
        setattr(fresh, field, values[field])
    state.edits.put(entity, kind, fresh)


def _revert_own(state: EditorState, override: Override) -> None:
    entity, kind, name = override
    given = journal.component_of(entity, instances.FromPrefab)
    pristine = remapped_copy(given.own.get(kind), {}) if given else None
    live = journal.components_of(entity).get(kind)
    if not (name and live is not None and hasattr(pristine, name)):
        state.edits.put(entity, kind, pristine)
    elif is_frozen(live):
        state.edits.assign_frozen(entity, live, name, getattr(pristine, name))
    else:
        state.edits.assign(live, name, getattr(pristine, name))
