"""Describes a view to the shaders, as uniforms and as the features that they are compiled with."""

import functools
import math
from collections.abc import Iterable
from operator import attrgetter

import numpy as np

from engine.extract.frame import Effects, Environment, Frame, View
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.samplers import Samplers
from engine.gpu.textures import RGBA32UI
from engine.lighting.clusters import SLICES
from engine.lighting.light_variant import MOST_TILES
from engine.lighting.packing import Lighting
from engine.maths.arrays import Floats
from engine.maths.color import to_working_space
from engine.render.slots import HALF_SIZE_EFFECTS, INDIRECT_LIGHT, REFLECTED_LIGHT, SHADOW_ATLAS
from engine.render.uploads import Uploads
from engine.resources.texture_map import Sampling

SHADOW_DEPTHS = "shadow_depths"  # the shadow atlas again, for reading without comparing
_PANORAMA, _COOKIE = Sampling(("repeat", "clamp")), Sampling(("clamp", "clamp"))
_BLURRED_PANORAMA = _PANORAMA._replace(mipmaps=None)
# The engine's includes declare these, so a shader may have them and not read their slots.
_UNWRITTEN = dict.fromkeys(
    (SHADOW_ATLAS.name, SHADOW_DEPTHS, HALF_SIZE_EFFECTS, INDIRECT_LIGHT.name)
) | {"prepass_size": (1, 1), "depth_stride": 2, "volume_depths": (1, 1), "first_volume_row": 0}
_UNWRITTEN |= dict.fromkeys(("layer_bounds", "glass_backdrop"))
_UNWRITTEN |= {"has_tints": False, "solid_only": False, "is_last_layer": True}
_UNWRITTEN |= {"is_remainder": False}
_UNWRITTEN |= {REFLECTED_LIGHT.name: None, "reflection_areas": (0, 0, 0, 0)}
_UNWRITTEN |= {"drawn_depths": (0, 1e30)}
_NOTHING_UNROLLED = dict.fromkeys(("unrolled_lights", "unrolled_tiles"), np.zeros(0, np.float32))


class ViewUniforms:
    """Uploads each view's lights, and returns the uniforms that all of its shaders may read."""

    def __init__(self, device: Device, uploads: Uploads, samplers: Samplers) -> None:
        self._device, self._uploads, self._samplers = device, uploads, samplers
        self._light_data: dict[int, DataTexture] = {}  # by the view's key
        self._packed: dict[int, tuple[Lighting, dict[str, object]]] = {}  # what each of those holds

    def keep_only(self, views: Iterable[View]) -> None:
        """Free the light data of the views that are gone."""
        for key in self._light_data.keys() - map(attrgetter("key"), views):
            self._light_data.pop(key).delete()
            self._packed.pop(key, None)

    def load(self, frame: Frame, view: View) -> dict[str, object]:
        environment, effects = frame.environment, view.effects
        self._uploads.refresh_map_arrays()
        colors = environment.ambient, environment.background, environment.fog_color
        ambient, background, fog_color = _in_working_space(colors, effects.linear, effects.exposure)
        return {
            **_UNWRITTEN,
            **_camera_uniforms(view),
            **self._light_uniforms(view),
            **self._sky_uniforms(environment, effects),
            "world_origin": frame.origin,
            "exposure": effects.exposure,
            "ambient": ambient,
            "background": background,
            "fog_color": fog_color,
            "fog_density": environment.fog_density,
        }

    def _sky_uniforms(self, environment: Environment, effects: Effects) -> dict[str, object]:
        sky, texture = environment.sky if effects.sky else None, None
        if sky:
            texture = self._samplers.read(self._uploads.texture(sky, srgb=True), _PANORAMA)
        layers = self._uploads.ambient_layers(sky)
        return {
            "sky_texture": texture,
            "ambient_layers": self._samplers.read(layers, _BLURRED_PANORAMA),
            "sky_intensity": environment.sky_intensity * effects.exposure,
        }

    def _light_uniforms(self, view: View) -> dict[str, object]:
        lighting, effects = view.lighting, view.effects
        if view.key not in self._light_data:
            self._light_data[view.key] = DataTexture(self._device, RGBA32UI)
        packed = self._packed.get(view.key)
        if not packed or packed[0] is not lighting:
            uniforms = _uploaded(lighting, self._light_data[view.key])
            packed = self._packed[view.key] = lighting, uniforms
        cookies = self._uploads.cookies(lighting.cookies, linear=effects.linear)
        return {
            **packed[1],
            "cascade_camera": tuple(view.cascade_camera.tolist()),
            "cascade_splits": view.shadows.cascade_splits,
            "atlas_texel": _texel_of(view.shadows.atlas_size),
            "cookies": cookies and self._samplers.read(cookies, _COOKIE),
        }


