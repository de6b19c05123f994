"""Opening the sandbox. Until that, it costs one check a frame."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import esper

from engine import sandbox
from engine.core.errors import GloamError, WarnOnce
from engine.sandbox.host import EditorHost

if TYPE_CHECKING:
    from engine.sandbox.editor import Editor


class SandboxSystem(esper.Processor):
    def __init__(self, host: EditorHost, warn_once: WarnOnce) -> None:
        self._host, self._warn_once = host, warn_once
        self._shown, self._controls = host.overlay, host.controls
        self.editor: Editor | None = None

    def process(self, dt: float) -> None:
        if self._controls.dropped_files:  # unless the game has taken the sandbox's key away
            self._shown.sandbox |= bool(self._controls.keys("show_sandbox"))
        if self._shown.sandbox and not self.editor:
            if sandbox.is_available():
                from engine.sandbox.editor import Editor

                self.editor = Editor(self._host)
            else:
                self._warn_once.warn("sandbox", sandbox.ABSENT)
                self._shown.sandbox = False
        dropped, self._controls.dropped_files = self._controls.dropped_files, []
        if self.editor:
            self.editor.run(dropped)

    def allows(self, doing: str, proceed: Callable[[], object]) -> bool:
        """Whether the world may go now. If it has unsaved edits, the user is asked first."""
        return not self.editor or self.editor.files.allows(doing, proceed)

    def absorbs(self, error: Exception) -> bool:
        """Whether the user's last act caused it. That act is then taken back."""
        return bool(self.editor and isinstance(error, GloamError) and self.editor.absorbs(error))

    def close(self) -> None:
        if self.editor:
            self.editor.close()
            self.editor = None
