"""Draws lists of batches: picks each one's program, and submits it."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from engine.core.shader_layout import MATERIAL
from engine.extract.batch_keys import MAPS, SAMPLERS, BatchKey, BatchKeysInUse
from engine.extract.frame import Batch, DrawList, Rect, ShadowJob
from engine.extract.material_extensions import Extension
from engine.extract.merging.map_arrays import plain_batches
from engine.gpu.buffers import InstancedMesh, MultiMesh, SlotBuffer
from engine.gpu.bundles import Uniforms
from engine.gpu.device import Device, Sides
from engine.gpu.linkers import PendingProgram
from engine.gpu.programs import Program
from engine.gpu.samplers import Samplers
from engine.gpu.warm_up import kinds_of
from engine.lighting.light_variant import LightVariant
from engine.maths.arrays import Ints, Records
from engine.render.bound_keys import BoundKey, Draw, KeyBinder
from engine.render.key_uniforms import DEFAULT_UNIFORMS, Reading
from engine.render.shaders import UNLIT, Shaders, Stage
from engine.render.uploads import Uploads
from engine.resources.merged_mesh import MergedMesh

_WORTH_GROUPING = 16  # batches, of which many may differ only in what a depth pass leaves out
_WORTH_CULLING = 5000  # triangles. A GPU draws fewer back faces in the time that a call takes
_WORTH_A_FLUSH = 20_000  # triangles, for `SoftwareTuning.early_flushes`
_MOST_PIECES = 4  # of the lit pass. Each flush makes Mesa's threads wait for each other

# A mesh can be drawn without these, while the program that has them is being compiled.
_DETAILS = frozenset(
    [*map(str.upper, MAPS), *Extension.__members__, "LAYERED_MAPS", "COLORED", "TANGENTS"]
) | {"UV_TRANSFORMS", "PBR", "PHONG"}

AnyProgram = Program | PendingProgram


@dataclass
class MeshPassState:
    """Holds what is the same for every mesh that one pass draws."""

    fragment: Stage  # the shader's file
    uniforms: Uniforms  # the pass's own
    shared: Uniforms  # the view's
    linear: bool  # whether colour maps are decoded from sRGB
    features: frozenset[str] = frozenset()
    variant: LightVariant = UNLIT
    anisotropic: bool = False
    vertex: Stage = "mesh.vert"
    depth_only: bool = False  # whether each batch is drawn with its `BatchKey.depth_only`

    @property
    def reading(self) -> Reading:
        return Reading(self.linear, self.anisotropic, self.depth_only)

    @property
    def reads_plain_maps(self) -> bool:
        """Whether a game's own shader names a material's map, which it takes for a sampler2D."""
        if isinstance(self.vertex, str) and isinstance(self.fragment, str):
            return False
        stages = (it for it in (self.vertex, self.fragment) if not isinstance(it, str))
        return any(not it.code.words.isdisjoint(SAMPLERS) for it in stages)


class _Call(NamedTuple):
    """Holds one draw call into a shadow map, and the state that is its own."""

    key: BatchKey  # as the pass draws it
    uniforms: dict[str, object]
    sides: Sides
    mirrored: bool
    coverage: bool
    draw: Draw


class MeshDrawer:
    """Draws meshes with one draw call for each batch."""

    def __init__(
        self, device: Device, shaders: Shaders, uploads: Uploads, samplers: Samplers
    ) -> None:
        self._binder = KeyBinder(device, uploads, samplers)
        self._view_slots, self._caster_slots = SlotBuffer(device), SlotBuffer(device)
        self._device, self._shaders, self._uploads = device, shaders, uploads
        self.materials: Records = np.zeros(0, MATERIAL)  # the frame's, by slot
        self._prepared: dict[Hashable, int] = {}  # the birth of the last key, by purpose and state
        self._requests: dict[Hashable, object] = {}  # what `is_news` last saw, for each
        self._pipelines: WeakKeyDictionary[AnyProgram, set[Hashable]] = WeakKeyDictionary()
        self._arrivals = WeakValueDictionary[int, BatchKey]()  # with maps, of late and in mid-play
        self._features_in_use: dict[frozenset[str], None] = {}  # of the keys that were prepared

    def news(self, batch_keys: BatchKeysInUse) -> Hashable:
        """Return a value that changes when `prepare` may have more work."""
        return batch_keys.births[-1:], len(self._shaders.compiler.failed)

    def is_news(self, request: Hashable, batch_keys: BatchKeysInUse) -> bool:
        """Return whether `prepare` may have work for a request, since this was last asked."""
        now = self.news(batch_keys)
        last, self._requests[request] = self._requests.get(request), now
        return now != last

    def prepare(
        self,
        batch_keys: BatchKeysInUse,
        state: MeshPassState,
        purpose: Hashable,
        *,
        only_transparent: bool,
    ) -> list[BatchKey]:
        """Upload and compile for these batch keys now, so that none stalls when first seen.

        `purpose` names the state and the target that they will be drawn with. Returns one key for
        each program that is new to that purpose.
        """
        failures = len(self._shaders.compiler.failed)  # after one, asking again raises its error
        wanted = purpose, state.linear, state.features, state.variant, failures
        if not (unprepared := batch_keys.newer_than(self._prepared.get(wanted, 0))):
            return []
        self._prepared[wanted], new = batch_keys.births[-1], []
        if not self._shaders.compiler.pending:
            self._arrivals.clear()
        for full_key in unprepared:
            if only_transparent and not full_key.is_see_through:
                continue
            if state.reads_plain_maps and "SHARED_ARRAYS" in full_key.features:
                continue  # it is drawn with other keys
            key = full_key.depth_only if state.depth_only else full_key
            uniforms = self._binder.bound(key, state.reading).uniforms
            self._features_in_use[key.features] = None
            program = self._program(key, state)
            pipeline: tuple[Hashable, ...] = (purpose, key.mesh.mode)
            if self._device.driver.tuning.compiler_threads:
                pipeline += (kinds_of(uniforms),)
                if key.maps and self._shaders.compiler.may_substitute:
                    self._arrivals[id(key)] = key
            if pipeline not in (pipelines := self._pipelines.setdefault(program, set())):
                pipelines.add(pipeline)
                new.append(key)
        return new

    def draw(self, meshes: DrawList, state: MeshPassState, sides: Sides | None = None) -> None:
        """Draw batches from the camera. Without `sides`, a material says if its back is drawn."""
        if state.depth_only and len(meshes.batches) >= _WORTH_GROUPING:
            meshes = meshes.grouped(list(map(_depth_group, meshes.batches)))
        # Only the lit pass may, since others keep what they draw.
        may_substitute = self._may_substitute() and self._device.labels.system == "lit"
        device, binder, reading = self._device, self._binder, state.reading
        choice, maps = None, dict[str, object]()
        batches = self._batches_to_draw(meshes, state)
        is_flushed = device.driver.tuning.early_flushes and state.fragment == "lit.frag"
        for batch in self._flushed_in_pieces(batches) if is_flushed else batches:
            key = batch.key.depth_only if state.depth_only else batch.key
            bound = binder.bound(key, reading)
            draw, wanted = bound.draw_of(meshes, batch, self._view_slots), bound.uniforms
            if isinstance(bound.buffers, InstancedMesh):
                self._view_slots.choose(meshes.slots)
            if bound.choice != choice:
                choice, program = bound.choice, self._program(key, state)
                device.set_on_top(key.is_see_through)
                if may_substitute and isinstance(program, PendingProgram):
                    program = self._substitute(program, key, state)
                program.use({**state.uniforms, **DEFAULT_UNIFORMS, **wanted}, state.shared)
            elif wanted:
                _change(program, maps, wanted)
            maps = wanted
            device.set_faces(
                sides or ("both" if batch.key.double_sided else "front"),
                mirrored=batch.mirrored and not bound.is_lines,
                alpha_coverage=_has_coverage(batch.key, state),
            )
            draw()
        device.set_on_top(False)

    def draw_casters(
        self,
        maps: Sequence[tuple[ShadowJob, DrawList]],
        state: MeshPassState,
        restrict: Callable[[Rect], None] | None = None,
    ) -> None:
        """Draw meshes into shadow maps. `restrict` chooses each one's tile.

        Depths may come in any order, so each program draws into every map before the next is used.
        """
        by_program: dict[Hashable, list[tuple[ShadowJob, Ints, list[_Call]]]] = {}
        for job, meshes in maps:
            for choice, calls in self._caster_calls(job, meshes, state).items():
                by_program.setdefault(choice, []).append((job, meshes.slots, calls))
        self._caster_slots.hold(meshes.slots for _, meshes in maps if meshes.batches)
        for turns in by_program.values():
            job, _, (first, *_) = turns[0]
            program, held = self._program(first.key, state), first.uniforms
            matrix = {"clip_from_world": job.clip_from_world}
            program.use({**state.uniforms, **DEFAULT_UNIFORMS, **held, **matrix}, state.shared)
            for job, slots, calls in turns:
                self._caster_slots.choose(slots)
                if restrict:
                    restrict(job.viewport)
                program.set("clip_from_world", job.clip_from_world)
                for _, wanted, sides, mirrored, coverage, draw in calls:
                    if held:
                        _change(program, held, wanted)
                        held = wanted
                    self._device.set_faces(sides, mirrored=mirrored, alpha_coverage=coverage)
                    draw()

    def _caster_calls(
        self, job: ShadowJob, meshes: DrawList, state: MeshPassState
    ) -> dict[Hashable, list[_Call]]:
        """Return the calls that draw a map's casters, by their programs.

        Both sides cast, since a plane has only one and a light may be inside a box. If the light is
        `from_outside` every mesh, a closed mesh's back faces are culled.
        """
        from_outside = job.from_outside and state.depth_only  # a hole would show the back faces
        may_keep = state.depth_only and not self._shaders.compiler.pending
        purpose = self, from_outside, state.linear
        calls: dict[Hashable, list[_Call]] | None = meshes.prepared.get(purpose)
        if may_keep and calls:
            return calls
        calls, reading = {}, state.reading
        for batch in self._batches_to_draw(meshes, state):
            key = batch.key.depth_only if state.depth_only else batch.key
            bound = self._binder.bound(key, reading)
            may_keep &= not key.shows_a_camera
            faces = batch.mirrored and not bound.is_lines, _has_coverage(batch.key, state)
            may_cull = from_outside and key.needs_only_positions
            found = calls.setdefault(bound.choice, [])
            for sides, draw in self._draws_by_sides(meshes, batch, bound, may_cull=may_cull):
                found.append(_Call(key, bound.uniforms, sides, *faces, draw))
        if may_keep:
            meshes.prepared[purpose] = calls
        return calls

    def _draws_by_sides(
        self, meshes: DrawList, batch: Batch, bound: BoundKey, *, may_cull: bool
    ) -> list[tuple[Sides, Draw]]:
        """Return the calls that draw a batch of casters, each with the sides that it must draw."""
        mesh, buffers = batch.key.mesh, bound.buffers
        if may_cull and isinstance(mesh, MergedMesh) and isinstance(buffers, MultiMesh):
            parts = self._parts_by_sides(mesh, mesh.parts_of(meshes.slots_of(batch)))
            return [(at, partial(buffers.draw, buffers.ranges_of(it))) for at, it in parts.items()]
        sides: Sides = "front" if may_cull and self._uploads.is_closed(mesh) else "both"
        return [(sides, bound.draw_of(meshes, batch, self._caster_slots))]

    def _parts_by_sides(self, mesh: MergedMesh, parts: Ints) -> dict[Sides, Ints]:
        """Return some parts of a merged mesh, by the sides that a light outside them must draw."""
        is_closed = self._uploads.closed_parts(mesh).take(parts)
        if len(closed := parts[is_closed]) == len(parts):
            return {"front": parts}
        least = 1 if self._device.driver.tuning.eager_culling else _WORTH_CULLING
        if mesh.triangle_counts.take(closed).sum() < least:
            return {"both": parts}
        return {"front": closed, "both": parts[~is_closed]}

    def _may_substitute(self) -> bool:
        return self._shaders.compiler.may_substitute and not self._device.is_warming_up

    def _batches_to_draw(self, meshes: DrawList, state: MeshPassState) -> list[Batch]:
        """Return a list's batches, split where a pass cannot read their merged maps."""
        batches = meshes.batches
        if state.reads_plain_maps:
            batches = [
                it for batch in batches for it in plain_batches(meshes, batch, self.materials)
            ]
        if self._shaders.compiler.pending and self._may_substitute():
            batches = [it for batch in batches for it in self._until_ready(meshes, batch, state)]
        return batches

    def _program(self, key: BatchKey, state: MeshPassState) -> AnyProgram:
        variant = state.variant if key.is_lit else UNLIT
        features = _pass_features(key.features, state)
        if key.shader and state.linear:  # in every pass, since its colours may decide its holes
            features |= {"HDR"}
        return self._shaders.program(state.vertex, state.fragment, features, variant, key.shader)

    def _until_ready(self, meshes: DrawList, batch: Batch, state: MeshPassState) -> Iterable[Batch]:
        """Return a batch, or what stands for it while it is merged or has a new kind of map."""
        key = batch.key.depth_only if state.depth_only else batch.key
        is_merged = "SHARED_ARRAYS" in key.features
        if is_merged and isinstance(program := self._program(key, state), PendingProgram):
            program.is_needed = True
            return plain_batches(meshes, batch, self.materials)
        if id(key) not in self._arrivals or self._device.labels.system != "lit":
            return [batch]
        program = self._program(key, state)
        kinds = kinds_of(self._binder.bound(key, state.reading).uniforms)
        if not (
            isinstance(program, Program) and self._shaders.compiler.is_compiling_for(program, kinds)
        ):
            return [batch]
        if is_merged:
            return plain_batches(meshes, batch, self.materials)
        bare, variant = replace(key, maps=()), state.variant if key.is_lit else UNLIT
        features = _pass_features(bare.features, state)
        is_ready = self._shaders.is_ready(state.vertex, state.fragment, features, variant)
        return [batch._replace(key=bare)] if is_ready and not key.shader else []

    def _substitute(
        self, wanted: PendingProgram, key: BatchKey, state: MeshPassState
    ) -> AnyProgram:
        """Return the ready program that lacks the fewest of a key's details, if there is one."""
        variant, stages = state.variant if key.is_lit else UNLIT, (state.vertex, state.fragment)
        for features in sorted(self._features_in_use, key=len, reverse=True):
            lacks_only_details = (key.features ^ features) <= _DETAILS and not key.shader
            if lacks_only_details and features - key.features <= {"PBR", "PHONG"}:
                chosen = _pass_features(features, state)
                if self._shaders.is_ready(*stages, chosen, variant):
                    wanted.is_needed = True
                    return self._shaders.program(*stages, chosen, variant)
        return wanted

    def _flushed_in_pieces(self, batches: list[Batch]) -> Iterator[Batch]:
        """Yield batches with a few flushes, so that one piece is shaded as the next is set up."""
        counts = list(map(_triangles_in, batches))
        piece, unflushed = max(sum(counts) / _MOST_PIECES, _WORTH_A_FLUSH), 0.0
        for batch, count in zip(batches, counts, strict=True):
            parts = _split(batch, round(count / piece))
            for part in parts:
                if unflushed + count / len(parts) / 2 > piece:
                    self._device.flush()
                    unflushed = 0
                unflushed += count / len(parts)
                yield part