@functools.lru_cache(maxsize=16)
def features_of(effects: Effects, *, orthographic: bool, shader_anisotropy: bool) -> frozenset[str]:
    """Return the features that follow from a view's effects and its camera."""
    wanted = {
        "HDR": effects.linear,
        "ORTHOGRAPHIC": orthographic,
        "ONE_TAP": effects.one_tap,
        "FOG": effects.fog,
        "SKY": effects.sky,
        "SHADER_ANISOTROPY": effects.anisotropy and shader_anisotropy,
        "HDR_TARGET": effects.hdr_target,
        "TINTED_SHADOWS": effects.see_through,
    }
    return frozenset(name for name, on in wanted.items() if on)


@functools.lru_cache(maxsize=4)
def _texel_of(size: tuple[int, int]) -> tuple[float, float]:
    return 1 / max(size[0], 1), 1 / max(size[1], 1)


@functools.lru_cache(maxsize=4)
def _in_working_space(
    colors: tuple[tuple[float, ...], ...], linear: bool, exposure: float
) -> tuple[Floats, Floats, Floats]:
    """Return the ambient light, the background and the fog's colour as the shaders take them."""
    ambient, background, fog_color = (to_working_space(color, linear=linear) for color in colors)
    return ambient * exposure, background, fog_color


def _uploaded(lighting: Lighting, light_data: DataTexture) -> dict[str, object]:
    """Upload the lights, and return the uniforms that describe them."""
    light_data.replace(lighting.records, lighting.tiles, lighting.cluster_masks)
    near, far = lighting.cluster_depths
    return {
        "first_local_light": lighting.first_local_light,
        "light_count": len(lighting.records),
        **(_unrolled(lighting) if lighting.variant.unrolled else _NOTHING_UNROLLED),
        "light_data": light_data.texture,
        "first_tile_texel": lighting.records.nbytes // RGBA32UI.texel_bytes,
        "first_mask_texel": (lighting.records.nbytes + lighting.tiles.nbytes)
        // RGBA32UI.texel_bytes,
        "cluster_slicing": (1 / near, SLICES / math.log2(far / near)),
    }


def _unrolled(lighting: Lighting) -> dict[str, Floats]:
    """Return the unrolled lights, and `MOST_TILES` tiles for each. It reads only its own."""
    lights, tiles = lighting.records[: len(lighting.variant.unrolled)], lighting.tiles
    if len(tiles):
        firsts = lights["first_tile"].astype(np.intp)
        tiles = tiles.take(np.add.outer(firsts, np.arange(MOST_TILES)).ravel(), mode="clip")
    return {
        "unrolled_lights": np.frombuffer(lights.tobytes(), np.float32),
        "unrolled_tiles": np.frombuffer(tiles.tobytes(), np.float32),
    }


def _camera_uniforms(view: View) -> dict[str, object]:
    camera = view.camera
    return {  # a program takes tuples as they are
        "clip_from_world": camera.clip_from_world,
        "camera_position": tuple(camera.eye.to_list()),
        "camera_forward": tuple(camera.heading.to_list()),
        "camera_right": tuple((camera.right * (camera.tan_x + camera.half_x)).to_list()),
        "camera_up": tuple((camera.up * (camera.tan_y + camera.half_y)).to_list()),
        "camera_near": camera.near,
        "camera_far": camera.far,
        "farthest": view.farthest,
        "screen_size": view.size,
    }
