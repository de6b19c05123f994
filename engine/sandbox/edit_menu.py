"""The Edit menu: undo, the clipboard, and what is done to the selection."""

import functools
from collections.abc import Callable

import esper
import numpy as np

from engine.components import Camera, LightComponent, Transform
from engine.maths.arrays import Ints
from engine.sandbox import clipboard, grouping, selection
from engine.sandbox.commands import SEPARATOR, Command
from engine.sandbox.duplication import changed_by_prefabs
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.gui import printable
from engine.sandbox.placing.surfaces import Ray
from engine.sandbox.viewport.viewport import Viewport
from engine.world.engine_owned import is_engine_owned

_DROP_WEIGHT = 40  # each entity takes several rays


class EditMenu:
    """Lists the commands of the Edit menu, most of which the context menu has too."""

    def __init__(self, state: EditorState, files: FileCommands, viewport: Viewport) -> None:
        self._state, self._files, self._viewport = state, files, viewport

    def commands(self) -> list[Command]:
        history = self._state.edits.history
        undone, redone, run = history.undoable, history.redoable, self._state.progress.run
        undo = functools.partial(run, "Undoing an edit to", history.sizes[0], history.undo)
        redo = functools.partial(run, "Redoing an edit to", history.sizes[1], history.redo)
        return [
            Command(f"Undo {printable(undone or '')}", "Ctrl+Z", undo if undone else None),
            Command(
                f"Redo {printable(redone or '')}",
                "Ctrl+Y, Ctrl+Shift+Z",
                redo if redone else None,
            ),
            SEPARATOR,
            *self.for_selection(None),
            SEPARATOR,
            Command("Select all", "Ctrl+A", self._select_all),
            Command("Select nothing", "Esc", lambda: self._state.selection.set([])),
        ]

    def for_selection(self, ray: Ray | None) -> list[Command]:
        """Return what can be done to the selection. With a `ray`, pasting lands on its surface."""
        state, chosen = self._state, self._state.selection.entities
        is_locked = state.selected is not None and state.selected in state.locked

        def command(label: str, keys: str, action: Callable[[], object]) -> Command:
            return Command(label, keys, action if len(chosen) else None)

        def slow(verb: str, action: Callable[[], object], loops: float = 1) -> Callable[[], None]:
            family = state.selection.family_mask
            return lambda: state.progress.run(verb, family().sum(), action, loops=loops)

        return [
            command("Cut", "Ctrl+X", slow("Cutting", self._cut, 8)),
            command("Copy", "Ctrl+C", slow("Copying", self._copy, 5)),
            Command(
                "Paste here" if ray else "Paste", "" if ray else "Ctrl+V", lambda: self._paste(ray)
            ),
            command("Duplicate", "Ctrl+D", slow("Duplicating", self._duplicate, 5)),
            command("Delete", "Delete, Backspace", slow("Deleting", self._delete, 3)),
            SEPARATOR,
            command("Rename", "Enter", lambda: setattr(state, "renamed", state.selected)),
            command("Group", "Ctrl+G", slow("Grouping", lambda: grouping.group(state))),
            command("Ungroup", "Ctrl+Shift+G", slow("Ungrouping", lambda: grouping.ungroup(state))),
            command("Drop to the floor", "End, PageDown", self._drop),
            SEPARATOR,
            command("Hide", "H", self._hide),
            command("Hide the others", "Shift+H", self._hide_others),
            Command("Show all", "Alt+H", self._show_all if len(state.hidden) else None),
            command("Unlock", "Ctrl+L", lambda: state.switch(state.locked, chosen, is_on=False))
            if is_locked
            else command("Lock", "Ctrl+L", lambda: state.switch(state.locked, chosen, is_on=True)),
            Command(
                "Unlock all",
                "Ctrl+Shift+L",
                self._unlock_all if len(state.locked) else None,
            ),
        ]

    def _select_all(self) -> None:
        """Select all that is neither hidden, locked, a model's part nor the default camera."""
        state, scene = self._state, self._state.scene
        is_left = state.hidden.family_mask() | state.locked.family_mask()
        is_left |= grouping.under_models(scene)
        for slot in scene.slots_with(Camera).tolist():
            is_left[slot] |= is_engine_owned(int(scene.entities[slot]), Camera)
        everyone = np.fromiter(esper.get_entities(), np.int64)
        left = np.concatenate(
            [scene.entities[is_left], state.hidden.entities, state.locked.entities]
        )
        state.selection.set(everyone[~np.isin(everyone, left)])

    def _unlocked(self) -> Ints:
        """Return the selection. Raises ValueError if some of it is locked."""
        state = self._state
        chosen, locked = (
            state.selection.entities,
            selection.family(state.scene, state.locked.entities),
        )
        if count := np.isin(selection.family(state.scene, chosen), locked).sum():
            raise ValueError(f"the selection holds {count:,} that are locked: unlock them first")
        return chosen

    def _copy(self) -> None:
        clipboard.copy(self._state, self._files.folder)

    def _cut(self) -> None:
        chosen = self._unlocked()
        self._copy()
        with self._state.edits.history.group("cut"):
            self._state.edits.delete(chosen)

    def _paste(self, ray: Ray | None) -> None:
        state, surfaces, text = self._state, self._viewport.surfaces, clipboard.read(self._state)
        self._viewport.camera.stay()
        make = functools.partial(clipboard.paste, state, self._files.folder, text)
        count = text.count('"Transform"')  # near enough, and known before the text is parsed
        state.progress.run("Pasting", count, lambda: surfaces.add("paste", make, ray), loops=6)

    def _delete(self) -> None:
        self._state.edits.delete(self._unlocked())

    def _duplicate(self) -> None:
        state = self._state
        chosen, active = state.selection.entities.tolist(), state.selected
        tops = selection.topmost(state.scene, state.selection.entities).tolist()
        # Through text, what their prefabs changed becomes the copies' own changes.
        if nested := self._holding_changed_models(tops):
            with state.edits.history.group("duplicate"):
                others = [it for it in tops if it not in nested]
                twins = state.edits.duplicate_all(others) if others else {}
                for entity in sorted(nested):
                    twins[entity] = clipboard.duplicate_as_text(state, self._files.folder, entity)
        else:
            twins = state.edits.duplicate_all(chosen)
        state.selection.set([twins[it] for it in chosen if it in twins], twins.get(active or 0))

    def _holding_changed_models(self, tops: list[int]) -> set[int]:
        scene = self._state.scene
        members = selection.family(scene, np.array(tops, np.int64)).tolist()
        models = np.array(changed_by_prefabs(set(tops), members), np.int64)
        over = grouping.with_ancestors(scene, np.isin(scene.entities, models))
        return set(scene.entities[over].tolist()).intersection(tops)

    def _drop(self) -> None:
        if not len(movable := self._viewport.selected.movable):
            raise ValueError("nothing that is selected can move: it is locked, or has no Transform")
        drop = functools.partial(self._viewport.surfaces.drop_to_floor, movable)
        self._state.progress.run("Dropping", len(movable), drop, loops=2, weight=_DROP_WEIGHT)

    def _hide(self) -> None:
        self._state.switch(self._state.hidden, self._state.selection.entities, is_on=True)
        self._state.selection.set([])
        self._state.set_status("Hidden in the editor only. Edit, Show all brings it back.")

    def _hide_others(self) -> None:
        state, scene = self._state, self._state.scene
        is_kept = state.selection.family_mask()
        is_kept[scene.slots_with(LightComponent)] = True  # or it would be left in the dark
        is_kept = grouping.with_ancestors(scene, is_kept)
        others = scene.entities[~is_kept & (scene.rows(Transform) > 0)]
        state.switch(state.hidden, selection.topmost(scene, others), is_on=True)

    def _show_all(self) -> None:
        self._state.switch(self._state.hidden, self._state.hidden.members, is_on=False)

    def _unlock_all(self) -> None:
        self._state.switch(self._state.locked, self._state.locked.members, is_on=False)
