"""Draws all the particles of a view with one instanced draw call."""

import numpy as np

from engine.extract.particles import ParticleRecords
from engine.gpu.buffers import InstancedMesh, SlotBuffer
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.programs import Program
from engine.gpu.samplers import Samplers
from engine.maths.arrays import Ints
from engine.render.map_array import MapArray
from engine.render.meshes import MeshPassState
from engine.render.shaders import OFF, UNLIT, Shaders
from engine.render.uploads import Uploads
from engine.resources.texture_map import Sampling

_CORNERS = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
_TRIANGLES = np.array([(0, 1, 2), (0, 2, 3)])
_CLAMPED = Sampling(("clamp", "clamp"))
# The features that the shaders differ by. No other may compile them again.
_FEATURES = frozenset(["HDR", "HDR_TARGET", "ORTHOGRAPHIC", "MULTISAMPLED", "FOG", "SCATTERING"])
_LIT_FEATURES = _FEATURES | {"SKY", "BOUNCE", "ONE_TAP", "TINTED_SHADOWS"}


class ParticleDrawer:
    """Holds the particles' records on the GPU. In most frames it uploads only the new ones."""

    def __init__(
        self, device: Device, shaders: Shaders, uploads: Uploads, samplers: Samplers
    ) -> None:
        self._device, self._shaders = device, shaders
        self._uploads, self._samplers = uploads, samplers
        self._quad = InstancedMesh(device, {"position": _CORNERS}, _TRIANGLES)
        self._rows = SlotBuffer(device)
        self._particles, self._emitters, self._curves = (DataTexture(device) for _ in range(3))
        self._images: MapArray | None = None
        self._loaded: ParticleRecords | None = None

    def load(self, records: ParticleRecords) -> None:
        """Upload what differs from the last records."""
        last, self._loaded = self._loaded, records
        first = last.end if last and last.particles is records.particles else 0
        if first < records.end:
            self._particles.upload(records.particles, np.arange(first, records.end))
        if not last or last.emitters is not records.emitters:
            self._emitters.replace(records.emitters)
            self._curves.replace(records.curves)
        if records.images != (last.images if last else ()):
            self._delete_images()
            if sources := [(it.as_transparent_map(), False) for it in records.images]:
                self._images = MapArray(self._device, sources, self._uploads.drawn)

    def draw(self, rows: Ints, state: MeshPassState) -> None:
        """Draw these rows of the loaded records. With none, it only compiles the program."""
        records, labels = self._loaded, self._device.labels
        assert records
        if records.any_lit:
            features, variant = state.features & _LIT_FEATURES | {"LIT"}, state.variant
        else:
            features, variant = state.features & _FEATURES | {OFF + "LIT"}, UNLIT
        program = self._shaders.program(state.vertex, state.fragment, features, variant)
        if not len(rows) and isinstance(program, Program) and not self._device.is_warming_up:
            return
        images = self._images and self._samplers.read(self._images.texture, _CLAMPED)
        own = {
            "particles": self._particles.texture,
            "emitters": self._emitters.texture,
            "curves": self._curves.texture,
            "particle_images": images,
            "particle_time": records.time,
        }
        program.use({**state.uniforms, **own}, state.shared)
        self._device.set_faces("both")
        if not len(rows):  # the compiler notes the draw, to warm the program up with
            with self._device.warming_up():
                self._quad.draw(self._rows, 0, 0)
            return
        self._rows.choose(rows)
        of_meshes, emitters = labels.entities_in, records.particles["emitter"]
        labels.entities_in = lambda drawn: records.entities[emitters[drawn].astype(np.intp)]
        try:
            self._quad.draw(self._rows, 0, len(rows))
        finally:
            labels.entities_in = of_meshes

    def delete(self) -> None:
        self._delete_images()
        self._device.delete("Buffer", self._rows.name)
        for it in (self._quad, self._particles, self._emitters, self._curves):
            it.delete()

    def _delete_images(self) -> None:
        if self._images:
            self._images.delete()
            self._images = None
