"""Windows, input events and GL contexts. Only this package imports pyglet, and only on use."""

from engine.platform.context import Context, MockContext
from engine.platform.offscreen import open_offscreen
from engine.platform.window import Window

__all__ = ["Context", "MockContext", "Window", "open_offscreen"]
