"""Finds entities by their Names and Tags."""

import esper
import numpy as np

from engine.components import Name, Tags, Transform
from engine.components.transform import lineage, transform_of
from engine.core.errors import closest
from engine.world.instances import parts_of
from engine.world.journal import component_of
from engine.world.scene import Scene


def find(scene: Scene, name: str, under: int | None) -> int:
    """Return the oldest entity with this name, among the descendants of `under` if that is given.

    Raises `LookupError` if there is none.
    """
    slots = scene.slots_with(Name)
    matches = slots[scene.values(Name, slots)["text"] == hash(name)]
    ancestor = None if under is None else transform_of(under)
    if under is not None and not esper.entity_exists(under):
        raise LookupError(f"there is no entity {under} to find {name!r} under")
    for slot in matches[scene.entities[matches].argsort()].tolist():
        _, *above = lineage(scene.component(slot, Transform)) or [None]
        if under is None or ancestor in above:
            return int(scene.entities[slot])
    names = {named.text for slot in slots.tolist() if (named := scene.component(slot, Name))}
    place = "" if under is None else f" under entity {under}"
    guess = closest(name, names - {name})
    raise LookupError(
        f"no entity{place} is named {name!r}" + (f": did you mean {guess!r}?" if guess else "")
    )


def tagged(scene: Scene, tag: str) -> list[int]:
    """Return the entities that have this tag, oldest first."""
    slots = scene.slots_with(Tags)
    rows = scene.rows(Tags)[slots]
    # Entities with the same tags share a hash, so each set of tags is read once.
    _, firsts, which = np.unique(scene.values(Tags, slots)["names"], True, True)
    has_it = np.array([tag in vars(Tags)["names"].at(row) for row in rows[firsts].tolist()], bool)
    return sorted(scene.entities[slots[has_it[which]]].tolist())


def has_tag(entity: int, tag: str) -> bool:
    """Return whether an entity exists and has this tag."""
    tags = component_of(entity, Tags)
    return tags is not None and esper.entity_exists(entity) and tag in tags.names


def within(root: int) -> dict[str, int]:
    """Return a model's root and parts by name. Of several with one name, the first is kept."""
    found: dict[str, int] = {}
    for entity in (root, *parts_of(root)):
        if name := esper.try_component(entity, Name):
            found.setdefault(name.text, entity)
    return found
