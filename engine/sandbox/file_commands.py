"""Saves and opens scenes, and asks before unsaved edits are lost."""

import functools
from collections.abc import Callable
from pathlib import Path

from slimgui import imgui

from engine.core.errors import say
from engine.loaders.scene.writer import describe_omissions, write_scene
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_dialog import FileDialog, begin_dialog
from engine.sandbox.gui import printable


class FileCommands:
    """The File menu's commands, with their dialogs."""

    def __init__(self, state: EditorState) -> None:
        self._state = state
        self.file_dialog = FileDialog()
        self.path = state.authoring.level_file
        self._question: tuple[str, Callable[[], object]] | None = None
        self.is_opening = self._is_waived = False

    @property
    def is_asking(self) -> bool:
        return bool(self._question or self.file_dialog.is_open)

    def allows(self, doing: str, proceed: Callable[[], object]) -> bool:
        """Return whether the level may end now. If not, ask, and call `proceed` if it then may.

        `doing` names the action in the question, such as "Closing".
        """
        is_waived, self._is_waived = self._is_waived, False  # once: what follows may yet fail
        if self._state.edits.history.is_saved or is_waived or not self._state.is_current:
            return True
        self._question, self._state.host.overlay.sandbox = (doing, proceed), True
        return False

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        """Save to the level's file, or ask for a name if it has none. Then call `then`."""
        if self.path is None:
            self.save_as(then)
        else:
            self._write(self.path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        first = self._state.level.file
        suggestion = self.path or Path.cwd() / f"{first.stem if first else 'scene'}.json"
        write = functools.partial(self._write, then=then)
        self.file_dialog.open("Save", suggestion, (".json",), write, is_for_writing=True)

    def choose_scene(self) -> None:
        self.file_dialog.open("Open", self.folder, (".json",), self.open)

    def open(self, path: Path) -> None:
        def switch() -> None:
            with self._state.showing_errors():
                self._state.host.switch_level(path)
                self.is_opening = True

        if self.allows(f"Opening {path.name}", switch):
            switch()

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path.cwd()

    def show(self) -> None:
        """Draw whichever dialog is open."""
        self.file_dialog.show()
        if not begin_dialog("Unsaved edits", is_wanted=self._question is not None):
            return
        if self._question:
            doing, proceed = self._question
            imgui.text(printable(f"{doing} would lose your edits."))
            imgui.spacing()
            saves, discards, stays = (_button(label) for label in ("Save", "Discard", "Cancel"))
            if saves or discards or stays or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
                self._question = None
                imgui.close_current_popup()
            if saves:
                self.save(then=proceed)
            elif discards:
                self._is_waived = True
                proceed()
        imgui.end_popup()

    def _write(self, path: Path, then: Callable[[], object]) -> None:
        state = self._state
        with state.showing_errors():
            document = state.authoring.document_for(path, state.host.settings_sources)
            omitted = write_scene(path, document, state.level.registry) | state.authoring.omitted
            if not state.edits.history.is_all_in(document):
                omitted["the edits to some entities"] = "the game made them, and not this file"
            self.path = path
            state.authoring.note_saved(document)
            state.edits.history.mark_saved()
            without = f", without {describe_omissions(omitted)}" if omitted else ""
            state.set_status(f"Saved {path}{without}", is_error=bool(omitted))
            say(state.status)
            then()


def _button(label: str) -> bool:
    is_pressed = imgui.button(label, (90, 0))
    imgui.same_line()
    return is_pressed
