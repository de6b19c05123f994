"""A MockWorld runs one system of a game's, and nothing else."""

from dataclasses import replace

import esper
import pytest

from engine import App, Camera, RigidBody, Transform
from engine.render.render_pass import RenderPass
from engine.render.slots import TextureSlot
from engine.testing import MockGL, MockWorld, run_pass

TRAIL = TextureSlot("trail", persistent=True)


class Trail(RenderPass):
    reads, writes = (TextureSlot.SCENE_DEPTH,), (TRAIL,)

    def draw(self, view, gpu):
        gpu.draw_fullscreen("half_size_blur.frag", into=TRAIL, noisy=TextureSlot.SCENE_DEPTH)


def test_a_games_processor_runs_with_input_and_no_other_system(mock_world):
    class Jumping(esper.Processor):
        def process(self, dt):
            for _, transform in esper.get_component(Transform):
                transform.position.y += dt * mock_world.input.pressed("space")

    ball = mock_world.spawn("sphere", RigidBody())
    mock_world.input.press("space")
    assert [mock_world.run(Jumping(), dt=0.5) for _ in range(2)] == [[], []]
    assert mock_world.get(ball, Transform).position.y == 0.5


def test_a_pass_gets_blank_inputs_and_keeps_its_persistent_slots(mock_world):
    trail = Trail()
    [first], [second] = run_pass(trail, mock_world.view()), mock_world.run(trail)
    assert (first.system, first.textures["noisy"].size) == ("Trail", (640, 360))
    assert first.target.color is second.target.color


def test_a_view_may_be_another_cameras_or_a_changed_copy(mock_world):
    cube = mock_world.spawn("cube", position=(0, 0, -5))
    mock_world.spawn(Camera(), look_at=(0, 0, 1))
    mirror = mock_world.spawn(Camera(viewport=(0, 0, 0.5, 0.5)))
    assert run_pass("lit", mock_world.view()) == []
    view = mock_world.view(mirror)
    [draw] = run_pass("lit", replace(view, effects=view.effects._replace(debug_view="normals")))
    assert (draw.entities, draw.program, draw.target.size) == ((cube,), "inspect.frag", (320, 180))


def test_mistakes_are_named(mock_world):
    old, _ = mock_world.view(), mock_world.view()
    for call, error, message in [
        (lambda: run_pass("lit", old), ValueError, "out of date"),
        (lambda: run_pass("lit", None), TypeError, "needs a View"),
        (lambda: mock_world.run("shadow"), ValueError, "did you mean 'shadows'"),
        (lambda: mock_world.run(Trail), TypeError, "instance"),
        (lambda: mock_world.spawn(positon=(0, 0, 0)), TypeError, "position"),
        (lambda: mock_world.view(mock_world.spawn()), LookupError, "no Camera"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_it_leaves_an_open_apps_world_as_it_was():
    with App(gl=MockGL()) as app:
        cube, before = app.spawn("cube", position=(1, 2, 3)), esper.current_world
        with MockWorld() as world:
            assert esper.get_component(Transform) == []
            world.spawn("sphere")
        assert esper.current_world == before
        assert app.get(cube, Transform).position == (1, 2, 3)
    with pytest.raises(RuntimeError, match="closed"):
        world.spawn()
