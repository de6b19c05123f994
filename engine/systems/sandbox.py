"""Runs the sandbox, which is the engine's editor."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import esper

from engine import sandbox
from engine.core.errors import WarnOnce
from engine.sandbox.host import EditorHost

if TYPE_CHECKING:
    from engine.sandbox.editor import Editor


class SandboxSystem(esper.Processor):
    """Imports and makes the editor when it is first shown, and then runs it in each frame."""

    def __init__(self, host: EditorHost, warn_once: WarnOnce) -> None:
        self._host, self._warn_once = host, warn_once
        self._overlay, self._controls = host.overlay, host.controls
        self.editor: Editor | None = None
        self.requests = host.requests

    @property
    def is_trying(self) -> bool:
        """Whether the editor is playing a level that had never run, and that Stop will put back."""
        return bool(self.editor and self.editor.play.is_trying)

    @property
    def is_busy(self) -> bool:
        """Whether the editor has a long command, which runs before the next frame is drawn."""
        return bool(self.editor and self.editor.state.progress.is_busy)

    def stop_trying(self) -> bool:
        """Press Stop if the editor `is_trying` a level, and return whether it was."""
        if self.editor and self.is_trying:
            self.editor.play.stop()
        return self.is_trying

    def process(self, dt: float) -> None:
        if self._controls.dropped_files:  # unless the game has taken the sandbox's key away
            self._overlay.sandbox |= bool(self._controls.keys("show_sandbox"))
        if self._overlay.sandbox and not self.editor:
            if sandbox.is_available():
                from engine.sandbox.editor import Editor

                self.editor = Editor(self._host)
            else:
                self._warn_once.warn("sandbox", sandbox.ABSENT)
                self._overlay.sandbox = False
        dropped, self._controls.dropped_files = self._controls.dropped_files, []
        if self.editor:
            self.editor.run(dropped)

    def allows(self, doing: str, proceed: Callable[[], object]) -> bool:
        """Return whether the level may end now.

        If it has unsaved edits, the user is asked, and `proceed` is called later if they agree.
        """
        return not self.editor or self.editor.files.allows(doing, proceed)

    def allows_switch(self, proceed: Callable[[], object]) -> bool:
        """Return whether the game may switch level now, as `allows` does."""
        is_in_playtest = self.editor and self.editor.play.is_in_playtest
        return bool(is_in_playtest) or self.allows("Switching level", proceed)

    def handle_error(self, error: Exception) -> bool:
        """Return whether the user's last edit caused this error. If so, that edit is undone."""
        return bool(self.editor and self.editor.handle_error(error))

    def close(self) -> None:
        if self.editor:
            self.editor.close()
            self.editor = None
