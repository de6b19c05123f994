"""The sandbox is an editor that F2 opens over a running game. It is imported on first use.

editor.py runs its frame, menu_bar.py has its commands and their keys, and edits.py makes each
change to the world.
"""

import importlib.util

ABSENT = (
    "there is no sandbox, since slimgui is not installed (it has no wheel for Intel Macs or "
    "Windows on ARM)"
)


def is_available() -> bool:
    """Return whether slimgui, which the sandbox needs, is installed."""
    return importlib.util.find_spec("slimgui") is not None
