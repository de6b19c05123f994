"""Drawing a list of batches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.frame import Batch, DrawList
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.gpu.programs import Program
from engine.gpu.textures import Texture
from engine.lighting.traits import LightCode
from engine.render.shaders import UNLIT, Shaders
from engine.render.uploads import Uploads
from engine.world.looks import Look, LooksInUse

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
        self._prepared: dict[str, object] = {}  # by fragment shader

    def prepare(self, looks: LooksInUse, shading: Shading) -> DrawList:
        """Upload and compile for these looks now, so that none stalls when it is first seen.

        Returns one batch for each program that this compiled.
        """
        wanted = looks.version, shading.linear, shading.features, shading.code
        compiled = []
        if self._prepared.get(shading.fragment) != wanted:
            self._prepared[shading.fragment] = wanted
            is_depth = shading.fragment == "depth.frag"
            for whole in looks.looks:
                look = whole.silhouette if is_depth else whole
                self._maps(look, shading)
                self._uploads.mesh(look.mesh, shape_only=is_depth and not look.masked)
                known = len(self._shaders)
                self._program(look, shading)
                compiled += [Batch(look, False, 0, 1)] * (len(self._shaders) > known)
        return DrawList(np.zeros(1, np.uint32), compiled)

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
        features, maps, program = None, {}, None
        for batch in meshes.batches:
            look = batch.look.silhouette if shading.fragment == "depth.frag" else batch.look
            wanted = self._maps(look, shading)
            if program is None or look.features != features:
                features, program = look.features, self._program(look, shading)
                program.use({**shading.uniforms, **wanted})
            else:
                program.change({name: new for name, new in wanted.items() if new is not maps[name]})
            maps = wanted
            yield batch

    def _maps(self, look: Look, shading: Shading) -> dict[str, Texture | None]:
        return {
            "color_map": self._uploads.texture(look.color_map, linear=shading.linear),
            "specular_map": self._uploads.texture(look.specular_map, linear=shading.linear),
        }

    def _program(self, look: Look, shading: Shading) -> Program:
        vertex = "depth.vert" if shading.fragment == "depth.frag" else "mesh.vert"
        code = UNLIT if look.shading == "unlit" else shading.code
        return self._shaders.program(
            vertex, shading.fragment, shading.features | look.features, code
        )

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
