"""Turns the names of collision layers into the bits that Rapier filters pairs by."""

from collections.abc import Collection
from typing import Any, NamedTuple

import rapier3d as rapier

from engine.components.physics import DEFAULT_LAYER

MOST_LAYERS = 32
_EVERY_BIT = (1 << MOST_LAYERS) - 1


class Layers(NamedTuple):
    """The layer that a collider is on, and those that it passes through."""

    layer: str = DEFAULT_LAYER
    ignores: tuple[str, ...] = ()

    def meets(self, other: "Layers") -> bool:
        """Return whether neither ignores the other."""
        return self.layer not in other.ignores and other.layer not in self.ignores


class LayerBits:
    """Gives a bit to each layer that is in use."""

    def __init__(self) -> None:
        self.bits = {DEFAULT_LAYER: 0}
        self._groups: dict[Layers, Any] = {}

    def reserve(self, names: Collection[str]) -> None:
        """Keep bits for just these layers, of which there are at most `MOST_LAYERS`."""
        if self.bits.keys() != set(names):
            kept = {name: bit for name, bit in self.bits.items() if name in names}
            free = sorted(set(range(MOST_LAYERS)) - set(kept.values()))
            self.restore(kept | dict(zip(sorted(set(names) - set(kept)), free, strict=False)))

    def restore(self, bits: dict[str, int]) -> None:
        self.bits, self._groups = bits, {}

    def groups(self, layers: Layers) -> Any:
        """Return Rapier's `InteractionGroups` for a collider or a query."""
        if (groups := self._groups.get(layers)) is None:
            ignored = sum(1 << self.bits[name] for name in layers.ignores)
            groups = self._groups[layers] = rapier.InteractionGroups(
                rapier.Group(1 << self.bits[layers.layer]), rapier.Group(_EVERY_BIT & ~ignored)
            )
        return groups
