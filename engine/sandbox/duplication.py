"""Copies entities with all that is under them."""

from collections.abc import Iterable
from typing import Any

import esper

from engine.components import Record
from engine.components.animation import Rigged
from engine.components.record import clones, row_of, table_of
from engine.components.transform import transform_of, write_parents
from engine.core.counting import counted
from engine.loaders.scene.entity_fields import links_of, remapped_copy
from engine.loaders.scene.format import SceneId
from engine.world import instances
from engine.world.engine_owned import EngineOwned
from engine.world.journal import components_of, entities_by_type

_NOT_COPIED = (SceneId, instances.Instanced, instances.Pieces, instances.FromPrefab, EngineOwned)


def duplicate(tops: set[int], family: list[int], shared: type | None = None) -> dict[int, int]:
    """Copy `tops` and the rest of their `family`, and return each member's copy.

    The copies share among themselves what the originals share, and their `Entity` fields refer to
    copies where those of the originals refer to the family. A component of the class
    `shared` is not copied, and the copy shares it with its original.
    """
    if changed_by_prefabs(tops, family):
        raise ValueError("its prefab changes its parts: use Edit, Duplicate on it")
    modelled = _parts_within(family)
    members = [*family, *modelled.difference(family)]  # a part may have been moved out
    own = {member: found for member in counted(members) if (found := _own_components(member))}
    _copied(own, {})  # so that what cannot be copied raises before anything is made
    twins: dict[int, int] = {}
    kept = (components_of(member).get(shared) for member in family) if shared else ()
    copies: dict[Record, Record] = {it: it for it in kept if it}
    roots = entities_by_type().get(instances.Instanced, set()).intersection(family)
    plain = [member for member in family if member not in modelled or member in tops]
    _clone((it for member in counted(plain) for _, it in _records(member)), copies)
    for member in counted(plain):
        twins[member] = esper.create_entity()
        _copy_records(member, twins[member], copies)
        if member in roots:
            _copy_parts(member, twins, copies)
    own = {member: it for member, it in own.items() if member in twins}
    for member, components in _copied(own, twins).items():
        for kind, component in components.items():
            esper.add_component(twins[member], component, kind)
    rows, parents = [], []
    for member, twin in twins.items():
        if (old := transform_of(member)) and old.parent in twins and (new := transform_of(twin)):
            rows.append(row_of(new))
            parents.append(twins[old.parent])
    write_parents(rows, parents)
    for original, copy in copies.items():
        for name, target in links_of(original).items():
            setattr(copy, name, twins.get(target, target))
    return twins


def changed_by_prefabs(tops: set[int], family: list[int]) -> list[int]:
    """Return the models in a family whose parts are changed by a prefab that is not copied too."""
    roots = entities_by_type().get(instances.Instanced, set()).intersection(family)
    modelled = _parts_within(family) - tops
    found = ((root, instances.instance_of(root)) for root in roots - modelled)
    return [root for root, instance in found if instance and instance.model.base]


def _parts_within(family: list[int]) -> set[int]:
    """Return the parts of a family's models, and the parts of those, wherever they are now."""
    by_type = entities_by_type()
    owners = by_type.get(instances.Instanced, set()) | by_type.get(instances.Pieces, set())
    parts: set[int] = set()
    for owner in (waiting := list(owners.intersection(family))):  # which grows
        waiting += (new := set(instances.parts_of(owner)) - parts)
        parts |= new
    return parts


def _own_components(entity: int) -> dict[type, Any]:
    components = components_of(entity).items()
    return {kind: it for kind, it in components if not isinstance(it, (Record, *_NOT_COPIED))}


def _copied(own: dict[int, dict[type, Any]], twins: dict[int, int]) -> dict[int, dict[type, Any]]:
    try:
        return remapped_copy(own, twins)
    except TypeError as error:
        raise ValueError(f"one of its components cannot be copied: {error}") from None


def _records(entity: int) -> list[tuple[type, Record]]:
    components = components_of(entity).items()
    return [it for it in components if isinstance(it[1], Record) and it[0] not in _NOT_COPIED]


def _clone(records: Iterable[Record], copies: dict[Record, Record]) -> None:
    """Add a copy of each record that has none yet."""
    new = list(dict.fromkeys(it for it in records if it not in copies))
    for original, copy in zip(new, clones(new), strict=True):
        copies[original] = copy
        if hasattr(original, "__dict__"):
            vars(copy).update(vars(original))


def _copy_records(entity: int, twin: int, copies: dict[Record, Record]) -> None:
    for kind, component in _records(entity):
        if component not in copies:
            _clone([component], copies)
        esper.add_component(twin, copies[component], kind)


def _copy_parts(root: int, twins: dict[int, int], copies: dict[Record, Record]) -> None:
    """Give the root's copy the parts of its model, changed as the original's are."""
    instances.sync_parts(twins[root])
    theirs, ours = instances.instance_of(root), instances.instance_of(twins[root])
    if not (theirs and ours):
        return
    # The parts keep the components that the model gave them, so that they still follow the root.
    for pattern, original in theirs.copies.items():
        copies[original] = ours.copies[pattern]
        table_of(original).copy([(row_of(original), row_of(copies[original]))])
    for old, new in zip(theirs.entities.tolist(), ours.entities.tolist(), strict=True):
        if not esper.entity_exists(old):
            if esper.entity_exists(new):
                esper.delete_entity(new, immediate=True)
            continue
        twins[old], wanted, given = new, components_of(old), components_of(new)
        if Rigged in wanted:
            copies[wanted[Rigged]] = given[Rigged]
        for kind in given.keys() - wanted.keys():
            esper.remove_component(new, kind)
        _copy_records(old, new, copies)
        _copy_parts(old, twins, copies)
