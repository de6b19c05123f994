"""Adds a scene file to the world. All of the file is checked before the world is touched."""

import functools
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import esper

from engine.components import Transform
from engine.components.record import row_of
from engine.components.settings_sources import SettingsSources
from engine.components.transform import NO_PARENT, transform_of, write_parents
from engine.core.counting import counted
from engine.core.errors import GloamWarning
from engine.core.saved_state import Resumable
from engine.loaders.load_context import error_context
from engine.loaders.scene.checker import CheckedEntry, CheckedScene, Resolver
from engine.loaders.scene.document import Entry, ModelParts, PartOf, SceneDocument
from engine.loaders.scene.format import SceneId
from engine.loaders.scene.missing_files import excusing
from engine.loaders.scene.own_changes import OwnChanges
from engine.loaders.scene.parsing import digest_of, read_scene
from engine.loaders.scene.registry import Registry
from engine.world import instances
from engine.world.journal import component_of, components_of


def load_scene(
    path: Path,
    settings: SettingsSources,
    registry: Registry,
    systems: Mapping[str, Resumable[Any]],
    data: bytes | None = None,
) -> tuple[dict[str, int], SceneDocument]:
    """Add the file's entities to the world, apply its settings, and resume the systems.

    Returns the entities by id, and the file as a document that play will not change. `data` is
    read in place of the file's contents.
    """
    with excusing(registry) as missing, error_context(str(path)):
        data = read_scene(path) if data is None else data
        scene = CheckedScene(path, data, registry, systems, is_opened=True)

    scene.warnings += [f"{file} is missing: put it back, or choose another" for file in missing]
    for message in scene.warnings:
        warnings.warn(f"{path}: {message}", GloamWarning, stacklevel=2)
    settings.apply_scene(scene.settings)
    ids, document = add_entities(scene, {}, systems)
    document.digests[path.resolve()] = digest_of(data)
    document.warnings = [f"{path.name}: {message}" for message in scene.warnings]
    return ids, document


def add_entities(
    scene: CheckedScene,
    outsiders: Mapping[int, int],
    systems: Mapping[str, Resumable[Any]] | None = None,
) -> tuple[dict[str, int], SceneDocument]:
    """Make a checked scene's entities. `outsiders` has entities for its markers of gone ones."""
    entities: list[int] = []
    for entry in counted(scene.entries):
        entities.append(_create(entry, entities))
    ids = {name: entities[index] for name, index in scene.index_of.items()}
    resolve = entity_resolver(scene, entities, outsiders)
    document = SceneDocument(scene.written_settings, state=scene.state(resolve))
    live, authored = scene.own_components(resolve), scene.own_components(resolve)
    for index, (entity, entry) in enumerate(zip(counted(entities), scene.entries, strict=True)):
        parent = None if entry.parent is None else ids[entry.parent]
        if entry.is_reparented and (transform := transform_of(entity)):
            write_parents([row_of(transform)], [parent or NO_PARENT])
        for (linking, name), reference in entry.links.items():
            target, written = resolve(reference), entry.written[linking]
            assert written is not None
            written[name] = target
            setattr(component_of(entity, linking), name, target)
        document.entries[entity] = described = _describe(entry, entities, document)
        if entry.own:
            given = component_of(entity, instances.FromPrefab)
            own = put_own_components(
                entity, live[index], authored[index], given.own if given else {}
            )
            described.own = {kind: it for kind, it in own.items() if it is not None}
            for kind, it in authored[index].items():
                if it is None or isinstance(it, OwnChanges):
                    described.overridden[kind] = None if it is None else list(it.values)
        if entry.is_reparented and (fields := described.components.get(Transform)) is not None:
            fields["parent"] = parent
        if instance := instances.instance_of(entity):
            described.parts = ModelParts(instance.model, instance.entities)
        if entry.is_deleted:
            _delete_with_parts(entity)
    states = scene.state(resolve)
    # In reverse, since physics must find the poses that clips wrote after it.
    for name, system in reversed(list((systems or {}).items())):
        if name in states:
            system.restore(states[name])
    return ids, document


def entity_resolver(
    scene: CheckedScene, entities: list[int], outsiders: Mapping[int, int]
) -> Resolver:
    """Return what turns a file's references into `entities`, which has one for each entry."""
    gone = functools.cache(lambda marker: outsiders.get(marker) or unused_entity())

    def resolve(reference: Any) -> int:
        if isinstance(reference, str):
            return entities[scene.index_of[reference]]
        return gone(reference["$gone"])

    return resolve


def put_own_components(
    entity: int, live: dict[type, object], spare: dict[type, object], given: dict[type, object]
) -> dict[type, object]:
    """Add, change or remove the game's components, as `CheckedScene.own_components` built them.

    `spare` is a second such build. It is returned with its changes applied to what was `given`.
    """
    for kind, component in live.items():
        present = components_of(entity).get(kind)
        if isinstance(component, OwnChanges):
            esper.add_component(entity, component.applied_to(present), kind)
        elif component is not None:
            esper.add_component(entity, component, kind)
        elif present is not None:
            esper.remove_component(entity, kind)
    return {
        kind: it.applied_to(given[kind]) if isinstance(it, OwnChanges) else it
        for kind, it in spare.items()
    }


def _create(entry: CheckedEntry, earlier: list[int]) -> int:
    if entry.patch:
        instance = instances.instance_of(earlier[entry.root])
        assert instance is not None
        entity = int(instance.entities[entry.patch.number])
        entry.patch.apply(entity)
    else:
        entity = esper.create_entity(*entry.components.values())
    for kind, owner in entry.shared.items():
        esper.add_component(entity, component_of(earlier[owner], kind))
    if entry.id is not None:
        esper.add_component(entity, SceneId(entry.id))
    if entry.model:
        instances.sync_parts(entity)
    return entity


def _delete_with_parts(entity: int) -> None:
    """Delete an entity, with the parts of its model, which a prefab may have put elsewhere."""
    for member in (members := [entity]):  # which grows
        if instance := instances.instance_of(member):
            members += instance.entities.tolist()
        if esper.entity_exists(member):
            esper.delete_entity(member)


def _describe(entry: CheckedEntry, entities: list[int], document: SceneDocument) -> Entry:
    described = Entry(entry.id, entry.written, is_deleted=entry.is_deleted)
    if entry.patch:
        root = entities[entry.root]
        parts = document.entries[root].parts
        assert parts is not None
        described.part_of = PartOf(root, parts, entry.patch.number)
        described.given_parent = instances.parent_from_prefab(
            int(parts.entities[entry.patch.number])
        )
    for kind, index in entry.shared.items():
        owner = document.entries[entities[index]]
        fields = owner.components.get(kind)
        described.components[kind] = (
            owner.unchanged.setdefault(kind, {}) if fields is None else fields
        )
    return described


def unused_entity() -> int:
    """Return a number that no entity has, or ever will."""
    esper.delete_entity(entity := esper.create_entity(), immediate=True)
    return entity
