"""The mock must refuse what a strict driver refuses, or tests against it prove little."""

import ctypes

import numpy as np
import pytest

from engine import App
from engine.gpu import enums
from engine.gpu.buffers import InstancedMesh, SlotBuffer, Vertices
from engine.gpu.device import Device
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program, Source
from engine.gpu.state import State
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA8, RGBA32UI, Texture
from engine.testing import MisuseError, MockGL
from frame_helpers import draws_of
from scene_helpers import spawn_mesh, spawn_sun


@pytest.fixture
def device(gl):
    return Device(gl)


def use(device, declarations="", **uniforms):
    texts = (f"#version 330 core\n{text}\nvoid main() {{}}" for text in ("", declarations))
    vertex, fragment = (Source(text, ("",)) for text in texts)
    Program(device, Placeholders(device), vertex, fragment).use(uniforms)


def draw(device):
    Vertices(device, {}).draw_quad()


def test_a_draw_is_recorded_with_the_state_it_was_made_in(gl, device):
    target, texture = Target(device, (8, 4), RGBA8), Texture(device, (2, 3), RGBA8)
    target.begin(State(depth_test=True), (1, 0, 3, 2))
    use(device, "uniform vec2 size;\nuniform sampler2D map;", size=(5, 6), map=texture)
    draw(device)
    gl.glUniform2fv(0, 1, (ctypes.c_float * 2)())
    [recorded] = gl.draws
    assert (recorded.target.size, recorded.viewport) == ((8, 4), (1, 0, 3, 2))
    assert (recorded.uniforms["size"].tolist(), recorded.textures["map"].size) == ([5, 6], (2, 3))
    assert (recorded.vertices, recorded.instances) == (4, 1)
    assert recorded.enabled == {"DEPTH_TEST", "SCISSOR_TEST"}


def test_live_objects_are_counted(gl, device):
    target = Target(device, (8, 4), RGBA8, depth=True)
    assert gl.live_objects == {"Framebuffer": 1, "Texture": 2}
    target.delete()
    assert gl.live_objects == {}


def no_vertex_array(device):
    use(device)
    device.gl.glDrawArrays(enums.TRIANGLES, 0, 3)


def two_sampler_types_on_one_unit(device):
    use(device, "uniform sampler2D a;\nuniform sampler2DShadow b;", a=None, b=None)
    device.gl.glUniform1i(1, device.unit_for("a", ()))
    draw(device)


def sampler_with_no_texture(device):
    use(device, "uniform sampler2DArray a;", a=None)
    device.gl.glUniform1i(0, 1)
    draw(device)


def feedback_loop(device):
    target = Target(device, (4, 4), RGBA8)
    use(device, "uniform sampler2D a;", a=target.color)
    draw(device)


def deleted_texture(device):
    texture = Texture(device, (1, 1), RGBA8)
    texture.delete()
    device.bind_texture(0, texture)


def incomplete_target(device):
    device.gl.glBindFramebuffer(enums.FRAMEBUFFER, device.create("Framebuffer"))
    device.gl.glClear(enums.COLOR_BUFFER_BIT)


def sampled_as(kind, form):
    def misuse(device):
        use(device, f"uniform {kind} a;", a=Texture(device, (1, 1), form))
        draw(device)

    return misuse


def wrong_uniform_type(device):
    use(device, "uniform vec2 a;", a=(0, 0))
    device.gl.glUniform1i(0, 1)


def too_many_instances(device):
    use(device)
    slots = SlotBuffer(device)
    slots.choose(np.zeros(2, np.uint32))
    InstancedMesh(device, {"position": np.eye(3)}, np.array([[0, 1, 2]], np.uint32)).draw(
        slots, 0, 3
    )


def seventeen_samplers(device):
    use(device, "\n".join(f"uniform sampler2D s{index};" for index in range(17)))


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (no_vertex_array, "no vertex array is bound"),
        (draw, "no program is in use"),
        (two_sampler_types_on_one_unit, "a and b are samplers of different types"),
        (sampler_with_no_texture, "a has no texture"),
        (feedback_loop, "being drawn into"),
        (deleted_texture, "was deleted"),
        (incomplete_target, "incomplete"),
        (sampled_as("sampler2D", RGBA32UI), "integer or float"),
        (sampled_as("sampler2DShadow", RGBA8), "compared or not"),
        (wrong_uniform_type, "not an int"),
        (too_many_instances, "reads past its buffer"),
        (seventeen_samplers, "17 samplers"),
        (lambda device: Target(device, (4, 4), RGBA8, samples=4).read(), "multisampled"),
        (lambda device: Texture(device, (2, 2), RGBA8).write(2, 2, 1, np.zeros(8)), "outside"),
    ],
)
def test_misuse_raises(device, misuse, cause):
    with pytest.raises(MisuseError, match=cause):
        misuse(device)


def test_without_recording_nothing_is_kept_but_misuse_still_raises():
    gl = MockGL(record=False)
    with App(gl=gl) as app:
        spawn_mesh()
        app.step()
        assert (app.stats.meshes_visible, gl.draws, gl.calls) == (1, [], [])
        assert app.stats.draw_calls > 0
    with pytest.raises(MisuseError):
        no_vertex_array(Device(gl))


def test_the_engine_works_within_the_least_texture_size_of_gl_3_3():
    gl = MockGL(largest_texture=1024)
    with App((640, 360), gl=gl) as app:
        spawn_mesh()
        spawn_sun((0, -1, 0))
        app.step()
    assert max(draws_of(gl, "depth.frag")[0].target.size) <= 1024
