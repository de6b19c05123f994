"""Works round Mesa's software renderer compiling a program again for what was drawn before it."""

import ctypes

from engine.gpu import enums
from engine.gpu.device import Bindable, Device

_NAMES = [f"map_{index}" for index in range(16)]
VERTEX = "#version 330 core\nvoid main() { gl_Position = vec4(0.0); }"
FRAGMENT = f"""#version 330 core
uniform sampler2D {", ".join(_NAMES)};
out vec4 color;
void main() {{ color = {" + ".join(f"texture({name}, vec2(0.0))" for name in _NAMES)}; }}"""


class SamplerReset:
    """Gives all the fragment stage's samplers one state, by a draw of no vertices.

    Mesa sets no state for a buffer texture's sampler, and yet compiles into the program whatever
    the last draw left there. `program` is linked from `VERTEX` and `FRAGMENT`.
    """

    def __init__(self, device: Device, program: int, texture: Bindable) -> None:
        self._device, self._program, self._texture = device, program, texture
        self._array, self._zero = device.create("VertexArray"), (ctypes.c_int * 1)()

    def run(self) -> None:
        device = self._device
        device.use_program(self._program)
        if device.bundle_recorder:
            device.bundle_recorder.call(device.bind_texture, 0, self._texture)
        else:
            device.bind_texture(0, self._texture)
        device.bind_vertex_array(self._array)
        # Mesa returns from glDrawArrays too early, if it has no vertices.
        device.gl.glMultiDrawArrays(enums.TRIANGLES, self._zero, self._zero, 1)
