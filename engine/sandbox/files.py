"""Saving and opening, and the questions that keep edits from being lost."""

import functools
from collections.abc import Callable
from pathlib import Path

from slimgui import imgui

from engine.core.errors import say
from engine.loaders.scene.writer import describe_omissions
from engine.sandbox.editor_state import Workbench
from engine.sandbox.file_dialog import Chooser, begin_dialog
from engine.sandbox.gui import plain


class Files:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.chooser = Chooser()
        self.path = bench.authoring.level_file
        self._question: tuple[str, Callable[[], object]] | None = None
        self.is_opening = self._is_waived = False

    @property
    def is_asking(self) -> bool:
        return bool(self._question or self.chooser.is_open)

    def allows(self, doing: str, proceed: Callable[[], object]) -> bool:
        is_waived, self._is_waived = self._is_waived, False  # once: what follows may yet fail
        if self._bench.edits.history.is_saved or is_waived or not self._bench.is_current:
            return True
        self._question, self._bench.wiring.overlay.sandbox = (doing, proceed), True
        return False

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self._write(self.path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        first = self._bench.level.file
        suggestion = self.path or Path.cwd() / f"{first.stem if first else 'scene'}.json"
        write = functools.partial(self._write, then=then)
        self.chooser.open("Save", suggestion, (".json",), write, is_for_writing=True)

    def choose_scene(self) -> None:
        self.chooser.open("Open", self.folder, (".json",), self.open)

    def open(self, path: Path) -> None:
        def switch() -> None:
            with self._bench.trying():
                self._bench.app.switch_level(path)
                self.is_opening = True

        if self.allows(f"Opening {path.name}", switch):
            switch()

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path.cwd()

    def show(self) -> None:
        self.chooser.show()
        if not begin_dialog("Unsaved edits", is_wanted=self._question is not None):
            return
        if self._question:
            doing, proceed = self._question
            imgui.text(plain(f"{doing} would lose your edits."))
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
        bench = self._bench
        with bench.trying():
            document = bench.authoring.document_for(path, bench.wiring.settings)
            omitted = bench.app._write(path, document) | bench.authoring.omitted
            if not bench.edits.history.is_all_in(document):
                omitted["the edits to some entities"] = "they do not come from this file"
            self.path = path
            bench.authoring.note_saved(document)
            bench.edits.history.mark_saved()
            without = f", without {describe_omissions(omitted)}" if omitted else ""
            bench.say(f"Saved {path}{without}", is_complaint=bool(omitted))
            say(bench.status)
            then()


def _button(label: str) -> bool:
    is_pressed = imgui.button(label, (90, 0))
    imgui.same_line()
    return is_pressed
