"""Windows, input events and GL contexts. The only importer of pyglet, and only when one is made."""

from engine.platform.context import Context
from engine.platform.offscreen import open_offscreen
from engine.platform.window import Window

__all__ = ["Context", "Window", "open_offscreen"]
