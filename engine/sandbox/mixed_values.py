"""Finds the components that all the selected entities have, and the fields in which they differ."""

import contextlib
from typing import Any

import numpy as np

from engine.components import COMPONENTS, Label, Material, MeshRef, Record, Sprite, Transform
from engine.components.record import table_of
from engine.maths.arrays import Ints, Mask
from engine.sandbox.editor_state import EditorState
from engine.sandbox.euler import euler_angles
from engine.sandbox.selection import find_rows
from engine.world import journal

_CELLS_A_FRAME = 100_000  # of a larger selection, each frame compares only some of the fields
_FEW = 200
_ROUNDING = 1e-6


class MixedValues:
    """Compares the selected entities. Call `begin_frame` before the rest."""

    def __init__(self, state: EditorState) -> None:
        self._state = state
        self._entities: Ints = np.zeros(0, np.int64)
        self._shared: dict[type, tuple[int, bool]] = {}  # with the count of all that have it
        self._mixed: dict[tuple[type, str], Mask] = {}  # the longest unchecked first
        self._last_step: object = None

    def begin_frame(self) -> None:
        entities = self._state.selection.entities
        if entities is not self._entities:
            self._entities, self._shared, self._mixed = entities, {}, {}
        due = list(self._mixed)
        if len(entities) > _FEW:  # a game's own components are compared one by one, so seldom
            last_step = self._state.edits.history.last_step
            if last_step is not self._last_step:
                self._last_step = last_step
                self._mixed = {key: it for key, it in self._mixed.items() if key[0] in COMPONENTS}
            due = [key for key in due if key[0] in COMPONENTS]
        for key in due[: max(_CELLS_A_FRAME // max(len(entities), 1), 1)]:
            del self._mixed[key]

    def is_shared(self, kind: type) -> bool:
        """Return whether every selected entity has a component that the active one has."""
        if len(self._entities) == 1:
            return True
        holders = journal.entities_by_type().get(kind, set())
        if self._shared.get(kind, (-1,))[0] != len(holders):
            if kind in COMPONENTS:
                # A Sprite or a Label is drawn through rows of these, and has no such components.
                lacking = (Sprite, Label) if kind in (MeshRef, Material) else ()
                is_shared = bool(self._rows(kind).all())
                is_shared &= not any(self._rows(it).any() for it in lacking)
            else:
                is_shared = holders.issuperset(self._entities.tolist())
            self._shared[kind] = len(holders), is_shared
        return self._shared[kind][1]

    def mixed(self, kind: type, name: str) -> Mask:
        """Return whether a field differs: once, or for each of its numbers or Euler angles."""
        if (kind, name) not in self._mixed:
            self._mixed[kind, name] = self._compare(kind, name)
        return self._mixed[kind, name]

    def forget(self, kind: type, name: str) -> None:
        self._mixed.pop((kind, name), None)

    def cells(self, kind: type[Record], name: str) -> Any:
        """Return a field's stored values, with a row for each selected entity."""
        return table_of(kind).columns[name].take(self._rows(kind), axis=0)

    def _rows(self, kind: type[Record]) -> Ints:
        return find_rows(self._state.scene, self._entities, kind)

    def _compare(self, kind: type, name: str) -> Mask:
        if not (kind in COMPONENTS and name in table_of(kind).columns):
            held = (journal.component_of(it, kind) for it in self._entities.tolist())
            first = next(values := (getattr(it, name, None) for it in held))
            return np.array([not all(_is_equal(first, it) for it in values)])
        cells = self.cells(kind, name).reshape(len(self._entities), -1)
        differs = np.array([_differs(column) for column in cells.T])
        if kind is Transform and name == "rotation":
            angles = euler_angles(cells if differs.any() else cells[:1])
            return np.array([np.ptp(column) > 1e3 * _ROUNDING for column in angles.T])
        return differs


def _differs(column: Any) -> bool:
    if column.dtype.kind != "f":
        return bool((column != column[0]).any())
    if np.isnan(column[0]):  # which stands for None
        return not np.isnan(column).all()
    return not np.ptp(column) <= _ROUNDING


def _is_equal(first: Any, second: Any) -> bool:
    with contextlib.suppress(ValueError, TypeError):
        return first is second or bool(np.all(first == second))
    return False
