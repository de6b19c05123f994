"""Turns a batch key's maps and params into the uniforms that its draws set."""

from typing import Protocol

from engine.extract.batch_keys import SAMPLERS, BatchKey
from engine.gpu.samplers import Samplers
from engine.render.map_array import layers_of
from engine.render.uploads import Uploads
from engine.render.user_glsl import param_uniforms
from engine.resources.deforming import DeformingMesh
from engine.resources.render_texture import RenderTexture
from engine.resources.texture_map import Sampling

# The values of the uniforms that a batch key does not set.
DEFAULT_UNIFORMS: dict[str, object] = {
    **dict.fromkeys((*SAMPLERS, "map_array", "morph_targets", "line_ends")),
    "uv_transforms": (0, 0, 0, 0),
    "map_layers": (0, 0, 0, 0),
    "is_one_wall": False,
    "has_small_maps": False,
    "target_count": 0,
    "target_parts": 0,
}


class MapReading(Protocol):
    """Says how a pass reads maps."""

    linear: bool
    anisotropic: bool


class KeyUniforms:
    """Uploads what batch keys read, for one renderer."""

    def __init__(self, uploads: Uploads, samplers: Samplers) -> None:
        self._uploads, self._samplers = uploads, samplers

    def of(self, key: BatchKey, state: MapReading) -> dict[str, object]:
        """Return a batch key's own uniforms, which it keeps. Do not edit them."""
        reading = self, state.linear, state.anisotropic
        if (wanted := key.uniforms.get(reading)) is None or key.shows_a_camera:
            wanted = key.uniforms[reading] = self.made_for(key, state)
        return wanted

    def made_for(self, key: BatchKey, state: MapReading) -> dict[str, object]:
        """Work out a key's uniforms. Keys with one program have the same names."""
        uniforms: dict[str, object] = {}
        for name, (image, sampling, _) in key.maps:
            if isinstance(image, RenderTexture):
                pass  # it has no pixels here to correct
            elif name == "normal_map":
                image = image.as_normal_map()
            elif key.has_fringes(image):
                image = image.as_transparent_map()
            texture = self._uploads.texture(image, srgb=state.linear and key.is_color(name))
            uniforms[name] = self._samplers.read(texture, sampling, anisotropic=state.anisotropic)
        if key.layered_maps:
            sources, uniforms["map_layers"] = layers_of(key.layered_maps)
            uniforms["map_array"] = self._samplers.read(
                self._uploads.map_array(sources), Sampling(), anisotropic=state.anisotropic
            )
        if "SHARED_ARRAYS" in key.features:
            uniforms["has_small_maps"] = key.has_small_maps
        if key.is_see_through:
            uniforms["is_one_wall"] = key.is_one_wall
        if "UV_TRANSFORMS" in key.features:
            uniforms["uv_transforms"] = key.uv_transform_rows
        if "LINES" in key.features:
            uniforms["line_ends"] = self._uploads.line_ends(key.mesh)
        if isinstance(mesh := key.mesh, DeformingMesh) and mesh.targets is not None:
            uniforms["morph_targets"] = self._uploads.targets(mesh, mesh.targets)
            uniforms["target_count"], uniforms["target_parts"] = mesh.targets.shape[1:3]
        if key.params:
            uniforms |= param_uniforms(
                key.params, self._uploads, self._samplers, anisotropic=state.anisotropic
            )
        return uniforms
