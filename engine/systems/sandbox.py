"""Opening the sandbox. Until that, it costs one check a frame."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import esper

from engine import sandbox
from engine.core.errors import GloamError, WarnOnce
from engine.core.input import Input
from engine.core.overlay import Overlay

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.sandbox.editor import Editor


class SandboxSystem(esper.Processor):
    def __init__(self, app: "App", shown: Overlay, controls: Input, warn_once: WarnOnce) -> None:
        self._app, self._shown, self._controls, self._warn_once = app, shown, controls, warn_once
        self.editor: Editor | None = None

    def process(self, dt: float) -> None:
        if self._controls._dropped:  # unless the game has taken the sandbox's key away
            self._shown.sandbox |= bool(self._controls.keys("show_sandbox"))
        if self._shown.sandbox and not self.editor:
            if sandbox.is_available():
                from engine.sandbox.editor import Editor

                self.editor = Editor(self._app)
            else:
                self._warn_once.warn("sandbox", sandbox.ABSENT)
                self._shown.sandbox = False
        dropped, self._controls._dropped = self._controls._dropped, []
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
