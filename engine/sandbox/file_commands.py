"""Begins, opens and saves scenes, and asks before an edit or a file's contents would be lost."""

import functools
import re
import time
from collections.abc import Mapping
from pathlib import Path

from engine.core.errors import say
from engine.loaders.scene.format import UNTITLED
from engine.loaders.scene.parsing import digest_of
from engine.loaders.scene.writer import describe_omissions, write_scene
from engine.sandbox.commands import SEPARATOR, Command
from engine.sandbox.document.play_mode import PlayMode
from engine.sandbox.document.prefabs import make_prefab, refuse_own_prefab
from engine.sandbox.document.question import Answer, Question
from engine.sandbox.document.recovery import Recovery
from engine.sandbox.document.recovery_files import Header
from engine.sandbox.document.user_folder import RecentFiles, StoredFiles, user_folder
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_dialog import FileDialog
from engine.sandbox.gui import printable
from engine.sandbox.outliner_rows import label_of
from engine.world import journal


def _nothing() -> None:
    pass


class FileCommands:
    """The File menu's commands, with their dialogs. They act on the level that is being edited."""

    def __init__(self, play: PlayMode) -> None:
        self._play, self._host = play, play.edited.host
        folder = user_folder(has_window=self._host.window is not None)
        self.stored, self.file_dialog = StoredFiles(), FileDialog()
        self._recent = RecentFiles(folder, self.stored)
        self.recovery = Recovery(folder, play, self.stored)
        self._abandoned: list[tuple[Path, Header]] = []
        self._question: Question | None = None
        self._known: EditorState | None = None
        self.is_opening = self._is_waived = False
        self._given_up: object = None  # the edits that the user last chose to discard

    @property
    def path(self) -> Path | None:
        """The file that Save writes."""
        return self._play.edited.authoring.level_file

    @property
    def folder(self) -> Path:
        file = self.path or self._play.edited.level.file
        return file.parent if file else Path.cwd()

    @property
    def is_saved(self) -> bool:
        return self._play.edited.edits.history.is_saved

    @property
    def is_asking(self) -> bool:
        return bool(self._question or self.file_dialog.is_open)

    @property
    def _has_loose_tuning(self) -> bool:
        """Whether there are changes from play that a save would not hold."""
        play = self._play
        return (play.is_in_playtest or not play.is_playing) and play.has_tuning

    def commands(self) -> list[Command]:
        """Return the File menu."""
        recent = [
            Command(_label(f"{it.name}    {it.parent}", at), "", functools.partial(self.open, it))
            for at, it in enumerate(self._recent.paths)
        ]
        left = [
            Command(_label(_described(it[1]), at), "", functools.partial(self._offer, *it))
            for at, it in enumerate(self._abandoned)
        ]
        return [
            Command("New", "Ctrl+N", self.new),
            Command("Open", "Ctrl+O", self.choose_scene),
            Command("Open recent", "", None, items=recent),
            Command("Recover", "", None, items=left),
            SEPARATOR,
            Command("Save", "Ctrl+S", self.save),
            Command("Save as", "Ctrl+Shift+S", self.save_as),
            SEPARATOR,
            self.prefab_command(),
        ]

    def prefab_command(self) -> Command:
        state = self._play.shown

        def make(path: Path) -> None:
            count, act = state.selection.family_mask().sum(), lambda: make_prefab(state, path)
            with state.showing_errors():
                state.progress.run("Making a prefab of", count, act, loops=12, can_cancel=False)

        def choose() -> None:
            name = re.sub(r"[^\w -]", "", label_of(state.selected or 0)) or "prefab"
            start = self.folder / f"{name}.json"
            self.file_dialog.open("Save", start, (".json",), make, is_for_writing=True)

        is_possible = state.selected and not self._play.is_playing
        return Command("Make a prefab", "", choose if is_possible else None)

    def update(self) -> None:
        """Follow a change of level, and keep the copy of the unsaved edits up to date."""
        self.is_opening, state = False, self._play.edited
        self._given_up = None  # if the level is still here, what was to replace it has failed
        self.recovery.update(self._host.clock.dt)
        if state is self._known:
            return
        is_first, self._known, file = self._known is None, state, state.level.file
        if file and file.is_file() and not self._play.is_live:
            self._recent.add(file)
        if warnings := [it for read in state.level.documents.values() for it in read.warnings]:
            more = f" (and {len(warnings) - 1} more, in the terminal)" * (len(warnings) > 1)
            state.set_status(warnings[0] + more, is_error=True)
        self._abandoned = self.recovery.abandoned()
        for path, header in self._abandoned if self.is_saved and self._host.overlay.sandbox else ():
            if header.level == str(file or "") or (is_first and not (file or self._play.is_live)):
                self._offer(path, header)
                break

    def allows(self, doing: str, proceed: Answer) -> bool:
        """Return whether the level may end now. If not, ask, and call `proceed` if it then may.

        `doing` names the action in the question, such as "Closing".
        """
        is_waived, self._is_waived = self._is_waived, False  # once: what follows may yet fail
        is_gone = not (self._play.edited.is_current or self._play.is_in_playtest)
        if (self.is_saved and not self._has_loose_tuning) or is_waived or is_gone:
            return True

        def discard() -> None:
            self._is_waived, self._given_up = True, self._edits_now()
            proceed()

        answers: dict[str, Answer] = {
            "Save": lambda: self.save(then=proceed),
            "Discard": discard,
            "Cancel": _nothing,
        }
        text = f"{doing} would lose your edits."
        if self._has_loose_tuning:
            text = f"{doing} would lose the changes that you made in play."
            text += " Keep makes them again, so that they can be saved."
            answers = {"Keep": self._play.keep, "Discard": discard, "Cancel": _nothing}
            if not self.is_saved:
                text += " Discard loses your other unsaved edits too."
        self.ask("Unsaved edits", text, answers)
        return False

    def new(self) -> None:
        self._open("A new scene", self.folder.resolve() / UNTITLED)

    def choose_scene(self) -> None:
        self.file_dialog.open("Open", self.folder, (".json", ".py"), self.open)

    def open(self, path: Path) -> None:
        """Open a scene or a script in the place of this level."""
        if path.is_file():
            self._open(f"Opening {path.name}", path)
        else:
            self._play.shown.set_status(f"There is no file at {path}", is_error=True)

    def save(self, then: Answer = _nothing) -> None:
        """Save to the level's file, or ask for a name if it has none. Then call `then`."""
        if (path := self.path) is None:
            self.save_as(then)
        elif self._has_changed_on_disk(path):
            answers = {
                "Overwrite": lambda: self._write(path, then),
                "Save as": lambda: self.save_as(then),
                "Cancel": _nothing,
            }
            text = f"{path.name} has changed on disk since it was opened or saved here."
            self.ask("The file has changed", text, answers)
        else:
            self._write(path, then)

    def save_as(self, then: Answer = _nothing) -> None:
        first = self._play.edited.level.file
        suggestion = self.path or Path.cwd() / f"{first.stem if first else 'scene'}.json"
        write = functools.partial(self._write, then=then)
        self.file_dialog.open("Save", suggestion, (".json",), write, is_for_writing=True)

    def show(self) -> None:
        """Draw whichever dialog is open."""
        self.file_dialog.show()
        if self._question and not self.file_dialog.is_open and (answer := self._question.show()):
            self._question = None
            with self._play.shown.showing_errors():
                answer()

    def close(self) -> None:
        self.recovery.close(keeps=self._given_up != self._edits_now())

    def _edits_now(self) -> object:
        return self._play.edited, self._play.edited.authoring.revision

    def ask(self, title: str, text: str, answers: Mapping[str, Answer]) -> None:
        """Hold the game, and open the sandbox on a question. Escape gives the last answer."""
        self._host.overrides.speed = 0
        self._question, self._host.overlay.sandbox = Question(title, text, answers), True

    def _open(self, doing: str, path: Path) -> None:
        self._leave(doing, lambda: self._request(path, {}))

    def _leave(self, doing: str, switch: Answer) -> None:
        """Call `switch`, which replaces the level, once play has stopped and no edit is lost."""

        def proceed() -> None:
            self._is_waived = False
            if self._play.is_trying:
                self._play.stop(then=switch)
            else:
                switch()

        if self.allows(doing, proceed):
            proceed()

    def _request(self, path: Path, unsaved: dict[Path, bytes]) -> None:
        self._host.overrides.speed, self.is_opening = 0, True
        self._host.requests.append(lambda levels: levels.edit(path, unsaved))
        self._host.requests.append(lambda _: self._play.shown.progress.watch_load())

    def _offer(self, path: Path, header: Header) -> None:
        def restore() -> None:
            self._leave("Recovering", lambda: self.recovery.restore(path, self._request))

        def discard() -> None:
            self.recovery.discard(path)
            self._abandoned = self.recovery.abandoned()

        text = f"The editor ended with unsaved edits to {_described(header)}."
        self.ask("Recover", text, {"Restore": restore, "Discard": discard, "Later": _nothing})

    def _has_changed_on_disk(self, path: Path) -> bool:
        state = self._play.edited
        known = (it.digests.get(path.resolve()) for it in state.authoring.documents())
        try:
            return digest_of(path.read_bytes()) not in known
        except OSError:  # it is gone, or the write will fail too
            return False

    def _write(self, path: Path, then: Answer) -> None:
        state = self._play.edited
        if self._play.is_trying and not state.authoring.has_document_for(path):
            self._play.stop(then=lambda: self._write(path, then))  # or it would save the play
            return
        write = functools.partial(self._write_now, path, then)
        self._play.shown.progress.run("Saving", journal.entity_count(), write, loops=4, weight=0.3)

    def _write_now(self, path: Path, then: Answer) -> None:
        state = self._play.edited
        with self._play.shown.showing_errors():
            state.edits.history.seal()
            document = state.authoring.document_for(path, state.host.settings_sources)
            refuse_own_prefab(path, document)
            with self._play.shown.progress.cancellable():
                omitted = write_scene(path, document, state.level.registry)
            omitted |= state.authoring.omitted
            if not state.edits.history.is_all_in(document):
                omitted["the edits to some entities"] = "the game made them, and not this file"
            if self._has_loose_tuning:
                omitted["your changes in play"] = "Keep makes them again"
            if state.authoring.note_saved(document, path):
                self._host.requests.append(lambda levels: levels.follow_file(state.level, path))
            state.edits.history.mark_saved()
            self._recent.add(path)
            without = f", without {describe_omissions(omitted)}" if omitted else ""
            self._play.shown.set_status(f"Saved {path}{without}", is_error=bool(omitted))
            say(self._play.shown.status)
            then()


def _described(header: Header) -> str:
    name = Path(header.level).name or "a scene with no name"
    return f"{name}, made at {time.strftime('%H:%M on %d %B', time.localtime(header.time))}"


def _label(text: str, index: int) -> str:
    """Return a user's text as a menu item's label, of which Dear ImGui would hide "##" onwards."""
    return f"{printable(text).replace('##', '# #')}##{index}"
