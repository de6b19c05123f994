"""Draws what Dear ImGui has laid out."""

import ctypes

import numpy as np
from slimgui import imgui

from engine.gpu.buffers import Vertices
from engine.gpu.state import State
from engine.gpu.textures import RGBA8, Texture
from engine.render.renderer import Renderer
from engine.resources.texture_map import Sampling

_VERTEX = np.dtype([("position_uv", np.float32, 4), ("color", np.uint8, 4)])  # a point, and its UV
_INDEX = np.dtype(f"u{imgui.INDEX_SIZE}")
_FIRST_IMAGE_ID = 1 << 30  # above every atlas's
_SMOOTH = Sampling(("clamp", "clamp"), mipmaps=None)


class Painter:
    """Uploads Dear ImGui's font atlases and draws its triangles, as its rendering backend."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._vertices = Vertices(renderer.device, {0: 2, 1: 2, 2: 4})
        self._atlases: dict[int, Texture] = {}
        self._last_texture_id = 0
        self._images: dict[int, Texture] = {}  # those of this frame

    def image_id(self, texture: Texture) -> int:
        """Return the id by which `imgui.image` can show a texture in this frame."""
        self._images[number := _FIRST_IMAGE_ID + len(self._images)] = texture
        return number

    def paint(self, drawing: imgui.DrawData, points: tuple[float, float]) -> None:
        """Draw over the picture. `points` is the window's size in points."""
        renderer, picture = self._renderer, self._renderer.canvas.picture
        assert picture is not None
        for atlas in drawing.textures or ():
            self._update_atlas(atlas)
        textures, self._images = self._atlases | self._images, {}
        picture.begin(State(blend=True))
        renderer.device.set_faces("both")
        program = renderer.shaders.program("widgets.vert", "widgets.frag")
        drawing.scale_clip_rects(drawing.framebuffer_scale)
        for layer in drawing.commands_lists:
            corners = _array(layer.vtx_buffer_data, layer.vtx_buffer_size, _VERTEX)
            floats = np.hstack([corners["position_uv"], corners["color"] / np.float32(255)])
            indices = _array(layer.idx_buffer_data, layer.idx_buffer_size, _INDEX)
            self._vertices.fill(floats.take(indices, axis=0))
            for command in layer.commands:
                left, top, right, bottom = map(round, command.clip_rect)
                if right > left and bottom > top and command.elem_count:
                    texture = textures[command.tex_ref.get_tex_id()]
                    sampled = renderer.samplers.read(texture, _SMOOTH)
                    program.use({"window_points": points, "atlas": sampled})
                    picture.clip((left, picture.size[1] - bottom, right - left, bottom - top))
                    self._vertices.draw_triangles(command.idx_offset, command.elem_count)

    def close(self) -> None:
        self._vertices.delete()
        while self._atlases:
            self._atlases.popitem()[1].delete()

    def _update_atlas(self, atlas: imgui.TextureData) -> None:
        """Upload or delete an atlas as ImGui asks. It changes seldom, so it is uploaded whole."""
        if atlas.status in (imgui.TextureStatus.OK, imgui.TextureStatus.DESTROYED):
            return
        if old := self._atlases.pop(atlas.get_tex_id(), None):
            old.delete()
        if atlas.status == imgui.TextureStatus.WANT_DESTROY:
            atlas.set_tex_id(0)
            atlas.set_status(imgui.TextureStatus.DESTROYED)
            return
        self._last_texture_id += 1
        size = atlas.width, atlas.height
        self._atlases[self._last_texture_id] = Texture(
            self._renderer.device, size, RGBA8, atlas.get_pixels()
        )
        atlas.set_tex_id(self._last_texture_id)
        atlas.set_status(imgui.TextureStatus.OK)


def _array(address: int, count: int, element: np.dtype) -> np.ndarray:
    return np.frombuffer(ctypes.string_at(address, count * element.itemsize), element)