def _change(program: AnyProgram, held: Uniforms, wanted: Uniforms) -> None:
    """Set the uniforms that differ between two keys of one program, which have the same names."""
    for name, value in wanted.items():
        if value != held[name]:
            program.set(name, value)


def _triangles_in(batch: Batch) -> float:
    mesh = batch.key.mesh
    each = mesh.triangles_a_part if isinstance(mesh, MergedMesh) else len(mesh.indices)
    return each * batch.instances


def _split(batch: Batch, count: int) -> list[Batch]:
    """Return a batch as this many, or as few as it allows."""
    key, count = batch.key, min(count, batch.instances)
    if count < 2 or key.shader:  # which may read gl_InstanceID
        return [batch]
    ends = [batch.first + batch.instances * index // count for index in range(count + 1)]
    return [Batch(key, batch.mirrored, at, end - at) for at, end in itertools.pairwise(ends)]


def _depth_group(batch: Batch) -> Hashable:
    """Return a value that is equal for batches which one call can draw into a depth buffer."""
    key = batch.key
    shape = key.mesh if key.depth_only.needs_only_positions else id(key)
    return shape, key.double_sided, batch.mirrored


def _pass_features(of_key: frozenset[str], state: MeshPassState) -> frozenset[str]:
    # Only cut-outs differ with MSAA, so the rest compile nothing when a slow GPU drops it.
    return (state.features if "MASKED" in of_key else state.features - {"MULTISAMPLED"}) | of_key


def _has_coverage(key: BatchKey, state: MeshPassState) -> bool:
    """Return whether a key's cut-outs are smoothed, by alpha to coverage."""
    return "MULTISAMPLED" in state.features and key.masked and not key.transmits
