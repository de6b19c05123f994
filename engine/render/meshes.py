"""Drawing a list of batches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from engine.frame import Batch, DrawList
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.lighting.traits import LightCode
from engine.render.shaders import UNLIT, Shaders
from engine.render.uploads import Uploads

# A software rasteriser spends as long starting an instance as drawing a few triangles.
_WORTH_PACKING_INSTANCES, _WORTH_PACKING_TRIANGLES = 32, 100


@dataclass(frozen=True)
class Shading:
    """What one pass draws every mesh with."""

    fragment: str
    uniforms: Mapping[str, object]
    linear: bool
    features: frozenset[str] = frozenset()
    code: LightCode = UNLIT


class MeshDrawer:
    def __init__(self, device: Device, shaders: Shaders, uploads: Uploads) -> None:
        self._device, self._shaders, self._uploads = device, shaders, uploads
        self._slots = Buffer(device)

    def draw(self, meshes: DrawList, shading: Shading) -> None:
        """As a camera sees them: only the sides that their materials have."""
        for batch in self._bound(meshes, shading):
            self._submit(meshes, batch, shading, both_sides=batch.look.double_sided)

    def draw_blockers(self, meshes: DrawList, shading: Shading, *, from_outside: bool) -> None:
        """Both sides block light: a plane has only one, and a lamp may stand inside a box."""
        for batch in self._bound(meshes, shading):
            look = batch.look
            hides_back = from_outside and not look.masked and self._uploads.is_solid(look.mesh)
            self._submit(meshes, batch, shading, both_sides=not hides_back)

    def _bound(self, meshes: DrawList, shading: Shading) -> Iterator[Batch]:
        """Each batch, once its program and its maps are in place."""
        if meshes.batches:
            self._slots.fill(meshes.slots)
        is_depth, uploads = shading.fragment == "depth.frag", self._uploads
        vertex = "depth.vert" if is_depth else "mesh.vert"
        features, maps, program = None, {}, None
        for batch in meshes.batches:
            look = batch.look.silhouette if is_depth else batch.look
            wanted = {
                "color_map": uploads.texture(look.color_map, linear=shading.linear),
                "specular_map": uploads.texture(look.specular_map, linear=shading.linear),
            }
            if program is None or look.features != features:
                features, code = look.features, UNLIT if look.shading == "unlit" else shading.code
                chosen = shading.features | features
                program = self._shaders.program(vertex, shading.fragment, chosen, code)
                program.use({**shading.uniforms, **wanted})
            elif wanted != maps:
                program.change(wanted)
            maps = wanted
            yield batch

    def _submit(self, meshes: DrawList, batch: Batch, shading: Shading, both_sides: bool) -> None:
        look, first, count = batch.look, batch.first, batch.instances
        coverage = look.masked and "MULTISAMPLED" in shading.features
        self._device.set_faces(
            both_sides=both_sides, mirrored=batch.mirrored, alpha_coverage=coverage
        )
        packed = (
            count >= _WORTH_PACKING_INSTANCES
            and len(look.mesh.indices) <= _WORTH_PACKING_TRIANGLES
            and self._device.driver.is_software
        )
        shape_only = shading.fragment == "depth.frag" and not look.masked
        mesh = self._uploads.mesh(look.mesh, shape_only=shape_only, packed=packed)
        if packed:
            mesh.draw_packed(meshes.slots[first : first + count])
        else:
            mesh.draw(self._slots, first, count)
