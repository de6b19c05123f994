"""The empty draw that comes before a program that reads a buffer texture, in software."""

from unittest.mock import Mock

import numpy as np
import pytest

from engine.gpu.buffer_textures import BufferTexture
from engine.gpu.buffers import Vertices
from engine.gpu.driver import Driver
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program, Source
from engine.gpu.software_tuning import SoftwareTuning
from engine.gpu.state import State
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA8, Texture

VERTEX = """#version 330 core
void main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0.0, 0.5) * 2.0
                            - vec4(1.0, 1.0, 0.0, 0.0); }"""
FRAGMENT = """#version 330 core
uniform sampler2D image;
uniform usamplerBuffer numbers;
out vec4 color;
void main() { color = vec4(texelFetch(image, ivec2(0), 0).r, %s / 255.0, 0.0, 1.0); }"""
FROM_BUFFER = "float(texelFetch(numbers, 0).x)"


@pytest.mark.parametrize(
    ("is_software", "green", "resets"),
    [(True, FROM_BUFFER, 2), (True, "7.0", 0), (False, FROM_BUFFER, 0)],
)
def test_each_use_is_reset_first_and_draws_the_same(
    open_app, monkeypatch, is_software, green, resets
):
    monkeypatch.setattr(Driver, "tuning", SoftwareTuning(compiler_threads=is_software))
    device = open_app((8, 8))._runtime.device
    monkeypatch.setattr(
        device.gl, "glMultiDrawArrays", spy := Mock(wraps=device.gl.glMultiDrawArrays)
    )
    sources = (Source(text, ("test",)) for text in (VERTEX, FRAGMENT % green))
    program = Program(device, Placeholders(device), *sources)
    (quad := Vertices(device, {0: 1})).fill(np.zeros((4, 1)))
    uniforms = {
        "image": Texture(device, (1, 1), RGBA8, np.full(4, 200, np.uint8)),
        "numbers": BufferTexture(device, np.full(4, 7, np.uint32)),
    }
    target = Target(device, (2, 2), RGBA8)
    for use in (program.use, program.use_textures):  # the reset takes the first texture unit
        target.begin(State())
        target.clear((0, 0, 1, 1))
        use(uniforms)
        assert (target.read() == (0, 0, 255, 255)).all()
        quad.draw_quad()
        assert (target.read() == (200, 7, 0, 255)).all()
    assert spy.call_count == resets
    device.check("resetting the samplers")
