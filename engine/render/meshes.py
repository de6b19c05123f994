"""Drawing a list of batches."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from engine.extract.batch_keys import SAMPLERS, BatchKey, BatchKeysInUse
from engine.extract.frame import Batch, DrawList
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device, Sides
from engine.gpu.programs import Program
from engine.gpu.samplers import Samplers
from engine.lighting.light_variant import LightVariant
from engine.render.shaders import UNLIT, Shaders
from engine.render.uploads import Uploads
from engine.resources.deforming import DeformingMesh

# For `SoftwareTuning.early_flushes`. In a small picture, a flush costs little.
_BATCHES_PER_FLUSH = 8

# What a look that lacks them leaves its program's uniforms at.
_BARE: dict[str, object] = {
    **dict.fromkeys((*SAMPLERS, "morph_targets", "line_ends")),
    "uv_transforms": (0, 0, 0, 0),
    "target_count": 0,
    "target_parts": 0,
}


@dataclass(frozen=True)
class MeshPassState:
    """What one pass draws every mesh with."""

    fragment: str
    uniforms: Mapping[str, object]
    linear: bool
    features: frozenset[str] = frozenset()
    variant: LightVariant = UNLIT
    anisotropic: bool = False


class MeshDrawer:
    def __init__(
        self, device: Device, shaders: Shaders, uploads: Uploads, samplers: Samplers
    ) -> None:
        self._samplers = samplers
        self._device, self._shaders, self._uploads = device, shaders, uploads
        self._slots = Buffer(device)
        self._prepared: dict[Hashable, object] = {}  # by use
        self._pipelines: set[tuple[Hashable, Program, str]] = set()

    def prepare(
        self, batch_keys: BatchKeysInUse, shading: MeshPassState, use: Hashable
    ) -> list[BatchKey]:
        """Upload and compile for these looks now, so that none stalls when it is first seen.

        `use` names the state and the target that they will be drawn with. Returns one look for each
        program that is new to that use.
        """
        wanted = batch_keys.version, shading.linear, shading.features, shading.variant
        if self._prepared.get(use) == wanted:
            return []
        self._prepared[use], new = wanted, []
        is_depth = shading.fragment == "depth.frag"
        for whole in batch_keys.batch_keys:
            key = whole.depth_only if is_depth else whole
            self._uniforms(key, shading)
            self._uploads.mesh(key.mesh, shape_only=is_depth and not key.masked)
            pipeline = use, self._program(key, shading), key.mesh.mode
            if pipeline not in self._pipelines:
                self._pipelines.add(pipeline)
                new.append(key)
        return new

    def draw(self, meshes: DrawList, shading: MeshPassState) -> None:
        """As a camera sees them: only the sides that their materials have."""
        tuning = self._device.driver.tuning
        flushes_early = tuning.early_flushes and "REDUCED_SHADING" in shading.features
        for count, batch in enumerate(self._bound(meshes, shading), 1):
            if flushes_early and count % _BATCHES_PER_FLUSH == 0:
                self._device.flush()
            key = batch.key
            if not key.shows_its_inside:
                self._submit(batch, shading, "both" if key.double_sided else "front")
                continue
            for first in range(batch.first, batch.first + batch.instances):
                self._submit(batch._replace(first=first, instances=1), shading, "back")
                self._submit(batch._replace(first=first, instances=1), shading, "front")

    def draw_blockers(
        self, meshes: DrawList, shading: MeshPassState, *, from_outside: bool
    ) -> None:
        """Both sides block light: a plane has only one, and a lamp may stand inside a box."""
        for batch in self._bound(meshes, shading):
            key = batch.key
            hides_back = from_outside and not key.masked and self._uploads.is_solid(key.mesh)
            self._submit(batch, shading, "front" if hides_back else "both")

    def _bound(self, meshes: DrawList, shading: MeshPassState) -> Iterator[Batch]:
        """Each batch, once its program and its maps are in place."""
        if meshes.batches:
            self._slots.fill(meshes.slots)
        features, maps, program = None, {}, None
        for batch in meshes.batches:
            key = batch.key.depth_only if shading.fragment == "depth.frag" else batch.key
            wanted = self._uniforms(key, shading)
            if program is None or key.features != features:
                features, program = key.features, self._program(key, shading)
                program.use({**shading.uniforms, **_BARE, **wanted})
            else:
                program.change({name: new for name, new in wanted.items() if new != maps[name]})
            maps = wanted
            yield batch

    def _uniforms(self, key: BatchKey, shading: MeshPassState) -> dict[str, object]:
        """Looks with the same features have the same ones."""
        uniforms: dict[str, object] = {}
        colors = next((it.picture for name, it in key.maps if name == "color_map"), None)
        for name, (picture, sampling, _) in key.maps:
            if name == "normal_map":
                picture = picture.as_normal_map()
            elif picture is colors and key.alpha_mode != "opaque":
                picture = picture.as_transparent_map()
            texture = self._uploads.texture(picture, srgb=shading.linear and key.is_color(name))
            if sampling.mipmaps and "REDUCED_SHADING" in shading.features:
                sampling = sampling._replace(mipmaps="nearest")
            uniforms[name] = self._samplers.read(texture, sampling, anisotropic=shading.anisotropic)
        if "UV_TRANSFORMS" in key.features:
            uniforms["uv_transforms"] = key.uv_transform_rows
        if "LINES" in key.features:
            uniforms["line_ends"] = self._uploads.line_ends(key.mesh)
        if isinstance(mesh := key.mesh, DeformingMesh) and mesh.targets is not None:
            uniforms["morph_targets"] = self._uploads.targets(mesh, mesh.targets)
            uniforms["target_count"], uniforms["target_parts"] = mesh.targets.shape[1:3]
        return uniforms

    def _program(self, key: BatchKey, shading: MeshPassState) -> Program:
        vertex = "depth.vert" if shading.fragment == "depth.frag" else "mesh.vert"
        variant = UNLIT if key.shading == "unlit" else shading.variant
        # Only cut-outs differ with MSAA, so the rest compile nothing when a slow GPU drops it.
        features = shading.features if key.masked else shading.features - {"MULTISAMPLED"}
        return self._shaders.program(vertex, shading.fragment, features | key.features, variant)

    def _submit(self, batch: Batch, shading: MeshPassState, sides: Sides) -> None:
        key = batch.key
        coverage = key.masked and "MULTISAMPLED" in shading.features
        mirrored = batch.mirrored and "LINES" not in key.features  # their quads face the screen
        self._device.set_faces(sides, mirrored=mirrored, alpha_coverage=coverage)
        shape_only = shading.fragment == "depth.frag" and not key.masked
        mesh = self._uploads.mesh(key.mesh, shape_only=shape_only)
        mesh.draw(self._slots, batch.first, batch.instances)
