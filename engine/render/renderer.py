"""Uploads each frame's data, and has the draw functions that the passes share."""

import math
from dataclasses import replace

import numpy as np

from engine.core.errors import WarnOnce
from engine.extract.frame import Batch, DrawList, Effects, Environment, Frame, ShadowJob
from engine.gpu.buffers import Vertices
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device, State
from engine.gpu.samplers import Samplers
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA32UI, Texture
from engine.gpu.timer import GpuTimer
from engine.lighting.clusters import SLICES
from engine.lighting.light_variant import MOST_TILES, LightVariant
from engine.lighting.packing import Lighting
from engine.maths.arrays import Records
from engine.maths.color import to_working_space
from engine.render.canvas import Canvas
from engine.render.half_size import HalfSize
from engine.render.meshes import MeshDrawer, MeshPassState
from engine.render.shaders import UNLIT, Shaders
from engine.render.uploads import Uploads
from engine.resources.texture_map import Sampling

_PANORAMA, _COOKIE = Sampling(("repeat", "clamp")), Sampling(("clamp", "clamp"))
# A driver may skip a draw with an empty viewport, but it cannot foresee this.
_CLIPS_EVERYTHING = np.outer((2, 0, 0, 1), (0, 0, 0, 1))
_DEPTH_TESTED = State(depth_test=True)


