"""Wraps sampler objects, which set how a texture is filtered and wrapped."""

from typing import NamedTuple

from engine.gpu import enums
from engine.gpu.device import Device
from engine.gpu.textures import Texture, TextureShape
from engine.resources.texture_map import Sampling

SMOOTH = Sampling(("clamp", "clamp"), mipmaps=None)
_ANISOTROPY = 8
_WRAPS = {"repeat": enums.REPEAT, "clamp": enums.CLAMP_TO_EDGE, "mirror": enums.MIRRORED_REPEAT}
_FILTERS = {  # within a level of a mipmap, and between levels
    ("nearest", None): enums.NEAREST,
    ("linear", None): enums.LINEAR,
    ("nearest", "nearest"): enums.NEAREST_MIPMAP_NEAREST,
    ("linear", "nearest"): enums.LINEAR_MIPMAP_NEAREST,
    ("nearest", "linear"): enums.NEAREST_MIPMAP_LINEAR,
    ("linear", "linear"): enums.LINEAR_MIPMAP_LINEAR,
}


class Sampled(NamedTuple):
    """Pairs a texture with the GL sampler that reads it. It is the value of a sampler uniform."""

    kind: int  # the texture's, like its name and its shape
    name: int
    sampler: int
    shape: TextureShape


class Samplers:
    """Makes each sampler when it is first asked for. They last as long as the device."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._names: dict[tuple[Sampling, bool, bool], int] = {}

    def read(
        self,
        texture: Texture | None,
        sampling: Sampling = SMOOTH,
        *,
        anisotropic: bool = False,
        comparing: bool = False,
    ) -> Sampled:
        """Return `texture` paired with a sampler for `sampling`.

        `comparing` makes it a depth comparison sampler, for a `sampler2DShadow`.
        """
        assert texture is not None
        key = sampling, anisotropic, comparing
        if key not in texture.sampled:
            if key not in self._names:
                self._names[key] = self._create(*key)
            texture.sampled[key] = Sampled(
                texture.kind, texture.name, self._names[key], texture.shape
            )
        sampled: Sampled = texture.sampled[key]
        return sampled

    def _create(self, sampling: Sampling, anisotropic: bool, comparing: bool) -> int:
        parameters = {
            enums.TEXTURE_MIN_FILTER: _FILTERS[sampling.minify, sampling.mipmaps],
            enums.TEXTURE_MAG_FILTER: _FILTERS[sampling.magnify, None],
            enums.TEXTURE_WRAP_S: _WRAPS[sampling.wrap[0]],
            enums.TEXTURE_WRAP_T: _WRAPS[sampling.wrap[1]],
        }
        limit = self._device.driver.most_anisotropy
        # Some drivers would smooth texels that are meant to be square.
        is_smooth = sampling.mipmaps and sampling.minify == sampling.magnify == "linear"
        if anisotropic and is_smooth and limit > 1:
            parameters[enums.TEXTURE_MAX_ANISOTROPY] = min(limit, _ANISOTROPY)
        if comparing:
            parameters[enums.TEXTURE_COMPARE_MODE] = enums.COMPARE_REF_TO_TEXTURE
            parameters[enums.TEXTURE_COMPARE_FUNC] = enums.LEQUAL
        name = self._device.create("Sampler")
        for parameter, value in parameters.items():
            self._device.gl.glSamplerParameteri(name, parameter, value)
        return name
