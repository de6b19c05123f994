import contextlib
import functools
import os

import pytest

from engine import App, GloamError, Settings
from engine.gpu.device import Driver
from engine.testing import MockGL, PuppetApp
from host import skip_or_fail

# Mesa then refuses whatever is newer than 3.3, as the oldest supported driver would.
os.environ.update(MESA_GL_VERSION_OVERRIDE="3.3", MESA_GLSL_VERSION_OVERRIDE="330")


@pytest.fixture
def gl():
    return MockGL()


@pytest.fixture
def app(gl):
    """An App on the `gl` mock. Whatever a test does, closing it must free every GL object."""
    with App((320, 180), gl=gl) as app:
        yield app
    assert gl.live_objects == {}


@pytest.fixture
def game():
    """The same, with the shorthand for playing, and no record of the calls."""
    gl = MockGL(record=False)
    with PuppetApp((320, 180), gl=gl) as app:
        yield app
    assert gl.live_objects == {}


@functools.cache
def _headless_fault():
    try:
        App((1, 1), headless=True).close()
    except GloamError as error:
        return str(error)
    return None


@pytest.fixture(scope="session")
def real_gl():
    if fault := _headless_fault():
        skip_or_fail(f"no headless OpenGL: {fault}")


@pytest.fixture(params=["as detected", "as on a GPU"])
def either_driver(request, monkeypatch):
    """A software rasteriser gets other shader code than a GPU does. This tests the GPU's on it."""
    if request.param == "as on a GPU":
        monkeypatch.setattr(Driver, "is_software", False)


@pytest.fixture
def open_app(real_gl):
    """Opens Apps on real GL. By default a pixel is the lighting formula's value, on black."""
    with contextlib.ExitStack() as apps:

        def open_app(size=(320, 180), **settings):
            plain = {
                "pipeline": "classic",
                "msaa": 0,
                "ambient": (0, 0, 0),
                "background": (0, 0, 0),
            }
            return apps.enter_context(
                App(size, headless=True, settings=Settings(**plain | settings))
            )

        yield open_app
