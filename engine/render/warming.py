"""Makes draws that show nothing, so that a driver compiles for them before they are needed."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.extract.batch_keys import BatchKey
from engine.extract.frame import Batch, DrawList
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer
from engine.render.meshes import MeshPassState
from engine.render.renderer import Renderer

# A driver may skip a draw with an empty viewport, but it cannot foresee this.
_CLIPS_EVERYTHING = np.outer((2, 0, 0, 1), (0, 0, 0, 1))
_BLENDED_MESHES = State(depth_test=True, writes_depth=False, blend=True)


def draw_clipped(
    renderer: Renderer,
    keys: list[BatchKey],
    shading: MeshPassState,
    target: Framebuffer,
    state: State,
    *,
    blends: bool,
) -> None:
    """Draw each key once, wholly clipped. With `blends`, the see-through ones are blended.

    Drivers finish compiling a program at its first draw, for that draw's state and target. In a
    window that would show as a hitch.
    """
    shading = replace(shading, uniforms={**shading.uniforms, "clip_from_world": _CLIPS_EVERYTHING})
    device, compiler = renderer.device, renderer.shaders.compiler
    # In software that takes long, so in mid-play another thread draws first.
    is_put_off = compiler.may_substitute and device.driver.tuning.compiler_threads
    with rehearsing(renderer) if is_put_off and compiler.linker else device.warming_up():
        for key in keys:
            target.begin(_BLENDED_MESHES if blends and key.is_see_through else state)
            one = DrawList(np.zeros(1, np.uint32), [Batch(key, False, 0, 1)])
            renderer.meshes.draw(one, shading)


@contextlib.contextmanager
def rehearsing(renderer: Renderer) -> Iterator[None]:
    """Return a context whose draws are skipped, and compiled for in the background."""
    renderer.shaders.compiler.rehearse(True)
    try:
        with renderer.device.warming_up():
            yield
    finally:
        renderer.shaders.compiler.rehearse(False)
