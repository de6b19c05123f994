"""The sandbox's undo history."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.core.errors import GloamError
from engine.loaders.scene.document import SceneDocument
from engine.sandbox.authoring import Authoring, Change, StepChanges
from engine.sandbox.document.edit_log import Note

Act = Callable[[], object]


@dataclass(eq=False)
class _Step:
    label: str
    changes: StepChanges
    # By what each changes, so that a drag of a thousand frames keeps its first and its last.
    acts: dict[object, tuple[Act, Act]] = field(default_factory=dict)
    deferred: dict[object, Change] = field(default_factory=dict)  # not yet in the documents
    flushed: dict[object, Act] = field(default_factory=dict)  # what takes each of those back
    is_of_view: bool = False  # it changes how the level is shown, and so needs no saving
    size: int = 0  # how many entities it changes, if it was made by a long command

    def flush(self) -> None:
        while self.deferred:
            subject = next(iter(self.deferred))
            self.flushed[subject] = self.changes.add(subject, self.deferred.pop(subject))


class Mark(NamedTuple):
    """The steps that were done and undone at some time."""

    done: list[_Step]
    undone: list[_Step]
    floor: int


class History:
    """A list of steps that can be undone and redone.

    Changes join the newest step until `seal` is called, which happens when a gesture ends.
    """

    def __init__(self, authoring: Authoring) -> None:
        self._authoring = authoring
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._open: _Step | None = None
        self._saved: object = None  # the newest step that the file has
        self._floor = 0  # how many steps cannot be undone for now
        self._take_backs: list[Act] = []  # for the changes that no frame has been drawn with
        self._group: str | None = None
        self.size = 0  # that of the steps which are begun from now on

    @property
    def last_step(self) -> object:
        """Something that is another object after each edit, undo and redo."""
        return next((it for it in reversed(self._done) if not it.is_of_view), None)

    @property
    def is_saved(self) -> bool:
        return self._saved is self.last_step

    @property
    def is_sealed(self) -> bool:
        """Whether no gesture is under way."""
        return self._open is None

    @property
    def undoable(self) -> str | None:
        """The label of the step that `undo` would take back, if any."""
        return self._done[-1].label if len(self._done) > self._floor else None

    @property
    def redoable(self) -> str | None:
        """The label of the step that `redo` would repeat, if any."""
        return self._undone[-1].label if self._undone else None

    @property
    def sizes(self) -> tuple[int, int]:
        """How many entities `undo` and `redo` would change, or 0 where that is quick."""
        done, undone = self._done, self._undone
        return done[-1].size if done else 0, undone[-1].size if undone else 0

    def is_all_in(self, document: SceneDocument) -> bool:
        """Return whether a document has every edit. It lacks those to a script's entities."""
        return not any(step.changes.is_left_out_of(document) for step in self._done)

    def has_edits_outside(self, documents: Collection[SceneDocument]) -> bool:
        """Return whether some edit is in none of these documents."""
        return any(all(map(step.changes.is_left_out_of, documents)) for step in self._done)

    def do(
        self,
        label: str,
        act: Act,
        opposite: Act,
        change: Change,
        subject: object = None,
        *,
        defers: bool = False,
    ) -> None:
        """Change the world by `act`, and the documents by `change`. If `act` raises, stop there.

        With `defers`, the documents get only the subject's last change, when the step ends.
        """
        if self._open and not defers:
            self._open.flush()
        act()
        if self._open is None:
            self._open = _Step(self._group or label, StepChanges(self._authoring), size=self.size)
            self._done.append(self._open)
            self._undone.clear()
        step, subject = self._open, subject or object()
        before, earlier = step.acts.get(subject), step.deferred.get(subject)
        step.acts[subject] = act, before[1] if before else opposite
        step.deferred[subject] = change

        def take_back() -> None:
            opposite()
            if not step.deferred.pop(subject, None) and subject in step.flushed:
                step.flushed.pop(subject)()
            if earlier:
                step.deferred[subject] = earlier
                step.flush()
            if before:
                step.acts[subject] = before
            else:
                del step.acts[subject]
            if not step.acts:
                self._done.pop()
                self._open = None

        try:
            if not defers:
                step.flush()
        except BaseException:
            take_back()
            raise
        self._take_backs = [*self._take_backs, take_back] if self._group else [take_back]

    def do_to_view(self, label: str, act: Act, opposite: Act) -> None:
        """Make a step of its own that changes neither the world nor the documents."""
        self.seal()
        act()
        changes = StepChanges(self._authoring)
        self._done.append(_Step(label, changes, {None: (act, opposite)}, is_of_view=True))
        self._undone.clear()

    @contextlib.contextmanager
    def group(self, label: str) -> Iterator[None]:
        """Make the changes inside one step of this name. If one raises, all are taken back."""
        if self._group:
            yield
            return
        self.seal()
        self._group, self._take_backs = label, []
        try:
            yield
        except Exception:
            self.take_back()
            raise
        finally:
            self._group = None
            self.seal()

    def is_deferring(self, subject: object) -> bool:
        """Return whether a change to this subject is waiting for the step to end."""
        return bool(self._open and subject in self._open.deferred)

    def seal(self) -> None:
        """End the newest step, so that the next change starts another."""
        if self._open:
            self._open.flush()
        if not self._group:
            self._open = None

    def cancel(self) -> None:
        """Undo and forget the step that has not ended yet, if there is one."""
        if self._open:
            self.undo()
            self._undone.pop()

    def undo(self) -> None:
        if len(self._done) > self._floor:
            self.seal()
            self._undone.append(step := self._done.pop())
            for _, opposite in reversed(step.acts.values()):
                opposite()
            step.changes.swap()

    def redo(self) -> None:
        if self._undone:
            self._done.append(step := self._undone.pop())
            for act, _ in step.acts.values():
                act()
            step.changes.swap()

    def mark_saved(self) -> None:
        self.seal()
        self._saved = self.last_step

    def mark_unsaved(self) -> None:
        """Note that the level differs from its file, whatever is undone."""
        self._saved = object()

    def mark(self, *, is_floor: bool) -> Mark:
        """Return the place to `return_to`. If it `is_floor`, undo and redo stay after it."""
        self.seal()
        mark = Mark(list(self._done), list(self._undone), self._floor)
        if is_floor:
            self._floor, self._undone = len(self._done), []
        return mark

    def is_at(self, mark: Mark) -> bool:
        return self._done == mark.done

    def return_to(self, mark: Mark) -> None:
        """Undo and redo until the steps are those of a mark. The world may have moved on."""
        self.seal()
        shared = self._shared_with(mark)
        for step in reversed(self._done[shared:]):
            _attempt(opposite for _, opposite in reversed(step.acts.values()))
            step.changes.swap()
        for step in mark.done[shared:]:
            _attempt(act for act, _ in step.acts.values())
            step.changes.swap()
        self._done, self._undone = list(mark.done), list(mark.undone)
        self._floor, self._take_backs = mark.floor, []

    def notes(self, since: Mark | None = None) -> list[Note]:
        """Return the notes of the steps that are done, or of those that a mark lacks."""
        steps = self._done[self._shared_with(since) if since else 0 :]
        return [note for step in steps for note in step.changes.notes()]

    def _shared_with(self, mark: Mark) -> int:
        return sum(ours is theirs for ours, theirs in zip(self._done, mark.done, strict=False))

    def take_back(self) -> bool:
        """Cancel the newest change if no frame has been drawn with it. Return whether it was."""
        take_backs, self._take_backs = self._take_backs, []
        for take_back in reversed(take_backs):
            take_back()
        return bool(take_backs)

    def confirm(self) -> None:
        """Note that a frame was drawn, so the newest change can no longer be taken back."""
        self._take_backs = []


def _attempt(acts: Iterable[Act]) -> None:
    """Do each act that the world still allows."""
    for act in acts:
        with contextlib.suppress(GloamError, ValueError):
            act()
