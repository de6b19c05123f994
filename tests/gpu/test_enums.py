"""The GL constants that the engine spells out, so that a mocked game needs no pyglet."""

from engine.gpu import enums
from engine.platform.context import pyglet_module


def test_the_gl_constants_are_pyglets(real_gl):
    ours = {name: value for name, value in vars(enums).items() if name.isupper()}
    assert ours == {name: getattr(pyglet_module("gl"), f"GL_{name}") for name in ours}
