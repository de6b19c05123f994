"""Plays a script's level in a world of its own, since no coroutine can be wound back.

The script runs again. The scenes that it loads come with their unsaved edits, and the edits to
the entities that it makes are made again.
"""

import collections
from pathlib import Path

import esper

from engine.components import MeshRef, Name
from engine.loaders.scene.writer import SceneWriter
from engine.sandbox.document.replay import EntityMap, Replay
from engine.sandbox.editor_state import EditorState
from engine.scripting.level import Level
from engine.world import active_cameras, instances
from engine.world.journal import component_of

Keys = dict[tuple[str, str, int], int]


def script_entities(level: Level) -> Keys:
    """Return the entities that no file made, by their name, mesh and place among their like."""
    loaded = {entity for document in level.documents.values() for entity in document.entries}
    everyone = sorted(esper.get_entities())
    loaded.update(part for root in everyone for part in instances.parts_of(root))
    counts, keys = collections.Counter[tuple[str, str]](), Keys()
    for entity in (it for it in everyone if it not in loaded):
        name, reference = component_of(entity, Name), component_of(entity, MeshRef)
        mesh = reference.mesh if reference else ""
        like = name.text if name else "", str(mesh) if isinstance(mesh, str | Path) else "mesh"
        keys[*like, counts[like]] = entity
        counts[like] += 1
    return keys


class Playtest:
    """One play of a script's level. `keys` are its `script_entities` from before any edit."""

    def __init__(self, edited: EditorState, keys: Keys) -> None:
        self._edited, self._keys, level = edited, keys, edited.level
        self._files = {
            path: SceneWriter(path, document, level.registry).finished()
            for path, document in level.documents.items()
        }
        self._in_files = {it for document in level.documents.values() for it in document.entries}
        self._parts = {
            it: found for it in esper.get_entities() if (found := instances.parts_of(it))
        }
        self.twins, self.left_out = EntityMap(), 0
        self.level: Level | None = None  # the one that is played

    @property
    def unsaved(self) -> dict[Path, bytes]:
        return {path: writer.data for path, writer in self._files.items()}

    def repeat_edits(self) -> None:
        """Bring the level that has just been built up to the edited one."""
        state, twins = EditorState(self._edited.host), self.twins
        self.level = state.level
        active_cameras.ensure_camera(state.scene)
        made = script_entities(state.level)
        twins.update((entity, made[key]) for key, entity in self._keys.items() if key in made)
        for path, writer in self._files.items():
            loaded = document.entries if (document := state.level.documents.get(path)) else ()
            for entity, twin in zip(writer.entities, loaded, strict=False):
                if twins.setdefault(entity, twin) != twin and esper.entity_exists(twin):
                    esper.delete_entity(twin)  # what the author adds goes into each file
        for root in (roots := [it for it in twins if it in self._parts]):  # which grows
            twins.update(zip(self._parts[root], instances.parts_of(twins[root]), strict=False))
            roots += [part for part in self._parts[root] if part in self._parts and part in twins]
        replay = Replay(state, twins, self._in_files)
        replay.run(self._edited.edits.history.notes())
        self.left_out = replay.left_out
