import contextlib
import functools
import os

import pytest

from engine import App, GloamError, Settings
from engine.gpu.driver import Driver
from engine.gpu.software_tuning import SoftwareTuning
from engine.systems import visibility
from engine.testing import MockGL, PuppetApp
from host import skip_or_fail

# Mesa then refuses whatever is newer than 3.3, as the oldest supported driver would.
os.environ.update(MESA_GL_VERSION_OVERRIDE="3.3", MESA_GLSL_VERSION_OVERRIDE="330")
# Most programs here draw a few small pictures, so LLVM takes longer to optimise them than it saves.
os.environ.setdefault("GALLIVM_PERF", "nopt")
# OpenBLAS's idle threads spin, which triples the CPU time of the ray tracer. This reaches the
# workers of pytest-xdist, which import numpy after it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


# A test that uses one of these fixtures, itself or through another, gets the marker.
_MARKERS = {"needs_gl": {"real_gl", "headless_app", "display"}, "needs_x11": {"display"}}


def pytest_itemcollected(item):
    for marker, fixtures in _MARKERS.items():
        if fixtures & set(item.fixturenames):
            item.add_marker(marker)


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
def _headless_error():
    try:
        App((1, 1), headless=True).close()
    except GloamError as error:
        return str(error)
    return None


@pytest.fixture(scope="session")
def real_gl():
    if error := _headless_error():
        skip_or_fail(f"no headless OpenGL: {error}")


@pytest.fixture(autouse=True)
def _tuning_off(monkeypatch):
    """Make every App in this process run the code that a GPU runs, whatever the driver is.

    Mesa's own anisotropic filter can then take minutes over a large textured scene with MSAA, so
    draw such scenes with `msaa=0`.
    """
    monkeypatch.setattr(Driver, "tuning", SoftwareTuning())


@pytest.fixture(autouse=True)
def _bounce_off(request, monkeypatch):
    """Leave bounce light out of this process's frames, unless a test asks for `bounce_on`.

    It would double the time of most tests, and make a picture depend on the frames before it.
    """
    if "bounce_on" not in request.fixturenames:
        monkeypatch.setattr(visibility, "wants_bounce", lambda settings, quality: False)


@pytest.fixture(autouse=True)
def _reflections_off(request, monkeypatch):
    """Likewise leave out traced reflections, unless a test asks for `reflections_on`."""
    if "reflections_on" not in request.fixturenames:
        monkeypatch.setattr(visibility, "wants_reflections", lambda settings, quality: False)


@pytest.fixture
def reflections_on():
    """Let `Settings.reflections` have its effect."""


@pytest.fixture
def bounce_on():
    """Let `Settings.bounce` have its effect."""


@pytest.fixture
def tuning_on(monkeypatch):
    """Make the Apps that are opened after this run the code for a software rasteriser."""
    monkeypatch.setattr(Driver, "tuning", SoftwareTuning.all_on())


@pytest.fixture(params=["gpu", "software"])
def either_tuning(request):
    """Run a test with the software tuning off, and again with it on."""
    if request.param == "software":
        request.getfixturevalue("tuning_on")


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
