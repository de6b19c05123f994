"""Asks the OpenGL driver for its name and its limits."""

import ctypes
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from engine.core.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.software_tuning import SoftwareTuning

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "gdi generic")
DRIVER_REMEDY = (
    "Update the graphics driver. On Debian or Ubuntu, Mesa's works with no GPU: "
    "apt install libgl1 libegl1 libgl1-mesa-dri"
)


@dataclass(frozen=True)
class Driver:
    """Describes the OpenGL driver and its limits. Sizes are in pixels along a side."""

    vendor: str
    renderer: str
    version: str
    largest_texture: int
    largest_target: int
    most_samples: int
    most_layers: int
    longest_buffer_texture: int  # in texels
    texture_units: int
    most_anisotropy: int  # 1 if it has none
    flips_targets: bool  # it has MESA_framebuffer_flip_y, which stores a target top row first
    compiles_in_parallel: bool = False  # it has KHR_parallel_shader_compile, or the ARB one

    @property
    def is_software(self) -> bool:
        return any(name in self.renderer.lower() for name in _SOFTWARE)

    @cached_property
    def tuning(self) -> SoftwareTuning:
        """Return the switches for this driver: all on in software, and all off on a GPU."""
        return SoftwareTuning.all_on() if self.is_software else SoftwareTuning()


def driver_of(gl: Any) -> Driver:
    """Describe the current context's driver. One older than OpenGL 3.3 is a GraphicsError."""
    integer = partial(_integer, gl)
    version = integer(enums.MAJOR_VERSION), integer(enums.MINOR_VERSION)
    extensions = [
        _decoded(gl.glGetStringi(enums.EXTENSIONS, index))
        for index in range(integer(enums.NUM_EXTENSIONS))
    ]
    is_anisotropic = any(name.endswith("_texture_filter_anisotropic") for name in extensions)
    driver = Driver(
        _decoded(gl.glGetString(enums.VENDOR)),
        _decoded(gl.glGetString(enums.RENDERER)),
        _decoded(gl.glGetString(enums.VERSION)),
        integer(enums.MAX_TEXTURE_SIZE),
        integer(enums.MAX_RENDERBUFFER_SIZE),
        min(integer(enums.MAX_SAMPLES), integer(enums.MAX_COLOR_TEXTURE_SAMPLES)),
        integer(enums.MAX_ARRAY_TEXTURE_LAYERS),
        integer(enums.MAX_TEXTURE_BUFFER_SIZE),
        integer(enums.MAX_TEXTURE_IMAGE_UNITS),
        integer(enums.MAX_TEXTURE_MAX_ANISOTROPY) if is_anisotropic else 1,
        version >= (4, 3) and "GL_MESA_framebuffer_flip_y" in extensions,
        any(name.endswith("_parallel_shader_compile") for name in extensions),
    )
    if version < (3, 3):
        raise GraphicsError(
            f"Gloam needs OpenGL 3.3, but {driver.renderer} offers {driver.version}. "
            f"{DRIVER_REMEDY}"
        )
    return driver


def _integer(gl: Any, name: int) -> int:
    value = (ctypes.c_int * 1)()
    gl.glGetIntegerv(name, value)
    return int(value[0])


def _decoded(text: Any) -> str:
    return (ctypes.cast(text, ctypes.c_char_p).value or b"unknown").decode(errors="replace")
