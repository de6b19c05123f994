"""Turns a batch key's maps and params into the uniforms that its draws set."""

from typing import NamedTuple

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


class Reading(NamedTuple):
    """Says how a pass reads maps and meshes."""

    linear: bool
    anisotropic: bool
    depth_only: bool


class KeyUniforms:
    """Uploads what batch keys read, for one renderer."""

    def __init__(self, uploads: Uploads, samplers: Samplers) -> None:
        self._uploads, self._samplers = uploads, samplers

    def made_for(self, key: BatchKey, reading: Reading) -> dict[str, object]:
        """Work out a key's uniforms. Keys with one program have the same names."""
        uniforms: dict[str, object] = {}
        for name, (image, sampling, _) in key.maps:
            if isinstance(image, RenderTexture):
                pass  # it has no pixels here to correct
            elif name == "normal_map":
                image = image.as_normal_map()
            elif key.has_fringes(image):
                image = image.as_transparent_map()
            texture = self._uploads.texture(image, srgb=reading.linear and key.is_color(name))
            uniforms[name] = self._samplers.read(texture, sampling, anisotropic=reading.anisotropic)
        if key.layered_maps:
            sources, uniforms["map_layers"] = layers_of(key.layered_maps)
            uniforms["map_array"] = self._samplers.read(
                self._uploads.map_array(sources), Sampling(), anisotropic=reading.anisotropic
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
                key.params, self._uploads, self._samplers, anisotropic=reading.anisotropic
            )
        return uniforms
