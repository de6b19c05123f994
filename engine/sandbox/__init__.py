"""The editor that one key opens over any running game. Nothing imports it until then."""

import importlib.util

ABSENT = (
    "there is no sandbox, since slimgui is not installed (it has no wheel for Intel Macs or "
    "Windows on ARM)"
)


def is_available() -> bool:
    return importlib.util.find_spec("slimgui") is not None
