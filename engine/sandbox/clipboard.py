"""Copies entities to the system's clipboard as the text of a scene file, and pastes such text."""

import re
import weakref
from pathlib import Path
from typing import NamedTuple

import esper
from pyglm import glm
from slimgui import imgui

from engine.components import Transform
from engine.components.transform import local_fields, transform_of, world_pose
from engine.core import limits
from engine.loaders.load_context import error_context
from engine.loaders.scene.checker import CheckedScene
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.format import SceneId
from engine.loaders.scene.reader import add_entities
from engine.loaders.scene.writer import SceneWriter, describe_omissions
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
    members, capture = family(state.scene, state.selection.entities), state.capture()
    entries = capture.entities(members.tolist())
    for entity, entry in entries.items():
        entry.is_optional = False
        if entry.parent is not None and entry.parent not in entries:
            pose = world_pose(transform_of(entity))
            entry.components[Transform] = dict(local_fields((glm.dmat3(), glm.dvec3()), pose))
    document, registry = SceneDocument(entries=entries), state.level.registry
    writer = SceneWriter(folder / _NAME, document, registry, names_in_full=True).finished()
    text = writer.data.decode()
    if state.host.window:
        state.host.window.clipboard = text
    else:
        imgui.set_clipboard_text(text)
    _last_copied[state] = _Copied(text, {mark: it for it, mark in writer.gone.items()})
    omitted = writer.omitted() | capture.omitted
    without = f", without {describe_omissions(omitted)}" if omitted else ""
    state.set_status(f"Copied {len(state.selection):,}{without}", is_error=bool(omitted))


def read(state: EditorState) -> str:
    """Return what the clipboard holds."""
    window = state.host.window
    return (window.clipboard if window else imgui.get_clipboard_text() or "").lstrip("\ufeff")


def paste(state: EditorState, folder: Path, text: str) -> list[int]:
    """Check the clipboard's text as a scene file in `folder`, then make its entities.

    In the level that they were copied from, they still refer to what was not copied with them.
    """
    if not text.lstrip().startswith("{"):
        raise ValueError("the clipboard holds no entities: copy some, or a scene file's text")
    with error_context(_NAME):
        limits.TEXT_FILE.check(len(text))
        data = text.encode(errors="backslashreplace")
        scene = CheckedScene(folder / _NAME, data, state.level.registry, {})
    if not scene.entries:
        raise ValueError("the scene in the clipboard has no entities")
    last = _last_copied.get(state)
    is_ours = last is not None and last.text.split() == text.split()  # its line ends may differ
    taken = {known.name for _, known in esper.get_component(SceneId)}
    ids, document = add_entities(scene, last.left_behind if last and is_ours else {})
    for name, entity in ids.items():
        is_unwanted = name in taken or _MADE_UP_ID.fullmatch(name) is not None
        if is_unwanted and SceneId in components_of(entity):
            esper.remove_component(entity, SceneId)
    state.set_status("Pasted the entities, and not the settings" if scene.written_settings else "")
    return list(filter(esper.entity_exists, document.entries))
