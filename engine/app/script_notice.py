"""Tells someone who ran a game's script with plain `python` why no game appeared."""

import atexit
import sys
from pathlib import Path

from engine.core.errors import say

_HOOKS = ("setup", "update", "fixed_update")


class _Status:
    has_app = has_idle_window = False


def note_app(*, has_window: bool) -> None:
    """Record that an App was created."""
    _Status.has_app, _Status.has_idle_window = True, has_window


def note_frame() -> None:
    """Record that a frame has run."""
    _Status.has_idle_window = False


@atexit.register
def _explain() -> None:
    names, script = vars(sys.modules["__main__"]), sys.argv[0]
    if not script.endswith(".py") or hasattr(sys, "last_value") or sys.flags.inspect:
        return  # it is not a script, or a traceback or a prompt has been shown
    if not _Status.has_app and any(callable(names.get(hook)) for hook in _HOOKS):
        say(f"{Path(script).name} is a game's script, so play it with: gloam run {script}")
    elif _Status.has_idle_window and "App" in names:
        say(f"{Path(script).name} opened a window and ended: call app.run() to play")
