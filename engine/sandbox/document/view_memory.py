"""Remembers each level's view, and what is hidden and locked in it, in the user's folder."""

import collections
import hashlib
import json
import os
from pathlib import Path

import msgspec
import numpy as np

from engine.components import MeshRef, Name, Transform
from engine.core.editor_overrides import EditorCamera
from engine.loaders.scene.document import Entry, SceneDocument
from engine.sandbox.document.play_mode import PlayMode
from engine.sandbox.document.user_folder import StoredFiles, user_folder
from engine.sandbox.editor_state import EditorState

_WHAT = "This level's view"
_Vector = tuple[float, float, float]


class _View(msgspec.Struct):
    camera: tuple[_Vector, tuple[_Vector, _Vector, _Vector], float] | None
    hidden: list[str]
    locked: list[str]


class ViewMemory:
    """Stores the view when a level is saved or left, and gives it back when it is opened."""

    def __init__(self, play: PlayMode, stored: StoredFiles) -> None:
        folder = user_folder(has_window=play.edited.host.window is not None)
        self._folder, self._play, self._stored = folder and folder / "views", play, stored
        self._state: EditorState | None = None
        self._camera: EditorCamera | None = None
        self._was_saved = True

    def update(self) -> None:
        state = self._play.edited
        host, is_saved = state.host, state.edits.history.is_saved
        if state is not self._state:
            self.store()
            self._state = None
        if not (self._folder and host.overlay.sandbox) or self._play.is_playing:
            return
        if self._state is None:
            self._state = state
            self._recall(state)
        if not self._play.is_live:  # a running game opens on its player's view
            self._camera = host.overrides.camera
        if is_saved and not self._was_saved:
            self.store()
        self._was_saved = is_saved

    def store(self) -> None:
        if not ((state := self._state) and (file := self._file_for(state))):
            return
        sets = [set(it.members.tolist()) for it in (state.hidden, state.locked)]
        keys = _keys(state) if any(sets) else {}
        hidden, locked = ([key for key, entity in keys.items() if entity in it] for it in sets)
        camera = self._camera
        pose = camera and (camera.position.tolist(), camera.basis.tolist(), float(camera.height))
        self._stored.write(file, _WHAT, msgspec.json.encode(_View(pose, hidden, locked)).decode())

    def _recall(self, state: EditorState) -> None:
        self._camera = None
        if not (file := self._file_for(state)):
            return
        if not (view := self._stored.read(file, _WHAT, _view_in)):
            return
        keys = _keys(state) if view.hidden or view.locked else {}
        state.hidden.set([keys[it] for it in view.hidden if it in keys])
        state.locked.set([keys[it] for it in view.locked if it in keys])
        if len(state.hidden) and not state.status:
            state.set_status(f"{len(state.hidden):,} hidden in the editor. Alt+H shows all.")
        if view.camera:
            position, basis, height = view.camera
            self._camera = EditorCamera(np.array(position), np.array(basis), False, height, 512)
            if not self._play.is_live:
                state.host.overrides.camera = self._camera

    def _file_for(self, state: EditorState) -> Path | None:
        level = state.authoring.level_file or state.level.file
        if not (self._folder and level):
            return None
        return (
            self._folder / f"{hashlib.sha256(os.fsencode(level.resolve())).hexdigest()[:24]}.json"
        )


def _view_in(file: Path) -> _View:
    view = msgspec.convert(json.loads(file.read_bytes()), _View)
    if view.camera:
        position, basis, height = view.camera
        is_finite = np.isfinite([*position, *np.ravel(basis), height]).all()
        if not is_finite or height < 0 or abs(np.inner(basis, basis) - np.eye(3)).max() > 0.01:
            raise ValueError("its camera has no valid pose")
    return view


def _keys(state: EditorState) -> dict[str, int]:
    """Return the files' entities by keys that outlast their numbers, which few have ids for."""
    keys: dict[str, int] = {}
    counts = collections.Counter[str]()
    for document in state.authoring.documents():
        for entity, entry in document.entries.items():
            if entry.part_of or not document.is_living(entity):
                continue
            like = _likeness(document, entity)
            key, counts[like] = f"{like}#{counts[like]}", counts[like] + 1
            keys[key] = entity
            parts = entry.parts.entities.tolist() if entry.parts else []
            keys |= {f"{key}/{number}": part for number, part in enumerate(parts)}
    return keys


def _likeness(document: SceneDocument, entity: int) -> str:
    return "<".join(_described(document.entries[it]) for it in document.lineage(entity))


def _described(entry: Entry) -> str:
    name = (entry.components.get(Name) or {}).get("text")
    mesh = (entry.components.get(MeshRef) or {}).get("mesh")
    place = (entry.components.get(Transform) or {}).get("position", 0)
    numbers = (place,) * 3 if isinstance(place, int | float) else place
    label = name or (mesh.name if isinstance(mesh, Path) else mesh if isinstance(mesh, str) else "")
    return ascii((label, *(round(it, 3) + 0.0 for it in numbers)))
