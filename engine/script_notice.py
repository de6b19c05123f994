"""Tells someone who ran a game's script with plain `python` why no game appeared."""

import atexit
import sys
from pathlib import Path

from engine.errors import say

_HOOKS = ("setup", "update", "fixed_update")


class _Progress:
    has_app = has_idle_window = False


def note_app(*, has_window: bool) -> None:
    _Progress.has_app, _Progress.has_idle_window = True, has_window


def note_frame() -> None:
    _Progress.has_idle_window = False


@atexit.register
def _explain() -> None:
    main = sys.modules.get("__main__")
    file = getattr(main, "__file__", None)
    if not file or hasattr(sys, "last_value") or sys.flags.inspect:  # it has had its say
        return
    if not _Progress.has_app and any(callable(getattr(main, it, None)) for it in _HOOKS):
        say(f"{Path(file).name} is a game's script, so play it with: gloam run {sys.argv[0]}")
    elif _Progress.has_idle_window and main and "App" in vars(main):
        say(f"{Path(file).name} opened a window and ended: call app.run() to play")
