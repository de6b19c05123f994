"""Opening and closing an App, and what it refuses."""

import esper
import pytest

from engine import App, GloamError, Settings
from engine.testing import MockGL
from scene_helpers import spawn_mesh


def test_an_app_has_its_own_world_and_puts_the_old_one_back():
    outer, worlds = esper.current_world, esper.list_worlds()
    for _ in range(2):
        with App(gl=MockGL()) as app:
            assert not list(esper.get_entities())
            spawn_mesh()
            app.step()
    assert (esper.current_world, esper.list_worlds()) == (outer, worlds)


def test_a_closed_app_says_so(app):
    app.close()
    with pytest.raises(RuntimeError, match="closed"):
        app.step()


def test_a_screenshot_has_the_apps_size_and_needs_a_frame(app):
    with pytest.raises(RuntimeError, match=r"call step\(\)"):
        app.screenshot()
    app.step()
    assert app.screenshot().size == app.size == (320, 180)


@pytest.mark.parametrize("size", [(0, 10), (1.5, 2), 640, (1, 2, 3)])
def test_a_bad_size_is_refused(size):
    with pytest.raises(ValueError, match="size must be two whole numbers"):
        App(size, gl=MockGL())


@pytest.mark.parametrize("dt", [-1, float("nan")])
def test_a_bad_time_step_is_refused(app, dt):
    with pytest.raises(ValueError, match="dt must be"):
        app.step(dt)


def test_an_old_driver_is_named_with_a_remedy_and_leaves_no_world():
    worlds = esper.list_worlds()
    with pytest.raises(GloamError, match=r"needs OpenGL 3\.3, but MockGL offers 2\.1\. Update"):
        App(gl=MockGL(version=(2, 1)))
    assert esper.list_worlds() == worlds


def test_a_picture_too_large_for_the_driver_is_refused():
    gl, settings = MockGL(largest_texture=1024), Settings(msaa=0)
    with App((2000, 10), gl=gl, settings=settings) as app, pytest.raises(GloamError, match="1024"):
        app.step()
