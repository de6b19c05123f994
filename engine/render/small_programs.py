"""Asks ahead of time for the small programs that any game may come to need, and cannot skip."""

from engine.gpu.state import State
from engine.gpu.targets import Framebuffer, Target
from engine.gpu.textures import RGBA8, RGBA16F, Texture
from engine.render.renderer import Renderer
from engine.render.shaders import UNLIT


def precompile_small_programs(renderer: Renderer, samples: int) -> None:
    """Ask for those of a deep view and of a `RenderTexture`. The compiler must be free to skip."""
    device = renderer.device
    depths = Target(device, (1, 1), depth=True, samples=samples)
    forms = [Texture(device, (1, 1), form) for form in (RGBA8, RGBA16F)]
    colors, light = Framebuffer(device, forms), Framebuffer(device, forms[1:])
    try:
        depths.begin(State(depth_test=True))
        _ask(renderer, "far_depth.frag")
        colors.begin(State())
        _ask(renderer, "render_texture.frag")
        _ask(renderer, "render_texture.frag", "HDR_TARGET")
        if samples:
            light.begin(State())
            _ask(renderer, "resolve.frag", "MULTISAMPLED")
    finally:
        for target in (depths, colors, light):
            target.delete()
        for texture in forms:
            texture.delete()


def _ask(renderer: Renderer, fragment: str, *features: str) -> None:
    chosen = frozenset(features)
    if not renderer.shaders.is_ready("screen.vert", fragment, chosen, UNLIT):
        with renderer.device.warming_up():
            renderer.fullscreen.draw(fragment, {}, chosen)
