"""Makes a prefab of the selection, and checks that a scene may be placed in the level."""

from pathlib import Path

import esper
from pyglm import glm

from engine.components import COMPONENTS, MeshRef, Name, Transform
from engine.components.entity_field import entity_fields
from engine.components.mesh_ref import model_of
from engine.components.model import PREFAB_SUFFIX, Prefab
from engine.components.transform import local_fields, transform_of, world_pose
from engine.core.errors import BadFileError
from engine.core.writing import replace_file
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.entity_fields import entities_in, links_of, remapped_copy
from engine.loaders.scene.writer import SceneWriter, describe_omissions
from engine.sandbox.document_edit import new_id
from engine.sandbox.editor_state import EditorState
from engine.sandbox.selection import family, topmost
from engine.world import instances, journal


def check_placeable(state: EditorState, path: Path) -> None:
    """Raise if a scene is the level's own file, or holds that."""
    own = state.authoring.level_file
    if own and path.suffix.lower() == PREFAB_SUFFIX:
        model = model_of(MeshRef(path))
        if model and own.resolve() in map(Path.resolve, model.sources):
            raise BadFileError(f"{path.name} cannot be placed here: a scene cannot hold itself")


def refuse_own_prefab(path: Path, document: SceneDocument) -> None:
    """Raise if a document places the scene at `path`, which it could then not be saved as."""
    if not path.exists():
        return
    roots = ((root, it.parts) for root, it in document.entries.items() if it.parts)
    for model in {parts.model for root, parts in roots if document.is_living(root)}:
        if isinstance(model, Prefab) and path.resolve() in map(Path.resolve, model.sources):
            raise BadFileError(f"{path.name} is placed in this, and a scene cannot hold itself")


def make_prefab(state: EditorState, path: Path) -> None:
    """Write the selection to a scene file, and put a copy of that in its place."""
    tops = topmost(state.scene, state.selection.entities)
    members = family(state.scene, tops).tolist()
    _check_makeable(state, path, members)
    capture = state.capture()
    document = SceneDocument(entries=capture.entities(members))
    place = _centre(document, tops.tolist(), state.selected)
    for entry in document.entries.values():
        entry.is_optional = False
        if not entry.part_of:
            entry.id = entry.id or new_id(entry)
    refuse_own_prefab(path, document)
    writer = SceneWriter(path, document, state.level.registry).finished()
    replace_file(path, writer.text)
    reference = MeshRef(path)

    def make() -> int:
        instances.sync_parts(root := esper.create_entity(Name(path.stem), place, reference))
        return root

    with state.edits.history.group("make a prefab"):
        root = state.edits.create("make a prefab", make)
        _relink(state, _twins(document, root), root)
        state.edits.delete(tops)
    state.selected, omitted = root, writer.omitted() | capture.omitted
    without = f", without {describe_omissions(omitted)}" if omitted else ""
    state.set_status(f"Made {path}{without}", is_error=bool(omitted))


def _check_makeable(state: EditorState, path: Path, members: list[int]) -> None:
    own = [*state.level.documents, *filter(None, [state.authoring.level_file])]
    if path.suffix.lower() != PREFAB_SUFFIX or path.resolve() in map(Path.resolve, own):
        raise ValueError("a prefab needs a .json file of its own")
    inside = set(members)
    for root in journal.entities_by_type().get(instances.Instanced, set()) - inside:
        if not inside.isdisjoint(instances.parts_of(root)):
            raise ValueError("a part cannot leave its model: select the whole model")


def _centre(document: SceneDocument, tops: list[int], active: int | None) -> Transform:
    """Move the tops' entries so that one is at the origin. Return the Transform that undoes it."""
    placed = {top: transform for top in tops if (transform := transform_of(top))}
    parents = {it.parent for it in placed.values()}
    parent = parents.pop() if len(parents) == 1 else None
    poses = {}
    for top, transform in placed.items():
        poses[top] = fields = dict(document.entries[top].components[Transform] or {})
        if transform.parent != parent:
            fields |= local_fields((glm.dmat3(), glm.dvec3()), world_pose(transform))
        fields.pop("parent", None)
        document.entries[top].components[Transform] = fields
    positions = {top: glm.dvec3(*it.get("position", (0, 0, 0))) for top, it in poses.items()}
    origin = positions.get(active or 0, next(iter(positions.values()), glm.dvec3()))
    for top, fields in poses.items():
        fields["position"] = tuple(round(it, 12) + 0.0 for it in positions[top] - origin)
    return Transform(position=origin, parent=parent)


def _twins(document: SceneDocument, root: int) -> dict[int, int]:
    """Return the part of the copy at `root` that each of the document's entities became."""
    instance = instances.instance_of(root)
    assert instance is not None
    assert isinstance(instance.model, Prefab)
    by_id = {
        label[0]: it
        for label, it in zip(instance.model.labels, instance.entities.tolist(), strict=True)
    }
    twins = {entity: by_id[it.id] for entity, it in document.entries.items() if it.id in by_id}
    for old in (roots := list(twins)):  # which grows
        parts = instances.parts_of(old)
        twins.update(zip(parts, instances.parts_of(twins[old]), strict=False))
        roots += [part for part in parts if part in twins]
    return twins


def _relink(state: EditorState, twins: dict[int, int], root: int) -> None:
    """Point what referred to the originals at their twins, and the twins at what was left out."""
    copies = set(twins.values())
    for kind, holders in list(journal.entities_by_type().items()):
        is_engines = issubclass(kind, COMPONENTS)
        if kind in instances.BOOKKEEPING or (is_engines and not entity_fields(kind)):
            continue
        for entity in sorted(holders - copies - {root}):
            component = journal.components_of(entity)[kind]
            holder = twins.get(entity, entity)
            if kind not in journal.components_of(holder):
                continue
            links = links_of(component) if is_engines else {}
            targets = set(links.values()) if is_engines else _entities_in(component)
            if not (targets - twins.keys() if entity in twins else targets & twins.keys()):
                continue
            for name, target in links.items():
                theirs = journal.components_of(holder)[kind]
                state.edits.assign(theirs, name, twins.get(target, target))
            if not is_engines:
                state.edits.put(holder, kind, remapped_copy(component, twins))


def _entities_in(component: object) -> set[int]:
    try:
        return entities_in(component)
    except TypeError:  # it cannot be copied, so no file holds it
        return set()
