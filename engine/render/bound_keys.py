"""Finds what a batch key is drawn with on the GPU, and keeps that with the key."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from engine.extract.batch_keys import BatchKey
from engine.extract.frame import Batch, DrawList
from engine.gpu.buffers import InstancedMesh, MultiMesh, SlotBuffer
from engine.gpu.device import Device
from engine.gpu.samplers import Samplers
from engine.render.key_uniforms import KeyUniforms, Reading
from engine.render.uploads import Uploads
from engine.resources.merged_mesh import MergedMesh
from engine.resources.resource import serial_of

Draw = Callable[[], None]


@dataclass(slots=True)
class BoundKey:
    """Holds a key's buffers and uniforms. The key holds this, so this must not hold the key."""

    choice: Hashable  # what decides its program, in any one pass
    uniforms: dict[str, object]  # do not edit them
    buffers: InstancedMesh | MultiMesh
    is_lines: bool  # their quads face the screen, so no matrix mirrors them
    _last_slots: bytes = b""  # of a merged mesh, which the next frame's batch often has again
    _last_draw: Draw | None = None

    def draw_of(self, meshes: DrawList, batch: Batch, held: SlotBuffer) -> Draw:
        """Return the draw call of a batch. If it is instanced, choose the list's slots first."""
        buffers = self.buffers
        if isinstance(buffers, InstancedMesh):
            return partial(buffers.draw, held, batch.first, batch.instances)
        mesh, slots = batch.key.mesh, meshes.slots_of(batch)
        if (wanted := slots.tobytes()) != self._last_slots or not self._last_draw:
            assert isinstance(mesh, MergedMesh)
            self._last_draw = partial(buffers.draw, buffers.ranges_of(mesh.parts_of(slots)))
            self._last_slots = wanted
        return self._last_draw


class KeyBinder:
    """Binds batch keys, for one renderer."""

    def __init__(self, device: Device, uploads: Uploads, samplers: Samplers) -> None:
        self._device, self._uploads = device, uploads
        self._uniforms = KeyUniforms(uploads, samplers)

    def bound(self, key: BatchKey, reading: Reading) -> BoundKey:
        """Return what a key is drawn with, which is uploaded on first use."""
        bound: BoundKey | None = key.bound.get((self, reading))
        if bound is None or key.shows_a_camera:
            if self._device.bundle_recorder:  # a replay would not come here
                self._device.bundle_recorder.is_repeatable = False
            mesh, shape_only = key.mesh, reading.depth_only and key.needs_only_positions
            bound = key.bound[self, reading] = BoundKey(
                (key.features, serial_of(key.shader) if key.shader else 0),
                self._uniforms.made_for(key, reading),
                self._uploads.merged(mesh, shape_only=shape_only)
                if isinstance(mesh, MergedMesh)
                else self._uploads.mesh(mesh, shape_only=shape_only),
                "LINES" in key.features,
            )
        return bound
