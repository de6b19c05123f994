"""Uploads a `TracedScene`, and gives the uniforms of shaders/ray_tracing.glsl."""

import numpy as np

from engine.core.shader_layout import DATA_WIDTH
from engine.extract.traced_scene import TracedScene
from engine.extract.tracing import layout
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.textures import RGBA32UI

_ROW = np.dtype((np.void, 16 * DATA_WIDTH))
_NO_FLASHLIGHT = -1


class TracedTextures:
    """Holds the GPU's copy of what rays can hit. It takes one sampler."""

    def __init__(self, device: Device, samplers: object = None) -> None:
        self._device = device
        self._data = DataTexture(device, RGBA32UI)
        self._uploaded: TracedScene | None = None
        self._uniforms: dict[str, object] = {}

    def upload(self, traced: TracedScene) -> dict[str, object]:
        """Upload the rows that changed since the last call, and return the shader's uniforms."""
        last = self._uploaded
        if traced is last:
            return self._uniforms
        rows = traced.texels.reshape(-1).view(_ROW)
        if last and last.texels is traced.texels:
            self._data.upload(rows, np.flatnonzero(traced.row_revisions > last.revision))
        else:
            self._data.delete()  # so that it shrinks with the scene
            self._data = DataTexture(self._device, RGBA32UI)
            self._data.upload(rows)
        unused = [_NO_FLASHLIGHT] * (layout.MOST_FLASHLIGHTS - len(traced.flashlights))
        self._uploaded = traced
        self._uniforms = {
            "traced_data": self._data.texture,
            "traced_tree": layout.TREE,
            "traced_tree_nodes": traced.tree_nodes,
            "traced_tree_centre": traced.tree_centre,
            "traced_tree_scale": 1 / traced.tree_half_size,
            "traced_emitters": layout.EMITTERS,
            "traced_emitter_count": traced.emitters,
            "traced_flashlights": (*traced.flashlights, *unused),
        }
        return self._uniforms

    def delete(self) -> None:
        self._data.delete()
