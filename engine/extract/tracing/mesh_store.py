"""Decides how many triangles each mesh may keep, and spreads the building of meshes over frames."""

from concurrent.futures import Future

import numpy as np

from engine.extract.tracing.background import in_background
from engine.extract.tracing.mesh_blocks import MeshBlock, mesh_blocks
from engine.extract.tracing.pool import Block, Pool
from engine.resources.mesh import Mesh
from engine.resources.resource import resource_numbered, serial_of

MOST_TRIANGLES = 1 << 17  # of all the distinct meshes together
# The work of building is counted in triangles. What frames cannot do, a thread does.
_TRIANGLES_A_FRAME = 2048
_LARGEST_IN_A_FRAME = 1536  # more than any built-in mesh
_MOST_CREDIT, _CREDIT_A_FRAME = 1 << 14, 256  # for a burst of new meshes, and for a steady stream
_TRIANGLES_A_JOB = 1 << 16
_MANY_MESHES = 128  # with more triangles than a burst, they would keep frames busy for seconds
_COST_OF_A_MESH, _COST_OF_A_BUILD = 8, 256

_Request = tuple[Mesh, int]  # a mesh, and the most triangles that it may keep


class MeshStore:
    """Keeps a block in the pool for each mesh that is asked for."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._triangles: dict[int, int] = {}  # by the serial number of each mesh in use
        self._allowance = MOST_TRIANGLES  # for any one mesh
        self._credit = _MOST_CREDIT
        self._missed: set[int] = set()  # the meshes that were not ready in the last frame
        self.left_to_thread: list[int] = []  # meshes in its job, or that wait for the next one
        self._job: tuple[list[_Request], Future[list[MeshBlock]]] | None = None

    @property
    def is_busy(self) -> bool:
        """Whether the thread is still at its job."""
        return bool(self._job and not self._job[1].done())

    @property
    def is_rested(self) -> bool:
        """Whether it has all the credit that it can get."""
        return self._credit == _MOST_CREDIT

    def begin_frame(self) -> None:
        self._credit = min(self._credit + _CREDIT_A_FRAME, _MOST_CREDIT)

    def share_out(self, serials: list[int]) -> bool:
        """Share the triangles among these meshes. Return whether the shares have changed."""
        known = self._triangles
        self._triangles = {
            serial: known.get(serial) or len(resource_numbered(Mesh, serial).indices)
            for serial in serials
        }
        sizes, old = np.array(list(self._triangles.values())), self._allowance
        # It rises only when there is room to spare, so that no mesh is built over and over.
        while np.minimum(sizes, self._allowance).sum() > MOST_TRIANGLES:
            self._allowance = self._allowance * 3 // 4
        while self._allowance < MOST_TRIANGLES and (
            np.minimum(sizes, 2 * self._allowance).sum() <= MOST_TRIANGLES * 3 // 4
        ):
            self._allowance = min(2 * self._allowance, MOST_TRIANGLES)
        return self._allowance != old

    def blocks(self, serials: list[int], *, finish: bool) -> list[Block | None]:
        """Return these meshes' blocks, after one frame's building. One not yet ready is None."""
        if self._job and (finish or self._job[1].done()):
            (requests, future), self._job = self._job, None
            self._store(requests, future.result())
            self.left_to_thread = []
        keys = [("mesh", it, min(self._triangles[it], self._allowance)) for it in serials]
        missing = [key[1:] for key in keys if not self._pool.get(key)]
        now, later, job_size = [], [], 0
        budget = min(self._credit, _TRIANGLES_A_FRAME)
        is_level = len(missing) > _MANY_MESHES and (
            sum(self._triangles[serial] for serial, _ in missing) > _MOST_CREDIT
        )
        for serial, most in missing:
            cost = self._triangles[serial] + _COST_OF_A_MESH
            is_small = not is_level and cost <= min(_LARGEST_IN_A_FRAME, self._credit)
            is_lasting = is_level or serial in self._missed
            if finish or (is_small and cost <= budget):
                now.append((resource_numbered(Mesh, serial), most))
                budget -= cost
                self._credit -= 0 if finish else cost
            # A mesh that is replaced in every frame would be gone before the thread was done.
            elif not is_small and is_lasting and job_size < _TRIANGLES_A_JOB:
                later.append((resource_numbered(Mesh, serial), most))
                job_size += cost
        self._missed = {serial for serial, _ in missing}
        if now:
            self._store(now, mesh_blocks(now))
            self._credit -= 0 if finish else _COST_OF_A_BUILD
        if later and not self._job:
            self.left_to_thread = list(self._missed) if is_level else []
            self._job = later, in_background(lambda: mesh_blocks(later))
        return [self._pool.get(key) for key in keys]

    def _store(self, requests: list[_Request], blocks: list[MeshBlock]) -> None:
        for (mesh, most), (texels, details) in zip(requests, blocks, strict=True):
            if not self._pool.get(key := ("mesh", serial_of(mesh), most)):
                self._pool.add(key, mesh, texels, details)
