"""Tests a game with no GPU: `App(gl=MockGL())` runs every system and records what it draws."""

from engine.platform.pyglet_import import HOOK as _PYGLET_IMPORT
from engine.testing.mock_gl import MockGL
from engine.testing.mock_world import MockWorld, run_pass
from engine.testing.puppet import PuppetApp
from engine.testing.records import Draw, MisuseError

__all__ = ["Draw", "MisuseError", "MockGL", "MockWorld", "PuppetApp", "run_pass"]

_PYGLET_IMPORT.allows_missing_libraries = True
