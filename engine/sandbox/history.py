"""Undo and redo."""

from collections.abc import Callable
from dataclasses import dataclass, field

Act = Callable[[], object]


@dataclass(eq=False)
class _Step:
    label: str
    # By what each changes, so that a drag of a thousand frames keeps its first and its last.
    acts: dict[object, tuple[Act, Act]] = field(default_factory=dict)


class History:
    """Changes join one step until it is `seal`ed, which happens when a gesture ends."""

    def __init__(self) -> None:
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
        return self._done[-1].label if self._done else None

    @property
    def redoable(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def do(self, label: str, act: Act, opposite: Act, subject: object = None) -> None:
        """If `act` raises, nothing is noted."""
        act()
        if self._open is None:
            self._open = _Step(label)
            self._done.append(self._open)
            self._undone.clear()
        acts, subject = self._open.acts, subject or object()
        before = acts.get(subject)
        acts[subject] = act, before[1] if before else opposite

        def take_back() -> None:
            opposite()
            if before:
                acts[subject] = before
            else:
                del acts[subject]
            if not acts:
                self._done.pop()
                self.seal()

        self._take_back = take_back

    def seal(self) -> None:
        self._open = None

    def undo(self) -> None:
        if self._done:
            self.seal()
            self._undone.append(step := self._done.pop())
            for _, opposite in reversed(step.acts.values()):
                opposite()

    def redo(self) -> None:
        if self._undone:
            self._done.append(step := self._undone.pop())
            for act, _ in step.acts.values():
                act()

    def mark_saved(self) -> None:
        self.seal()
        self._saved = self._done[-1] if self._done else None

    def take_back(self) -> bool:
        """Forget the newest change, if no frame has been drawn with it. Says whether it did."""
        take_back, self._take_back = self._take_back, None
        if take_back:
            take_back()
        return take_back is not None

    def confirm(self) -> None:
        """A frame was drawn."""
        self._take_back = None
