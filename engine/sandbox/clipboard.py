"""Copies entities to the system's clipboard as the text of a scene file, and pastes such text."""

import functools
import re
import weakref
from pathlib import Path
from typing import NamedTuple

import esper
import numpy as np
from pyglm import glm

from engine.components import Transform
from engine.components.transform import local_fields, transform_of, world_pose
from engine.core import limits
from engine.loaders.load_context import error_context
from engine.loaders.scene.checker import CheckedScene
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.format import SceneId
from engine.loaders.scene.reader import add_entities
from engine.loaders.scene.writer import SceneWriter, describe_omissions
from engine.maths.arrays import Ints
from engine.sandbox.editor_state import EditorState
from engine.sandbox.selection import family
from engine.world.journal import components_of

_NAME = "the clipboard"  # of the scene that the text is taken for, in the level's folder
_MADE_UP_ID = re.compile(r"entity-\d+")


class _Copied(NamedTuple):
    """What a level last copied, and the entities left behind that the text's markers stand for."""

    text: str
    left_behind: dict[int, int]


_last_copied: "weakref.WeakKeyDictionary[EditorState, _Copied]" = weakref.WeakKeyDictionary()


def copy(state: EditorState, folder: Path) -> None:
    """Copy the selection and all that is under it, with its pose in the world."""
    with state.progress.cancellable():
        copied, omitted = _as_text(state, folder, state.selection.entities)
    state.host.controls.desktop.clipboard = copied.text
    _last_copied[state] = copied
    without = f", without {describe_omissions(omitted)}" if omitted else ""
    state.set_status(f"Copied {len(state.selection):,}{without}", is_error=bool(omitted))


def duplicate_as_text(state: EditorState, folder: Path, entity: int) -> int:
    """Copy and paste an entity beside itself, and leave the clipboard as it is."""
    copied, omitted = _as_text(state, folder, np.array([entity]))
    make = functools.partial(_paste, state, folder, copied.text, copied)
    [twin] = state.edits.create_all("duplicate", make)
    state.edits.reparent(twin, placed.parent if (placed := transform_of(entity)) else None)
    if omitted:
        state.set_status(f"Duplicated, without {describe_omissions(omitted)}", is_error=True)
    return twin


def _as_text(state: EditorState, folder: Path, chosen: Ints) -> tuple[_Copied, dict[str, str]]:
    """Return some entities' families as text, and what that cannot hold."""
    members, capture = family(state.scene, chosen), state.capture()
    entries = capture.entities(members.tolist())
    for entity, entry in entries.items():
        entry.is_optional = False
        if entry.parent is not None and entry.parent not in entries:
            pose = world_pose(transform_of(entity))
            entry.components[Transform] = dict(local_fields((glm.dmat3(), glm.dvec3()), pose))
    document, registry = SceneDocument(entries=entries), state.level.registry
    writer = SceneWriter(folder / _NAME, document, registry, names_in_full=True).finished()
    copied = _Copied(writer.data.decode(), {mark: it for it, mark in writer.gone.items()})
    return copied, writer.omitted() | capture.omitted


def read(state: EditorState) -> str:
    """Return what the clipboard holds."""
    return state.host.controls.desktop.clipboard.lstrip("\ufeff")


def paste(state: EditorState, folder: Path, text: str) -> list[int]:
    """Check the clipboard's text as a scene file in `folder`, then make its entities.

    In the level that they were copied from, they still refer to what was not copied with them.
    """
    return _paste(state, folder, text, _last_copied.get(state))


def _paste(state: EditorState, folder: Path, text: str, last: _Copied | None) -> list[int]:
    if not text.lstrip().startswith("{"):
        raise ValueError("the clipboard holds no entities: copy some, or a scene file's text")
    with state.progress.cancellable(), error_context(_NAME):
        limits.TEXT_FILE.check(len(text))
        data = text.encode(errors="backslashreplace")
        scene = CheckedScene(folder / _NAME, data, state.level.registry, {})
    if not scene.entries:
        raise ValueError("the scene in the clipboard has no entities")
    is_ours = last is not None and last.text.split() == text.split()  # its line ends may differ
    taken = {known.name for _, known in esper.get_component(SceneId)}
    ids, document = add_entities(scene, last.left_behind if last and is_ours else {})
    for name, entity in ids.items():
        is_unwanted = name in taken or _MADE_UP_ID.fullmatch(name) is not None
        if is_unwanted and SceneId in components_of(entity):
            esper.remove_component(entity, SceneId)
    state.set_status("Pasted the entities, and not the settings" if scene.written_settings else "")
    return list(filter(esper.entity_exists, document.entries))
