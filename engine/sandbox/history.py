"""The sandbox's undo history."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.loaders.scene.document import SceneDocument
from engine.sandbox.authoring import Authoring, Change, StepChanges

Act = Callable[[], object]


@dataclass(eq=False)
class _Step:
    label: str
    changes: StepChanges
    # By what each changes, so that a drag of a thousand frames keeps its first and its last.
    acts: dict[object, tuple[Act, Act]] = field(default_factory=dict)


class History:
    """A list of steps that can be undone and redone.

    Changes join the newest step until `seal` is called, which happens when a gesture ends.
    """

    def __init__(self, authoring: Authoring) -> None:
        self._authoring = authoring
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._open: _Step | None = None
        self._saved: _Step | None = None
        self._take_back: Act | None = None

    @property
    def is_saved(self) -> bool:
        return self._saved is (self._done[-1] if self._done else None)

    @property
    def undoable(self) -> str | None:
        """The label of the step that `undo` would take back, if any."""
        return self._done[-1].label if self._done else None

    @property
    def redoable(self) -> str | None:
        """The label of the step that `redo` would repeat, if any."""
        return self._undone[-1].label if self._undone else None

    def is_all_in(self, document: SceneDocument) -> bool:
        """Return whether a document has every edit. It lacks those to a script's entities."""
        return not any(step.changes.is_left_out_of(document) for step in self._done)

    def do(
        self, label: str, act: Act, opposite: Act, change: Change, subject: object = None
    ) -> None:
        """Change the world by `act`, and the documents by `change`. If `act` raises, stop there."""
        act()
        if self._open is None:
            self._open = _Step(label, StepChanges(self._authoring))
            self._done.append(self._open)
            self._undone.clear()
        acts, subject = self._open.acts, subject or object()
        before = acts.get(subject)
        acts[subject] = act, before[1] if before else opposite
        take_back_change = self._open.changes.add(subject, change)

        def take_back() -> None:
            opposite()
            take_back_change()
            if before:
                acts[subject] = before
            else:
                del acts[subject]
            if not acts:
                self._done.pop()
                self.seal()

        self._take_back = take_back

    def seal(self) -> None:
        """End the newest step, so that the next change starts another."""
        self._open = None

    def undo(self) -> None:
        if self._done:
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
        self._saved = self._done[-1] if self._done else None

    def take_back(self) -> bool:
        """Cancel the newest change if no frame has been drawn with it. Return whether it was."""
        take_back, self._take_back = self._take_back, None
        if take_back:
            take_back()
        return take_back is not None

    def confirm(self) -> None:
        """Note that a frame was drawn, so the newest change can no longer be taken back."""
        self._take_back = None
