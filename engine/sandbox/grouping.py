"""Groups and ungroups entities. A group is an entity with a Transform, children and no more."""

import numpy as np
from pyglm import glm

from engine.components import COMPONENTS, Name, Tags, Transform, Transient
from engine.components.record import table_of
from engine.components.transform import position_towards
from engine.loaders.scene.format import SceneId
from engine.maths.arrays import Ints, Mask
from engine.sandbox.editor_state import EditorState
from engine.sandbox.selection import find_rows, find_slots, movable
from engine.scripting import spawning
from engine.world import journal
from engine.world.instances import Instanced
from engine.world.scene import Scene

_OF_A_GROUP = (Transform, Name, Tags, Transient)


def group(state: EditorState) -> None:
    """Put the selection under a new entity at its middle, and select that."""
    scene, edits = state.scene, state.edits
    if not len(members := movable(scene, state.selection.entities)):
        raise ValueError("only entities with a Transform can be grouped")
    parents = table_of(Transform).columns["parent"][find_rows(scene, members, Transform)]
    transform = Transform(parent=int(parents[0]) or None if (parents == parents[0]).all() else None)
    scene.propagate_transforms()
    middle = scene.matrices[find_slots(scene, members), :, 3].mean(axis=0).round(2)
    transform.position = position_towards(transform, glm.dvec3(*middle))
    with edits.history.group("group"):
        made = edits.create(
            "group", lambda: spawning.spawn([transform], {}, "group", (), shadow=False)
        )
        edits.reparent_all(members, made)
    state.selected = made


def ungroup(state: EditorState) -> None:
    """Hand the children of each selected group to its parent, delete it, and select them."""
    scene, edits, chosen = state.scene, state.edits, state.selection.entities
    slots = find_slots(scene, chosen)
    candidates = chosen[(slots >= 0) & groups(scene).take(slots)].tolist()
    kinds = {*_OF_A_GROUP, SceneId}
    if not (found := [it for it in candidates if journal.components_of(it).keys() <= kinds]):
        raise ValueError("no group is selected: a group has a Transform, children and no more")
    freed = []
    with edits.history.group("ungroup"):
        for entity in found:
            scene.sync()
            freed.append(scene.entities[scene.parent_slots() == scene.slot_of(entity)])
            edits.reparent_all(freed[-1], journal.components_of(entity)[Transform].parent)
        edits.delete(found)
    state.selection.set(np.concatenate(freed))


def groups(scene: Scene) -> Mask:
    """Return the slots that have children, and none of the engine's components of note."""
    parents = scene.parent_slots()
    is_group = np.zeros(len(scene), bool)
    is_group[parents[parents >= 0]] = True
    for kind in COMPONENTS:
        if kind not in _OF_A_GROUP:
            is_group[scene.slots_with(kind)] = False
    return is_group & ~under_models(scene)


def under_models(scene: Scene) -> Mask:
    """Return the slots that are under the root of a model."""
    return under(scene, scene.rows(Instanced) > 0)


def under(scene: Scene, marked: Mask) -> Mask:
    """Return the slots that have a marked ancestor."""
    if not marked.any():
        return np.zeros(len(scene), bool)
    parents = scene.parent_slots()
    return np.asarray(scene.with_descendants(marked).take(parents) & (parents >= 0))


def with_ancestors(scene: Scene, marked: Mask) -> Mask:
    """Return the marked slots and all that are over them."""
    parents, found = scene.parent_slots(), marked.copy()
    climbing: Ints = np.flatnonzero(marked)
    while len(climbing):
        climbing = parents[climbing]
        climbing = climbing[climbing >= 0]
        climbing = np.unique(climbing[~found[climbing]])
        found[climbing] = True
    return found
