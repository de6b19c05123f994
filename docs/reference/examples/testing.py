"""Examples for `engine.testing`. Each docstring lists the entries that show the example."""

import pytest

from engine import App, Collider, LightComponent, Material, RigidBody, Transform
from engine.testing import MisuseError, MockGL, MockWorld, PuppetApp, run_pass


def puppet_app():
    """PuppetApp"""
    with PuppetApp((640, 360), gl=MockGL()) as app:  # as the mock_app fixture is
        app.spawn("cube")
        app.advance(0.1)
        assert app.stats.meshes_visible == 1


def draws(app):
    """PuppetApp.draws PuppetApp.step"""
    app.spawn("cube")
    app.step()
    app.step()
    assert [draw.program for draw in app.draws].count("lit.frag") == 1


def advance(app):
    """PuppetApp.advance"""
    slide = app.tween(app.spawn("cube"), 2, position=(4, 0, 0))
    app.advance(2.5, dt=0.5)
    assert slide.done


def tap(app):
    """PuppetApp.tap"""
    app.tap("f3")
    assert app.overlay.stats


def hold(app):
    """PuppetApp.hold"""
    player = app.get(app.camera, Transform)
    start = player.position
    app.hold("forward", "sprint", seconds=0.5, dt=0.25)
    assert (player.position - start).length == pytest.approx(3)


def aim(app):
    """PuppetApp.aim"""
    crate = app.spawn("cube", Collider(), position=(3, 0, -2))
    app.aim(crate)
    assert app.looking_at().entity == crate


def assert_picture(headless_app):
    """PuppetApp.assert_picture"""
    headless_app.spawn("cube", position=(0, 1, 0))
    headless_app.step()
    headless_app.assert_picture("pictures/cube.png", levels=8)


def mock_world():
    """MockWorld MockWorld.spawn MockWorld.get MockWorld.run MockWorld.system"""
    with MockWorld() as world:  # as the mock_world fixture is
        world.settings.gravity = (0, 1, 0)
        balloon = world.spawn("sphere", RigidBody())
        world.input.press("w")  # which moves no one, since the input system does not run
        world.run(world.system("physics"), dt=0.1)
        assert world.get(balloon, Transform).position.y > 0
        assert world.gl.draws == []


def one_pass():
    """run_pass MockWorld.view MockWorld.close"""
    world = MockWorld()
    world.spawn(LightComponent("spot"), position=(0, 0, 4))
    crate = world.spawn("cube")
    (draw,) = run_pass("shadows", world.view())
    assert draw.entities == (crate,)
    world.close()


def mock():
    """MockGL MockGL.live_objects"""
    gl = MockGL()
    with App(gl=gl) as app:
        app.step()
        assert gl.live_objects["Texture"] > 0
    assert gl.live_objects == {}


def calls():
    """MockGL.draws MockGL.calls MockGL.forget"""
    gl = MockGL()
    with App(gl=gl) as app:
        app.spawn("cube")
        app.step()
        gl.forget()
        app.step()
        assert len(gl.draws) == app.stats.draw_calls
        assert "glLinkProgram" not in [name for name, arguments in gl.calls]


def draw(app):
    """Draw"""
    cube = app.spawn("cube", Material(shading="phong", color_map="bricks.png"))
    app.step()
    (draw,) = [it for it in app.draws if it.program == "lit.frag"]
    assert draw.viewport == (0, 0, *draw.target.size)
    assert (draw.system, draw.entities) == ("lit", (cube,))
    assert "PHONG" in draw.features
    assert "DEPTH_TEST" in draw.enabled
    assert "color_map" in draw.textures
    print(draw.vertices, draw.instances, draw.clockwise, sorted(draw.uniforms))


def misuse():
    """MisuseError"""
    with pytest.raises(MisuseError, match="never made"):
        MockGL().glUseProgram(7)
