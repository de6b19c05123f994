"""Uploads a `TracedScene`, and gives the uniforms of shaders/ray_tracing.glsl."""

from engine.extract.traced_scene import TracedScene
from engine.extract.tracing import layout
from engine.extract.tracing.pool import PAGE
from engine.gpu.buffer_textures import BufferTexture
from engine.gpu.device import Device

_COPIES = 3  # the frame being prepared, and two that the GPU may not have finished
_SHORTEST_GAP = 4  # in pages; a shorter one is uploaded with the pages round it


class TracedTextures:
    """Holds the GPU's copy of what rays can hit. It takes one sampler.

    As with a `DataTexture`, a change goes to the oldest of a few copies, so that no frame waits.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._copies: list[tuple[BufferTexture, int]] = []  # with their revisions, the newest last
        self._uploaded: TracedScene | None = None
        self._uniforms: dict[str, object] = {}

    def upload(self, traced: TracedScene) -> dict[str, object]:
        """Upload the pages that changed since the last call, and return the shader's uniforms."""
        if traced is self._uploaded:
            return self._uniforms
        if self._uploaded and self._uploaded.texels is not traced.texels:
            self.delete()
        if not self._copies or self._copies[-1][1] != traced.revision:
            self._copies.append((self._updated_copy(traced), traced.revision))
        unused = [layout.NO_SLOT] * (layout.MOST_FLASHLIGHTS - len(traced.flashlights))
        self._uploaded = traced
        self._uniforms = {
            "traced_data": self._copies[-1][0],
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
        for texture, _ in self._copies:
            texture.delete()
        self._copies, self._uploaded = [], None

    def _updated_copy(self, traced: TracedScene) -> BufferTexture:
        if len(self._copies) < _COPIES:
            return BufferTexture(self._device, traced.texels)
        texture, revision = self._copies.pop(0)
        runs: list[list[int]] = []  # the first page of each, and the one after its last
        for page in (traced.page_revisions > revision).nonzero()[0].tolist():
            if runs and page - runs[-1][1] < _SHORTEST_GAP:
                runs[-1][1] = page + 1
            else:
                runs.append([page, page + 1])
        for first, end in runs:
            texture.write(PAGE * first, traced.texels[PAGE * first : PAGE * end])
        return texture
