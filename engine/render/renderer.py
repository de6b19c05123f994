"""What is on the GPU for the current frame, and how a list of batches is drawn."""

import math
from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.color import working
from engine.errors import Notices
from engine.frame import DrawList, Frame
from engine.gpu.buffers import Buffer, Vertices
from engine.gpu.device import Device
from engine.gpu.textures import R32UI, DataTexture
from engine.lighting.clusters import SLICES
from engine.render.canvas import Canvas
from engine.render.shaders import Shaders
from engine.render.uploads import Uploads
from engine.settings import Settings
from engine.world.looks import Look

_DEPTH_ONLY = ("depth.vert", "depth.frag")


class Renderer:
    """`uniforms` and `features` describe the frame to every shader. Passes add what they make."""

    def __init__(self, device: Device, settings: Settings, notices: Notices) -> None:
        self.device = device
        self.canvas = Canvas(device, notices)
        self.shaders = Shaders(device)
        self.uniforms: dict[str, object] = {}
        self.features: frozenset[str] = frozenset()
        self._settings = settings
        self._loaded: Frame | None = None
        self._uploads = Uploads(device)
        self._placements, self._surfaces = DataTexture(device), DataTexture(device)
        self._lights, self._tiles = DataTexture(device), DataTexture(device)
        self._clusters = DataTexture(device, R32UI)
        self._slots = Buffer(device)
        self._quad = Vertices(device, ())

    def load(self, frame: Frame) -> None:
        """Upload what the frame changed, unless an earlier pass has."""
        if frame is self._loaded:
            return
        self._loaded = frame
        self._uploads.free_unused()
        self._placements.upload(frame.instances.placements, frame.instances.moved)
        self._surfaces.upload(frame.instances.surfaces, frame.instances.restyled)
        if "MANY_LIGHTS" in frame.lighting.features:
            self._lights.upload(frame.lighting.records)
            self._tiles.upload(frame.lighting.tiles)
            self._clusters.upload(frame.lighting.cluster_masks)
        settings = self._settings
        hdr = settings.pipeline == "hdr"
        wanted = {"HDR": hdr, "FOG": hdr and settings.fog_density > 0}
        self.features = frame.lighting.features | {name for name, on in wanted.items() if on}
        self.uniforms = {
            **_eye_uniforms(frame),
            **self._light_uniforms(frame, hdr),
            **dict.fromkeys(("shadow_atlas", "shadow_depths", "scattered_light")),
            "placements": self._placements.texture,
            "surfaces": self._surfaces.texture,
            "ambient": working(settings.ambient, linear=hdr),
            "background": working(settings.background, linear=hdr),
            "fog_color": working(settings.fog_color, linear=hdr),
            "fog_density": settings.fog_density,
        }

    def draw_meshes(self, meshes: DrawList, fragment: str, features: frozenset[str]) -> None:
        """From the camera, one instanced draw a batch."""
        self._draw(meshes, ("mesh.vert", fragment), features, self.uniforms, both_sides=False)

    def draw_depth(self, meshes: DrawList, clip_from_world: Floats, *, both_sides: bool) -> None:
        uniforms = {**self.uniforms, "clip_from_world": clip_from_world}
        self._draw(meshes, _DEPTH_ONLY, frozenset(), uniforms, both_sides=both_sides)

    def fill(
        self, fragment: str, features: frozenset[str] = frozenset(), **uniforms: object
    ) -> None:
        """Run a fragment shader over the whole viewport, at the far plane."""
        program = self.shaders.program("screen.vert", fragment, features)
        program.use({**self.uniforms, **uniforms})
        self.device.set_faces(both_sides=True, mirrored=False, alpha_coverage=False)
        self._quad.draw_quad()

    def _draw(
        self,
        meshes: DrawList,
        stages: tuple[str, str],
        features: frozenset[str],
        uniforms: Mapping[str, object],
        *,
        both_sides: bool,
    ) -> None:
        if meshes.batches:
            self._slots.fill(meshes.slots)
        linear, current = "HDR" in self.features, None
        for batch in meshes.batches:
            look = batch.look.silhouette() if stages is _DEPTH_ONLY else batch.look
            maps = {
                "color_map": self._uploads.texture(look.color_map, linear=linear),
                "specular_map": self._uploads.texture(look.specular_map, linear=linear),
            }
            program = self.shaders.program(*stages, features | _features_of(look))
            if program is current:
                program.change(maps)
            else:
                program.use({**uniforms, **maps})
                current = program
            self.device.set_faces(
                both_sides=both_sides or batch.look.double_sided,
                mirrored=batch.mirrored,
                alpha_coverage=look.masked and "MULTISAMPLED" in features,
            )
            self._uploads.mesh(look.mesh).draw(self._slots, batch.first, batch.count)

    def _light_uniforms(self, frame: Frame, linear: bool) -> dict[str, object]:
        lighting = frame.lighting
        few = slice(0 if "MANY_LIGHTS" in lighting.features else None)
        near, far = lighting.cluster_depths
        first_end, ratio = frame.shadows.cascade_ladder
        return {
            "sun_count": lighting.sun_count,
            "light_count": len(lighting.records),
            "few_lights": lighting.records[few].view(np.float32),
            "few_tiles": lighting.tiles[few].view(np.float32),
            "many_lights": self._lights.texture,
            "many_tiles": self._tiles.texture,
            "cluster_masks": self._clusters.texture,
            "cluster_slicing": (1 / near, SLICES / math.log2(far / near)),
            "cascade_ladder": (1 / first_end, 1 / math.log2(ratio)),
            "atlas_texel": 1 / np.maximum(frame.shadows.atlas_size, 1),
            "cookies": self._uploads.cookies(lighting.cookies, linear=linear),
        }


def _eye_uniforms(frame: Frame) -> dict[str, object]:
    eye = frame.eye
    return {
        "clip_from_world": eye.clip_from_world,
        "eye_position": eye.position,
        "eye_forward": eye.forward,
        "eye_right": eye.basis[:, 0] * eye.tan_x,
        "eye_up": eye.basis[:, 1] * eye.tan_y,
        "eye_near": eye.near,
        "eye_far": eye.far,
        "farthest": frame.farthest,
        "screen_size": frame.size,
    }


def _features_of(look: Look) -> set[str]:
    wanted = {
        "PBR": look.shading == "pbr",
        "PHONG": look.shading == "phong",
        "COLOR_MAP": look.color_map,
        "SPECULAR_MAP": look.specular_map,
        "MASKED": look.masked,
    }
    return {name for name, on in wanted.items() if on}
