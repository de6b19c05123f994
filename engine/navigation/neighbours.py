"""Finds the Characters that each walking agent has to avoid."""

from collections.abc import Container, Iterable

import numpy as np

from engine.components import Character, Collider, NavAgent
from engine.components.record import table_of
from engine.maths.arrays import Floats, Ints
from engine.navigation.arrays import ranges
from engine.navigation.avoidance import Mover
from engine.physics.layer_names import layers_of
from engine.physics.simulation import Simulation
from engine.world.scene import Scene

_SIGHT = 1.6  # metres between two Characters, within which they avoid each other
_MOST_NEIGHBOURS = 8


def movers_round(
    scene: Scene, simulation: Simulation, walking: list[int], agents: Container[int]
) -> dict[int, Mover]:
    """Return, by slot, the walking agents and the Characters near them, with their neighbours.

    A resting agent near a walking one gets its neighbours too, since it may have to make way.
    """
    movers: dict[int, Mover] = {}

    def mover_in(slot: int) -> Mover:
        if slot not in movers:
            character, feet = scene.component(slot, Character), simulation.feet_of(slot)
            assert character is not None
            settings = scene.component(slot, NavAgent) if slot in agents else None
            x, _, z = character.velocity
            movers[slot] = Mover(
                slot,
                complex(feet.x, feet.z),
                character.radius,
                (feet.y, feet.y + character.height),
                layers_of(character, scene.component(slot, Collider)),
                complex(x, z),
                settings.speed if settings else 0,
            )
        return movers[slot]

    def link(asked: list[int]) -> None:
        for pair in _slots_near(scene, asked):
            one, other = map(mover_in, pair)
            if one.can_meet(other):
                one.neighbours.append(other)

    for slot in walking:
        mover_in(slot)
    link(walking)
    link([slot for slot in list(movers)[len(walking) :] if slot in agents])
    return movers


def _slots_near(scene: Scene, asked: list[int]) -> Iterable[list[int]]:
    """Pair each of some agents with the Characters near it, other than its own goal."""
    slots = scene.slots_with(Character)
    if not asked or len(slots) < 2:
        return ()
    reach = _SIGHT + 2 * table_of(Character).columns["radius"][scene.rows(Character)[slots]].max()
    indices = _close_pairs(scene.matrices[slots, :, 3], np.searchsorted(slots, asked), reach)
    ones, others = pairs = slots[np.stack(indices)]
    goals = table_of(NavAgent).columns["goal"][scene.rows(NavAgent)[ones], 0]
    kept: list[list[int]] = pairs.T[goals != scene.entities[others]].tolist()
    return kept


def _close_pairs(places: Floats, asked: Ints, reach: float) -> tuple[Ints, Ints]:
    """Pair each `asked` place with the others within `reach`, the nearest few only."""
    cells = ((places[:, ::2] - places[0, ::2]) // reach).clip(-(2**30), 2**30).astype(np.int64)
    keys = (cells[:, 0] << 32) + cells[:, 1]
    order = np.argsort(keys)
    rows = (keys[asked, None] + (np.arange(-1, 2) << 32)).ravel()
    owners, found = ranges(*np.searchsorted(keys[order], [rows - 1, rows + 2]))
    ones, others = asked[owners // 3], order[found]
    distances = np.linalg.norm(places[ones] - places[others], axis=1)
    kept = np.flatnonzero((distances < reach) & (ones != others))
    kept = kept[np.lexsort((distances[kept], ones[kept]))]
    kept = kept[np.arange(len(kept)) - np.searchsorted(ones[kept], ones[kept]) < _MOST_NEIGHBOURS]
    return ones[kept], others[kept]
