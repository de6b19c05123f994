"""Keeps a copy of the unsaved edits in the user's folder, and offers it back after a crash."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from engine.core.errors import BadFileError, GloamError, say
from engine.core.writing import writing
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.format import UNTITLED
from engine.loaders.scene.writer import SceneWriter
from engine.sandbox.document.play_mode import PlayMode
from engine.sandbox.document.recovery_files import Header, RecoveryFile, StoredScene, abandoned
from engine.sandbox.document.user_folder import StoredFiles
from engine.sandbox.editor_state import EditorState
from engine.world import journal

_QUIET = 0.2  # seconds with no edit, after which a copy is begun
_PATIENCE = 3  # seconds of edits with no pause, after which one is begun all the same
# An edit restarts the copy of a large scene, so its share of a frame grows while it is overdue.
_LEAST_SLICE, _MOST_SLICE, _SLICE_GROWTH = 0.006, 0.05, 0.004  # seconds; and for each one overdue
_MOST_AT_RISK = 30  # seconds overdue, after which the copy is finished in one frame


class Recovery:
    """Works out the copy a little in each frame, and writes it in a thread of its own."""

    def __init__(self, folder: Path | None, play: PlayMode, stored: StoredFiles) -> None:
        self._folder, self._play, self._stored = folder and folder / "recovery", play, stored
        self._files: list[RecoveryFile] = []  # one for each of `_levels`
        self._disk, self._last_write = ThreadPoolExecutor(1), Future[None]()
        self._seen = self._copied = self._version()
        self._job: Iterator[None] | None = None
        self._quiet = self._overdue = 0.0
        self._restoring: tuple[EditorState, RecoveryFile, Header] | None = None

    def abandoned(self) -> list[tuple[Path, Header]]:
        """Return the copies that earlier editors left, newest first."""
        return abandoned(self._folder, self._stored) if self._folder else []

    def restore(self, path: Path, open_level: Callable[[Path, dict[Path, bytes]], object]) -> None:
        """Open the level that a copy was made of, with its edits."""
        file = _claimed(path)
        try:
            header, scenes = file.read()
        except (OSError, ValueError) as error:
            file.release()
            raise BadFileError(f"{path} cannot be read: {error}") from None
        self._restoring = self._play.edited, file, header
        open_level(Path(header.opens), scenes)

    def discard(self, path: Path) -> None:
        with writing(path):
            _claimed(path).delete()

    def update(self, dt: float) -> None:
        """Do this frame's share of the work. `dt` is in real seconds."""
        if self._restoring:
            self._finish_restoring(*self._restoring)
        if not self._folder:
            return
        state, version = self._play.edited, self._version()
        if version != self._seen:
            self._seen, self._job, self._quiet = version, None, 0
        self._quiet += dt
        if state.edits.history.is_saved:
            self._copied, self._overdue = None, 0
            self._delete()
        elif version != self._copied:
            self._overdue += dt
            if self._overdue >= _MOST_AT_RISK and state.edits.history.is_sealed:
                count, finish = journal.entity_count(), lambda: self._work(seconds=float("inf"))
                self._play.shown.progress.run("Backing up", count, finish, can_cancel=False)
            elif self._quiet >= _QUIET or self._overdue >= _PATIENCE:
                self._work(min(_LEAST_SLICE + _SLICE_GROWTH * self._overdue, _MOST_SLICE))
        if self._last_write.done() and (error := self._last_write.exception()):
            self._last_write = Future()
            self._complain(error)

    def close(self, *, keeps: bool) -> None:
        """Bring the copy up to date if the edits are unsaved and it `keeps` them, or delete it."""
        history = self._play.edited.edits.history
        if self._restoring:
            self._restoring[1].release()
        if self._folder and keeps and not history.is_saved:
            history.seal()
            if self._version() != self._copied:
                self._job = None
                self._work(seconds=float("inf"))
        else:
            self._delete()
        self._disk.shutdown()
        for file in self._files:
            file.release()

    def _version(self) -> object:
        state = self._play.edited
        has_to_wait = self._play.is_trying and not state.authoring.documents()  # for Stop
        return state, state.authoring.revision, has_to_wait

    def _finish_restoring(self, before: EditorState, file: RecoveryFile, header: Header) -> None:
        self._restoring, state = None, self._play.edited
        if state is before:  # it could not be opened
            file.release()
            return
        for scene in header.scenes:
            if document := state.level.documents.get(Path(scene.path)):
                document.digests = {Path(path): digest for path, digest in scene.digests.items()}
        state.edits.history.mark_unsaved()
        others = ". Those to the script's own entities are under File, Recover" * header.has_more
        state.set_status(f"Your edits are back, and are not saved yet{others}")
        self._delete()
        self._files, self._copied = [file], self._version()

    def _work(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        try:
            for _ in (job := self._job or self._copy()):
                if time.perf_counter() > end:
                    self._job = job
                    return
        except (GloamError, OSError) as error:
            self._complain(error)
        self._job, self._copied, self._overdue = None, self._version(), 0

    def _copy(self) -> Iterator[None]:
        state, copies = self._play.edited, list[tuple[Header, list[bytes]]]()
        assert self._folder is not None
        levels = self._levels(state)
        for name, opens, documents in levels:
            stored, scenes = [], []
            for path, document in documents.items():
                writer = SceneWriter(path, document, state.level.registry)
                yield from writer.steps()
                scenes.append(writer.data)
                digests = {str(file): digest for file, digest in document.digests.items()}
                stored.append(StoredScene(str(path), len(scenes[-1]), digests))
            has_more = len(copies) + 1 < len(levels)
            copies.append((Header(name, str(opens), time.time(), stored, has_more), scenes))
        if copies:
            self._delete(keeps=len(copies))
            self._files += [RecoveryFile.create(self._folder) for _ in copies[len(self._files) :]]
        for file, copy in zip(self._files, copies, strict=False):
            self._last_write = self._disk.submit(file.write, *copy)

    def _levels(self, state: EditorState) -> list[tuple[str, Path, dict[Path, SceneDocument]]]:
        """Return each copy's level, the file that opens it, and the scenes that replace files."""
        level, untitled = state.level, Path.cwd().resolve() / UNTITLED
        name, read, levels = str(level.file or ""), dict(level.documents), []
        if read:
            levels.append((name, level.file or next(iter(read)), read))
        if not read or state.edits.history.has_edits_outside(read.values()):
            # The edits to what a script or a model made come back in a scene with no name.
            may_capture = state.is_current and not self._play.is_trying
            whole = state.authoring.whole_level(
                state.host.settings_sources, may_capture=may_capture
            )
            if whole and whole not in read.values():
                levels.append(("" if read else name, untitled, {untitled: whole}))
        return levels

    def _delete(self, keeps: int = 0) -> None:
        while len(self._files) > keeps:
            self._last_write = self._disk.submit(self._files.pop().delete)

    def _complain(self, error: BaseException) -> None:
        message = f"No copy of your edits is kept in case of a crash: {error}"
        if message != self._play.shown.status:
            say(message)
        self._play.shown.set_status(message, is_error=True)


def _claimed(path: Path) -> RecoveryFile:
    with writing(path):
        file = RecoveryFile.claim(path)
    if file is None:
        raise BadFileError("another editor has taken those edits")
    return file
