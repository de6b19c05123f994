"""Owns what the passes share on the GPU, and uploads each frame's data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.core.errors import WarnOnce
from engine.extract.frame import Frame, View
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.placeholders import Blanks
from engine.gpu.queries import Queries
from engine.gpu.samplers import Samplers
from engine.gpu.timer import GpuTimer
from engine.render.binding_cache import BindingCache
from engine.render.canvas import Canvas
from engine.render.depth_clearer import DepthClearer
from engine.render.fullscreen import FullscreenDrawer
from engine.render.meshes import MeshDrawer, MeshPassState
from engine.render.particles import ParticleDrawer
from engine.render.shader_outlines import ShaderOutlines
from engine.render.shaders import UNLIT, Shaders, Stage
from engine.render.texture_pool import TexturePool
from engine.render.traced_textures import TracedTextures
from engine.render.uploads import Uploads
from engine.render.view_uniforms import ViewUniforms, features_of

if TYPE_CHECKING:
    from engine.render.pass_recorder import PassRecorder


@dataclass
class ShaderInputs:
    """Holds what describes one view of one frame to every shader."""

    frame: Frame
    view: View
    uniforms: dict[str, object]
    features: frozenset[str]
    published: dict[str, object]  # those of `uniforms` that passes have added

    def publish(self, uniforms: dict[str, object]) -> None:
        """Add uniforms for the passes that follow."""
        self.published |= uniforms
        self.uniforms |= uniforms

    def for_meshes(
        self,
        fragment: Stage,
        features: frozenset[str],
        uniforms: dict[str, object],
        *,
        is_lit: bool = False,
    ) -> MeshPassState:
        """Return the state for shading meshes. `uniforms` adds to the view's own."""
        effects = self.view.effects
        anisotropic = effects.anisotropy and "SHADER_ANISOTROPY" not in features
        variant = self.view.lighting.variant if is_lit else UNLIT
        return MeshPassState(
            fragment, uniforms, self.uniforms, effects.linear, features, variant, anisotropic
        )

    def for_depth(self, uniforms: dict[str, object]) -> MeshPassState:
        """Return the state for drawing only the depth of meshes."""
        inputs = uniforms, self.uniforms, self.view.effects.linear
        return MeshPassState("depth.frag", *inputs, vertex="depth.vert", depth_only=True)


class Renderer:
    """Holds the programs, uploads and textures of one App. Passes reach it by a `PassContext`."""

    def __init__(self, device: Device, warn_once: WarnOnce) -> None:
        self.device = device
        self.shaders, self.samplers = Shaders(device), Samplers(device)
        self.uploads, self.pool = Uploads(device), TexturePool(device)
        self.canvas = Canvas(device, self.pool, warn_once)
        self.queries, self.blanks = Queries(device), Blanks(device)
        self.outlines = ShaderOutlines(self.shaders)
        self.meshes = MeshDrawer(device, self.shaders, self.uploads, self.samplers)
        self.fullscreen = FullscreenDrawer(device, self.shaders, self.samplers)
        self.depth_clearer = DepthClearer(device, self.shaders)
        self.particles: ParticleDrawer | None = None  # while the world has any
        self.binding_caches: dict[int, BindingCache] = {}  # by the key of a view
        self.precompiles = True  # for the meshes that are out of view
        self.timer: GpuTimer | None = None  # `load` begins it, and WindowLoop.present ends it
        self.recorder: PassRecorder | None = None  # while the editor's frame view is open
        self.main: ShaderInputs | None = None  # of the main view that was drawn last
        self._loaded: Frame | None = None
        self._traced: TracedTextures | None = None
        self._frame_uniforms: dict[str, object] = {}
        self._view_uniforms = ViewUniforms(device, self.uploads, self.samplers)
        self._transforms, self._materials = DataTexture(device), DataTexture(device)
        self._joints, self._morph_weights = DataTexture(device), DataTexture(device)

    def load(self, frame: Frame) -> None:
        """Upload what a frame changed. Only a frame's first call uploads."""
        self.device.forget_state()  # a user's processor may have called GL since the last draw
        if frame is self._loaded:
            return
        self._loaded, self.main, instances = frame, None, frame.instances
        self.device.labels.entities_in = instances.entities.take
        if self.timer:
            self.timer.begin()
        self.uploads.free_unused()
        self._view_uniforms.keep_only(frame.views)
        self._transforms.upload(instances.transforms, instances.moved)
        self._materials.upload(instances.materials, instances.material_changed)
        self.meshes.materials = instances.materials
        self._joints.upload(instances.joints, instances.posed)
        self._morph_weights.replace(instances.morph_weights)
        self._load_particles(frame)
        self._frame_uniforms = {
            "time": frame.time,
            "instance_transforms": self._transforms.texture,
            "materials": self._materials.texture,
            "joints": self._joints.texture,
            "morph_weights": self._morph_weights.texture,
            "morph_stride": instances.morph_weights.shape[1] // 4,
            **self._traced_uniforms(frame),
        }

    def load_view(self, frame: Frame, view: View) -> ShaderInputs:
        """Upload the lights of a view of the loaded frame, and return what its shaders read."""
        features = features_of(
            view.effects,
            orthographic=view.camera.is_orthographic,
            shader_anisotropy=self.device.driver.tuning.shader_anisotropy,
        )
        uniforms = self._frame_uniforms | self._view_uniforms.load(frame, view)
        return ShaderInputs(frame, view, uniforms, features, {})

    def main_inputs(self, frame: Frame) -> ShaderInputs:
        """Load a frame, and return what the shaders of its main view read."""
        self.load(frame)
        self.main = self.main or self.load_view(frame, frame.main)
        return self.main

    def reload_shaders(self) -> None:
        """Compile the files in shaders/ again. If one has a mistake, raise and change nothing."""
        slots = {name for _, name in self.pool.images}
        self.shaders.reload({*slots, *(self.main.uniforms if self.main else ())})
        self.outlines.clear()
        self.binding_caches.clear()

    def draw_fullscreen(self, fragment: str, **uniforms: object) -> None:
        """Run a fragment shader that reads only these uniforms over the bound viewport."""
        self.fullscreen.draw(fragment, uniforms)

    def _load_particles(self, frame: Frame) -> None:
        if frame.particles:
            parts = self.device, self.shaders, self.uploads, self.samplers
            self.particles = self.particles or ParticleDrawer(*parts)
            self.particles.load(frame.particles)
        elif self.particles:
            self.particles.delete()
            self.particles = None

    def _traced_uniforms(self, frame: Frame) -> dict[str, object]:
        if frame.traced:
            self._traced = self._traced or TracedTextures(self.device)
            return self._traced.upload(frame.traced)
        if self._traced:
            self._traced.delete()
            self._traced = None
        return {}