class Renderer:
    """Holds what the passes share on the GPU.

    `uniforms` and `features` describe the frame to every shader. A pass adds the textures that it
    makes to `uniforms`, for later passes to read.
    """

    def __init__(self, device: Device, warn_once: WarnOnce) -> None:
        self.device = device
        self.canvas = Canvas(device, warn_once)
        self.shaders, self.samplers = Shaders(device), Samplers(device)
        self.half_size = HalfSize(device)
        self.uniforms: dict[str, object] = {}
        self.features: frozenset[str] = frozenset()
        self.light_variant = UNLIT
        self.timer: GpuTimer | None = None  # `load` begins it, and WindowLoop.present ends it
        self._loaded: Frame | None = None
        self.uploads = Uploads(device)
        self._transforms, self._materials = DataTexture(device), DataTexture(device)
        self._lights, self._tiles = DataTexture(device), DataTexture(device)
        self._joints, self._morph_weights = DataTexture(device), DataTexture(device)
        self._clusters = DataTexture(device, RGBA32UI)
        self._meshes = MeshDrawer(device, self.shaders, self.uploads, self.samplers)
        # No shader reads it. But Windows gives a compatibility context, which needs attribute 0.
        self._quad = Vertices(device, {0: 1})
        self._quad.fill(np.zeros((4, 1)))

    def load(self, frame: Frame) -> None:
        """Upload what the frame changed, and set `uniforms` and `features` for it.

        Each pass calls this first. Only a frame's first call uploads.
        """
        self.device.forget_state()  # a user's processor may have called GL since the last pass
        if frame is self._loaded:
            return
        self._loaded = frame
        if self.timer:
            self.timer.begin()
        self.uploads.free_unused()
        self._transforms.upload(frame.instances.transforms, frame.instances.moved)
        self._materials.upload(frame.instances.materials, frame.instances.material_changed)
        self._joints.upload(frame.instances.joints, frame.instances.posed)
        self._morph_weights.replace(frame.instances.morph_weights)
        self._lights.replace(frame.main.lighting.records)
        self._tiles.replace(frame.main.lighting.tiles)
        self._clusters.replace(frame.main.lighting.cluster_masks)
        self.light_variant = frame.main.lighting.variant
        environment, effects, hdr = frame.environment, frame.main.effects, frame.main.effects.linear
        self.half_size.begin_frame(frame)
        wanted = {
            "HDR": hdr,
            "ORTHOGRAPHIC": frame.main.camera.is_orthographic,
            "ONE_TAP": effects.one_tap,
            "REDUCED_SHADING": effects.reduced_shading,
            "FOG": effects.fog,
            "SCATTERING": effects.scattering,
            "SKY": effects.sky,
            "SHADER_ANISOTROPY": effects.anisotropy and self.device.driver.tuning.shader_anisotropy,
            "OCCLUSION": effects.occlusion,
            "HDR_TARGET": effects.hdr_target,
        }
        self.features = frozenset(name for name, on in wanted.items() if on)
        self.uniforms = {
            **_camera_uniforms(frame),
            **self._light_uniforms(frame, hdr),
            **dict.fromkeys(
                ("shadow_atlas", "shadow_depths", "scattered_light", "ambient_occlusion")
            ),
            **self._sky_uniforms(environment, effects),
            "joints": self._joints.texture,
            "morph_weights": self._morph_weights.texture,
            "morph_stride": frame.instances.morph_weights.shape[1] // 4,
            "time": frame.time,
            "exposure": effects.exposure,
            "instance_transforms": self._transforms.texture,
            "materials": self._materials.texture,
            "ambient": to_working_space(environment.ambient, linear=hdr) * effects.exposure,
            "background": to_working_space(environment.background, linear=hdr),
            "fog_color": to_working_space(environment.fog_color, linear=hdr),
            "fog_density": environment.fog_density,
        }

    def draw_meshes(self, meshes: DrawList, fragment: str, features: frozenset[str]) -> None:
        """Draw batches from the camera with a fragment shader, into the bound target."""
        self._meshes.draw(meshes, self._mesh_pass_state(fragment, features))

    def prepare(
        self,
        frame: Frame,
        target: Target,
        state: State,
        fragment: str = "depth.frag",
        features: frozenset[str] = frozenset(),
        transparent_state: State | None = None,
    ) -> None:
        """Upload and compile for every mesh of the scene, in view or not, to draw into `target`.

        Drivers finish compiling a program at its first draw, for that draw's state and target. So
        in a window, where that would show as a hitch, each is drawn once now, wholly clipped.
        """
        pass_state, device = self._mesh_pass_state(fragment, features), self.device
        purpose = fragment, state, target.formats
        batch_keys = self._meshes.prepare(frame.instances.batch_keys, pass_state, purpose)
        if not (batch_keys and self.canvas.has_window):
            return
        pass_state = replace(
            pass_state, uniforms=self.uniforms | {"clip_from_world": _CLIPS_EVERYTHING}
        )
        counts = device.draw_calls, device.triangles
        for key in batch_keys:
            target.begin(
                transparent_state if transparent_state and key.alpha_mode == "blend" else state
            )
            self._meshes.draw(
                DrawList(np.zeros(1, np.uint32), [Batch(key, False, 0, 1)]), pass_state
            )
        device.draw_calls, device.triangles = counts

    def draw_depth(self, meshes: DrawList) -> None:
        """Draw only the depth of batches, from the camera, into the bound target."""
        self._meshes.draw(
            meshes, MeshPassState("depth.frag", self.uniforms, "HDR" in self.features)
        )

    def draw_effect(
        self, frame: Frame, fragment: str, variant: LightVariant = UNLIT
    ) -> Texture | None:
        """Run a shader over the opaque meshes' depths at half size, and return its blurred result.

        A frame's first call draws those depths.
        """
        depths, is_drawn = self.half_size.depths()
        if not is_drawn:
            self.prepare(frame, depths, _DEPTH_TESTED)
            depths.begin(_DEPTH_TESTED)
            depths.clear()
            self.draw_depth(frame.main.opaque)
        noisy, smooth = self.half_size.colors("noisy"), self.half_size.colors(fragment)
        noisy.begin(State())
        self.draw_fullscreen(fragment, self.features, variant, scene_depth=depths.depth)
        smooth.begin(State())
        self.draw_fullscreen("half_size_blur.frag", noisy=noisy.color)
        return smooth.color

    def draw_shadow_map(self, job: ShadowJob) -> None:
        """Draw one shadow map's casters into the bound viewport."""
        uniforms = {**self.uniforms, "clip_from_world": job.clip_from_world}
        pass_state = MeshPassState("depth.frag", uniforms, "HDR" in self.features)
        self._meshes.draw_casters(job.casters, pass_state, from_outside=job.from_outside)

    def draw_fullscreen(
        self,
        fragment: str,
        features: frozenset[str] = frozenset(),
        variant: LightVariant = UNLIT,
        **uniforms: object,
    ) -> None:
        """Run a fragment shader over the whole viewport, at the far plane."""
        program = self.shaders.program("screen.vert", fragment, features, variant)
        program.use(self.uniforms | uniforms)
        self.device.set_faces("both")
        self._quad.draw_quad()

    def _mesh_pass_state(self, fragment: str, features: frozenset[str]) -> MeshPassState:
        assert self._loaded is not None
        hdr, anisotropy = self._loaded.main.effects.linear, self._loaded.main.effects.anisotropy
        anisotropic = anisotropy and "SHADER_ANISOTROPY" not in features
        return MeshPassState(
            fragment, self.uniforms, hdr, features, self.light_variant, anisotropic
        )

    def _sky_uniforms(self, environment: Environment, effects: Effects) -> dict[str, object]:
        sky, texture = environment.sky if effects.sky else None, None
        if sky:
            texture = self.samplers.read(self.uploads.texture(sky, srgb=True), _PANORAMA)
        layers = self.uploads.ambient_layers(sky)
        return {
            "sky_texture": texture,
            "ambient_layers": self.samplers.read(layers, _PANORAMA._replace(mipmaps=None)),
            "sky_intensity": environment.sky_intensity * effects.exposure,
        }

    def _light_uniforms(self, frame: Frame, linear: bool) -> dict[str, object]:
        lighting = frame.main.lighting
        near, far = lighting.cluster_depths
        # Choosing a cookie's mip level for each pixel is slow in software.
        reduced_shading = frame.main.effects.reduced_shading
        cookies = self.uploads.cookies(lighting.cookies, linear=linear, small=reduced_shading)
        mipmaps = None if reduced_shading else "linear"
        return {
            "first_local_light": lighting.first_local_light,
            "light_count": len(lighting.records),
            "unrolled_lights": lighting.records[: len(lighting.variant.unrolled)].view(np.float32),
            "unrolled_tiles": _unrolled_tiles(lighting).view(np.float32),
            "lights": self._lights.texture,
            "tiles": self._tiles.texture,
            "cluster_masks": self._clusters.texture,
            "cluster_slicing": (1 / near, SLICES / math.log2(far / near)),
            "cascade_camera": frame.main.cascade_camera,
            "cascade_splits": frame.main.shadows.cascade_splits,
            "atlas_texel": 1 / np.maximum(frame.main.shadows.atlas_size, 1),
            "cookies": cookies and self.samplers.read(cookies, _COOKIE._replace(mipmaps=mipmaps)),
        }


def _unrolled_tiles(lighting: Lighting) -> Records:
    """Return `MOST_TILES` tiles for each unrolled light. Those past its own are never read."""
    firsts = lighting.records["first_tile"][: len(lighting.variant.unrolled), None].astype(np.intp)
    if not len(lighting.tiles):
        return lighting.tiles
    return lighting.tiles.take((firsts + np.arange(MOST_TILES)).ravel(), mode="clip")


def _camera_uniforms(frame: Frame) -> dict[str, object]:
    camera = frame.main.camera
    return {
        "clip_from_world": camera.clip_from_world,
        "camera_position": camera.position,
        "camera_forward": camera.forward,
        "camera_right": camera.basis[:, 0] * (camera.tan_x + camera.half_x),
        "camera_up": camera.basis[:, 1] * (camera.tan_y + camera.half_y),
        "camera_near": camera.near,
        "camera_far": camera.far,
        "farthest": frame.main.farthest,
        "screen_size": frame.main.size,
    }
