"""Makes render passes for tests."""

from engine import RenderPass


def pass_of(draw=lambda view, gpu: None, name="Mine", **attributes):
    """Return a pass of a new class, whose `draw` is a plain function."""
    return type(name, (RenderPass,), {"draw": staticmethod(draw), **attributes})()
