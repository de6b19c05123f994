"""Tests a game with no GPU: `App(gl=MockGL())` runs every system and records what it draws."""

from engine.testing.mock_gl import MockGL
from engine.testing.puppet import PuppetApp
from engine.testing.records import Draw, MisuseError

__all__ = ["Draw", "MisuseError", "MockGL", "PuppetApp"]
