"""Finds the collision layers that a world uses, and warns about names that look misspelt."""

import difflib
import warnings
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from engine.components import Character, Collider
from engine.components.physics import DEFAULT_LAYER
from engine.components.record import fields_of, table_of
from engine.core.errors import GloamWarning, WorldError
from engine.maths.arrays import Ints
from engine.physics.solver import MOST_LAYERS, Layers
from engine.world.scene import Scene

_KINDS = Collider, Character


class LayerNames:
    """Knows which layers one world's colliders have been on."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._known = {DEFAULT_LAYER}
        self._checked: set[str] = set()  # names that are not known, against all those that are
        self._reported: set[str] = set()

    def in_use(self) -> set[str]:
        """Return the layers that are used or ignored. Raises `WorldError` if there are too many."""
        scene = self._scene
        layers, ignored = self._named_in(np.concatenate([scene.slots_with(it) for it in _KINDS]))
        if len(names := layers | ignored) > MOST_LAYERS:
            raise WorldError(
                f"a world can have {MOST_LAYERS} collision layers at once, but its Colliders and "
                f"Characters name {len(names)}: {', '.join(sorted(names))}"
            )
        if not layers <= self._known:
            self._known, self._checked = self._known | layers, set()
        self.check_spelling(ignored)
        return names

    def has_news(self, slots: Ints, reserved: Collection[str]) -> bool:
        """Return whether these slots are on a new layer, or name one that is not `reserved`."""
        layers, ignored = self._named_in(slots)
        return not (layers <= self._known and all(it in reserved for it in layers | ignored))

    def check_spelling(self, names: Iterable[str]) -> None:
        """Warn about a layer that nothing has been on, if its name is nearly that of another.

        Any other is taken for the layer of things that have not been spawned yet.
        """
        for name in sorted(set(names) - self._known - self._checked - self._reported):
            self._checked.add(name)
            if meant := next((it for it in sorted(self._known) if _is_typo(name, it)), None):
                self._reported.add(name)
                message = f"nothing is on the collision layer {name!r}: did you mean {meant!r}?"
                warnings.warn(message, GloamWarning, stacklevel=2)

    def _named_in(self, slots: Ints) -> tuple[set[str], set[str]]:
        """Return the layers that these slots are on, and those that they ignore."""
        ignored = {name for names in self._values_of("ignores", slots) for name in names}
        return {DEFAULT_LAYER, *self._values_of("layer", slots)}, ignored

    def _values_of(self, name: str, slots: Ints) -> list[Any]:
        """Return the different values that a field has in the slots' Colliders and Characters."""
        values: list[Any] = []
        for kind in _KINDS:
            if table_of(kind).held.get(name):
                rows = self._scene.rows(kind)[slots]
                rows = rows[rows > 0]
                firsts = np.unique(table_of(kind).columns[name][rows], return_index=True)[1]
                field: Any = fields_of(kind)[name]
                values += map(field.at, rows[firsts].tolist())
        return values


def layers_of(*components: Collider | Character | None) -> Layers:
    """Return the first layer that is not the default, and all the layers that any ignores."""
    present = [it for it in components if it]
    layer = next((it.layer for it in present if it.layer != DEFAULT_LAYER), DEFAULT_LAYER)
    return Layers(layer, tuple(sorted({name for it in present for name in it.ignores})))


def _is_typo(name: str, known: str) -> bool:
    name, known = name.casefold(), known.casefold()
    if name != known and any(map(str.isdigit, name + known)):  # "team 1" and "team 2" differ
        return False
    is_shuffled = len(name) > 3 and sorted(name) == sorted(known)
    return is_shuffled or difflib.SequenceMatcher(None, name, known).ratio() > 0.8
